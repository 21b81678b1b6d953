"""Word vectors of length 1, whose products are cosines."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine import WordVectors

from .word_vectors import embed


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True).astype(np.float64)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def directions(table: WordVectors, phrases: Sequence[str]) -> NDArray[np.float64]:
    """A row for each word or phrase, all zeros for one that the table does not know."""
    _, means = embed(table.encode(phrases), table)
    return unit(means)
