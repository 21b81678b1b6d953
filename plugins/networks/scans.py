"""Many one-layer recurrent networks advanced together by batched matrix products.

A scan takes `inputs` (steps, networks, posts, features) and two weight matrices a network, with the
gates in torch's order and the bias as the last column; the inputs' last feature is 1. It returns
states as (steps, networks, units, posts), where each gate's values lie together in memory.

A unit whose weights are all zero stays at zero and gets no gradient, so networks of different
widths can share one shape with no further masking.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def tanh_(values: Tensor) -> Tensor:
    """tanh in place, by way of the sigmoid, which torch computes several times faster on a CPU."""
    return values.add_(values).sigmoid_().mul_(2).sub_(1)


class _Gru(torch.autograd.Function):
    """Written out step by step into reused buffers, which stay in the processor's cache."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, reading: Tensor, recurrent: Tensor) -> Tensor:
        steps, networks, posts, _ = inputs.shape
        units = recurrent.shape[2] - 1
        gates = inputs.new_empty(steps, networks, 3 * units, posts)
        echo = torch.empty_like(gates[0])
        echo_both, echo_new = echo.split(2 * units, 1)
        admitted = inputs.new_empty(steps, networks, units, posts)
        history = inputs.new_empty(steps + 1, networks, units + 1, posts)
        history[0] = 0
        history[:, :, units] = 1
        states = history[:, :, :units].unbind()
        parts = (inputs, history[:-1], gates, *gates.split(units, 2), admitted)
        context.steps = list(zip(*parts, states[1:], strict=True))
        for step, both, before in zip(context.steps, gates[:, :, :-units], states, strict=False):
            words, biased, gate, reset, update, new, past, after = step
            torch.bmm(reading, words.mT, out=gate)
            torch.bmm(recurrent, biased, out=echo)
            both.add_(echo_both).sigmoid_()
            new.add_(torch.mul(reset, echo_new, out=past))
            torch.lerp(tanh_(new), before, update, out=after)
        context.save_for_backward(reading, recurrent)
        return history[1:, :, :units]

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[None, Tensor, Tensor]:
        reading, recurrent = context.saved_tensors
        to_reading, to_recurrent = torch.zeros_like(reading), torch.zeros_like(recurrent)
        back = recurrent[:, :, :-1].mT.contiguous()
        state = outer[0].new_zeros(outer[0].shape[1:])
        taken = torch.empty_like(state)
        slope = state.repeat(1, 3, 1)
        by_reset, by_update, by_new = slope.chunk(3, 1)
        for step, pooled in zip(context.steps[::-1], outer[0].unbind()[::-1], strict=True):
            words, biased, _, reset, update, new, past, after = step
            torch.addcmul(state.add_(pooled), state, update, value=-1, out=taken)
            torch.sub(after, new, out=by_update).mul_(taken)
            torch.ops.aten.tanh_backward.grad_input(taken, new, grad_input=by_new)
            torch.addcmul(past, past, reset, value=-1, out=by_reset).mul_(by_new)
            to_reading.baddbmm_(slope, words)
            # The recurrent weights reach the new gate only through the reset gate.
            by_new.mul_(reset)
            to_recurrent.baddbmm_(slope, biased.mT)
            state.sub_(taken).baddbmm_(back, slope)
        return None, to_reading, to_recurrent


def _rnn(inputs: Tensor, reading: Tensor, recurrent: Tensor) -> Tensor:
    weights, bias = recurrent[..., :-1].contiguous(), recurrent[..., -1:]
    states = [inputs.new_zeros(*weights.shape[::2], inputs.shape[2])]
    for words in inputs.mT:
        states.append(torch.baddbmm(bias, reading, words).baddbmm_(weights, states[-1]).tanh())
    return torch.stack(states[1:])


def _lstm(inputs: Tensor, reading: Tensor, recurrent: Tensor) -> Tensor:
    weights, bias = recurrent[..., :-1].contiguous(), recurrent[..., -1:]
    cell = inputs.new_zeros(*weights.shape[::2], inputs.shape[2])
    states = [cell]
    for words in inputs.mT:
        gates = torch.baddbmm(bias, reading, words).baddbmm_(weights, states[-1])
        admit, keep, new, show = gates.chunk(4, 1)
        cell = torch.addcmul(keep.sigmoid() * cell, admit.sigmoid(), new.tanh())
        states.append(show.sigmoid() * cell.tanh())
    return torch.stack(states[1:])


SCANS: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "rnn": _rnn,
    "gru": _Gru.apply,
    "lstm": _lstm,
}
