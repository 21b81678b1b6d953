"""The two ends of a network over words: from posts to vectors, and from states to one row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from engine import EMBEDDINGS, TARGET, TEXT, Inputs
from engine.training.network import Encoded, Network

from ..word_vectors import Ids
from .aspect_marks import MARKS, mark_aspects, window
from .sequences import SequenceClassifier, own_words

UNKNOWN = 1
"""In a network's own vocabulary, the row after padding; the words follow."""


def real_tokens(lengths: Tensor, steps: int) -> Tensor:
    """Posts by steps by 1: true except on padding."""
    return (torch.arange(steps, device=lengths.device) < lengths[:, None])[..., None]


def survivors(noise: Tensor, dropout: float) -> Tensor:
    """Dropout's factors, from uniform noise that a population can draw for each of its members."""
    return (noise + (1 - dropout)).floor_().clamp_(max=1).div_(1 - dropout)


def pool(states: Tensor, lengths: Tensor, marks: Tensor | None = None) -> Tensor:
    """Each feature's maximum over a post, which is 0 if it has no tokens.

    `states` ends in posts, steps, features. With an aspect's marks there are twice the features:
    their maximum when weighted by nearness, and their mean over the aspect.
    """
    padding = torch.where(real_tokens(lengths, states.shape[-2]), 0, -1e30)
    any_tokens = (lengths > 0)[:, None]
    if marks is None:
        return (states + padding).amax(-2) * any_tokens
    inside, nearness = marks.split(1, -1)
    mean = (states * inside).sum(-2) / inside.sum(-2).clamp(min=1)
    return torch.cat([(states * nearness + padding).amax(-2) * any_tokens, mean], -1)


class SequenceNetwork(Network):
    """Define `forward(self, ids, lengths, marks=None)` with `embed`, `pool` and `drop`."""

    vectors: Tensor | None
    slots: Tensor

    def __init__(self, options: SequenceClassifier, blueprint: dict[str, Any]) -> None:
        super().__init__()
        self.dropout, self.max_length = options.dropout, options.max_length
        self.aspects: bool = blueprint["aspects"]
        self.rows = {word: row for row, word in enumerate(blueprint.get("words", ()), UNKNOWN + 1)}
        given = torch.from_numpy(blueprint["vectors"]) if "vectors" in blueprint else None
        self.register_buffer("vectors", given, persistent=False)
        self.learnt: nn.Embedding | None = None
        dimensions = options.dimensions if given is None else given.shape[1]
        if given is None:
            self.learnt = nn.Embedding(len(self.rows) + 2, dimensions, padding_idx=0)
            nn.init.normal_(self.learnt.weight[1:], std=0.1)
        elif options.tune_vectors:
            # Only words in the training posts can move, and each row costs time at every step.
            seen = torch.from_numpy(blueprint["seen"])
            slots = torch.zeros(len(given), dtype=torch.int64)
            slots[seen] = torch.arange(1, len(seen) + 1)
            self.register_buffer("slots", slots, persistent=False)
            self.learnt = nn.Embedding(len(seen) + 1, dimensions, padding_idx=0)
            nn.init.zeros_(self.learnt.weight)
        self.width: int = dimensions + MARKS * self.aspects
        """The features of a token from `embed`."""

    def pooled(self, width: int) -> int:
        """The features that `pool` makes of states of this width."""
        return 2 * width if self.aspects else width

    def own_ids(self, texts: Sequence[str]) -> list[Ids]:
        find = self.rows.get
        return [np.array([find(w, UNKNOWN) for w in own_words(text)], np.int32) for text in texts]

    def encode(self, inputs: Inputs) -> Encoded:
        given = inputs.get(EMBEDDINGS)
        posts = self.own_ids(inputs[TEXT]) if given is None else given.ids
        if given is None:
            unknown = [(post == UNKNOWN).all() for post in posts]
        else:
            unknown = [not len(post) for post in posts]
        columns: dict[str, Any]
        if self.aspects:
            targets = inputs.get(TARGET) or [None] * len(inputs)
            encode = self.own_ids if given is None else given.table.encode
            posts, marks = mark_aspects(posts, inputs[TEXT], targets, encode)
            windows = [window(mark, self.max_length) for mark in marks]
            columns = {
                name: [row[part] for row, part in zip(column, windows, strict=True)]
                for name, column in (("ids", posts), ("marks", marks))
            }
        else:
            columns = {"ids": [post[: self.max_length] for post in posts]}
        cut = np.array([len(post) > self.max_length for post in posts], bool)
        return Encoded(columns, {"cut": cut, "no_known_word": np.array(unknown, bool)})

    def look_up(self, ids: Tensor) -> Tensor:
        """The words' vectors as they stand."""
        if self.vectors is None:
            assert self.learnt is not None
            return self.learnt.forward(ids)
        given = functional.embedding(ids, self.vectors)
        return given if self.learnt is None else given + self.learnt.forward(self.slots[ids])

    def embed(self, ids: Tensor, marks: Tensor | None = None) -> Tensor:
        """Posts by steps by `width`."""
        vectors = self.drop(self.look_up(ids))
        return vectors if marks is None else torch.cat([vectors, marks], -1)

    def drop(self, features: Tensor) -> Tensor:
        """Dropout that hides the same features at every step of a post."""
        if not self.training:
            return features
        shape = (len(features), *[1] * (features.ndim - 2), features.shape[-1])
        return features * survivors(torch.rand(shape, device=features.device), self.dropout)
