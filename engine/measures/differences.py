"""Differences between shares, and p-values that allow for how many were looked at."""

import math
from typing import NamedTuple

import numpy as np

from .scores import Floats
from .shares import Shares, Z


class Differences(NamedTuple):
    difference: Floats
    low: Floats
    high: Floats
    p: Floats


def subtract(first: Shares, second: Shares) -> Differences:
    """`first` less `second`, with Newcombe's 95% interval and a two-sided p-value."""
    difference = first.share - second.share
    (first_low, first_high), (second_low, second_high) = first.interval(), second.interval()
    below = np.hypot(first.share - first_low, second_high - second.share)
    above = np.hypot(first_high - first.share, second.share - second_low)
    pooled = (first.share * first.effective + second.share * second.effective) / (
        first.effective + second.effective
    )
    # The pooled error is too small far out in one tail of a rare label and the interval's in the
    # other, and adjusted p-values are decided far out.
    error = np.maximum(
        np.sqrt(pooled * (1 - pooled) * (1 / first.effective + 1 / second.effective)),
        np.where(difference > 0, below, above) / Z,
    )
    z = np.abs(difference) / np.maximum(error, 1e-12)
    p = np.array([math.erfc(value / math.sqrt(2)) for value in z])
    return Differences(difference, difference - below, difference + above, p)


def holm(p: Floats) -> Floats:
    """Adjusted p-values: taking those under 0.05 names any false difference in 5% of reports."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
