"""A support vector machine, a baseline of the papers, from scikit-learn.

It is linear, one class against the rest, since a kernel's time is quadratic in the posts.
"""

from typing import Any

import attrs
from attrs import field, frozen, validators

from engine import Answers, Classifier, Inputs, hookimpl

from ..estimators.linear import LinearClassifier, LinearModel


@frozen(eq=False)
class MarginModel(LinearModel):
    def apply(self, inputs: Inputs) -> Answers:
        # Margins squashed into [0, 1] choose the labels, but they are not probabilities.
        return attrs.evolve(LinearModel.apply(self, inputs), probabilities=None)


@frozen
class Svm(LinearClassifier):
    """A linear support vector machine. It gives labels and no probabilities."""

    name = "svm"
    model = MarginModel

    c: float = field(default=0.2, validator=validators.gt(0))
    """The inverse strength of the L2 penalty: higher fits the training posts more closely."""

    def estimator(self, seed: int) -> Any:
        from sklearn.svm import LinearSVC

        return LinearSVC(C=self.c, random_state=seed)


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Svm]
