"""Linear classifiers, kept as two arrays so that loading and scoring need no scikit-learn."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, field, frozen, validators
from numpy.typing import NDArray

from engine import VECTORS, Examples, Inputs, Lesson, load_state, save_state

from .vector_model import VectorClassifier, VectorModel, balanced_weights


@frozen(eq=False)
class LinearModel(VectorModel):
    weights: NDArray[np.float32]
    """Features by classes."""
    bias: NDArray[np.float32]
    """Infinite for a class that training never, or always, showed."""

    def probabilities(self, vectors: Any) -> NDArray[np.floating[Any]]:
        margins: NDArray[np.float32] = vectors @ self.weights + self.bias
        if self.thresholds is not None:
            return np.asarray((1 + np.tanh(margins / 2)) / 2)
        odds: NDArray[np.float32] = np.exp(margins - margins.max(1, keepdims=True))
        odds /= odds.sum(1, keepdims=True)
        return odds

    def save(self, folder: Path) -> None:
        arrays = {"thresholds": self.thresholds, "weights": self.weights, "bias": self.bias}
        save_state(folder, classes=self.classes, **arrays)


@frozen
class LinearClassifier(VectorClassifier):
    model: ClassVar[type[LinearModel]] = LinearModel
    warms_up = True
    stops_short = "stopped before it converged; lower its option c."

    c: float = field(default=3.0, validator=validators.gt(0))
    """The inverse strength of the L2 penalty: higher fits the training posts more closely."""
    class_weights: bool = True
    """Weigh rare classes up, so that each counts equally."""

    def estimator(self, seed: int) -> Any:
        raise NotImplementedError

    def learn(self, train: Examples, thresholds: Any, seed: int) -> LinearModel:
        vectors, labels = train.inputs[VECTORS], train.labels
        weights = np.zeros((vectors.shape[1], len(labels.classes)), np.float32)
        bias = np.full(len(labels.classes), -np.inf, np.float32)

        def solve(truth: NDArray[Any], columns: Any) -> None:
            weight = balanced_weights(truth) if self.class_weights else None
            found = self.estimator(seed).fit(vectors, truth, sample_weight=weight)
            weights[:, columns], bias[columns] = found.coef_.T, found.intercept_

        if labels.multi:
            bias[labels.chosen.all(0)] = np.inf
            for column in np.flatnonzero(labels.chosen.any(0) & ~labels.chosen.all(0)):
                solve(labels.chosen[:, column], [column])
        else:
            present = np.unique(labels.index)
            # With two classes scikit-learn gives one margin, that of the second over the first.
            bias[present] = 0
            solve(labels.index, present[1:] if len(present) == 2 else present)
        return self.model(labels.classes, thresholds, weights, bias)

    def fit(self, lesson: Lesson, seed: int) -> VectorModel:
        """After a warm-up, the weak model's margins are inputs too, so the sum is still linear."""
        if not lesson.warm_up or len(np.unique(lesson.warm_up.labels.index)) < 2:
            return super().fit(lesson, seed)
        weak = super().fit(Lesson(lesson.warm_up, lesson.validation), seed)
        assert isinstance(weak, LinearModel)

        def widened(examples: Examples) -> Examples:
            from scipy import sparse

            vectors = examples.inputs[VECTORS]
            both = sparse.hstack([sparse.csr_array(vectors), vectors @ weak.weights], "csr")
            return Examples(Inputs.of(len(examples), {VECTORS: both}), examples.labels)

        model = super().fit(Lesson(widened(lesson.train), widened(lesson.validation)), seed)
        assert isinstance(model, LinearModel)
        own, borrowed = np.split(model.weights, [len(weak.weights)])
        return evolve(model, weights=own + weak.weights @ borrowed)

    def load(self, folder: Path) -> LinearModel:
        state = load_state(folder)
        return self.model(tuple(state.pop("classes")), **state)
