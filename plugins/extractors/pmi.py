"""Pointwise mutual information of each cluster's phrases: equations 2 and 3 of the k-means and
BWM aspect paper.

Readings: a trigram's score is halved, since it has two links between words where a bigram has one,
and a single word is scored by its association with the cluster.
"""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from engine import Extractor, hookimpl

from ..themes.phrase_counts import PhraseCounts, PhraseScorer


@frozen
class Pmi(PhraseScorer):
    """Scores a cluster's phrases by how much more often than chance their words meet."""

    name = "pmi"

    def score(self, counts: PhraseCounts) -> NDArray[np.float64]:
        by_chance = (counts.parts / counts.trials).prod(0) * counts.trials
        return np.asarray(np.log2(counts.joint / by_chance) / (len(counts.parts) - 1))


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [Pmi]
