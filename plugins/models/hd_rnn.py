"""Hd-RNN: five delayed recurrent layers, four tanh and the last gated, over a hierarchy of words.

From the paper on d-RNN and Hd-RNN for emotions in COVID-19 tweets, which gives the layers and a
recursive split of words by similarity but not how they join. Reading: layer l reads the layer
below and a learnt vector for the word's class at level l of the tree, and a linear layer reads each
feature's maximum over the post. Orthogonal recurrent weights and residual paths are our additions.
"""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from attrs import field, frozen, validators

from engine import TEXT, Classifier, Lesson, hookimpl

from ..networks.sequences import SequenceClassifier, own_words
from ..networks.word_tree import company_vectors, grow_tree

if TYPE_CHECKING:
    from ..networks.delayed_layers import Hierarchy


@frozen
class HdRnn(SequenceClassifier):
    """Delayed recurrent layers, each told the word's class at one level of a word tree."""

    name = "hd-rnn"

    hidden: tuple[int, ...] = field(
        default=(128,) * 5,
        validator=validators.deep_iterable(
            validators.ge(1), validators.and_(validators.min_len(1), validators.max_len(12))
        ),
    )
    """Units in each layer, from the bottom; `[128, 64]` is the paper's two-layer variant."""
    cell: Literal["gru", "lstm"] = "lstm"
    """The last layer's kind of unit; the others are tanh."""
    delay: int = field(default=1, validator=validators.ge(0))
    """How many positions ahead each layer sees of the layer below."""
    tree: bool = True
    """Tell each layer the word's class. The tree has a level for each layer."""
    class_dimensions: int = field(default=16, validator=validators.ge(1))
    """The length of the vector learnt for each class of words."""

    def blueprint(self, lesson: Lesson, seed: int) -> dict[str, Any]:
        """Adds `tree`: the classes of the table's rows, or of the network's own words."""
        blueprint = super().blueprint(lesson, seed)
        if not self.tree:
            return blueprint
        if "vectors" in blueprint:
            vectors, seen = blueprint["vectors"], blueprint["seen"]
        else:
            posts = [own_words(text) for inputs in lesson.taught for text in inputs[TEXT]]
            vectors = company_vectors(posts, blueprint["words"], seed)
            seen = np.arange(len(vectors))
        return {**blueprint, "tree": grow_tree(vectors, seen, len(self.hidden), seed)}

    def network(self, outputs: int, blueprint: dict[str, Any]) -> "Hierarchy":
        from ..networks.delayed_layers import Hierarchy

        return Hierarchy(self, blueprint, outputs)


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [HdRnn]
