"""AdaBoost (SAMME) over small trees, a baseline of the papers, from scikit-learn.

Its probabilities stay close to even; they rank the classes but say little of their chances.
"""

from typing import Any

from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import Classifier, hookimpl

from ..estimators.scikit import SelectiveClassifier


@frozen
class AdaBoost(SelectiveClassifier):
    """Small trees, each attending to the mistakes of those before it."""

    name = "adaboost"

    features: int = field(default=1000, validator=validators.ge(1))
    """Of sparse vectors, use only this many columns: the most telling by chi-squared."""
    rounds: int = field(default=100, validator=validators.ge(1))
    """How many trees to add."""
    depth: int = field(default=8, validator=validators.ge(1))
    """The most splits on the way to a leaf. A split sees one word, so stumps learn slowly."""
    learning_rate: float = field(default=1.0, validator=validators.gt(0))
    """The weight of each tree."""

    def estimator(self, vectors: Any, truth: NDArray[Any], seed: int) -> Any:
        from sklearn.ensemble import AdaBoostClassifier
        from sklearn.tree import DecisionTreeClassifier

        return AdaBoostClassifier(
            DecisionTreeClassifier(max_depth=self.depth),
            n_estimators=self.rounds,
            learning_rate=self.learning_rate,
            random_state=seed,
        )


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [AdaBoost]
