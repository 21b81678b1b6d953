"""Word vectors joined to each word's weighted VADER scores, from the FF-MVO paper.

VADER scores a single word 1 on one of positive, negative and neutral, and 0 on the others. The
paper scores only nouns, verbs, adjectives, adverbs and their pairs. Our reading is that these
opinion words are those which the embedding step keeps, each scored alone; the classifier reads them
in order, so it sees the pairs.
"""

from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from attrs import evolve, field, frozen, validators
from numpy.typing import NDArray

from engine import (
    EMBEDDINGS,
    Embedded,
    Extractor,
    Fitted,
    Inputs,
    WordVectors,
    hookimpl,
    load_state,
    save_state,
)

# A search fits this step hundreds of times on one table.
_SCORES: WeakKeyDictionary[WordVectors, NDArray[np.bool_]] = WeakKeyDictionary()
_WEIGHT = [validators.ge(0.0), validators.le(1.0)]


@cache
def _valences() -> dict[str, float]:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    lexicon = SentimentIntensityAnalyzer().lexicon
    # An emoticon such as `d:` would lend its valence to a letter.
    return {word: valence for word, valence in lexicon.items() if word.isalpha()}


def _scores(table: WordVectors) -> NDArray[np.bool_]:
    """Whether each row is positive, negative or neutral; a stem sums the valence of its words."""
    if table not in _SCORES:
        valences = _valences()
        total = np.zeros(len(table.words))
        for rows, valence in zip(table.encode(list(valences)), valences.values(), strict=True):
            if len(rows) == 1:
                total[rows[0]] += valence
        total[0] = np.nan
        _SCORES[table] = np.sign(total)[:, None] == [1, -1, 0]
    return _SCORES[table]


class PolarityColumns(Fitted):
    def __init__(self, columns: NDArray[np.float32]) -> None:
        self.columns = columns
        self.joined: WordVectors | None = None

    def apply(self, inputs: Inputs) -> Embedded:
        posts = inputs[EMBEDDINGS]
        if self.joined is None:
            self.joined = evolve(posts.table, matrix=np.hstack([posts.table.matrix, self.columns]))
        return Embedded(posts.ids, self.joined)

    def save(self, folder: Path) -> None:
        save_state(folder, columns=self.columns)


@frozen
class WeightedPolarity(Extractor):
    """Adds each word's weighted VADER scores to its vector."""

    name = "weighted-polarity"
    needs = (EMBEDDINGS,)
    gives = (EMBEDDINGS,)
    lexicon = "vader"

    positive: float = field(default=1.0, validator=_WEIGHT)
    """The weight of a word's positive score."""
    negative: float = field(default=1.0, validator=_WEIGHT)
    """The weight of a word's negative score."""
    neutral: float = field(default=1.0, validator=_WEIGHT)
    """The weight of a word's neutral score."""

    def fit(self, inputs: Inputs, seed: int) -> PolarityColumns:
        weights = np.array([self.positive, self.negative, self.neutral], np.float32)
        return PolarityColumns(_scores(inputs[EMBEDDINGS].table) * weights)

    def load(self, folder: Path) -> PolarityColumns:
        return PolarityColumns(**load_state(folder))


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [WeightedPolarity]
