"""A multi-layer perceptron, a baseline of the papers, from scikit-learn.

From 2,000 posts on it stops early, judged on a tenth of the training posts. One network learns all
the labels of a multi-label task, without class weights.
"""

from typing import Any

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import Classifier, hookimpl

from ..estimators.scikit import SelectiveClassifier

_MANY_POSTS = 2000


@frozen
class Mlp(SelectiveClassifier):
    """A small feed-forward network."""

    name = "mlp"
    joint = True

    hidden: int = field(default=64, validator=validators.ge(1))
    """Units in each hidden layer."""
    layers: int = field(default=1, validator=validators.ge(1))
    """Hidden layers."""
    epochs: int = field(default=100, validator=validators.ge(1))
    """The most passes over the training posts."""
    learning_rate: float = field(default=0.003, validator=validators.gt(0))
    """Adam's step size."""

    def estimator(self, vectors: Any, truth: NDArray[Any], seed: int) -> Any:
        from sklearn.neural_network import MLPClassifier

        # scikit-learn holds posts out class by class, which takes two of each.
        spare = len(truth) >= _MANY_POSTS and np.unique(truth, return_counts=True)[1].min() > 1
        return MLPClassifier(
            (self.hidden,) * self.layers,
            learning_rate_init=self.learning_rate,
            max_iter=self.epochs,
            early_stopping=bool(spare),
            n_iter_no_change=3 if truth.ndim == 1 else 10,
            random_state=seed,
        )

    def tidy(self, estimator: Any) -> None:
        for name in ("_optimizer", "_random_state", "_best_coefs", "_best_intercepts"):
            vars(estimator).pop(name, None)


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Mlp]
