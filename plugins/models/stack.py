"""Stacking (Wolpert, 1992): a logistic regression over other steps' verdicts and vectors.

With a few hundred gold labels it mostly learns how far to trust each labeler, which takes far fewer
labels than learning the language does. A labeler that it learns from is not among its inputs.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, field, frozen, validators
from numpy.typing import NDArray

from engine import (
    SENTIMENT,
    VECTORS,
    Answers,
    Classifier,
    Examples,
    Fitted,
    Inputs,
    Lesson,
    Need,
    Piece,
    hookimpl,
)

from ..estimators.linear import LinearModel
from .logistic_regression import LogisticRegression

_SUREST = 0.9999
_LOG_SCALE = 4
"""Brings log odds to about the range of a polarity."""


def _verdict(answers: Answers) -> NDArray[np.float32]:
    """A labeler as columns. A polarity's size tells neutral posts from the others."""
    if answers.probabilities is not None:
        columns = np.log(np.maximum(answers.probabilities, 1 - _SUREST)) / _LOG_SCALE
    elif answers.score is not None:
        # A model's polarities crowd at the two ends, which their log odds spread out again.
        odds = np.arctanh(np.clip(answers.score, -_SUREST, _SUREST)) / _LOG_SCALE
        columns = np.column_stack([answers.score, odds])
        columns = np.hstack([columns, np.abs(columns)]) / np.sqrt(2)
    else:
        columns = answers.chosen.astype(float)
    return np.where(answers.answered[:, None], columns, 0).astype(np.float32)


def _joined(inputs: Inputs) -> Any:
    blocks = [*inputs.each(VECTORS).values(), *map(_verdict, inputs.each(SENTIMENT).values())]
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack(blocks)
    from scipy import sparse

    return sparse.hstack([sparse.csr_array(block) for block in blocks], "csr")


def _scales(inputs: Inputs, width: int) -> NDArray[np.float32]:
    """A factor for each column, with which each step's vectors have the same spread."""
    scales, start = np.ones(width, np.float32), 0
    for vectors in inputs.each(VECTORS).values():
        if isinstance(vectors, np.ndarray):
            scales[start : start + vectors.shape[1]] /= np.sqrt(vectors.var(0).sum()) or 1
        start += vectors.shape[1]
    return scales


@frozen(eq=False)
class Stacked(Fitted):
    model: LinearModel

    def apply(self, inputs: Inputs) -> Answers:
        return self.model.apply(Inputs.of(len(inputs), {VECTORS: _joined(inputs)}))

    def save(self, folder: Path) -> None:
        self.model.save(folder)

    def describe(self) -> Iterable[Piece]:
        return self.model.describe()


@frozen
class Stack(Classifier):
    """A linear model over every earlier labeler and embedding: the best use of few labels."""

    name = "stack"
    needs = (Need(VECTORS, many=True), Need(SENTIMENT, many=True, optional=True))
    multi_label = True

    c: float = field(default=0.2, validator=validators.gt(0))
    """The inverse strength of the L2 penalty: higher fits the training posts more closely."""
    class_weights: bool = True
    """Weigh rare classes up, so that each counts equally."""

    def fit(self, lesson: Lesson, seed: int) -> Stacked:
        parts = lesson.train, lesson.validation
        features = [_joined(part.inputs) for part in parts]
        scales = _scales(lesson.train.inputs, features[0].shape[1])
        train, validation = (
            Examples(Inputs.of(len(part), {VECTORS: _scaled(own, scales)}), part.labels)
            for part, own in zip(parts, features, strict=True)
        )
        regression = LogisticRegression(c=self.c, class_weights=self.class_weights)
        model = regression.fit(Lesson(train, validation), seed)
        assert isinstance(model, LinearModel)
        return Stacked(evolve(model, weights=model.weights * scales[:, None]))

    def load(self, folder: Path) -> Stacked:
        return Stacked(LogisticRegression().load(folder))


def _scaled(features: Any, scales: NDArray[np.float32]) -> Any:
    scaled = features * scales
    return scaled if isinstance(scaled, np.ndarray) else scaled.tocsr()


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Stack]
