"""How likely each distinct text was to be in a random sample, and whether a sample looks random.

Rows are drawn at random and a text is labelled once, so a much-copied text is likelier to be in the
sample. Its chance is taken as 1 - exp(-rate * copies), at the rate that gives the sample's size.
"""

import numpy as np
from numpy.typing import NDArray

from .scores import Floats

UNLIKELY = 1e-4
"""Labelled texts that chance would bunch together this rarely are no random sample."""


def chances(copies: Floats, texts: Floats, drawn: float) -> Floats:
    """For `texts` texts of each number of `copies`, of which `drawn` in all were labelled."""
    low, high = 0.0, 50.0
    for _ in range(80):
        rate = (low + high) / 2
        low, high = (rate, high) if texts @ -np.expm1(-rate * copies) < drawn else (low, rate)
    return -np.expm1(-high * copies)


def bunched(stretch: NDArray[np.int64], expected: Floats, found: Floats) -> bool:
    """Kolmogorov's test on the numbers of labels `expected` and `found` in stretches of the file.

    It catches a sheet that was sorted by row and then labelled in part.
    """
    gap = np.abs(np.bincount(stretch, found - expected).cumsum()).max() / found.sum()
    return bool(2 * np.exp(-2 * found.sum() * gap**2) <= UNLIKELY)
