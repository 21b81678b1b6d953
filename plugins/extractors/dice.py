"""The Dice coefficient of each cluster's phrases: equation 5 of the k-means and BWM aspect paper.

Readings: a trigram's is three times its count over the sum of its words' counts, and a single word
is scored by its association with the cluster.
"""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from engine import Extractor, hookimpl

from ..themes.phrase_counts import PhraseCounts, PhraseScorer


@frozen
class Dice(PhraseScorer):
    """Scores a cluster's phrases by their count over the mean count of their words."""

    name = "dice"

    def score(self, counts: PhraseCounts) -> NDArray[np.float64]:
        return np.asarray(counts.joint / counts.parts.mean(0))


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [Dice]
