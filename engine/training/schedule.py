"""Which rows go into which batch, and the learning rate at each step."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]

BUCKET_BATCHES = 50


def training_batches(lengths: NDArray[Any], size: int, seed: int, epoch: int) -> list[Rows]:
    """An epoch's batches, in random order, each of rows of like length so that little is padding.

    Rows are sorted only within random buckets, so that they meet new company in each epoch.
    """
    random = np.random.default_rng([seed, epoch])
    shuffled = random.permutation(len(lengths))
    bucket = np.arange(len(lengths)) // (size * BUCKET_BATCHES)
    order = shuffled[np.lexsort((lengths[shuffled], bucket))]
    return [order[start : start + size] for start in random.permutation(range(0, len(order), size))]


def scoring_batches(lengths: NDArray[Any], tokens: int) -> Iterator[Rows]:
    """All rows, longest first, in batches of at most `tokens` when padded, or of one row."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = max(1, tokens // max(1, int(lengths[order[start]])))
        yield order[start : start + size]
        start += size


def rate_factor(schedule: str, step: int, steps: int) -> float:
    """What the learning rate is multiplied by at `step`, counted from 0."""
    if schedule == "constant":
        return 1.0
    rising = steps // 10
    return min((step + 1) / (rising + 1), (steps - step) / (steps - rising))
