"""Scoring one text with a lexicon library, which was written for prose and not for posts."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import ClassVar

from ..text.phrase_table import PhraseTable
from ..text.social import PICTURES, find_emoji, replace_mentions, without_links
from .emoji_polarity import EMOJI_POLARITY

MEMORY = 1 << 17
"""How many distinct words a scorer remembers its work on."""
_REPEATS = 3
"""An emoji counts at most this often in a post."""
_MUTED = "mutedphrase"
_GLUED = re.compile(r"\.\.(?=[A-Za-z])")
"""Both libraries take `awful...really` for one unknown word."""
_TYPOGRAPHY = {"’": "'", "‘": "'", "“": '"', "”": '"', "…": " ", "—": " ", "–": " "}


class Scorer:
    """Takes out links, mentions and emoji, and turns each of the user's phrases into one word."""

    details: ClassVar[tuple[str, ...]] = ()
    """The names of the scores that follow the polarity."""

    def __init__(self, words: Mapping[str, float], mute: Sequence[str]) -> None:
        self._emoji = dict(EMOJI_POLARITY)
        self.own_words: dict[str, float] = {}
        """Stand-ins for the user's phrases, to be added to the library's lexicon."""
        replacements = {}
        for phrase, polarity in {**words, **dict.fromkeys(mute, 0.0)}.items():
            if PICTURES.fullmatch(phrase) and len(found := find_emoji(phrase)) == 1:
                self._emoji[found[0]] = polarity
            elif polarity:
                replacements[phrase] = f"ownphrase{len(self.own_words)}"
                self.own_words[replacements[phrase]] = polarity
            else:
                replacements[phrase] = _MUTED
        self._phrases = PhraseTable(replacements) if replacements else None

    def score(self, text: str) -> tuple[float, ...]:
        """The polarity and the details; NaN for a text of nothing but links and mentions."""
        text = replace_mentions(without_links(text))
        if not text or text.isspace():
            return (math.nan,) * (1 + len(self.details))
        if self._phrases:
            text = self._phrases.replace(text)
        emoji: list[float] = []
        if not text.isascii():
            for fancy, plain in _TYPOGRAPHY.items():
                text = text.replace(fancy, plain)
            if runs := PICTURES.findall(text):
                text = PICTURES.sub(" ", text)
                emoji = self._emoji_polarities(runs)
        return self.score_prose(_GLUED.sub(".. ", text), emoji)

    def _emoji_polarities(self, runs: list[str]) -> list[float]:
        polarities = []
        for picture, count in Counter(found for run in runs for found in find_emoji(run)).items():
            # A joined emoji, such as a woman facepalming, means what its first part does.
            if polarity := self._emoji.get(picture, self._emoji.get(picture[0])):
                polarities += [polarity] * min(count, _REPEATS)
        return polarities

    def score_prose(self, text: str, emoji: list[float]) -> tuple[float, ...]:
        """Emoji come apart from the words, so that the `not` of `not good 😡` cannot flip them."""
        raise NotImplementedError
