"""The delayed recurrence as a block, and Hd-RNN's network of such blocks."""

from typing import Any

import torch
from torch import Tensor, nn

from ..models.delayed import DelayedRNN
from ..models.delayed.wavefront import Cell
from ..models.hd_rnn import HdRnn
from .layers import Block
from .sequence_network import UNKNOWN, SequenceNetwork, pool


class Delayed(Block):
    """A delayed recurrence whose outputs see `ahead` later words."""

    def __init__(self, inputs: int, hidden: int, cell: Cell, ahead: int, layers: int = 1) -> None:
        super().__init__()
        self.width = hidden
        self.recurrence = DelayedRNN(inputs, hidden, cell, layers, ahead + layers - 1)
        # Orthogonal blocks carry a word across the delay without fading or blowing up.
        for block in self.recurrence.recurrent_weight.detach().view(-1, hidden, hidden):
            nn.init.orthogonal_(block)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        return self.recurrence.forward(vectors, lengths)


class Hierarchy(SequenceNetwork):
    tree: Tensor | None

    def __init__(self, options: HdRnn, blueprint: dict[str, Any], outputs: int) -> None:
        super().__init__(options, blueprint)
        tree = None
        if options.tree:
            # Class 0 is kept for padding and unknown words, whose rows come before the own words.
            tree = torch.from_numpy(blueprint["tree"]) + 1
            if "words" in blueprint:
                tree = nn.functional.pad(tree, (0, 0, UNKNOWN + 1, 0))
        self.register_buffer("tree", tree, persistent=False)
        self.classes, self.layers = nn.ModuleList(), nn.ModuleList()
        width = self.width
        for level, hidden in enumerate(options.hidden, 1):
            if options.tree:
                classes = nn.Embedding(2**level + 1, options.class_dimensions)
                nn.init.normal_(classes.weight, std=0.1)
                self.classes.append(classes)
                width += options.class_dimensions
            cell: Cell = options.cell if level == len(options.hidden) else "tanh"
            self.layers.append(Delayed(width, hidden, cell, options.delay))
            width = hidden
        self.output = nn.Linear(self.pooled(width), outputs)

    def forward(self, ids: Tensor, lengths: Tensor, marks: Tensor | None = None) -> Tensor:
        states = self.embed(ids, marks)
        for level, layer in enumerate(self.layers):
            read = self.drop(states) if level else states
            if self.tree is not None:
                read = torch.cat([read, self.classes[level](self.tree[ids, level])], -1)
            found = layer(read, lengths)
            states = states + found if level and found.shape == states.shape else found
        return self.output.forward(self.drop(pool(states, lengths, marks)))
