"""k nearest neighbours by cosine, a baseline of the papers, from scikit-learn.

The saved model holds the vectors of the training posts. It has no class weights.
"""

from typing import Any

from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import Classifier, hookimpl

from ..estimators.scikit import ScikitClassifier


@frozen
class Knn(ScikitClassifier):
    """The labels of the most similar training posts."""

    name = "knn"
    joint = True
    batch_rows = 2048

    neighbours: int = field(default=25, validator=validators.ge(1))
    """How many posts vote; nearer ones count for more."""

    def estimator(self, vectors: Any, truth: NDArray[Any], seed: int) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        voters = min(self.neighbours, len(truth))
        return KNeighborsClassifier(voters, weights="distance", algorithm="brute", metric="cosine")


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Knn]
