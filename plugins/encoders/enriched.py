"""KEAHT's network: knowledge after the post, and additive attention over the token states."""

from pathlib import Path

import torch
from torch import Tensor, nn

from engine import SENTIMENT, TOPICS, Answers, Inputs

from .encoder import mean_over
from .options import FineTuner
from .tokenizing import Question
from .tuning import Tunable

ATTENTION_UNITS = 128


class Enriched(Tunable):
    def __init__(
        self, source: str | Path, outputs: int, options: FineTuner, neighbours: int
    ) -> None:
        super().__init__(source, outputs, options)
        self.neighbours = neighbours
        self.head["token"] = nn.Linear(self.width, ATTENTION_UNITS)
        self.head["aspect"] = nn.Linear(self.width, ATTENTION_UNITS, bias=False)
        self.head["energy"] = nn.Linear(ATTENTION_UNITS, 1, bias=False)

    def questions(self, inputs: Inputs) -> list[Question]:
        topics, lexicon = inputs[TOPICS], inputs.get(SENTIMENT)
        tones = [[]] * len(inputs) if lexicon is None else _in_words(lexicon)
        rows = zip(super().questions(inputs), topics.name, topics.neighbours, tones, strict=True)
        enriched = []
        for question, topic, neighbours, tone in rows:
            name = (topic or "").replace(",", "").split()
            related = [word for word in neighbours if word not in name][: self.neighbours]
            if not question.subject:
                question, name = question._replace(subject=" ".join(name)), []
            enriched.append(question._replace(knowledge=" ".join([*name, *related, *tone])))
        return enriched

    def pool(self, states: Tensor, real: Tensor, focus: Tensor) -> Tensor:
        aspect = self.head["aspect"](mean_over(states, focus))
        energy = self.head["energy"](torch.tanh(self.head["token"](states) + aspect[:, None]))
        weights = energy.masked_fill(~real[..., None], -torch.inf).softmax(1)
        pooled: Tensor = (weights * states).sum(1)
        return pooled


def _in_words(lexicon: Answers) -> list[list[str]]:
    """Each post's polarity and, if the labeler measures it, its subjectivity."""
    subjectivity = lexicon.details.get("subjectivity")
    tones = []
    for row, label in enumerate(lexicon.labels):
        words = [] if label is None else list(label) if lexicon.multi else [label]
        if words and subjectivity is not None:
            words.append("subjective" if subjectivity[row] > 0.5 else "objective")
        tones.append(words)
    return tones
