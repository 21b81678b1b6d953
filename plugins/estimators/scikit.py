"""The base of the classifiers that keep a scikit-learn estimator, which is saved with skops."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import VECTORS, Examples, load_state, save_state

from .vector_model import VectorClassifier, VectorModel, balanced_weights

_FILE = "estimators.skops"


def _is_sparse(vectors: Any) -> bool:
    return not isinstance(vectors, np.ndarray)


def _select(vectors: Any, columns: NDArray[np.int64], dense: bool) -> Any:
    if len(columns) < vectors.shape[1]:
        vectors = vectors[:, columns]
    return vectors.toarray() if dense and _is_sparse(vectors) else vectors


@frozen(eq=False)
class ScikitModel(VectorModel):
    estimators: list[Any]
    outputs: list[list[int]]
    """The classes that each estimator gives probabilities for."""
    constant: NDArray[np.float32]
    """The probability of each class that no estimator gives: training never or always showed it."""
    columns: NDArray[np.int64]
    dense: bool

    def probabilities(self, vectors: Any) -> NDArray[np.floating[Any]]:
        chance = np.tile(self.constant, (vectors.shape[0], 1))
        vectors = _select(vectors, self.columns, self.dense)
        for estimator, outputs in zip(self.estimators, self.outputs, strict=True):
            found = estimator.predict_proba(vectors)
            if isinstance(found, list):
                found = np.column_stack([label[:, 1] for label in found])
            # For one label of several, the first column is the chance of not having it.
            chance[:, outputs] = found[:, -len(outputs) :]
        return chance

    def save(self, folder: Path) -> None:
        from zipfile import ZIP_DEFLATED

        import skops.io

        skops.io.dump(self.estimators, folder / _FILE, compression=ZIP_DEFLATED, compresslevel=1)
        names = "classes", "thresholds", "outputs", "constant", "columns", "dense"
        save_state(folder, **{name: getattr(self, name) for name in names})


@frozen
class ScikitClassifier(VectorClassifier):
    dense: ClassVar[bool] = False
    """Whether the estimator cannot read sparse vectors."""
    joint: ClassVar[bool] = False
    """Whether one estimator learns all the labels of a multi-label task, not one each."""

    def estimator(self, vectors: Any, truth: NDArray[Any], seed: int) -> Any:
        raise NotImplementedError

    def most_features(self) -> int | None:
        """How many columns of sparse vectors to keep, those that most depend on the class."""
        return None

    def weighs_classes(self) -> bool:
        return False

    def tidy(self, estimator: Any) -> None:
        """Remove from a fitted estimator what only training needs."""

    def learn(self, train: Examples, thresholds: Any, seed: int) -> ScikitModel:
        vectors, chosen = train.inputs[VECTORS], train.labels.chosen
        constant = np.asarray(chosen.all(0), np.float32)
        varied = np.flatnonzero(chosen.any(0) & ~chosen.all(0)).tolist()
        columns = self._telling_columns(vectors, chosen[:, varied])
        vectors = _select(vectors, columns, self.dense)
        if not train.labels.multi:
            tasks = [(varied, train.labels.index)]
        elif self.joint and len(varied) > 1:
            tasks = [(varied, chosen[:, varied].astype(np.int64))]
        else:
            tasks = [([label], chosen[:, label].astype(np.int64)) for label in varied]
        estimators = [self._solve(vectors, truth, seed) for _, truth in tasks]
        outputs = [classes for classes, _ in tasks]
        return ScikitModel(
            train.labels.classes, thresholds, estimators, outputs, constant, columns, self.dense
        )

    def _solve(self, vectors: Any, truth: NDArray[Any], seed: int) -> Any:
        weigh = self.weighs_classes() and truth.ndim == 1
        weights = {"sample_weight": balanced_weights(truth)} if weigh else {}
        estimator = self.estimator(vectors, truth, seed).fit(vectors, truth, **weights)
        self.tidy(estimator)
        return estimator

    def _telling_columns(self, vectors: Any, chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        most = self.most_features()
        if most is None or most >= vectors.shape[1] or not _is_sparse(vectors) or not chosen.size:
            return np.arange(vectors.shape[1])
        from sklearn.feature_selection import chi2

        scores = np.nan_to_num(chi2(abs(vectors), chosen.astype(np.int64))[0])
        return np.sort(np.argsort(-scores, kind="stable")[:most])

    def load(self, folder: Path) -> ScikitModel:
        from .scikit_loading import load_estimators

        state = load_state(folder)
        estimators = load_estimators(folder / _FILE, len(state["columns"]))
        return ScikitModel(tuple(state.pop("classes")), estimators=estimators, **state)


@frozen
class WeightedClassifier(ScikitClassifier):
    class_weights: bool = True
    """Weigh rare classes up, so that each counts equally."""

    def weighs_classes(self) -> bool:
        return self.class_weights


@frozen
class SelectiveClassifier(WeightedClassifier):
    """For estimators whose time or memory grows with the number of columns."""

    features: int = field(default=5000, validator=validators.ge(1))
    """Of sparse vectors, use only this many columns: the most telling by chi-squared."""

    def most_features(self) -> int:
        return self.features


def leaf_size(wanted: int, truth: NDArray[Any]) -> int:
    """The fewest posts in a leaf, lowered so that a tree can still split a handful of posts."""
    return max(1, min(wanted, len(truth) // 20))
