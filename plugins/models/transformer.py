"""A Hugging Face encoder, fine-tuned with a linear layer on the mean of its token states.

Towards an aspect, the input is `[CLS] post [SEP] aspect [SEP]` and the mean is over the aspect's
tokens in both segments. The word table is not trained.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from attrs import frozen

from engine import Classifier, hookimpl

from ..encoders.options import FineTuner

if TYPE_CHECKING:
    from ..encoders.tuning import Tunable


@frozen
class Transformer(FineTuner):
    """Fine-tunes any Hugging Face encoder, for whole posts or towards an aspect."""

    name = "transformer"

    def tunable(self, source: str | Path, outputs: int) -> "Tunable":
        from ..encoders.tuning import Tunable

        return Tunable(source, outputs, self)


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Transformer]
