"""The one implementation of `rnn`, `gru`, `bigru`, `lstm` and `bilstm`.

The answer is read from each feature's maximum over the post, not from the last state.
"""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from attrs import evolve, field, frozen, validators

from engine import EMBEDDINGS, TARGET, TEXT, Examples, Fitted, Lesson

from .sequences import SequenceClassifier

if TYPE_CHECKING:
    from .layers import Stack

WIDEST_STACKED = 64
"""Beyond this width arithmetic outweighs overhead, and padding to the widest loses the gain."""


def _same_rows(one: Examples, other: Examples) -> bool:
    """Whether they differ at most in the values in their tables."""
    ours, theirs = one.inputs[EMBEDDINGS], other.inputs[EMBEDDINGS]
    return (
        ours.table.matrix.shape == theirs.table.matrix.shape
        and one.inputs[TEXT] == other.inputs[TEXT]
        and one.inputs.get(TARGET) == other.inputs.get(TARGET)
        and all(a is b or np.array_equal(a, b) for a, b in zip(ours.ids, theirs.ids, strict=True))
        and all(
            np.array_equal(getattr(one.labels, part), getattr(other.labels, part))
            for part in ("chosen", "probabilities", "multi")
        )
    )


@frozen
class RecurrentClassifier(SequenceClassifier):
    cell: ClassVar[str]
    directions: ClassVar[int] = 1

    hidden: int = field(default=96, validator=validators.ge(1))
    """Units in each layer and direction."""
    layers: int = field(default=1, validator=validators.ge(1))
    """Recurrent layers."""

    def network(self, outputs: int, blueprint: dict[str, Any]) -> "Stack":
        from .gru_scoring import GruStack
        from .layers import Recurrent, Stack

        layer = partial(Recurrent, cell=self.cell, hidden=self.hidden, directions=self.directions)
        plain_gru = self.cell == "gru" and self.layers == 1 and not blueprint["aspects"]
        return (GruStack if plain_gru else Stack)(self, blueprint, outputs, [layer] * self.layers)

    def _stacks(self, lesson: Lesson) -> bool:
        from engine.training.devices import choose_device

        return (
            self.hidden <= WIDEST_STACKED
            and self.layers == 1
            and not self.tune_vectors
            and not lesson.warm_up
            and lesson.train.inputs.get(EMBEDDINGS) is not None
            and choose_device(self.device).type == "cpu"
        )

    @classmethod
    def fit_many(cls, candidates: Sequence[tuple[Self, Lesson]], seed: int) -> list[Fitted]:
        """Those that differ only in `hidden` and in their frozen tables train as one stack."""
        from .population import fit_together

        def alike(first: int, second: int) -> bool:
            (stage, lesson), (other, its_lesson) = candidates[first], candidates[second]
            return (
                evolve(stage, hidden=other.hidden) == other
                and stage._stacks(lesson)
                and other._stacks(its_lesson)
                and _same_rows(lesson.train, its_lesson.train)
                and _same_rows(lesson.validation, its_lesson.validation)
            )

        fitted: dict[int, Fitted] = {}
        for first, (stage, lesson) in enumerate(candidates):
            if first in fitted:
                continue
            later = range(first + 1, len(candidates))
            group = [first, *(n for n in later if n not in fitted and alike(first, n))]
            if len(group) == 1:
                fitted[first] = stage.fit(lesson, seed)
            else:
                together = fit_together([candidates[n] for n in group], seed)
                fitted.update(zip(group, together, strict=True))
        return [fitted[n] for n in range(len(candidates))]
