"""Polarity as nearness to positive seed words less nearness to negative ones: equation 11 of the
k-means and BWM aspect paper, with a post's score the mean over its phrases.

Departures: there are many seeds, since `good` and `bad` alone lie close together. An orientation is
measured in standard deviations from the vocabulary's median, so that one threshold suits any
vectors, and small ones count as none. A phrase's words are scored one by one and added, with
adjectives weighing most, because a mean vector cannot express `not` or `too`.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from attrs import field, frozen, validators
from numpy.typing import NDArray

from engine import (
    EMBEDDINGS,
    PHRASES,
    SENTIMENT,
    TARGET,
    TEXT,
    Answers,
    EngineError,
    Fitted,
    Inputs,
    Labeler,
    Phrase,
    Target,
    WordVectors,
    hookimpl,
    load_state,
    save_state,
)

from ..cosines import directions, unit
from ..evidence import PHRASE_POLARITIES
from ..text.keywords import pieces
from ..text.word_classes import usual_tag

POSITIVE = """good great excellent wonderful amazing best nice love happy beautiful perfect helpful
friendly enjoy thank fantastic pleasant recommend impressive reliable success safe"""
NEGATIVE = """bad terrible awful horrible worst poor hate sad angry ugly useless rude disappointing
disgusting annoying wrong failure unfair slow dirty problem dangerous"""

# In standard deviations; chosen on the training rows of SemEval-2014's restaurant reviews.
FULL_POLARITY = 8.0
OWN_ORIENTATION = {"not": -0.5, "too": -1.5}
NEGATED = -0.7
"""`not good` is less bad than `good` is good."""
NOT_ADJECTIVE = 0.6
STRONGEST = 0.95
REFERENCE_WORDS = 30_000


def _polarity(phrase: str, orientation: Mapping[str, float], skipped: Collection[str]) -> float:
    total, sign = 0.0, 1.0
    for word in phrase.split():
        if word not in skipped:
            total += sign * orientation[word]
        if word == "not":
            sign = NEGATED
    return max(-STRONGEST, min(total / FULL_POLARITY, STRONGEST))


def _polarities(
    text: str, target: Target | None, phrases: list[Phrase], orientation: Mapping[str, float]
) -> list[float]:
    """The scores of the phrases about the target or, if they say nothing, of all the post's."""
    everything = list(dict.fromkeys(phrase.text for phrase in phrases))
    choices, own_words = [everything], set()
    if target is not None and target.start is not None:
        choices.insert(0, [phrase.text for phrase in phrases if phrase.aspect == target.aspect])
        # To mention a "relief fund" is not to praise it.
        own_words = {word for word, _, _ in pieces(text[target.start : target.end])}
    for chosen in choices:
        if scores := [s for phrase in chosen if (s := _polarity(phrase, orientation, own_words))]:
            return scores
    return []


@frozen(eq=False)
class Axis(Fitted):
    """The line from the negative seeds to the positive, scaled to the vocabulary's spread on it."""

    options: "SemanticOrientation"
    direction: NDArray[np.float64]
    median: float

    def orientations(self, words: list[str], table: WordVectors) -> dict[str, float]:
        vectors = directions(table, words)
        deviation = np.where(vectors.any(1), vectors @ self.direction - self.median, 0)
        deviation *= [1 if usual_tag(word).startswith("JJ") else NOT_ADJECTIVE for word in words]
        beyond = np.sign(deviation) * np.maximum(abs(deviation) - self.options.noise, 0)
        return dict(zip(words, beyond.tolist(), strict=True)) | OWN_ORIENTATION

    def apply(self, inputs: Inputs) -> tuple[Answers, list[list[float]]]:
        phrases = inputs[PHRASES]
        words = {word for post in phrases for phrase in post for word in phrase.text.split()}
        orientation = self.orientations(sorted(words), inputs[EMBEDDINGS].table)
        targets = inputs.get(TARGET) or [None] * len(inputs)
        rows = zip(inputs[TEXT], targets, phrases, strict=True)
        scores = [_polarities(*row, orientation) for row in rows]
        means = [sum(row) / max(len(row), 1) for row in scores]
        return Answers.from_polarity(means, self.options.neutral), scores

    def save(self, folder: Path) -> None:
        save_state(folder, direction=self.direction, median=self.median)


@frozen
class SemanticOrientation(Labeler):
    """Polarity from how near a post's opinion phrases lie to positive and negative seed words."""

    name = "semantic-orientation"
    needs = (TEXT, TARGET, PHRASES, EMBEDDINGS)
    gives = (SENTIMENT, PHRASE_POLARITIES)
    lexicon = "semantic-orientation"
    english_only = True

    positive: tuple[str, ...] = field(
        default=tuple(POSITIVE.split()), validator=validators.min_len(1)
    )
    """The positive seed words. The paper has only `good`."""
    negative: tuple[str, ...] = field(
        default=tuple(NEGATIVE.split()), validator=validators.min_len(1)
    )
    """The negative seed words. The paper has only `bad`."""
    noise: float = field(default=0.5, validator=validators.ge(0))
    """How much of each word's orientation, in standard deviations, is put down to chance."""
    neutral: float = field(default=0.02, validator=[validators.ge(0), validators.lt(1)])
    """Scores nearer to zero than this are neutral."""

    def __attrs_post_init__(self) -> None:
        if both := set(self.positive) & set(self.negative):
            raise ValueError(f"{min(both)!r} is both a positive and a negative seed; keep one")

    def fit(self, inputs: Inputs, seed: int) -> Axis:
        table = inputs[EMBEDDINGS].table
        direction = _pole(table, self.positive, "positive") - _pole(
            table, self.negative, "negative"
        )
        vocabulary = unit(table.matrix[1 : REFERENCE_WORDS + 1]) @ direction
        spread = float(vocabulary.std()) or 1.0
        return Axis(self, direction / spread, float(np.median(vocabulary)) / spread)

    def load(self, folder: Path) -> Axis:
        return Axis(self, **load_state(folder))


def _pole(table: WordVectors, seeds: tuple[str, ...], side: str) -> NDArray[np.float64]:
    vectors = directions(table, seeds)
    if not vectors.any():
        raise EngineError(
            f"the word vectors know none of semantic-orientation's {side} seed words. Set `{side}` "
            "to words that the posts use, or take pretrained vectors from static-embeddings."
        )
    return np.asarray(vectors[vectors.any(1)].mean(0))


@hookimpl
def labelers() -> list[type[Labeler]]:
    return [SemanticOrientation]
