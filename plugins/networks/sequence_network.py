"""The two ends of a network over words: from posts to vectors, and from states to one row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from engine import EMBEDDINGS, TARGET, TEXT, Inputs
from engine.training.network import Encoded, Network, real_tokens

from ..word_vectors import Ids
from .aspect_marks import MARKS, mark_aspects, window
from .sequences import SequenceClassifier, own_words

UNKNOWN = 1
"""In a network's own vocabulary, the row after padding; the words follow."""


def survivors(noise: Tensor, dropout: float) -> Tensor:
    """Dropout's factors, from uniform noise that a population can draw for each of its members."""
    return (noise + (1 - dropout)).floor_().clamp_(max=1).div_(1 - dropout)


class _Maximum(torch.autograd.Function):
    """`amax`, whose own backward pass is slowed by going through booleans and integers."""

    @staticmethod
    def forward(context: Any, values: Tensor, axis: int) -> Tensor:
        maximum = values.amax(axis, keepdim=True)
        context.save_for_backward(values, maximum)
        context.axis = axis
        return maximum.squeeze(axis)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, None]:
        values, maximum = context.saved_tensors
        ties = torch.eq(values, maximum, out=torch.empty_like(values))
        share = outer[0].unsqueeze(context.axis) / ties.sum(context.axis, keepdim=True)
        return ties.mul_(share), None


_maximum: Callable[[Tensor, int], Tensor] = _Maximum.apply


def summaries(states: Tensor, real: Tensor, marks: Sequence[Tensor], axis: int) -> list[Tensor]:
    """Each feature's maximum over the real tokens along an axis, or 0 where there are none.

    Given an aspect's marks, it is the maximum when weighted by nearness, and then comes the mean
    over the aspect. `real` and each of `marks` must broadcast to `states`.
    """
    padding, any_tokens = torch.where(real, 0, -1e30), real.any(axis).to(states.dtype)
    if not marks:
        return [_maximum(states + padding, axis) * any_tokens]
    inside, nearness = marks
    mean = (states * inside).sum(axis) / inside.sum(axis).clamp(min=1)
    return [_maximum(torch.addcmul(padding, states, nearness), axis) * any_tokens, mean]


def pool(states: Tensor, lengths: Tensor, marks: Tensor | None = None) -> Tensor:
    """From posts by steps by features to a row of `summaries` for each post."""
    columns = () if marks is None else marks.split(1, -1)
    return torch.cat(
        summaries(states, real_tokens(lengths, states.shape[1])[..., None], columns, 1), -1
    )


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
        given, texts = inputs.get(EMBEDDINGS), inputs[TEXT]
        split = self.own_ids if given is None else given.table.encode
        posts = split(texts) if given is None else given.ids
        unknown = [(post == UNKNOWN).all() if given is None else not len(post) for post in posts]
        columns: dict[str, Any]
        if self.aspects:
            posts, marks = mark_aspects(posts, texts, inputs[TARGET], split)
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
