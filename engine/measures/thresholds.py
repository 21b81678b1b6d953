"""The probability at which each label of a multi-label task is given."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

GRID = np.arange(5, 96) / 100
DEFAULT = 0.5
SMOOTHING = 0.04
"""The width of the kernel that smooths an F1 curve, whose single highest step is mostly noise."""
PRIOR = 20
"""A label with this many examples goes halfway from the shared threshold to its own."""


def choose_thresholds(probabilities: ArrayLike, truth: ArrayLike) -> NDArray[np.float32]:
    """One threshold a label, from validation rows by labels of probabilities and of 0/1 truth.

    Each label's best threshold for F1 is shrunk towards the best one shared by all labels, and
    that towards 0.5, the more the fewer examples there are. With no rows, all are 0.5.
    """
    chance = np.asarray(probabilities, dtype=np.float64)
    answered = ~np.isnan(chance).any(1)
    chance, actual = chance[answered], np.asarray(truth, dtype=bool)[answered]
    hits = np.array([((chance >= level) & actual).sum(0) for level in GRID])
    given = np.array([(chance >= level).sum(0) for level in GRID])
    examples = actual.sum(0)
    micro = 2 * hits.sum(1) / np.maximum(given.sum(1) + examples.sum(), 1)
    shared = _shrink(_peak(micro[:, None]), DEFAULT, examples.sum())
    own = _peak(2 * hits / np.maximum(given + examples, 1))
    return _shrink(own, shared, examples).astype(np.float32)


def _peak(curves: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where each column is highest once smoothed; on a plateau, the point nearest to 0.5."""
    kernel = np.exp(-0.5 * ((GRID[:, None] - GRID) / SMOOTHING) ** 2)
    smooth = kernel @ curves / kernel.sum(1, keepdims=True)
    best: NDArray[np.float64] = GRID[(smooth - 1e-6 * np.abs(GRID - DEFAULT)[:, None]).argmax(0)]
    return best


def _shrink(estimate: ArrayLike, towards: ArrayLike, examples: ArrayLike) -> NDArray[np.float64]:
    count = np.asarray(examples, dtype=np.float64)
    return np.asarray(
        (count * np.asarray(estimate) + PRIOR * np.asarray(towards)) / (count + PRIOR)
    )
