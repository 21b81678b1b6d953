"""One CART tree, a baseline of the papers, from scikit-learn."""

from typing import Any

from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import Classifier, hookimpl

from ..estimators.scikit import SelectiveClassifier, leaf_size


@frozen
class DecisionTree(SelectiveClassifier):
    """A single decision tree."""

    name = "decision-tree"

    depth: int | None = field(default=None, validator=validators.optional(validators.ge(1)))
    """The most splits on the way to a leaf; by default there is no limit."""
    leaf: int = field(default=5, validator=validators.ge(1))
    """The fewest posts in a leaf; fewer where there are very few posts."""

    def estimator(self, vectors: Any, truth: NDArray[Any], seed: int) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        leaf = leaf_size(self.leaf, truth)
        return DecisionTreeClassifier(
            max_depth=self.depth, min_samples_leaf=leaf, random_state=seed
        )


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [DecisionTree]
