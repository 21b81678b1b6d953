"""Multinomial logistic regression, or one binary regression for each of several labels.

It is the baseline that the papers' networks have to beat, fitted by scikit-learn.
"""

from typing import Any

from attrs import frozen

from engine import Classifier, hookimpl

from ..estimators.linear import LinearClassifier


@frozen
class LogisticRegression(LinearClassifier):
    """A linear model with probabilities: quick, and a strong baseline on n-grams."""

    name = "logistic-regression"

    def estimator(self, seed: int) -> Any:
        from sklearn import linear_model

        return linear_model.LogisticRegression(C=self.c, solver="newton-cg", max_iter=200)


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [LogisticRegression]
