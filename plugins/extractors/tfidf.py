"""TF-IDF of each cluster's phrases: equation 1 of the k-means and BWM aspect paper.

Reading: the term frequency is the phrase's share of the cluster's words, and the inverse document
frequency is taken over the posts of all clusters.
"""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from engine import Extractor, hookimpl

from ..themes.phrase_counts import PhraseCounts, PhraseScorer


@frozen
class TfIdf(PhraseScorer):
    """Scores a cluster's phrases by how frequent they are there and how rare elsewhere."""

    name = "tfidf"

    def score(self, counts: PhraseCounts) -> NDArray[np.float64]:
        rarity = np.log(counts.all_posts / counts.posts_anywhere)
        return counts.occurrences / counts.cluster_words * rarity


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [TfIdf]
