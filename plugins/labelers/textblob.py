"""Polarity and subjectivity from TextBlob's lexicon (De Smedt and Daelemans's Pattern, 2012).

The KEAHT paper labels posts by the sign of this polarity. Departures from the library: `isn't`
negates as `is not` does, links and mentions are left out, emoji count as emoticons do, and signs
with a space between them, as in `Phase: 3`, are no emoticon.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain

from attrs import frozen

from engine import Labeler, hookimpl

from ..lexicons.lexicon import Lexicon
from ..lexicons.scorer import MEMORY, Scorer
from ..text.stop_words import NEGATIONS

_CONTRACTIONS = {word for word in NEGATIONS if word.endswith("nt")} | {"cannot"}
_FILLERS = _UNKNOWN, _SHORT = "unknownword", "qq"
_PLAIN = re.compile(r"#?([^\W_]{3,}+)([.,!?:]?)")
"""Most chunks, which do not need the library's slow tokenizer."""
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
        self._token = lru_cache(MEMORY)(self._read_token)
        self._tokens = lru_cache(MEMORY)(self._read_chunk)

    def _read_chunk(self, chunk: str) -> tuple[str, ...]:
        """The library's tokens for the text between two spaces, with unknown words made alike."""
        if plain := _PLAIN.fullmatch(chunk):
            tokens = [plain[1], *plain[2]]
        else:
            chunk = re.sub("(?i)n't\\b", " not", chunk[:_LONGEST])
            tokens = " ".join(self._lexicon.tokenizer(chunk)).split()
        return tuple(filter(None, map(self._token, map(str.lower, tokens))))

    def _read_token(self, token: str) -> str:
        if token in _CONTRACTIONS:
            return "not"
        if token in (*self._lexicon.negations, "!") or self._lexicon.assessments([(token, None)]):
            return token
        # A negation reaches across one unknown letter, and a modifier across two.
        return _UNKNOWN if len(token) > 2 else _SHORT if len(token) == 2 else ""

    def score_prose(self, text: str, emoji: list[float]) -> tuple[float, ...]:
        tokens, last = [], _UNKNOWN
        for token in chain.from_iterable(map(self._tokens, text.split())):
            # Another unknown word after a long one changes nothing.
            if last != _UNKNOWN or token not in _FILLERS:
                tokens.append((last := token, None))
        found = self._lexicon.assessments(tokens)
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
