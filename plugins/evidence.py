"""Dempster's rule, for evidence that backs single classes and leaves the rest undecided."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine import SENTIMENTS, Kind

Floats = NDArray[np.float64]

PHRASE_POLARITIES: Kind[list[list[float]]] = Kind("phrase-polarities")
"""For each post or aspect, the signed score of each phrase that bears on it."""

SURE = 1 - 1e-6
"""The most mass that one source commits: two certain sources that disagree cannot be combined."""


class Belief(NamedTuple):
    mass: Floats
    """Rows by classes."""
    ignorance: Floats
    """The mass left on "any of them"."""
    conflict: Floats
    """The mass that fell on contradictions, before the rest was scaled up to 1."""


def signed_masses(scores: Floats) -> Floats:
    """For each score, masses on the three sentiments: its size, on its sign."""
    masses = np.zeros((len(scores), len(SENTIMENTS)))
    masses[:, 0], masses[:, -1] = np.clip(-scores, 0, 1), np.clip(scores, 0, 1)
    return masses


def combine(masses: Floats, row: NDArray[np.int64], rows: int) -> Belief:
    """Combine sources, each with a mass for each class, into the `row` that each belongs to."""
    masses = masses * (SURE / np.maximum(masses.sum(1, keepdims=True), SURE))
    undecided = 1 - masses.sum(1, keepdims=True)
    # The rule multiplies plausibilities. Logarithms keep hundreds of sources from underflowing.
    logs = np.zeros((rows, masses.shape[1] + 1))
    np.add.at(logs, row, np.log(np.hstack([masses + undecided, undecided])))
    largest = logs.max(1, keepdims=True)
    joint = np.exp(logs - largest)
    joint[:, :-1] -= joint[:, -1:]
    total = joint.sum(1, keepdims=True)
    conflict = np.clip(1 - total * np.exp(largest), 0, 1)
    return Belief(joint[:, :-1] / total, (joint[:, -1:] / total)[:, 0], conflict[:, 0])
