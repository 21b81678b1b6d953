"""Histogram gradient boosting, a baseline of the papers, from scikit-learn.

It reads only dense vectors, so it takes the few most telling columns of sparse ones.
"""

from typing import Any

from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import Classifier, hookimpl

from ..estimators.scikit import SelectiveClassifier, leaf_size


@frozen
class GradientBoosting(SelectiveClassifier):
    """Gradient-boosted trees on binned features."""

    name = "gradient-boosting"
    dense = True

    features: int = field(default=500, validator=validators.ge(1))
    """Of sparse vectors, use only this many columns: the most telling by chi-squared."""
    rounds: int = field(default=60, validator=validators.ge(1))
    """How many trees to add for each class."""
    leaves: int = field(default=31, validator=validators.ge(2))
    """The most leaves in a tree."""
    learning_rate: float = field(default=0.2, validator=validators.gt(0))
    """The weight of each tree."""

    def estimator(self, vectors: Any, truth: NDArray[Any], seed: int) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        return HistGradientBoostingClassifier(
            learning_rate=self.learning_rate,
            max_iter=self.rounds,
            max_leaf_nodes=self.leaves,
            min_samples_leaf=leaf_size(10, truth),
            l2_regularization=1.0,
            max_bins=32,
            early_stopping=False,
            random_state=seed,
        )


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [GradientBoosting]
