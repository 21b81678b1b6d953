"""Choosing between the Triton kernels and the PyTorch reference."""

import warnings
from importlib.util import find_spec

import torch
from torch import Tensor

from .reference import REFERENCE
from .wavefront import GATES, Cell, Plan, Spare, Stepper, Weights, sweep_backward, sweep_forward

WIDEST = 256
"""The most units that one kernel program can hold in registers."""

_chosen: dict[tuple[Cell, int, torch.device, bool], Stepper] = {}


def allows_tf32() -> bool:
    """Whether the user lets torch's own products round their factors to TensorFloat-32."""
    return bool(torch.backends.cuda.matmul.fp32_precision == "tf32")


def choose_stepper(cell: Cell, hidden: int, inputs: Tensor) -> Stepper:
    """The kernels where they apply and have agreed with the reference on that device."""
    if not inputs.is_cuda or inputs.dtype != torch.float32 or hidden > WIDEST:
        return REFERENCE
    key = cell, hidden, inputs.device, allows_tf32()
    # The check waits for the device, which is not allowed while a graph is being captured.
    if key not in _chosen and not torch.cuda.is_current_stream_capturing():
        _chosen[key] = checked_stepper(cell, hidden, inputs.device)
    return _chosen.get(key, REFERENCE)


def checked_stepper(cell: Cell, hidden: int, device: torch.device) -> Stepper:
    """The kernels if they match the reference on a small case, else the reference."""
    if find_spec("triton") is None:
        return REFERENCE
    expected = _trial(REFERENCE, cell, hidden, device)
    tolerance = 2e-2 if allows_tf32() else 1e-4
    try:
        from .fused import FUSED

        for found, wanted in zip(_trial(FUSED, cell, hidden, device), expected, strict=True):
            torch.testing.assert_close(
                found, wanted, rtol=0, atol=tolerance * wanted.abs().max().item()
            )
    except Exception as error:  # Triton's compiler, the driver and the comparison all differ.
        warnings.warn(
            f"the fused {cell} kernel failed its check on {device}, so the slower PyTorch path is"
            f" used: {error}",
            stacklevel=2,
        )
        return REFERENCE
    return FUSED


@torch.no_grad()
def _trial(stepper: Stepper, cell: Cell, hidden: int, device: torch.device) -> tuple[Tensor, ...]:
    """Outputs and gradients for two layers, two strides, and a last block of posts not full."""
    random = torch.Generator().manual_seed(0)

    def draw(*shape: int) -> Tensor:
        return torch.randn(shape, generator=random, dtype=torch.float32, device="cpu").to(device)

    width = GATES[cell] * hidden
    shapes = (width, hidden), (1, width, hidden), (2, width, hidden), (2, width), (2, width)
    weights = Weights(*(draw(*shape) * hidden**-0.5 for shape in shapes))
    inputs, by_outputs = draw(2, 4, 19, hidden)
    plan = Plan(stepper, cell, 2, Spare())
    tape = sweep_forward(plan, inputs, weights)
    return *sweep_backward(plan, inputs, weights, tape, by_outputs), tape.gates, tape.states
