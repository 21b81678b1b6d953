"""Dempster's rule over a post's or an aspect's phrases, or over several labelers: equations 12 to
14 of the k-means and BWM aspect paper.

The paper gives no mass function. Reading: a score puts its size, over `scale`, on its sign, and the
rest on "any sentiment". Combining labelers is an addition: each one's masses are its probabilities,
or else its score read in the same way, times its reliability. The rule takes its sources to be
independent, so labelers that make the same mistakes leave too little ignorance.
"""

from itertools import chain

import numpy as np
from attrs import evolve, field, frozen, validators
from numpy.typing import NDArray

from engine import (
    SENTIMENT,
    SENTIMENTS,
    TARGET,
    Answers,
    EngineError,
    Inputs,
    Labeler,
    Need,
    hookimpl,
)

from ..evidence import PHRASE_POLARITIES, Belief, Floats, combine, signed_masses


@frozen
class DempsterShafer(Labeler):
    """Combines phrase scores, or several labelers, and reports ignorance and conflict."""

    name = "dempster-shafer"

    reliability: dict[str, float] = field(factory=dict)
    """Earlier steps to combine, each trusted from 0 to 1: `{vader: 0.7, textblob: 0.5}`. By
    default it combines the phrase scores of `semantic-orientation`."""
    scale: float = field(default=1.0, validator=validators.gt(0))
    """The score that stands for certainty."""
    neutral: float = field(default=0.03, validator=[validators.ge(0), validators.lt(1)])
    """The answer is neutral if the positive and the negative mass are closer than this."""

    def __attrs_post_init__(self) -> None:
        for step, trust in self.reliability.items():
            if not 0 < trust <= 1:
                raise ValueError(f"the reliability of {step} must be above 0 and at most 1")

    @property
    def english_only(self) -> bool:  # type: ignore[override]
        """Phrases come from an English parser. Labelers drop other languages themselves."""
        return not self.reliability

    def inputs(self) -> tuple[Need, ...]:
        if self.reliability:
            return Need(TARGET), Need(SENTIMENT, many=True, steps=tuple(self.reliability))
        return Need(TARGET), Need(PHRASE_POLARITIES)

    def apply(self, inputs: Inputs) -> Answers:
        rows = np.arange(len(inputs))
        if self.reliability:
            sources = inputs.each(SENTIMENT)
            masses = np.vstack([self._masses(step, sources[step]) for step in self.reliability])
            owner = np.tile(rows, len(self.reliability))
            answered = np.any([sources[step].answered for step in self.reliability], axis=0)
        else:
            scores = inputs[PHRASE_POLARITIES]
            masses = signed_masses(np.fromiter(chain.from_iterable(scores), float) / self.scale)
            owner = rows.repeat([len(row) for row in scores])
            answered = np.ones(len(rows), bool)
        return self._decide(combine(masses, owner, len(rows)), answered)

    def _masses(self, step: str, answers: Answers) -> Floats:
        if answers.multi or not set(answers.classes) <= set(SENTIMENTS):
            raise EngineError(
                f"dempster-shafer combines sentiments, but {step} answers with "
                f"{', '.join(answers.classes)}. Take it out of `reliability`."
            )
        if answers.probabilities is None and answers.score is not None:
            masses = signed_masses(answers.score.astype(float) / self.scale)
        else:
            masses = np.zeros((len(answers), len(SENTIMENTS)))
            given = answers.chosen if answers.probabilities is None else answers.probabilities
            masses[:, [SENTIMENTS.index(name) for name in answers.classes]] = given
        return np.where(answers.answered[:, None], masses * self.reliability[step], 0)

    def _decide(self, belief: Belief, answered: NDArray[np.bool_]) -> Answers:
        negative, neutral, positive = belief.mass.T
        polarity, ignorance, conflict = np.where(
            answered, [positive - negative, belief.ignorance, belief.conflict], np.nan
        ).astype(np.float32)
        leaning = np.where(neutral > np.maximum(positive, negative), 0, polarity)
        answers = Answers.from_polarity(
            leaning, self.neutral, ignorance=ignorance, conflict=conflict
        )
        return evolve(answers, score=polarity)


@hookimpl
def labelers() -> list[type[Labeler]]:
    return [DempsterShafer]
