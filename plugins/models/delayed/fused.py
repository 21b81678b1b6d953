"""The steps of a wave as one Triton kernel forward and one backward, in float32.

A program takes one layer and sixteen posts through a whole stride, with all of the layer's units.
So no program reads what another writes in the same launch, and none waits for another. An LSTM's
recurrent matrix at 128 units (256 KiB) is more than shared memory holds, so each step streams it
from the cache in slices, and reads the other factor back from the tape.

Within a program the compiler is free to give one value to different threads in a load and a store.
Hence the barriers: one before the tape is overwritten, and one before a product reads it back.
"""

# mypy: allow-untyped-decorators

from typing import Any

import torch
import triton
import triton.language as tl

from .choice import allows_tf32
from .wavefront import GATES, Cell, Slopes, Stepper, Tape, Wave, Weights

POSTS = tl.constexpr(16)
"""The fewest rows that a tensor-core product takes."""
LAUNCH = {"num_warps": 8, "num_stages": 3, "enable_fp_fusion": True}
# Compiled once for every length and batch size.
_SIZES = ["number", "stride", "first", "steps", "posts"]


@triton.jit
def _tanh(values: tl.tensor) -> tl.tensor:
    return 2 * tl.sigmoid(2 * values) - 1


@triton.jit
def _product(
    rows: tl.tensor,
    real: tl.tensor,
    matrix: tl.tensor,
    INNER: tl.constexpr,
    HIDDEN: tl.constexpr,
    UNITS: tl.constexpr,
    TRANSPOSED: tl.constexpr,
    PRECISION: tl.constexpr,
) -> tl.tensor:
    """The `real` rows, of INNER values each, times a matrix whose stored rows have HIDDEN."""
    unit = tl.arange(0, UNITS)[None, :]
    total = tl.zeros((POSTS, UNITS), tl.float32)
    for start in range(0, INNER, 32):
        inner = start + tl.arange(0, 32)
        left = tl.load(rows + inner[None, :], real & (inner[None, :] < INNER), 0.0)
        place = unit * HIDDEN + inner[:, None] if TRANSPOSED else inner[:, None] * HIDDEN + unit
        right = tl.load(matrix + place, (inner[:, None] < INNER) & (unit < HIDDEN), 0.0)
        total = tl.dot(left, right, total, input_precision=PRECISION)
    return total


@triton.jit
def _recurrent_term(
    before: tl.tensor,
    real: tl.tensor,
    recurrent: tl.tensor,
    bias: tl.tensor,
    GATE: tl.constexpr,
    HIDDEN: tl.constexpr,
    UNITS: tl.constexpr,
    PRECISION: tl.constexpr,
) -> tl.tensor:
    """What the previous state adds to one gate."""
    unit = tl.arange(0, UNITS)[None, :]
    offset = tl.load(bias + GATE * HIDDEN + unit, unit < HIDDEN, 0.0)
    matrix = recurrent + GATE * HIDDEN * HIDDEN
    return offset + _product(before, real, matrix, HIDDEN, HIDDEN, UNITS, True, PRECISION)


@triton.jit(do_not_specialize=_SIZES)
def forward_kernel(
    recurrent: tl.tensor,
    bias: tl.tensor,
    gates: tl.tensor,
    states: tl.tensor,
    memory: tl.tensor,
    number: tl.int32,
    stride: tl.int32,
    first: tl.int32,
    steps: tl.int32,
    posts: tl.int32,
    GATES: tl.constexpr,
    HIDDEN: tl.constexpr,
    UNITS: tl.constexpr,
    PRECISION: tl.constexpr,
) -> None:
    # In 64 bits, since a tape may have more than 2**31 values.
    layer = (first + tl.program_id(1)).to(tl.int64)
    post = tl.program_id(0) * POSTS + tl.arange(0, POSTS)[:, None]
    unit = tl.arange(0, UNITS)[None, :]
    real = post < posts
    inside = real & (unit < HIDDEN)
    recurrent += layer * GATES * HIDDEN * HIDDEN
    bias += layer * GATES * HIDDEN
    # One stage: nothing may be fetched ahead of the step that writes it.
    for offset in tl.range(stride, num_stages=1):
        step = (number - layer) * stride + offset
        gate = gates + ((layer * steps + step) * posts + post) * (GATES * HIDDEN) + unit
        before = ((layer * (steps + 1) + step) * posts + post) * HIDDEN
        after = before + posts * HIDDEN + unit
        rows = states + before
        term = _recurrent_term(rows, real, recurrent, bias, 0, HIDDEN, UNITS, PRECISION)
        if GATES == 1:
            state = _tanh(tl.load(gate, inside) + term)
        elif GATES == 3:
            reset = tl.sigmoid(tl.load(gate, inside) + term)
            term = _recurrent_term(rows, real, recurrent, bias, 1, HIDDEN, UNITS, PRECISION)
            update = tl.sigmoid(tl.load(gate + HIDDEN, inside) + term)
            term = _recurrent_term(rows, real, recurrent, bias, 2, HIDDEN, UNITS, PRECISION)
            new = _tanh(tl.load(gate + 2 * HIDDEN, inside) + reset * term)
            state = new + update * (tl.load(rows + unit, inside) - new)
            tl.debug_barrier()
            tl.store(gate, reset, inside)
            tl.store(gate + HIDDEN, update, inside)
            tl.store(gate + 2 * HIDDEN, new, inside)
            tl.store(memory + after, term, inside)
        else:
            enter = tl.sigmoid(tl.load(gate, inside) + term)
            term = _recurrent_term(rows, real, recurrent, bias, 1, HIDDEN, UNITS, PRECISION)
            forget = tl.sigmoid(tl.load(gate + HIDDEN, inside) + term)
            term = _recurrent_term(rows, real, recurrent, bias, 2, HIDDEN, UNITS, PRECISION)
            new = _tanh(tl.load(gate + 2 * HIDDEN, inside) + term)
            term = _recurrent_term(rows, real, recurrent, bias, 3, HIDDEN, UNITS, PRECISION)
            leave = tl.sigmoid(tl.load(gate + 3 * HIDDEN, inside) + term)
            kept = forget * tl.load(memory + before + unit, inside) + enter * new
            state = leave * _tanh(kept)
            tl.debug_barrier()
            tl.store(gate, enter, inside)
            tl.store(gate + HIDDEN, forget, inside)
            tl.store(gate + 2 * HIDDEN, new, inside)
            tl.store(gate + 3 * HIDDEN, leave, inside)
            tl.store(memory + after, kept, inside)
        tl.store(states + after, state, inside)
        tl.debug_barrier()


@triton.jit(do_not_specialize=_SIZES)
def backward_kernel(
    recurrent: tl.tensor,
    gates: tl.tensor,
    states: tl.tensor,
    memory: tl.tensor,
    above: tl.tensor,
    by_states: tl.tensor,
    by_memories: tl.tensor,
    number: tl.int32,
    stride: tl.int32,
    first: tl.int32,
    steps: tl.int32,
    posts: tl.int32,
    GATES: tl.constexpr,
    HIDDEN: tl.constexpr,
    UNITS: tl.constexpr,
    PRECISION: tl.constexpr,
) -> None:
    layer = (first + tl.program_id(1)).to(tl.int64)
    post = tl.program_id(0) * POSTS + tl.arange(0, POSTS)[:, None]
    unit = tl.arange(0, UNITS)[None, :]
    real = post < posts
    inside = real & (unit < HIDDEN)
    recurrent += layer * GATES * HIDDEN * HIDDEN
    carried = (layer * posts + post) * HIDDEN + unit
    by_state = tl.load(by_states + carried, inside)
    by_memory = tl.load(by_memories + carried, inside)
    for done in tl.range(stride, num_stages=1):
        offset = stride - 1 - done
        step = (number - layer) * stride + offset
        rows = gates + ((layer * steps + step) * posts + post) * (GATES * HIDDEN)
        gate = rows + unit
        before = ((layer * (steps + 1) + step) * posts + post) * HIDDEN
        after = before + posts * HIDDEN
        here = ((layer * stride + offset) * posts + post) * HIDDEN + unit
        by_state += tl.load(above + here, inside)
        if GATES == 1:
            state = tl.load(states + after + unit, inside)
            tl.store(gate, by_state * (1 - state * state), inside)
        elif GATES == 3:
            reset = tl.load(gate, inside)
            update = tl.load(gate + HIDDEN, inside)
            new = tl.load(gate + 2 * HIDDEN, inside)
            term = tl.load(memory + after + unit, inside)
            state = tl.load(states + before + unit, inside)
            by_new = by_state * (1 - update) * (1 - new * new)
            tl.debug_barrier()
            tl.store(gate, by_new * term * reset * (1 - reset), inside)
            tl.store(gate + HIDDEN, by_state * (state - new) * update * (1 - update), inside)
            tl.store(gate + 2 * HIDDEN, by_new, inside)
            tl.store(memory + after + unit, by_new * reset, inside)
            by_state *= update
        else:
            enter = tl.load(gate, inside)
            forget = tl.load(gate + HIDDEN, inside)
            new = tl.load(gate + 2 * HIDDEN, inside)
            leave = tl.load(gate + 3 * HIDDEN, inside)
            kept = tl.load(memory + before + unit, inside)
            squashed = _tanh(tl.load(memory + after + unit, inside))
            by_memory += by_state * leave * (1 - squashed * squashed)
            tl.debug_barrier()
            tl.store(gate, by_memory * new * enter * (1 - enter), inside)
            tl.store(gate + HIDDEN, by_memory * kept * forget * (1 - forget), inside)
            tl.store(gate + 2 * HIDDEN, by_memory * enter * (1 - new * new), inside)
            tl.store(gate + 3 * HIDDEN, by_state * squashed * leave * (1 - leave), inside)
            by_memory *= forget
        tl.debug_barrier()
        if GATES == 3:
            by_state += _product(rows, real, recurrent, 2 * HIDDEN, HIDDEN, UNITS, False, PRECISION)
            terms, last = memory + after, recurrent + 2 * HIDDEN * HIDDEN
            by_state += _product(terms, real, last, HIDDEN, HIDDEN, UNITS, False, PRECISION)
        else:
            by_state = _product(
                rows, real, recurrent, GATES * HIDDEN, HIDDEN, UNITS, False, PRECISION
            )
    tl.store(by_states + carried, by_state, inside)
    tl.store(by_memories + carried, by_memory, inside)


def constants(cell: Cell, hidden: int) -> dict[str, Any]:
    """What a kernel is compiled for."""
    return {
        "GATES": GATES[cell],
        "HIDDEN": hidden,
        "UNITS": max(16, triton.next_power_of_2(hidden)),
        # Three TensorFloat-32 products make up one that is as exact as float32.
        "PRECISION": "tf32" if allows_tf32() else "tf32x3",
    }


def _launch(kernel: Any, cell: Cell, wave: Wave, tape: Tape, *tensors: torch.Tensor) -> None:
    _, steps, posts, _ = tape.gates.shape
    grid = triton.cdiv(posts, POSTS.value), wave.stop - wave.first
    sizes = wave.number, wave.stride, wave.first, steps, posts
    with torch.cuda.device_of(tape.gates):
        kernel[grid](*tensors, *sizes, **constants(cell, tape.states.shape[-1]), **LAUNCH)


def _forward(cell: Cell, wave: Wave, weights: Weights, tape: Tape) -> None:
    _launch(forward_kernel, cell, wave, tape, weights.recurrent, weights.recurrent_bias, *tape)


def _backward(cell: Cell, wave: Wave, weights: Weights, tape: Tape, slopes: Slopes) -> None:
    _launch(backward_kernel, cell, wave, tape, weights.recurrent, *tape, *slopes)


# Eight steps on the device should take about as long as the host needs to launch the next wave.
FUSED = Stepper(lambda posts: 8, _forward, _backward)
