"""One count of each cluster's 1- to 3-grams, shared by the steps that score phrases."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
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
    take,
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
    key: Integers
    """A number for the n-gram's words, the same in every cluster."""
    first: Integers
    occurrences: Integers
    posts: Integers
    posts_anywhere: Integers


def _tally(keys: Integers, places: Integers, post: Integers, cluster: Integers) -> _Grams:
    """Count `keys`, which identify the words that start at `places`, cluster by cluster."""
    # Posts are in order of cluster, so a stable sort leaves each key's clusters and posts in runs.
    order = _stable_order(keys)
    places = places[order]
    new_key = _changes(keys[order])
    new_gram, new_post = new_key | _changes(cluster[places]), new_key | _changes(post[places])
    at = np.full(len(post), -1)
    at[places] = np.cumsum(new_gram) - 1
    runs = np.flatnonzero(new_gram)
    key = np.cumsum(new_key[runs]) - 1
    posts = np.add.reduceat(new_post, runs, dtype=np.int64)
    anywhere = np.bincount(key, posts).astype(np.int64)[key]
    return _Grams(at, key, places[runs], np.diff(runs, append=len(places)), posts, anywhere)


def _stable_order(keys: Integers) -> Integers:
    """A radix sort, 16 bits at a time: numpy's stable sort is that fast only on short integers."""
    order = np.arange(len(keys))
    for shift in range(0, int(keys.max(initial=0)).bit_length(), 16):
        order = order[np.argsort((keys >> shift).astype(np.uint16)[order], kind="stable")]
    return order


def _changes(values: Integers) -> NDArray[np.bool_]:
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _usual_spellings(
    stems: list[str], uses: Integers, posts: Iterable[tuple[list[str], list[str]]]
) -> list[str]:
    """For each stem, the way in which it is most often written."""
    changed = (zip(words, written, strict=True) for words, written in posts if words != written)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (stem, written), times in Counter(chain.from_iterable(changed)).items():
        spellings[stem][written] = times
    usual = list(stems)
    for number, stem in enumerate(stems):
        if found := spellings.get(stem):
            found[stem] += uses[number] - found.total()
            usual[number] = found.most_common(1)[0][0]
    return usual


def count_phrases(tokens: Tokens, clusters: Integers, min_posts: int) -> list[PhraseCounts]:
    """The 1-, 2- and 3-grams that at least `min_posts` of a cluster's posts have."""
    rows = np.argsort(clusters, kind="stable")
    rows = rows[clusters[rows] >= 0]
    posts, written = take(tokens.words, rows), take(tokens.written, rows)
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    word = np.fromiter(map(numbers.__getitem__, chain.from_iterable(posts)), np.int64)
    usual = _usual_spellings(list(numbers), np.bincount(word), zip(posts, written, strict=True))
    spelling = np.array(usual, dtype=object)
    post = np.repeat(np.arange(len(rows)), np.fromiter(map(len, posts), np.int64, len(posts)))
    cluster = clusters[rows][post]
    cluster_posts, cluster_words = np.bincount(clusters[rows]), np.bincount(cluster)

    def extend(keys: Integers, places: Integers, gap: int) -> _Grams:
        return _tally(keys * len(numbers) + word[places + gap], places, post, cluster)

    singles = _tally(word, np.arange(len(word)), post, cluster)
    places = np.flatnonzero(post[:-1] == post[1:])
    pairs = extend(word[places], places, 1)
    # A triple is no more frequent than its two pairs, which rules out most places.
    frequent = np.append(pairs.posts_anywhere >= min_posts, False)[pairs.at]
    places = np.flatnonzero(frequent[:-1] & frequent[1:])
    triples = extend(pairs.key[pairs.at[places]], places, 2)
    # Jaccard also needs how often a triple's first and last words stand one word apart.
    starts = triples.first[triples.posts >= min_posts]
    opens, closes = (np.isin(word, word[starts + gap], kind="table") for gap in (0, 2))
    places = np.flatnonzero((post[:-2] == post[2:]) & opens[:-2] & closes[2:])
    outer = extend(word[places], places, 2)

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
