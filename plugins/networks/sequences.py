"""The options and the vocabulary of every classifier that reads a post word by word."""

from collections import Counter
from itertools import chain
from typing import Any

import numpy as np
from attrs import field, frozen, validators

from engine import EMBEDDINGS, TARGET, TEXT, Lesson, Need, training

from ..text.social import model_text
from ..word_vectors import split_words

SPREAD = 0.5
"""The spread that every table is scaled to, so that one learning rate suits them all."""


def own_words(text: str) -> list[str]:
    """A post's words for a network that learns its own vectors: stop words and marks count too."""
    return split_words(model_text(text))


@frozen
class SequenceClassifier(training.Classifier):
    """A subclass's `network` returns a `sequence_network.SequenceNetwork`."""

    needs = (TEXT, Need(EMBEDDINGS, optional=True), TARGET)

    dropout: float = field(default=0.3, validator=[validators.ge(0), validators.lt(1)])
    """The share of the word vectors' columns, and of later features, hidden in training."""
    max_length: int = field(default=128, validator=validators.ge(1))
    """Longer posts are cut to this many tokens, around the aspect if there is one, and counted."""
    tune_vectors: bool = False
    """Also train the word vectors that an earlier step gives."""
    dimensions: int = field(default=64, validator=validators.ge(1))
    """The length of the word vectors that it learns when no step gives any."""
    vocabulary: int = field(default=20_000, validator=validators.ge(1))
    """The most words that it learns vectors for when no step gives any; the rest share one."""

    def blueprint(self, lesson: Lesson, seed: int) -> dict[str, Any]:
        """`aspects`, and either its own `words` or the given `vectors` and the rows `seen`."""
        taught = lesson.taught
        aspects = any(any(inputs.get(TARGET) or ()) for inputs in taught)
        given = taught[0].get(EMBEDDINGS)
        if given is None:
            texts = chain.from_iterable(inputs[TEXT] for inputs in taught)
            counts = Counter(chain.from_iterable(map(own_words, texts)))
            # Words that occur once teach the vector of unknown words, if enough others are left.
            least = 2 if counts.total() >= 2 * len(counts) else 1
            words = [word for word, n in counts.most_common(self.vocabulary) if n >= least]
            return {"aspects": aspects, "words": words}
        posts = chain.from_iterable(inputs[EMBEDDINGS].ids for inputs in taught)
        seen = np.flatnonzero(np.bincount(np.concatenate(list(posts))))
        vectors = given.table.matrix
        if len(seen) > 1:
            # One scale for all columns, since a scale each would undo `weighted-polarity`.
            vectors = vectors - vectors[seen].mean(0)
            vectors *= SPREAD / (vectors[seen].std() or SPREAD)
            vectors[0] = 0
        return {"aspects": aspects, "vectors": vectors, "seen": seen}
