"""Polarity and subjectivity from TextBlob's lexicon (De Smedt and Daelemans's Pattern, 2012).

The KEAHT paper labels posts by the sign of this polarity. Departures from the library: `isn't`
negates as `is not` does, links and mentions are left out, and emoji count as emoticons do.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain

from attrs import frozen

from engine import Labeler, hookimpl

from ..stop_words import NEGATIONS
from .lexicon import Lexicon
from .scorer import MEMORY, Scorer

_CONTRACTIONS = {word for word in NEGATIONS if word.endswith("nt")} | {"cannot"}
_UNKNOWN = "unknownword"
_LONGEST = 200
"""The library's tokenizer is quadratic in a run of punctuation, and no word is this long."""


class TextBlobScorer(Scorer):
    details = ("subjectivity",)

    def __init__(self, words: Mapping[str, float], mute: Sequence[str]) -> None:
        from textblob.en import sentiment

        super().__init__(words, mute)

        class Loaded(type(sentiment)):  # type: ignore[misc]
            """A private copy of the lexicon, without the library's lazy loading on each look-up."""

            __contains__ = dict.__contains__
            __getitem__ = dict.__getitem__

        self._lexicon = Loaded(sentiment.path, tokenizer=sentiment.tokenizer)
        self._lexicon.load()
        for word, polarity in self.own_words.items():
            self._lexicon.annotate(word, polarity=polarity, subjectivity=1.0)
        self._tokens = lru_cache(MEMORY)(self._read_chunk)

    def _read_chunk(self, chunk: str) -> tuple[str, ...]:
        """The library's tokens for the text between two spaces, with unknown words made alike."""
        tokens = [chunk]
        if not chunk.isalpha():
            chunk = re.sub("(?i)n't\\b", " not", chunk[:_LONGEST])
            tokens = " ".join(self._lexicon.tokenizer(chunk)).split()
        return tuple(map(self._read_token, map(str.lower, tokens)))

    def _read_token(self, token: str) -> str:
        if token in _CONTRACTIONS:
            return "not"
        if token in self._lexicon or token in self._lexicon.negations:
            return token
        # Negations and modifiers reach across words of one or two letters.
        return _UNKNOWN if len(token) > 5 or (len(token) > 2 and token.isalnum()) else token

    def score_prose(self, text: str, emoji: list[float]) -> tuple[float, ...]:
        tokens = chain.from_iterable(map(self._tokens, text.split()))
        found = self._lexicon.assessments([(token, None) for token in tokens])
        count = len(found) + len(emoji)
        if not count:
            return 0.0, 0.0
        polarity = sum([chunk[1] for chunk in found]) + sum(emoji)
        subjectivity = sum([chunk[2] for chunk in found]) + len(emoji)
        # Opinions that cancel out must be neutral, whatever the rounding error.
        return round(polarity / count, 12), subjectivity / count


@frozen
class TextBlob(Lexicon):
    """Polarity and subjectivity from TextBlob's lexicon of adjectives."""

    name = "textblob"
    lexicon = "textblob"
    scorer = TextBlobScorer


@hookimpl
def labelers() -> list[type[Labeler]]:
    return [TextBlob]
