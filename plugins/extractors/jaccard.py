"""Jaccard coefficients of each cluster's phrases: equation 4 of the k-means and BWM aspect paper.

Readings: trigrams follow NLTK, and a single word is scored by its association with the cluster.
"""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from engine import Extractor, hookimpl

from ..themes.phrase_counts import PhraseCounts, PhraseScorer


@frozen
class Jaccard(PhraseScorer):
    """Scores a cluster's phrases by the share of their words' uses that they account for."""

    name = "jaccard"

    def score(self, counts: PhraseCounts) -> NDArray[np.float64]:
        return counts.joint / counts.union


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [Jaccard]
