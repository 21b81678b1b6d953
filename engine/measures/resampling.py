"""Intervals for scores, by a bootstrap over groups of copies whose cost does not grow with them.

Groups are dealt into `BUCKETS` buckets, and the buckets' counts are reweighted at random (Rubin's
Bayesian bootstrap, in which no class ever drops out of a draw). The weights are the same for
every score, so the draws of two steps on the same rows are paired and can be subtracted.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from .scores import Floats

BUCKETS = 1024
DRAWS = 1000


@cache
def _weights() -> Floats:
    return np.random.default_rng(0).standard_exponential((DRAWS, BUCKETS))


def draw(counts: Floats, scores: Callable[[Floats], dict[str, Floats]]) -> dict[str, Floats]:
    """`DRAWS` values of each score, from counts whose first axis is the bucket."""
    return scores(np.tensordot(_weights(), counts, 1))


def limits(draws: Floats) -> tuple[float, float]:
    """The central 95% of the draws."""
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)
