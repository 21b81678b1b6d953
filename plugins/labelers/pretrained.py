"""Sentiment from a Hugging Face model that was already fine-tuned for it.

Its labels are matched by name, never by position. An aspect is scored by the clause that names it.
"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import (
    SENTIMENTS,
    TARGET,
    TEXT,
    Answers,
    EngineError,
    Fitted,
    Inputs,
    Labeler,
    ModelName,
    hookimpl,
    suggest,
)

from ..encoders.options import Device, Precision, check_source

if TYPE_CHECKING:
    from ..encoders.ready import Ready

SPELLINGS = {spelling: name for name in SENTIMENTS for spelling in (name, name[:3], f"very {name}")}


@frozen
class Pretrained(Labeler):
    """Any Hugging Face sentiment model, used as it is."""

    name = "pretrained"
    needs = (TEXT, TARGET)
    batch_rows = 2048
    learns_from_posts = False

    model: ModelName = "cardiffnlp/twitter-roberta-base-sentiment-latest"
    """A sentiment model on the Hugging Face Hub, or a folder that holds one."""
    label_names: dict[str, Literal["negative", "neutral", "positive"]] = field(factory=dict)
    """What the model's labels mean where their names do not say, such as `{LABEL_0: negative}`."""
    neutral: float = field(default=0.97, validator=[validators.ge(0), validators.le(1)])
    """If the model has no neutral label: P(positive) - P(negative) is neutral within this of 0."""
    multilingual: bool = False
    """Whether the model reads other languages than English; if not, those posts get no answer."""
    max_length: int = field(default=256, validator=validators.ge(16))
    """The most tokens read of a post, within the model's own limit. `cut` marks longer posts."""
    precision: Precision = "auto"
    """`auto` is int8 on a CPU and float16 on a GPU, if a check sample agrees with float32."""
    device: Device = "auto"
    """Where it runs; `auto` takes a GPU if there is one."""

    @property
    def english_only(self) -> bool:  # type: ignore[override]
        return not self.multilingual

    def check(self) -> None:
        check_source(self.model)

    def fit(self, inputs: Inputs, seed: int) -> Fitted:
        return self._open(self.model).settle(inputs, self.precision, self.device, seed)

    def load(self, folder: Path) -> Fitted:
        return self._open(folder / "encoder").restore(folder, self.device)

    def _open(self, source: str | Path) -> "Ready":
        from ..encoders.ready import Judge, Verdicts

        judge = Judge(source, self.max_length)
        names = [name for _, name in sorted(judge.model.config.id2label.items())]
        return Verdicts(judge, partial(self._answers, self._meanings(names)))

    def _meanings(self, names: list[str]) -> NDArray[np.bool_]:
        """The model's labels by the three sentiments."""
        for name in self.label_names:
            if name not in names:
                raise EngineError(f"{self.model} has no label {name!r}; {suggest(name, names)}")
        meanings = [
            self.label_names.get(name) or SPELLINGS.get(name.lower().replace("_", " ").strip())
            for name in names
        ]
        if None in meanings or not {"negative", "positive"} <= set(meanings):
            raise EngineError(
                f"the labels of {self.model} ({', '.join(names)}) are not named as sentiments; set "
                "label_names to say which are negative, neutral and positive, as its page tells"
            )
        return np.array([[meaning == name for name in SENTIMENTS] for meaning in meanings])

    def _answers(
        self, meanings: NDArray[np.bool_], probabilities: NDArray[np.float32], **details: Any
    ) -> Answers:
        chance = probabilities @ meanings
        if meanings[:, 1].any():
            return Answers.from_probabilities(SENTIMENTS, chance, **details)
        return Answers.from_polarity(chance[:, 2] - chance[:, 0], self.neutral, **details)


@hookimpl
def labelers() -> list[type[Labeler]]:
    return [Pretrained]
