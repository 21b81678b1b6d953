"""TF-IDF vectors of word n-grams, equal to scikit-learn's `TfidfVectorizer` but counted in numpy.

An n-gram is found by number: the number of the (n-1)-gram that begins it, times the number of
words, plus the number of its last word. So no strings are joined, and each length is one search.
"""

from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import (
    TOKENS,
    VECTORS,
    EngineError,
    Extractor,
    Fitted,
    Inputs,
    hookimpl,
    load_state,
    save_state,
)

Numbers = NDArray[np.int64]


def number_words(posts: list[list[str]], numbers: dict[str, int]) -> tuple[Numbers, Numbers]:
    """The post and the number (-1 if unknown) of every token."""
    rows = np.repeat(np.arange(len(posts)), np.fromiter(map(len, posts), np.int64))
    found = map(numbers.get, chain.from_iterable(posts), repeat(-1))
    return rows, np.fromiter(found, np.int64, len(rows))


def _extend(grams: Numbers, words: Numbers, rows: Numbers, length: int, size: int) -> Numbers:
    """The key of the n-gram that starts at each token, from those one shorter; -1 for none."""
    last, grams = words[length - 1 :], grams[:-1]
    whole = (grams >= 0) & (last >= 0) & (rows[length - 1 :] == rows[: len(last)])
    return np.where(whole, grams * size + last, -1)


def _find(known: Numbers, keys: Numbers) -> Numbers:
    places = np.searchsorted(known, keys)
    return np.where(np.append(known, -2)[places] == keys, places, -1)


def _post_counts(keys: Numbers, rows: Numbers) -> tuple[Numbers, Numbers]:
    """The distinct keys, and how many posts hold each."""
    there = keys >= 0
    keys, rows = keys[there], rows[: len(there)][there]
    order = np.argsort(keys, kind="stable")
    keys, rows = keys[order], rows[order]
    first = (np.diff(keys, prepend=-1) != 0) | (np.diff(rows, prepend=-1) != 0)
    return np.unique(keys[first], return_counts=True)


@frozen(eq=False)
class Vocabulary(Fitted):
    words: dict[str, int]
    keys: list[Numbers]
    """The sorted keys of the n-grams of each length from 2."""
    columns: Numbers
    """The column of each word and n-gram, or -1 if it did not make the cut."""
    idf: NDArray[np.float32]
    sublinear: bool

    def _occurrences(self, posts: list[list[str]]) -> Iterator[tuple[Numbers, Numbers]]:
        rows, words = number_words(posts, self.words)
        grams, offset = words, len(self.words)
        yield rows[words >= 0], words[words >= 0]
        for length, known in enumerate(self.keys, 2):
            grams = _find(known, _extend(grams, words, rows, length, len(self.words)))
            yield rows[: len(grams)][grams >= 0], grams[grams >= 0] + offset
            offset += len(known)

    def apply(self, inputs: Inputs) -> Any:
        from scipy import sparse

        rows, grams = map(
            np.concatenate, zip(*self._occurrences(inputs[TOKENS].words), strict=True)
        )
        columns = self.columns[grams]
        kept = columns >= 0
        counts = np.ones(kept.sum(), np.float32), (rows[kept], columns[kept])
        vectors = sparse.csr_matrix(counts, shape=(len(inputs), len(self.idf)))
        if self.sublinear:
            vectors.data = 1 + np.log(vectors.data)
        vectors.data *= self.idf[vectors.indices]
        owners = np.repeat(np.arange(len(inputs)), np.diff(vectors.indptr))
        vectors.data /= np.sqrt(np.bincount(owners, vectors.data**2))[owners]
        return vectors

    def save(self, folder: Path) -> None:
        keys = {f"keys{length}": known for length, known in enumerate(self.keys, 2)}
        save_state(folder, words=list(self.words), columns=self.columns, idf=self.idf, **keys)


@frozen
class Ngrams(Extractor):
    """TF-IDF vectors of words and runs of words."""

    name = "ngrams"
    needs = (TOKENS,)
    gives = (VECTORS,)

    longest: int = field(default=2, validator=[validators.ge(1), validators.le(5)])
    """The most words in an n-gram."""
    min_posts: int = field(default=2, validator=validators.ge(1))
    """Leave out n-grams that are in fewer training posts, unless that leaves none."""
    features: int = field(default=200_000, validator=validators.ge(1))
    """Keep at most this many n-grams, the commonest."""
    sublinear: bool = True
    """Count a repeated n-gram by the logarithm of its repeats."""

    def fit(self, inputs: Inputs, seed: int) -> Vocabulary:
        posts = inputs[TOKENS].words
        seen = sorted(set(chain.from_iterable(posts)))
        if not seen:
            raise EngineError(
                "ngrams found no words in the training posts; check that data.text names the "
                "right column, and that the tokens step does not drop everything"
            )
        rows, words = number_words(posts, {word: number for number, word in enumerate(seen)})
        _, counts = _post_counts(words, rows)
        least = self.min_posts if counts.max() >= self.min_posts else 1
        common = np.flatnonzero(counts >= least)
        grams = words = _find(common, words)
        keys, frequencies = [], [counts[common]]
        for length in range(2, self.longest + 1):
            longer = _extend(grams, words, rows, length, len(common))
            known, counts = _post_counts(longer, rows)
            keys.append(known[counts >= least])
            frequencies.append(counts[counts >= least])
            grams = _find(keys[-1], longer)
        frequency = np.concatenate(frequencies)
        kept = np.sort(np.argsort(-frequency, kind="stable")[: self.features])
        idf = 1 + np.log((1 + len(posts)) / (1 + frequency[kept]))
        numbers = {seen[old]: new for new, old in enumerate(common.tolist())}
        columns = _find(kept, np.arange(len(frequency)))
        return Vocabulary(numbers, keys, columns, idf.astype(np.float32), self.sublinear)

    def load(self, folder: Path) -> Vocabulary:
        state = load_state(folder)
        words = {word: number for number, word in enumerate(state["words"])}
        keys = [state[f"keys{length}"] for length in range(2, self.longest + 1)]
        return Vocabulary(words, keys, state["columns"], state["idf"], self.sublinear)


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [Ngrams]
