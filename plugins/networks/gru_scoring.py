"""Scoring with a one-layer GRU on a CPU, at a fraction of the arithmetic that `nn.GRU` does.

Most of that is the product of each token's vector with the input weights. Once the weights are
fixed it depends only on the word, so it is taken once for each distinct word and then looked up.
"""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.training.network import Encoded

from .layers import Recurrent, Stack
from .scans import tanh_

POSTS_AT_ONCE = 256
"""Few enough that their states and gates stay in the processor's cache."""


def _maxima(layer: dict[str, Tensor], projected: Tensor, steps: list[Tensor]) -> Tensor:
    """`steps` has the words at each position, for the posts that reach it, longest post first."""
    recurrent, bias = layer["weight_hh_l0"].T.contiguous(), layer["bias_hh_l0"]
    units = len(recurrent)
    state = torch.zeros(len(steps[0]), units)
    maxima = torch.full_like(state, -1)
    for words in steps:
        state, best = state[: len(words)], maxima[: len(words)]
        gates, echo = projected.index_select(0, words), torch.addmm(bias, state, recurrent)
        reset, update = gates[:, :-units].add_(echo[:, :-units]).sigmoid_().chunk(2, 1)
        new = tanh_(torch.addcmul(gates[:, -units:], reset, echo[:, -units:]))
        state = new.lerp_(state, update)
        torch.maximum(best, state, out=best)
    return maxima


class GruStack(Stack):
    """A `Stack` of a single GRU layer that has learnt no aspects."""

    @torch.no_grad()
    def logits(self, encoded: Encoded, outputs: int) -> Tensor:
        lengths = encoded.lengths
        if self.device.type != "cpu" or not lengths.any():
            return super().logits(encoded, outputs)
        tokens = np.concatenate(encoded.columns["ids"])
        used = np.bincount(tokens) > 0
        tokens = (used.cumsum() - 1)[tokens]
        vectors = self.look_up(torch.from_numpy(np.flatnonzero(used)))
        ends = lengths.cumsum()
        order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        batches = np.split(order, range(POSTS_AT_ONCE, len(order), POSTS_AT_ONCE))
        features = []
        directions = cast(Recurrent, self.blocks[0]).directions
        for gru, first, onwards in zip(
            directions, (ends - lengths, ends - 1), (1, -1), strict=False
        ):
            layer = gru.state_dict()
            projected = functional.linear(vectors, layer["weight_ih_l0"], layer["bias_ih_l0"])
            maxima = torch.zeros(len(lengths), cast(nn.GRU, gru).hidden_size)
            for rows in batches:
                starts, left = first[rows], lengths[rows]
                steps = [tokens[starts[left > step] + onwards * step] for step in range(left[0])]
                maxima[rows] = _maxima(layer, projected, list(map(torch.from_numpy, steps)))
            features.append(maxima)
        return self.output.forward(torch.cat(features, 1))
