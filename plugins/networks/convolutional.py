"""The options of `cnn`, `bilstm-cnn` and `cnn-bilstm`, whose blocks differ only in order."""

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from attrs import field, frozen, validators

from .sequences import SequenceClassifier

if TYPE_CHECKING:
    from .layers import Stack

_WIDTHS = validators.deep_iterable(validators.ge(1))


@frozen
class ConvolutionalClassifier(SequenceClassifier):
    filters: tuple[int, ...] = field(
        default=(64, 128, 256), validator=[validators.min_len(1), _WIDTHS]
    )
    """The kernels in each convolution."""
    kernel: int = field(default=3, validator=validators.ge(1))
    """The tokens that a kernel spans."""
    dense: tuple[int, ...] = field(default=(128, 64), validator=_WIDTHS)
    """The units in each dense layer after pooling."""

    def blocks(self) -> list[Any]:
        from .layers import Convolutions

        return [partial(Convolutions, filters=self.filters, kernel=self.kernel)]

    def network(self, outputs: int, blueprint: dict[str, Any]) -> "Stack":
        from .layers import Stack

        return Stack(self, blueprint, outputs, self.blocks(), self.dense)


@frozen
class HybridClassifier(ConvolutionalClassifier):
    convolutions_first: ClassVar[bool]

    hidden: int = field(default=64, validator=validators.ge(1))
    """Units in each direction of a BiLSTM layer."""
    layers: int = field(default=2, validator=validators.ge(1))
    """BiLSTM layers."""

    def blocks(self) -> list[Any]:
        from .layers import Recurrent

        lstms = [partial(Recurrent, cell="lstm", hidden=self.hidden, directions=2)] * self.layers
        convolutions = super().blocks()
        return convolutions + lstms if self.convolutions_first else lstms + convolutions
