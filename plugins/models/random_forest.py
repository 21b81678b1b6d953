"""A random forest (Breiman, 2001), a baseline of the papers, from scikit-learn."""

from typing import Any

from attrs import frozen

from engine import Classifier, hookimpl

from ..estimators.forest import Forest


@frozen
class RandomForest(Forest):
    """Decision trees on resampled posts, voting."""

    name = "random-forest"

    def ensemble(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [RandomForest]
