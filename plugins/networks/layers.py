"""Recurrent and convolutional blocks, and the network that is a stack of them.

A block maps posts by steps by features to the same with its own `width`. What it gives at padding
is arbitrary, but padding never changes what it gives at a real token.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from engine.training.network import real_tokens

from .sequence_network import SequenceNetwork, pool
from .sequences import SequenceClassifier

CELLS: dict[str, Callable[..., nn.RNNBase]] = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}


def reverse(steps: Tensor, lengths: Tensor) -> Tensor:
    """Each post's real tokens in reverse order, with its padding still at the end."""
    posts, width = steps.shape[:2]
    order = (lengths[:, None] - 1 - torch.arange(width, device=steps.device)) % width
    order += width * torch.arange(posts, device=steps.device)[:, None]
    return steps.flatten(0, 1).index_select(0, order.flatten()).view(steps.shape)


class Block(nn.Module):
    width: int


class Recurrent(Block):
    """One recurrent layer.

    Each direction is a layer of its own, over reversed posts for the second, because torch's fused
    CPU kernels do not take packed sequences.
    """

    def __init__(self, inputs: int, cell: str, hidden: int, directions: int) -> None:
        super().__init__()
        self.width = hidden * directions
        self.directions = nn.ModuleList(
            CELLS[cell](inputs, hidden, batch_first=True) for _ in range(directions)
        )

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        onwards: Tensor = self.directions[0](vectors)[0]
        if len(self.directions) == 1:
            return onwards
        backwards = self.directions[1](reverse(vectors, lengths))[0]
        return torch.cat([onwards, reverse(backwards, lengths)], -1)


class Convolutions(Block):
    """Convolutions in a row, each followed by ReLU."""

    def __init__(self, inputs: int, filters: Sequence[int], kernel: int) -> None:
        super().__init__()
        self.width = filters[-1]
        self.kernel = kernel
        self.layers = nn.ModuleList(
            nn.Conv1d(before, after, kernel, padding=kernel // 2)
            for before, after in pairwise([inputs, *filters])
        )

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        steps = vectors.shape[1]
        real = real_tokens(lengths, steps)[:, None].to(vectors.dtype)
        features = vectors.mT
        for layer in self.layers:
            features = layer(features * real)[..., :steps].relu()
        return features.mT


class Stack(SequenceNetwork):
    """Word vectors, blocks, max pooling and dense layers, with dropout between them."""

    def __init__(
        self,
        options: SequenceClassifier,
        blueprint: dict[str, Any],
        outputs: int,
        blocks: Sequence[Callable[[int], Block]],
        dense: Sequence[int] = (),
    ) -> None:
        """Each of `blocks` makes a block for a number of input features."""
        super().__init__(options, blueprint)
        self.blocks = nn.ModuleList()
        width = self.width
        for make in blocks:
            block = make(width)
            self.blocks.append(block)
            width = block.width
        widths = [self.pooled(width), *dense]
        self.dense = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.output = nn.Linear(widths[-1], outputs)

    def states(self, ids: Tensor, lengths: Tensor, marks: Tensor | None) -> Tensor:
        states = self.embed(ids, marks)
        for depth, block in enumerate(self.blocks):
            states = block(self.drop(states) if depth else states, lengths)
        return states

    def forward(self, ids: Tensor, lengths: Tensor, marks: Tensor | None = None) -> Tensor:
        features = pool(self.states(ids, lengths, marks), lengths, marks)
        for layer in self.dense:
            features = layer(features).relu()
            if layer is self.dense[0]:
                features = self.drop(features)
        return self.output.forward(features if self.dense else self.drop(features))
