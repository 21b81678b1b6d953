"""Shares corrected with a random sample of gold labels.

This is power-tuned prediction-powered inference (Angelopoulos, Duchi and Zrnic, PPI++, 2023),
written as a regression on the predictions for all posts, which is the same estimator. It departs
from the paper in treating a group of copies as one observation and in giving Wilson's limits.
"""

import numpy as np
from numpy.typing import NDArray

from .scores import Floats
from .shares import Shares

ENOUGH = 30
"""The fewest distinct labelled posts with which a share is corrected."""


def correct(
    gold: Floats,
    predicted: Floats,
    mean: Floats,
    variance: Floats,
    weights: Floats,
    groups: NDArray[np.int64],
) -> Shares:
    """Each class's share, from the sample's `gold` (0/1) and `predicted`, both rows by classes.

    `mean` is the mean prediction over all posts, and `variance` that mean's. `weights` say how
    much each sampled row counts, and `groups`, of which there must be two, which are copies.
    """
    weights = weights / weights.sum()
    _, group = np.unique(groups, return_inverse=True)
    mass = np.bincount(group, weights)

    def shifts(values: Floats) -> Floats:
        """How far the sample's mean moves as each group is left out."""
        moved = np.zeros((len(mass), values.shape[1]))
        np.add.at(moved, group, weights[:, None] * (values - weights @ values))
        return moved / (1 - mass[:, None])

    # One slope serves all classes, so that shares which add up to 1 still do.
    actual, expected = shifts(gold), shifts(predicted)
    slope = np.clip((actual * expected).sum() / max((expected**2).sum(), 1e-18), 0, 1)
    share = np.clip(weights @ gold + slope * (mean - weights @ predicted), 0, 1)

    # A sample without one error does not prove the model perfect, so half an error is added.
    kish = 1 / (mass**2).sum()
    error = (1 - 1 / len(mass)) * ((actual - slope * expected) ** 2).sum(0) + 0.5 / kish**2
    effective = share * (1 - share) / (error + slope**2 * variance)
    informative = (np.ptp(gold, axis=0) > 0) & (effective > 0)
    return Shares(share, np.where(informative, np.maximum(effective, 1), kish))
