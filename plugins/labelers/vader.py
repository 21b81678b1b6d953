"""VADER's compound score (Hutto and Gilbert, ICWSM 2014), from the vaderSentiment library.

Departures: links and mentions are left out, and emoji are scored by what they mean and not by
their names. The library rereads the whole text for each word, which is quadratic, so its rules are
called on the six words that they can see. Its rule for `but` finds words by their value and so
sometimes weights the wrong one; here the rule goes by position.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import SimpleNamespace

from attrs import frozen

from engine import Labeler, hookimpl

from ..lexicons.lexicon import Lexicon
from ..lexicons.scorer import MEMORY, Scorer

_SCALE = 4
"""VADER rates words from -4 to 4."""
_RULE_WORDS = ("at", "but", "doubt", "least", "no", "or", "this")


class VaderScorer(Scorer):
    def __init__(self, words: Mapping[str, float], mute: Sequence[str]) -> None:
        from vaderSentiment import vaderSentiment as library

        super().__init__(words, mute)
        self._library = library
        self._analyzer = library.SentimentIntensityAnalyzer()
        self._analyzer.lexicon |= {word: _SCALE * value for word, value in self.own_words.items()}
        self._rated = self._analyzer.lexicon.keys() - library.BOOSTER_DICT.keys()
        phrases = (*library.SPECIAL_CASES, *library.BOOSTER_DICT, *library.NEGATE, *_RULE_WORDS)
        self._known = self._rated | {word for phrase in phrases for word in phrase.split()}
        self._looks_ahead = {"no", "kind", *(idiom.split()[0] for idiom in library.SPECIAL_CASES)}
        self._word = lru_cache(MEMORY)(self._read_word)
        self._valence = lru_cache(MEMORY)(self._rate)

    def _read_word(self, chunk: str) -> str:
        """The word as the rules see it. Those that no rule knows are blank, so windows recur."""
        word = self._library.SentiText._strip_punc_if_word(chunk)
        lower = word.lower()
        if lower in self._known or "n't" in lower:
            return str(word if word.isupper() else lower)
        return ""

    def _rate(self, window: tuple[str, ...], position: int, some_capitals: bool) -> float:
        if [word.lower() for word in window[position : position + 2]] == ["kind", "of"]:
            return 0.0
        text = SimpleNamespace(words_and_emoticons=window, is_cap_diff=some_capitals)
        return float(self._analyzer.sentiment_valence(0, text, window[position], position, [])[0])

    def score_prose(self, text: str, emoji: list[float]) -> tuple[float, ...]:
        chunks = text.split()
        words = lower = tuple(map(self._word, chunks))
        some_capitals = False
        if any(map(str.isupper, words)):
            lower = tuple(map(str.lower, words))
            some_capitals = self._library.allcap_differential(chunks)
        valences = [_SCALE * polarity for polarity in emoji]
        rated = self._rated
        but = lower.index("but") if "but" in lower else None
        for at in [at for at, word in enumerate(lower) if word in rated]:
            first = at - 3 if at > 3 else 0
            last = at + 2 if lower[at] in self._looks_ahead else at
            valence = self._valence(words[first : last + 1], at - first, some_capitals)
            valences.append(valence if but is None else valence * (0.5 if at < but else 1.5))
        return (self._analyzer.score_valence(valences, text)["compound"] if valences else 0.0,)


@frozen
class Vader(Lexicon):
    """Polarity from VADER's lexicon and rules, which were made for social media."""

    name = "vader"
    lexicon = "vader"
    scorer = VaderScorer

    neutral: float = 0.05
    """Scores nearer to zero than this are neutral."""


@hookimpl
def labelers() -> list[type[Labeler]]:
    return [Vader]
