"""Extremely randomised trees (Geurts et al., 2006), a baseline of the papers, from scikit-learn."""

from typing import Any

from attrs import frozen

from engine import Classifier, hookimpl

from ..estimators.forest import Forest


@frozen
class ExtraTrees(Forest):
    """Decision trees with random splits, voting."""

    name = "extra-trees"

    def ensemble(self) -> Any:
        from sklearn.ensemble import ExtraTreesClassifier

        return ExtraTreesClassifier


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [ExtraTrees]
