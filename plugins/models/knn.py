"""k nearest neighbours by cosine, a baseline of the papers, from scikit-learn.

The saved model holds the vectors of the training posts. It has no class weights.
"""

from typing import Any

import numpy as np
from attrs import evolve, field, frozen, validators
from numpy.typing import NDArray

from engine import Classifier, Lesson, hookimpl

from ..estimators.scikit import ScikitClassifier
from ..estimators.vector_model import VectorModel


@frozen
class Knn(ScikitClassifier):
    """The labels of the most similar training posts."""

    name = "knn"
    joint = True
    batch_rows = 2048

    neighbours: int = field(default=25, validator=validators.ge(1))
    """How many posts vote; nearer ones count for more."""

    sample: int = field(default=20_000, validator=validators.ge(2))
    """The most training posts to keep, since each post is compared with them all."""

    def fit(self, lesson: Lesson, seed: int) -> VectorModel:
        if (size := len(lesson.train)) <= self.sample:
            return super().fit(lesson, seed)
        kept = lesson.train.take(np.random.default_rng(seed).permutation(size)[: self.sample])
        note = f"It kept a random {self.sample:,} of {size:,} training posts; `sample` raises that."
        return evolve(super().fit(evolve(lesson, train=kept), seed), notes=(note,))

    def estimator(self, vectors: Any, truth: NDArray[Any], seed: int) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        voters = min(self.neighbours, len(truth))
        return KNeighborsClassifier(voters, weights="distance", algorithm="brute", metric="cosine")


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Knn]
