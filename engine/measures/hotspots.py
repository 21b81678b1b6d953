"""Getis and Ord's Gi*: where high or low values lie next to each other more than chance allows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from .scores import Floats

FALSE_DISCOVERIES = 0.05


def residuals(share: Floats, size: Floats) -> Floats:
    """How far each region's share is from the pooled one, in standard errors.

    On plain counts, Gi* finds the places where people post, and nearly every map shows a spot.
    """
    pooled = share @ size / size.sum()
    return np.asarray((share - pooled) * np.sqrt(size / max(pooled * (1 - pooled), 1e-12)))


def gi_star(values: Floats, neighbours: Any) -> Floats:
    """Each region's z. `neighbours` is a 0/1 matrix, dense or sparse, with ones on its diagonal."""
    count, reach = len(values), neighbours @ np.ones(len(values))
    spread = values.std() * np.sqrt(reach * (count - reach) / max(count - 1, 1))
    return np.asarray(
        neighbours @ (values - values.mean()) / np.where(spread > 1e-9, spread, np.inf)
    )


def stands_out(z: Floats) -> NDArray[np.bool_]:
    """Which pass a two-sided test, by Benjamini and Hochberg's rule."""
    p = special.erfc(np.abs(z) / np.sqrt(2))
    ordered = np.sort(p)
    passing = ordered[ordered <= FALSE_DISCOVERIES * np.arange(1, len(p) + 1) / len(p)]
    return np.asarray(p <= passing.max(initial=-1))
