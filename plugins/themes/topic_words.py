"""Judging and naming topics by their words."""

from collections.abc import Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

RELEVANCE = 0.6
"""The weight of a word's probability against its lift, as Sievert and Shirley (2014) advise."""
_NOT_PLURALS = {"aids", "arms", "customs", "goods", "mars", "means", "news", "windows"}
NAME_WORDS = 3
NAME_SHARE = 0.2
"""A word that is in a larger part of all posts names a topic only if most of its uses are there."""


def singulars(words: Set[str]) -> dict[str, str]:
    """Each word as it is, or without its final `s` if that leaves another of the words."""
    plurals = {word for word in words if len(word) > 3 and word[-1] == "s" and word[-2] != "s"}
    plurals -= _NOT_PLURALS
    return {word: word[:-1] if word in plurals and word[:-1] in words else word for word in words}


def coherence(tops: NDArray[np.int64], presence: Any) -> NDArray[np.float64]:
    """Each topic's mean NPMI over pairs of its top words, from a 0/1 matrix of posts by words.

    A pair that never meets scores -1 and one that is in every post 0, so no score is undefined.
    """
    scores = []
    for top in tops:
        columns = presence[:, top]
        joint = (columns.T @ columns).toarray() / presence.shape[0]
        first, second = np.triu_indices(len(top), 1)
        both, apart = joint[first, second], joint[first, first] * joint[second, second]
        npmi = np.where(both > 0, 0.0, -1.0)
        defined = (both > 0) & (both < 1)
        npmi[defined] = np.log(both[defined] / apart[defined]) / -np.log(both[defined])
        scores.append(npmi.mean() if len(npmi) else 0.0)
    return np.array(scores)


def leading_words(counts: NDArray[np.float64], shares: NDArray[np.float64]) -> list[list[int]]:
    """Each topic's words, most telling first, from topics by words of counts."""
    own = counts / np.maximum(counts.sum(0), 1e-9)
    relevance = counts**RELEVANCE * own ** (1 - RELEVANCE)
    everywhere = (shares > NAME_SHARE) & (own < 0.75)
    return [
        [word for word in np.lexsort((-score, common))[:50].tolist() if count[word] >= 0.5]
        or [int(count.argmax())]
        for score, common, count in zip(relevance, everywhere, counts, strict=True)
    ]


def distinct_forms(words: Sequence[str]) -> list[str]:
    """The words, without those that repeat an earlier one, as `vaccines` does `vaccine`."""
    kept: list[str] = []
    for word in words:
        if not any(_alike(word, earlier) for earlier in kept):
            kept.append(word)
    return kept


def _alike(first: str, second: str) -> bool:
    shorter, longer = sorted((len(first), len(second)))
    if shorter < 4:
        return first == second or first + "s" == second or second + "s" == first
    shared = next((at for at in range(shorter) if first[at] != second[at]), shorter)
    return shared >= max(4, shorter - 1) and longer - shared <= 4


def name_topics(topics: Sequence[Sequence[str]]) -> list[str]:
    """A name for each topic from its leading words, lengthened until no earlier one has them."""
    taken: set[frozenset[str]] = set()
    names = []
    for number, words in enumerate(topics, 1):
        lengths = range(min(NAME_WORDS, len(words)), len(words) + 1)
        free = next((words[:end] for end in lengths if frozenset(words[:end]) not in taken), None)
        taken.add(frozenset(free or ()))
        names.append(", ".join(free) if free else f"{', '.join(words[:NAME_WORDS])} ({number})")
    return names
