"""KEAHT, from "A Knowledge-Enriched Attention-Based Hybrid Transformer Model".

The paper does not say how its parts join. Our reading: the encoder sees
`[CLS] post [SEP] knowledge [SEP]`, where the knowledge is the post's topic, that topic's neighbours
in the topic-word graph, and a lexicon's polarity and subjectivity in words. Additive attention,
conditioned on the aspect (or else the topic), pools the token states for a linear layer.

Unlike in the paper, a lexicon that gives the labels is never also an input, and batches are padded
to their longest post, not to 150 tokens.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from attrs import field, frozen, validators

from engine import SENTIMENT, TARGET, TEXT, TOPICS, Classifier, ModelName, Need, hookimpl

from ..encoders.options import FineTuner

if TYPE_CHECKING:
    from ..encoders.tuning import Tunable


@frozen
class Keaht(FineTuner):
    """A transformer that is also told each post's topic and a lexicon's verdict."""

    name = "keaht"
    needs = (TEXT, TARGET, TOPICS, Need(SENTIMENT, optional=True))

    encoder: ModelName = "google-bert/bert-base-uncased"
    """A model on the Hugging Face Hub, or a folder that holds one."""
    neighbours: int = field(default=3, validator=validators.ge(0))
    """How many of the words next to the topic in the topic-word graph are added to a post."""

    def tunable(self, source: str | Path, outputs: int) -> "Tunable":
        from ..encoders.enriched import Enriched

        return Enriched(source, outputs, self, self.neighbours)


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Keaht]
