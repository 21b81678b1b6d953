"""The delayed recurrent network of Turek et al. (ICML 2020), as a classifier.

One recurrent layer runs on past the end of a post, so its output for each word has seen the next
`delay` words. The Hd-RNN paper does not say how outputs become an answer. Reading: as for the other
recurrent classifiers here, a linear layer reads each feature's maximum over the post's own words.
"""

from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from attrs import field, frozen, validators

from engine import Classifier, hookimpl

from ..networks.sequences import SequenceClassifier

if TYPE_CHECKING:
    from ..networks.layers import Stack


@frozen
class DRnn(SequenceClassifier):
    """A recurrent network whose output for each word is read a few words later."""

    name = "d-rnn"

    cell: Literal["tanh", "gru", "lstm"] = "lstm"
    """The kind of unit."""
    hidden: int = field(default=128, validator=validators.ge(1))
    """Units in each layer."""
    layers: int = field(default=1, validator=validators.ge(1))
    """One is a dense d-RNN; more advance together as the wavefront that equals a stack."""
    delay: int = field(default=2, validator=validators.ge(0))
    """How many later words each output has seen, besides the steps spent passing up the layers."""

    def network(self, outputs: int, blueprint: dict[str, Any]) -> "Stack":
        from ..networks.delayed_layers import Delayed
        from ..networks.layers import Stack

        block = partial(
            Delayed, hidden=self.hidden, cell=self.cell, ahead=self.delay, layers=self.layers
        )
        return Stack(self, blueprint, outputs, [block])


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [DRnn]
