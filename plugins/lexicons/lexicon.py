"""What the lexicon labelers share: their options, and which words an aspect is scored from."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from attrs import field, frozen

from engine import PHRASES, TARGET, TEXT, Answers, Inputs, Labeler, Need, Phrase, Target

from ..text.clauses import clause
from .scorer import Scorer


def passages(text: str, target: Target | None, phrases: Sequence[Phrase]) -> Iterator[str]:
    """The texts to score for a target, closest first. The first with a polarity decides."""
    if target is not None:
        if tied := [phrase.text for phrase in phrases if phrase.aspect == target.aspect]:
            yield " . ".join(tied)
        if target.start is not None:
            yield clause(text, target)
    yield text


@lru_cache(maxsize=8)
def _scorer(
    scorer: Callable[..., Scorer], words: tuple[tuple[str, float], ...], mute: tuple[str, ...]
) -> Scorer:
    return scorer(dict(words), mute)


@frozen
class Lexicon(Labeler):
    needs = (TEXT, TARGET, Need(PHRASES, optional=True))
    english_only = True
    scorer: ClassVar[Any]
    """A subclass of `Scorer`."""

    words: dict[str, float] = field(factory=dict)
    """Your own words, phrases and emoji, each with a polarity from -1 to 1: `{fed up: -0.6}`."""
    mute: tuple[str, ...] = ()
    """Words, phrases and emoji that carry no sentiment in your posts: `[tested positive]`."""
    neutral: float = 0.0
    """Scores nearer to zero than this are neutral."""

    def __attrs_post_init__(self) -> None:
        if not 0 <= self.neutral < 1:
            raise ValueError("neutral must be at least 0 and below 1")
        for phrase, polarity in self.words.items():
            if not -1 <= polarity <= 1:
                raise ValueError(f"the polarity of {phrase!r} must be from -1 to 1, not {polarity}")
        if not all(phrase.strip() for phrase in (*self.words, *self.mute)):
            raise ValueError("words and mute cannot hold an empty phrase")
        if both := {phrase.lower() for phrase in self.words} & {*map(str.lower, self.mute)}:
            raise ValueError(f"{min(both)!r} is in both words and mute; keep it in one")

    def apply(self, inputs: Inputs) -> Answers:
        scorer = _scorer(self.scorer, tuple(self.words.items()), tuple(self.mute))
        targets = inputs.get(TARGET) or [None] * len(inputs)
        phrases = inputs.get(PHRASES) or [[]] * len(inputs)
        rows = []
        for text, target, found in zip(inputs[TEXT], targets, phrases, strict=True):
            for passage in passages(text, target, found):
                scores = scorer.score(passage)
                if scores[0] and not math.isnan(scores[0]):
                    break
            rows.append(scores)
        polarity, *details = np.array(rows).reshape(-1, 1 + len(scorer.details)).T
        named = dict(zip(scorer.details, np.array(details, np.float32), strict=True))
        return Answers.from_polarity(polarity, self.neutral, **named)
