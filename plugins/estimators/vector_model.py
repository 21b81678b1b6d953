"""What the classifiers over vectors share: class weights, thresholds and the form of answers."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import attrs
import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from engine import (
    VECTORS,
    Answers,
    Classifier,
    EngineError,
    Examples,
    Fitted,
    Inputs,
    Lesson,
    Note,
    Piece,
)

_CHUNK = 512
"""Rows scored at once, which bounds the memory of dense copies and of distances to neighbours."""


@frozen(eq=False)
class VectorModel(Fitted):
    classes: tuple[str, ...]
    thresholds: NDArray[np.float32] | None
    """One for each label of a multi-label task, else None."""
    notes: tuple[str, ...] = attrs.field(default=(), kw_only=True)

    def probabilities(self, vectors: Any) -> NDArray[np.floating[Any]]:
        raise NotImplementedError

    def apply(self, inputs: Inputs) -> Answers:
        vectors = inputs[VECTORS]
        chance = np.empty((len(inputs), len(self.classes)), np.float32)
        for start in range(0, len(inputs), _CHUNK):
            chance[start : start + _CHUNK] = self.probabilities(vectors[start : start + _CHUNK])
        return Answers.from_probabilities(self.classes, chance, self.thresholds)

    def with_thresholds(self, validation: Examples) -> Self:
        from engine.measures.thresholds import choose_thresholds

        chance = VectorModel.apply(self, validation.inputs).probabilities
        assert chance is not None
        return attrs.evolve(self, thresholds=choose_thresholds(chance, validation.labels.chosen))

    def describe(self) -> Iterator[Piece]:
        return map(Note, self.notes)


@frozen
class VectorClassifier(Classifier):
    needs = (VECTORS,)
    multi_label = True
    stops_short: ClassVar[str] = ""
    """What to tell the user if the solver has not converged."""

    def learn(self, train: Examples, thresholds: Any, seed: int) -> VectorModel:
        raise NotImplementedError

    def fit(self, lesson: Lesson, seed: int) -> VectorModel:
        labels = lesson.train.labels
        halves = np.full(len(labels.classes), 0.5, np.float32) if labels.multi else None
        with self._watch() as notes:
            model = self.learn(lesson.train, halves, seed % 2**32)
        model = attrs.evolve(model, notes=tuple(notes))
        return model.with_thresholds(lesson.validation) if labels.multi else model

    @contextmanager
    def _watch(self) -> Iterator[list[str]]:
        """Turn scikit-learn's complaints about the data into the engine's notes and errors."""
        from sklearn.exceptions import ConvergenceWarning

        notes: list[str] = []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            try:
                yield notes
            except ValueError as error:
                raise EngineError(
                    f"{self.name} cannot learn from these vectors ({error}); "
                    "give it more labelled posts or other vectors"
                ) from error
        if self.stops_short and any(found.category is ConvergenceWarning for found in caught):
            notes.append(f"{self.name} {self.stops_short}")


def balanced_weights(truth: NDArray[Any]) -> NDArray[np.float64]:
    """A weight for each row that gives every class that is there the same total."""
    _, kinds, counts = np.unique(truth, return_inverse=True, return_counts=True)
    return len(truth) / (len(counts) * counts[kinds])
