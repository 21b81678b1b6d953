"""The options that all torch classifiers share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from attrs import field, frozen, validators

from .. import stages
from ..inputs import Lesson

if TYPE_CHECKING:
    from .network import Network


@frozen
class Classifier(stages.Classifier):
    """A classifier that is a torch network. Redeclare a field to change its default."""

    multi_label = True
    warms_up = True

    epochs: int = field(default=10, validator=validators.ge(1))
    """The most passes over the training rows."""
    batch_size: int = field(default=32, validator=validators.ge(1))
    """Posts in each training step."""
    learning_rate: float = field(default=2e-3, validator=validators.gt(0))
    """AdamW's rate."""
    schedule: Literal["constant", "linear"] = "constant"
    """With `linear`, the rate rises for a tenth of the steps and then falls to zero."""
    weight_decay: float = field(default=0.01, validator=validators.ge(0))
    """AdamW's decay."""
    clip: float = field(default=1.0, validator=validators.gt(0))
    """The largest norm of a step's gradient."""
    patience: int = field(default=3, validator=validators.ge(1))
    """Stop after this many epochs in which neither the validation score nor loss has improved."""
    keep_best: Literal["macro_f1", "macro_recall", "accuracy", "loss"] = "macro_f1"
    """The validation score by which an epoch's weights are kept; always `loss` if multi-label."""
    class_weights: bool = True
    """Make each class count equally. Multi-label tasks and a teacher's probabilities never do."""
    warm_up_epochs: int = field(default=2, validator=validators.ge(1))
    """The most passes over the weak labels of `warm_up`."""
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where it runs; `auto` takes a GPU if there is one."""

    def blueprint(self, lesson: Lesson, seed: int) -> dict[str, Any]:
        """What `network` must know of the data, such as a vocabulary: numpy arrays or JSON data."""
        return {}

    def network(self, outputs: int, blueprint: dict[str, Any]) -> "Network":
        """An untrained network. It is called under the seed to fit, and again to load."""
        raise NotImplementedError

    def fit(self, lesson: Lesson, seed: int) -> stages.Fitted:
        from .trainer import fit

        return fit(self, lesson, seed)

    def load(self, folder: Path) -> stages.Fitted:
        from .trained import Trained

        return Trained.load(self, folder)
