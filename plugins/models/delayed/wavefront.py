"""A stack of recurrent layers run as a wavefront, forward and backward, without autograd.

Time is cut into strides. In wave w, layer j works through stride w - j, which the layer below
finished in the wave before, so all layers advance together. A stride of one step is the d-RNN of
Turek et al.; longer ones give the same numbers from fewer and larger products. Nothing here reads
a tensor's values, so a CUDA graph can capture it.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

Cell = Literal["tanh", "gru", "lstm"]
GATES: dict[Cell, int] = {"tanh": 1, "gru": 3, "lstm": 4}


class Weights(NamedTuple):
    """With the gates in torch's order."""

    input: Tensor
    """Gates by inputs, for the first layer."""
    below: Tensor
    """Gates by units for each later layer: the blocks just below the diagonal."""
    recurrent: Tensor
    """Gates by units for each layer: the blocks on the diagonal."""
    input_bias: Tensor
    recurrent_bias: Tensor


class Tape(NamedTuple):
    """The values of every step, as layers by steps by posts by units.

    Each pass writes over what it has used, while that is still in the cache.
    """

    gates: Tensor
    """What the input adds to each gate; then the gate's value; then the gradient by the first."""
    states: Tensor
    """The zero state, then the state after each step."""
    memory: Tensor
    """Like `states`: an LSTM's cell, or the term under a GRU's reset gate and then its gradient."""


class Slopes(NamedTuple):
    """The loss's gradients where the backward pass has got to."""

    above: Tensor
    """By each state of each layer's stride, through the layer above or the output."""
    state: Tensor
    """By each layer's state, through later steps."""
    memory: Tensor
    """By each layer's LSTM cell, through later steps."""


class Wave(NamedTuple):
    number: int
    stride: int
    first: int
    stop: int
    """Layers from `first` to before this one are at work; the rest wait or have finished."""

    def of(self, history: Tensor, shift: int = 0) -> Tensor:
        """A view of each working layer's stride, `shift` steps later, in a contiguous history."""
        layer, step, *rest = history.stride()
        start = self.first * layer + ((self.number - self.first) * self.stride + shift) * step
        return history.as_strided(
            (self.stop - self.first, self.stride, *history.shape[2:]),
            (layer - self.stride * step, step, *rest),
            int(history.storage_offset()) + start,
        )


class Stepper(NamedTuple):
    """A way to take the steps of one wave."""

    stride: Callable[[int], int]
    """The best stride for a batch of so many posts."""
    forward: Callable[[Cell, Wave, Weights, Tape], None]
    backward: Callable[[Cell, Wave, Weights, Tape, Slopes], None]


class Spare:
    """Holds a used-up tape on the CPU until the next forward pass records over it.

    Torch gives large CPU buffers back to the system, and faulting them in again costs a sixth of a
    pass. A forward pass with no backward one takes the tape and so frees it.
    """

    def __init__(self) -> None:
        self._tapes: deque[Tape] = deque(maxlen=1)

    def __reduce__(self) -> tuple[type["Spare"], tuple[()]]:
        return Spare, ()

    def keep(self, tape: Tape) -> None:
        if tape.gates.is_cpu:
            self._tapes.append(tape)

    def take(self, like: Tensor) -> Tape:
        """A tape of any shape, to be resized."""
        with suppress(IndexError):
            tape = self._tapes.pop()
            if like.is_cpu and like.dtype == tape.gates.dtype:
                return tape
        return Tape(like.new_empty(0), like.new_empty(0), like.new_empty(0))


class Plan(NamedTuple):
    stepper: Stepper
    cell: Cell
    stride: int
    spare: Spare


def _waves(layers: int, steps: int, stride: int) -> Iterator[Wave]:
    strides = steps // stride
    for number in range(strides + layers - 1):
        yield Wave(number, stride, max(0, number - strides + 1), min(layers, number + 1))


def sweep_forward(plan: Plan, inputs: Tensor, weights: Weights) -> Tape:
    """Run steps by posts by features, where the steps are a whole number of strides."""
    steps, posts, _ = inputs.shape
    layers, width, hidden = weights.recurrent.shape
    stepper, cell, stride, spare = plan
    tape = spare.take(inputs)
    tape.gates.resize_(layers, steps, posts, width)
    tape.states.resize_(layers, steps + 1, posts, hidden)
    tape.memory.resize_(layers, steps + 1, posts, 0 if cell == "tanh" else hidden)
    tape.states[:, 0] = 0
    tape.memory[:, 0] = 0
    projected = tape.gates[0].flatten(0, 1)
    torch.addmm(weights.input_bias[0], inputs.flatten(0, 1), weights.input.T, out=projected)
    bias, below = weights.input_bias[1:, None], weights.below.mT
    for wave in _waves(layers, steps, stride):
        fed = wave._replace(first=max(wave.first, 1))
        if fed.first < fed.stop:
            feeding = Wave(wave.number - 1, stride, fed.first - 1, fed.stop - 1)
            blocks = slice(feeding.first, feeding.stop)
            states = feeding.of(tape.states, 1).flatten(1, 2)
            torch.baddbmm(bias[blocks], states, below[blocks], out=fed.of(tape.gates).flatten(1, 2))
        stepper.forward(cell, wave, weights, tape)
    return tape


def sweep_backward(
    plan: Plan, inputs: Tensor, weights: Weights, tape: Tape, by_outputs: Tensor
) -> Weights:
    """The gradients by the weights. Those by the gates are left on the tape."""
    stepper, cell, stride, _ = plan
    layers, steps, posts, _ = tape.gates.shape
    hidden = tape.states.shape[-1]
    slopes = Slopes(
        inputs.new_empty(layers, stride, posts, hidden),
        *inputs.new_zeros(2, layers, posts, hidden),
    )
    above = slopes.above.flatten(1, 2)
    for wave in reversed(list(_waves(layers, steps, stride))):
        if wave.stop == layers:
            slopes.above[-1] = by_outputs.narrow(0, (wave.number - layers + 1) * stride, stride)
        fed = Wave(wave.number + 1, stride, wave.first + 1, min(wave.stop + 1, layers))
        if fed.first < fed.stop:
            blocks = slice(fed.first - 1, fed.stop - 1)
            torch.bmm(fed.of(tape.gates).flatten(1, 2), weights.below[blocks], out=above[blocks])
        stepper.backward(cell, wave, weights, tape, slopes)

    by_gates = tape.gates.flatten(1, 2)
    by_terms = [by_gates]
    by_input_bias = by_gates.sum(1)
    by_recurrent_bias = by_input_bias.clone()
    if cell == "gru":
        by_terms = [by_gates[..., :-hidden], tape.memory[:, 1:].flatten(1, 2)]
        by_recurrent_bias[:, -hidden:] = by_terms[1].sum(1)
    before = tape.states[:, :-1].flatten(1, 2)
    return Weights(
        by_gates[0].T @ inputs.flatten(0, 1),
        by_gates[1:].mT @ tape.states[:-1, 1:].flatten(1, 2),
        torch.cat([by_term.mT @ before for by_term in by_terms], 1),
        by_input_bias,
        by_recurrent_bias,
    )


class Recurrence(torch.autograd.Function):
    """The top layer's state after each step."""

    @staticmethod
    def forward(ctx: Any, plan: Plan, inputs: Tensor, *weights: Tensor) -> Tensor:
        tape = sweep_forward(plan, inputs, Weights(*weights))
        ctx.plan, ctx.tape = plan, tape
        ctx.save_for_backward(inputs, *weights)
        return tape.states[-1, 1:].clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, by_outputs: Tensor) -> tuple[Tensor | None, ...]:
        inputs, *saved = ctx.saved_tensors
        weights = Weights(*saved)
        # A second backward pass through a retained graph has to record the tape again.
        tape, ctx.tape = ctx.tape or sweep_forward(ctx.plan, inputs, weights), None
        by_weights = sweep_backward(ctx.plan, inputs, weights, tape, by_outputs)
        by_inputs = tape.gates[0] @ weights.input if ctx.needs_input_grad[1] else None
        ctx.plan.spare.keep(tape)
        return None, by_inputs, *by_weights
