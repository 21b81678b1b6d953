"""The options of the plugins that run a Hugging Face encoder."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from attrs import field, frozen, validators

from engine import TARGET, TEXT, EngineError, Fitted, Kind, Lesson, ModelName, Need, training

if TYPE_CHECKING:
    from .tuning import Tunable

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
Precision = Literal["auto", "float32", "float16", "int8"]
Device = Literal["auto", "cpu", "cuda", "mps"]


def check_source(source: str) -> None:
    """Refuse, without the network, what can only be a folder and is not one."""
    can_be_name = source.count("/") <= 1 and source[:1].isalnum() and "\\" not in source
    if not can_be_name and not (Path(source).expanduser() / "config.json").is_file():
        raise EngineError(f"{source!r} is neither a model's name nor a folder with a config.json")


@frozen
class FineTuner(training.Classifier):
    """A classifier that fine-tunes an encoder."""

    needs: ClassVar[tuple[Kind[Any] | Need, ...]] = (TEXT, TARGET)
    batch_rows = 2048

    encoder: ModelName = MINILM
    """A model on the Hugging Face Hub, or a folder that holds one."""
    epochs: int = field(default=3, validator=validators.ge(1))
    """The most passes over the training rows."""
    learning_rate: float = field(default=5e-5, validator=validators.gt(0))
    """AdamW's highest rate for the encoder; the new layers above it learn ten times as fast."""
    schedule: Literal["constant", "linear"] = "linear"
    """With `linear`, the rate rises for a tenth of the steps and then falls to zero."""
    warm_up_epochs: int = field(default=1, validator=validators.ge(1))
    """The most passes over the weak labels of `warm_up`."""
    dropout: float = field(default=0.1, validator=[validators.ge(0), validators.lt(1)])
    """The part of the units that is dropped in training."""
    max_length: int = field(default=256, validator=validators.ge(16))
    """The most tokens read of a post, within the encoder's own limit. `cut` marks longer posts."""
    frozen_layers: int = field(default=0, validator=validators.ge(0))
    """Lower layers that do not learn, so that their outputs are computed once for all epochs."""
    weak_rows: int | None = field(default=None, validator=validators.optional(validators.ge(2)))
    """The most posts to learn from by another step's labels: by default 2,000, all on a GPU."""
    precision: Precision = "auto"
    """For scoring. `auto` is int8 on a CPU and float16 on a GPU, if a check sample agrees."""

    def check(self) -> None:
        check_source(self.encoder)

    def tunable(self, source: str | Path, outputs: int) -> "Tunable":
        """The network, around the encoder that `source` holds."""
        raise NotImplementedError

    def fit(self, lesson: Lesson, seed: int) -> Fitted:
        from .tuned import Tuned

        return Tuned.fit(self, lesson, seed)

    def load(self, folder: Path) -> Fitted:
        from .tuned import Tuned

        return Tuned.load(self, folder)
