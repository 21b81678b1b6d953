"""The one implementation of `rnn`, `gru`, `bigru`, `lstm` and `bilstm`.

The answer is read from each feature's maximum over the post, not from the last state.
"""

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from attrs import field, frozen, validators

from .sequences import SequenceClassifier

if TYPE_CHECKING:
    from .layers import Stack


@frozen
class RecurrentClassifier(SequenceClassifier):
    cell: ClassVar[str]
    directions: ClassVar[int] = 1

    hidden: int = field(default=96, validator=validators.ge(1))
    """Units in each layer and direction."""
    layers: int = field(default=1, validator=validators.ge(1))
    """Recurrent layers."""

    def network(self, outputs: int, blueprint: dict[str, Any]) -> "Stack":
        from .layers import Recurrent, Stack

        layer = partial(Recurrent, cell=self.cell, hidden=self.hidden, directions=self.directions)
        return Stack(self, blueprint, outputs, [layer] * self.layers)
