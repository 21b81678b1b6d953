"""Reading saved scikit-learn estimators without trusting the file.

skops runs no code from a file, but scikit-learn's compiled code follows the indices in trees and
sparse matrices without checking them. So only known types are let in, and their indices checked.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import skops.io
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from engine import EngineError

TREE = "sklearn.tree._tree.Tree"
BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
TRUSTED = [TREE, BOOSTED_TREE, "scipy.sparse._csr.csr_matrix"]
ESTIMATORS = {
    "AdaBoostClassifier",
    "DecisionTreeClassifier",
    "ExtraTreeClassifier",
    "ExtraTreesClassifier",
    "GaussianNB",
    "HistGradientBoostingClassifier",
    "KNeighborsClassifier",
    "LabelBinarizer",
    "LabelEncoder",
    "MLPClassifier",
    "MultinomialNB",
    "RandomForestClassifier",
    "_BinMapper",
}


def load_estimators(path: Path, width: int) -> list[Any]:
    """The estimators in a file, which will be given vectors of `width` columns."""
    try:
        estimators = list(skops.io.load(path, trusted=TRUSTED))
        for part in _parts(estimators, {}):
            _check(part, width)
    except (BadZipFile, AttributeError, KeyError, TypeError, ValueError) as error:
        raise EngineError(
            f"{path} is damaged or was not written by this engine ({error}); run the pipeline again"
        ) from error
    return estimators


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[Any]:
    """A value and everything inside it."""
    if id(value) in seen:
        return
    seen[id(value)] = value
    yield value
    if isinstance(value, np.ndarray):
        inside = list(value.flat) if value.dtype == object else []
    elif isinstance(value, list | tuple | set):
        inside = list(value)
    else:
        inside = list(
            (value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()
        )
    for part in inside:
        yield from _parts(part, seen)


def _check(part: Any, width: int) -> None:
    kind = type(part)
    name = f"{kind.__module__}.{kind.__name__}"
    if isinstance(part, BaseEstimator) and kind.__name__ not in ESTIMATORS:
        raise ValueError(f"it holds a {kind.__name__}")
    if sparse.issparse(part):
        part.check_format(full_check=True)
    elif name == TREE:
        if not 0 < part.node_count <= part.capacity:
            raise ValueError("a tree has the wrong number of nodes")
        left = part.children_left
        _check_nodes(left != -1, left, part.children_right, part.feature, width)
    elif name == BOOSTED_TREE:
        nodes = part.nodes
        if nodes["is_categorical"].any():
            raise ValueError("a tree has a categorical split")
        _check_nodes(
            nodes["is_leaf"] == 0, nodes["left"], nodes["right"], nodes["feature_idx"], width
        )


def _check_nodes(
    splits: NDArray[np.bool_],
    left: NDArray[Any],
    right: NDArray[Any],
    features: NDArray[Any],
    width: int,
) -> None:
    """Children must come after their parent, which also rules out loops."""
    parents = np.flatnonzero(splits)
    children = np.stack([left[splits], right[splits]])
    within = ((children > parents) & (children < len(splits))).all()
    if not (
        len(splits) and within and ((features[splits] >= 0) & (features[splits] < width)).all()
    ):
        raise ValueError("a tree points outside itself")
