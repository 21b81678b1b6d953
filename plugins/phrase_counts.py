"""One count of each cluster's 1- to 3-grams, shared by the steps that score phrases."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import (
    CLUSTERS,
    PHRASE_SCORES,
    TOKENS,
    Extractor,
    Fitted,
    Inputs,
    Need,
    Tokens,
    load_state,
    save_state,
)

Integers = NDArray[np.int64]


@frozen(eq=False)
class PhraseCounts:
    """An entry for each cluster and phrase of one length.

    For the association measures, a longer phrase is its words coming together within the cluster.
    A single word is that word and the cluster coming together in a post.
    """

    length: int
    phrase: list[str]
    cluster: Integers
    occurrences: Integers
    cluster_words: Integers
    """The number of words in the cluster."""
    posts_anywhere: Integers
    """The posts of any cluster that have the phrase."""
    all_posts: int
    joint: Integers
    """How often the parts come together."""
    parts: Integers
    """How often each part occurs, with a row for each part."""
    union: Integers
    """How often at least one part is in its place."""
    trials: Integers
    """The number of chances to occur."""


class _Grams(NamedTuple):
    """The distinct n-grams of each cluster, and the places in the corpus where they start."""

    at: Integers
    """The n-gram that starts at each place, or -1."""
    first: Integers
    occurrences: Integers
    posts: Integers
    posts_anywhere: Integers


def _tally(keys: Integers, places: Integers, post: Integers, cluster: Integers) -> _Grams:
    """Count `keys`, which identify the words that start at `places`, cluster by cluster."""
    # Posts are in order of cluster, so a stable sort leaves each key's clusters and posts in runs.
    order = np.argsort(keys, kind="stable")
    places = places[order]
    new_key = np.diff(keys[order], prepend=-1) != 0
    new_gram = new_key | (np.diff(cluster[places], prepend=-1) != 0)
    new_post = new_key | (np.diff(post[places], prepend=-1) != 0)
    key, gram = np.cumsum(new_key) - 1, np.cumsum(new_gram) - 1
    at = np.full(len(post), -1)
    at[places] = gram
    anywhere = np.bincount(key[new_post])[key[new_gram]]
    return _Grams(at, places[new_gram], np.bincount(gram), np.bincount(gram[new_post]), anywhere)


def _number(words: list[str]) -> tuple[Integers, list[str]]:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, words), np.int64, len(words)), list(numbers)


def _usual_spellings(word: Integers, written: list[str]) -> list[str]:
    """For each stem, the way in which it is most often written."""
    spelling, spellings = _number(written)
    pairs, times = np.unique(word * len(spellings) + spelling, return_counts=True)
    rarest_first = pairs[np.argsort(times, kind="stable")].tolist()
    usual = dict(divmod(pair, len(spellings)) for pair in rarest_first)
    return [spellings[usual[stem]] for stem in range(len(usual))]


def count_phrases(tokens: Tokens, clusters: Integers, min_posts: int) -> list[PhraseCounts]:
    """The 1-, 2- and 3-grams that at least `min_posts` of a cluster's posts have."""
    rows = np.argsort(clusters, kind="stable")
    rows = rows[clusters[rows] >= 0]
    posts = [tokens.words[row] for row in rows.tolist()]
    word, vocabulary = _number(list(chain.from_iterable(posts)))
    if tokens.written != tokens.words:
        written = chain.from_iterable(tokens.written[row] for row in rows.tolist())
        vocabulary = _usual_spellings(word, list(written))
    spelling = np.array(vocabulary, dtype=object)
    post = np.repeat(np.arange(len(rows)), np.fromiter(map(len, posts), np.int64, len(posts)))
    cluster = clusters[rows][post]
    cluster_posts, cluster_words = np.bincount(clusters[rows]), np.bincount(cluster)

    def pair_keys(gap: int) -> tuple[Integers, Integers]:
        places = np.flatnonzero(post[:-gap] == post[gap:])
        return word[places] * len(vocabulary) + word[places + gap], places

    singles = _tally(word, np.arange(len(word)), post, cluster)
    pairs = _tally(*pair_keys(1), post, cluster)
    outer_keys, places = pair_keys(2)
    outer = _tally(outer_keys, places, post, cluster)
    # Three word numbers may not fit one integer, so the outer pair is renumbered first.
    _, outer_number = np.unique(
        word[outer.first] * len(vocabulary) + word[outer.first + 2], return_inverse=True
    )
    triple_keys = outer_number[outer.at[places]] * len(vocabulary) + word[places + 1]
    triples = _tally(triple_keys, places, post, cluster)

    def table(length: int, grams: _Grams) -> PhraseCounts:
        kept = grams.posts >= min_posts
        start = grams.first[kept]
        owner, anywhere = cluster[start], grams.posts_anywhere[kept]
        spread = start + np.arange(length)[:, None]
        if length == 1:
            joint, trials = grams.posts[kept], np.full(len(start), len(rows))
            parts = np.stack([anywhere, cluster_posts[owner]])
        else:
            joint, trials = grams.occurrences[kept], cluster_words[owner]
            parts = singles.occurrences[singles.at[spread]]
        union = parts.sum(0) - joint
        if length == 3:
            shared = pairs.occurrences[pairs.at[spread[:2]]].sum(0)
            union += 2 * joint - shared - outer.occurrences[outer.at[start]]
        phrases = list(map(" ".join, zip(*spelling[word[spread]].tolist(), strict=True)))
        return PhraseCounts(
            length, phrases, owner, grams.occurrences[kept], cluster_words[owner], anywhere,
            len(rows), joint, parts, union, trials,
        )  # fmt: skip

    return [table(1, singles), table(2, pairs), table(3, triples)]


_latest: list[tuple[object, list[PhraseCounts]]] = []


def _shared_count(tokens: Tokens, clusters: Integers, min_posts: int) -> list[PhraseCounts]:
    """Scorers get equal inputs in separate objects, so the last count is found by value."""
    key = (min_posts, clusters.tobytes(), tokens.words, tokens.written)
    for known, counts in _latest:
        if known == key:
            return counts
    counts = count_phrases(tokens, clusters, min_posts)
    _latest[:] = [((*key[:2], list(tokens.words), list(tokens.written)), counts)]
    return counts


@frozen(eq=False)
class ScoredPhrases(Fitted):
    scores: Mapping[int, Mapping[str, float]]

    def apply(self, inputs: Inputs) -> Mapping[int, Mapping[str, float]]:
        return self.scores

    def save(self, folder: Path) -> None:
        save_state(folder, scores=list(self.scores.items()))


@frozen
class PhraseScorer(Extractor):
    """A step that scores each cluster's phrases. A subclass supplies the formula."""

    needs = (Need(TOKENS, fit_only=True), Need(CLUSTERS, optional=True, fit_only=True))
    gives = (PHRASE_SCORES,)

    min_posts: int = field(default=3, validator=validators.ge(1))
    """Score only the phrases that this many of a cluster's posts have."""

    def score(self, counts: PhraseCounts) -> NDArray[np.float64]:
        raise NotImplementedError

    def fit(self, inputs: Inputs, seed: int) -> ScoredPhrases:
        clusters = inputs.get(CLUSTERS)
        if clusters is None:
            clusters = np.zeros(len(inputs), np.int64)
        scores: dict[int, dict[str, float]] = {
            cluster: {} for cluster in np.unique(clusters[clusters >= 0]).tolist()
        }
        for counts in _shared_count(inputs[TOKENS], clusters, self.min_posts):
            entries = counts.cluster.tolist(), counts.phrase, self.score(counts).tolist()
            for cluster, phrase, score in zip(*entries, strict=True):
                scores[cluster][phrase] = score
        return ScoredPhrases(scores)

    def load(self, folder: Path) -> ScoredPhrases:
        return ScoredPhrases(dict(load_state(folder)["scores"]))
