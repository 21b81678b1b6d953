"""Naive Bayes, a baseline of the papers, from scikit-learn.

It is multinomial on sparse vectors, which are counts, and Gaussian on dense ones.
"""

from typing import Any

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import Classifier, hookimpl

from ..estimators.scikit import WeightedClassifier


@frozen
class NaiveBayes(WeightedClassifier):
    """Naive Bayes: multinomial on n-grams, Gaussian on embeddings."""

    name = "naive-bayes"

    smoothing: float = field(default=0.5, validator=validators.gt(0))
    """Added to the count of every n-gram in every class."""

    def estimator(self, vectors: Any, truth: NDArray[Any], seed: int) -> Any:
        from sklearn.naive_bayes import GaussianNB, MultinomialNB

        return (
            GaussianNB() if isinstance(vectors, np.ndarray) else MultinomialNB(alpha=self.smoothing)
        )


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [NaiveBayes]
