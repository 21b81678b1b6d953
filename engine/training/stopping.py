"""Early stopping, and the training curves that show it."""

import math
from typing import Any

import numpy as np
from attrs import define, field
from numpy.typing import NDArray

from ..answers import Answers
from ..errors import EngineError
from ..exhibits import Exhibit
from ..measures.scores import confusion_scores
from .classifier import Classifier


@define
class Stopping:
    """Follows the validation rows from epoch to epoch."""

    options: Classifier
    truth: Answers
    history: list[dict[str, Any]] = field(factory=list)
    _best: tuple[float, float] = (-math.inf, -math.inf)
    _least_loss: float = math.inf
    _idle: int = 0
    _logits: NDArray[np.float32] | None = None

    @property
    def exhausted(self) -> bool:
        return self._idle >= self.options.patience

    @property
    def logits(self) -> NDArray[np.float32]:
        """The validation logits of the epoch that was kept."""
        if self._logits is None:
            name = self.options.name
            raise EngineError(f"the training of {name} diverged; lower its learning_rate")
        return self._logits

    def record(self, training_loss: float, loss: float, logits: NDArray[np.float32]) -> bool:
        """Note an epoch, given its validation loss and logits. Are its weights the ones to keep?"""
        row: dict[str, Any] = {"epoch": len(self.history) + 1, "training": _plain(training_loss)}
        best = math.isfinite(training_loss)
        if len(self.truth):
            row["validation"] = _plain(loss)
            score = -loss
            if not self.truth.multi and self.options.keep_best != "loss":
                confusion = self.truth.chosen.T @ np.eye(logits.shape[1])[logits.argmax(1)]
                score = float(confusion_scores(confusion)[self.options.keep_best])
                row[self.options.keep_best] = round(score, 5)
            best = math.isfinite(loss) and (score, -loss) > self._best
            # On a few rows a score can stand still for epochs while the network is learning.
            self._idle = 0 if best or loss < self._least_loss else self._idle + 1
            self._least_loss = min(self._least_loss, loss)
            if best:
                self._best = (score, -loss)
        if best:
            self._logits = logits
            for earlier in self.history:
                earlier["kept"] = False
        self.history.append({**row, "kept": best})
        return best

    def exhibit(self, name: str = "training", title: str = "Training curves") -> Exhibit:
        kept = next(row["epoch"] for row in self.history if row["kept"])
        curves = ["training", "validation"] if len(self.truth) else ["training"]
        chart = {
            "transform": [{"fold": curves, "as": ["rows", "loss"]}],
            "mark": {"type": "line", "point": True},
            "encoding": {
                "x": {"field": "epoch", "type": "ordinal", "axis": {"labelAngle": 0}},
                "y": {"field": "loss", "type": "quantitative"},
                "color": {"field": "rows", "type": "nominal"},
            },
        }
        caption = f"The loss in each epoch. The weights of epoch {kept} were kept."
        return Exhibit(name, title, self.history, chart, caption)


def _plain(loss: float) -> float | None:
    return round(loss, 5) if math.isfinite(loss) else None
