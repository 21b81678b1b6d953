"""Shares, with intervals that treat a group of copies as one observation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .scores import Floats

Z = 1.959963984540054
"""The normal quantile of a two-sided 95% interval."""


class Shares(NamedTuple):
    share: Floats
    effective: Floats
    """The number of independent posts that would give a share of the same precision."""

    @property
    def variance(self) -> Floats:
        return self.share * (1 - self.share) / self.effective

    def interval(self) -> tuple[Floats, Floats]:
        """Wilson's 95% limits, which stay inside 0 to 1 and keep a width at either end."""
        prior = Z**2 / self.effective
        centre = (self.share + prior / 2) / (1 + prior)
        reach = Z * np.sqrt(self.variance + prior / (4 * self.effective)) / (1 + prior)
        return np.clip(centre - reach, 0, self.share), np.clip(centre + reach, self.share, 1)


class Jackknife(NamedTuple):
    mean: Floats
    variance: Floats
    shares: Shares


def jackknife(cell: NDArray[np.int64], weight: Floats, part: Floats, groups: Floats) -> Jackknife:
    """Each cell's sum of `part` over its sum of `weight`, leaving out one group at a time.

    An entry stands for `groups` groups of copies in one cell that have the same `weight`, of which
    `part` has the label. The jackknife has a closed form and, unlike the bootstrap, does not
    understate the spread of a cell that is mostly one text.
    """
    count = np.bincount(cell, groups)
    total = np.bincount(cell, groups * weight)
    mean = np.clip(np.bincount(cell, groups * part) / total, 0, 1)
    rest = np.where(count[cell] > 1, total[cell] - weight, np.inf)
    shift = (part - weight * mean[cell]) / rest
    variance = (count - 1) / count * np.bincount(cell, groups * shift**2)
    # Resampling cannot show that a much-copied post might have had another label, or any spread
    # at all where the groups agree. Kish's effective size depends on the weights alone.
    kish = total**2 / np.bincount(cell, groups * weight**2)
    varies = variance > 1e-24
    effective = np.where(varies, mean * (1 - mean) / np.where(varies, variance, 1), kish)
    return Jackknife(mean, variance, Shares(mean, np.maximum(np.minimum(effective, kish), 1)))
