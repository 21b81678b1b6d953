"""What random forests and extremely randomised trees share."""

from typing import Any

from attrs import field, frozen, validators
from numpy.typing import NDArray

from .scikit import SelectiveClassifier, leaf_size


@frozen
class Forest(SelectiveClassifier):
    trees: int = field(default=100, validator=validators.ge(1))
    """How many trees vote."""
    depth: int | None = field(default=None, validator=validators.optional(validators.ge(1)))
    """The most splits on the way to a leaf; by default there is no limit."""
    leaf: int = field(default=2, validator=validators.ge(1))
    """The fewest posts in a leaf; fewer where there are very few posts."""

    def ensemble(self) -> Any:
        """The scikit-learn class."""
        raise NotImplementedError

    def estimator(self, vectors: Any, truth: NDArray[Any], seed: int) -> Any:
        shape = {"max_depth": self.depth, "min_samples_leaf": leaf_size(self.leaf, truth)}
        return self.ensemble()(self.trees, **shape, n_jobs=-1, random_state=seed)

    def tidy(self, estimator: Any) -> None:
        # Threads would add up the votes in a different order each time.
        estimator.n_jobs = None
