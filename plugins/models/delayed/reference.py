"""The steps of a wave in PyTorch: the reference for the kernels, and the path on CPU and MPS.

Each step is one batched product for all working layers, then arithmetic in place.
"""

import torch
from torch import Tensor

from .wavefront import Cell, Slopes, Stepper, Tape, Wave, Weights

_through_tanh = torch.ops.aten.tanh_backward.grad_input
_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input


def _tanh(values: Tensor, out: Tensor) -> Tensor:
    # torch.tanh goes through MKL, which on AMD processors takes six times as long as a sigmoid.
    torch.add(values, values, out=out).sigmoid_()
    return out.add_(out).sub_(1)


def _forward(cell: Cell, wave: Wave, weights: Weights, tape: Tape) -> None:
    working = slice(wave.first, wave.stop)
    recurrent, bias = weights.recurrent[working].mT, weights.recurrent_bias[working, None]
    gates = wave.of(tape.gates).unbind(1)
    states, memory = _with_start(wave, tape.states), _with_start(wave, tape.memory)
    product = gates[0].new_empty(gates[0].shape)
    hidden = recurrent.shape[1]
    for step, gate in enumerate(gates):
        before, after = states[step], states[step + 1]
        torch.baddbmm(bias, before, recurrent, out=product)
        if cell == "tanh":
            _tanh(product.add_(gate), after)
        elif cell == "gru":
            reset, update, new = gate.chunk(3, -1)
            gate[..., :-hidden].add_(product[..., :-hidden]).sigmoid_()
            _tanh(new.addcmul_(reset, memory[step + 1].copy_(product[..., -hidden:])), new)
            torch.lerp(new, before, update, out=after)
        else:
            enter, forget, new, leave = gate.add_(product).chunk(4, -1)
            # Doubling before and after turns this gate's share of the one sigmoid into a tanh.
            new.add_(new)
            gate.sigmoid_()
            new.add_(new).sub_(1)
            torch.mul(forget, memory[step], out=memory[step + 1]).addcmul_(enter, new)
            _tanh(memory[step + 1], after).mul_(leave)


def _backward(cell: Cell, wave: Wave, weights: Weights, tape: Tape, slopes: Slopes) -> None:
    working = slice(wave.first, wave.stop)
    recurrent = weights.recurrent[working]
    gates = wave.of(tape.gates).unbind(1)
    states, memory = _with_start(wave, tape.states), _with_start(wave, tape.memory)
    above = slopes.above[working].unbind(1)
    by_state, by_memory = slopes.state[working], slopes.memory[working]
    spare, squashed = by_state.new_empty(2, *by_state.shape)
    hidden = spare.shape[-1]
    for step in reversed(range(wave.stride)):
        gate = gates[step]
        by_state.add_(above[step])
        # The order below lets each gate be replaced by its gradient once nothing else needs it.
        if cell == "tanh":
            _through_tanh(by_state, states[step + 1], grad_input=gate)
        elif cell == "gru":
            reset, update, new = gate.chunk(3, -1)
            term = memory[step + 1]
            torch.sub(states[step], new, out=spare).mul_(by_state)
            _through_tanh(by_state, new, grad_input=new).addcmul_(new, update, value=-1)
            by_state.mul_(update)
            _through_sigmoid(spare, update, grad_input=update)
            torch.mul(new, term, out=spare)
            torch.mul(new, reset, out=term)
            _through_sigmoid(spare, reset, grad_input=reset)
            gate = torch.cat([gate[..., :-hidden], term], -1)
        else:
            enter, forget, new, leave = gate.chunk(4, -1)
            _tanh(memory[step + 1], squashed)
            by_memory.addcmul_(_through_tanh(by_state, squashed, grad_input=spare), leave)
            _through_sigmoid(squashed.mul_(by_state), leave, grad_input=leave)
            torch.mul(by_memory, new, out=spare)
            _through_tanh(by_memory, new, grad_input=new).mul_(enter)
            _through_sigmoid(spare, enter, grad_input=enter)
            torch.mul(by_memory, memory[step], out=spare)
            by_memory.mul_(forget)
            _through_sigmoid(spare, forget, grad_input=forget)
        # Only a GRU's state also reaches the next one directly.
        by_state.baddbmm_(gate, recurrent, beta=int(cell == "gru"))


def _with_start(wave: Wave, history: Tensor) -> tuple[Tensor, ...]:
    """The working layers' values before the stride and after each of its steps."""
    return wave.of(history)[:, 0], *wave.of(history, 1).unbind(1)


def _stride(posts: int) -> int:
    """Enough rows for an efficient product, and few enough to stay in the cache."""
    return min(max(128 // posts, 1), 4)


REFERENCE = Stepper(_stride, _forward, _backward)
