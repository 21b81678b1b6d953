"""Hd-RNN's hierarchy of words: a binary tree grown from few similarities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..cosines import unit

Vectors = NDArray[np.float32]
Rows = NDArray[np.int64]

SAMPLE = 64
"""The words at each node whose similarities to each other decide the split."""


def grow_tree(vectors: Vectors, seen: Rows, depth: int, seed: int) -> Rows:
    """Words by levels: the class of each word, from 0 to 2 ** (level + 1) - 1.

    Only `seen` words are sampled, but all are placed. Class c splits into 2c and 2c + 1.
    """
    random = np.random.default_rng(seed)
    classes = np.zeros(len(vectors), np.int64)
    levels = np.empty((len(vectors), depth), np.int64)
    for level in range(depth):
        sides = np.zeros_like(classes)
        for node in np.unique(classes[seen]):
            sample = random.permutation(seen[classes[seen] == node])[:SAMPLE]
            sides[classes == node] = _split(vectors[sample], vectors[classes == node])
        levels[:, level] = classes = 2 * classes + sides
    return levels


def _split(sample: Vectors, words: Vectors) -> NDArray[np.bool_]:
    """Cut the sample in two spectrally; true for the words that resemble the second side more."""
    # What all of a node's words share says nothing about how they differ.
    centre = sample.mean(0)
    sample = unit(sample - centre).astype(np.float32)
    affinity = (1 + sample @ sample.T) / 2
    scale = affinity.sum(1) ** -0.5
    cut = np.linalg.eigh(scale[:, None] * affinity * scale).eigenvectors[:, -2:][:, 0]
    side = cut * cut[np.abs(cut).argmax()] > 0
    if side.all():
        return np.zeros(len(words), bool)
    # A word's mean cosine with a side has the sign of its product with the side's mean.
    return np.asarray((words - centre) @ (sample[side].mean(0) - sample[~side].mean(0)) > 0)


def company_vectors(posts: Sequence[Sequence[str]], words: Sequence[str], seed: int) -> Vectors:
    """Vectors that are alike for words which occur in like posts, by latent semantic analysis."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    if not words:
        return np.empty((0, 1), np.float32)
    weights = TfidfVectorizer(analyzer=list, vocabulary=words, binary=True).fit_transform(posts)
    _, strengths, topics = randomized_svd(weights, 64, random_state=seed)
    return unit(topics.T * strengths).astype(np.float32)
