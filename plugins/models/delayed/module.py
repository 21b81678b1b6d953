"""The delayed recurrence as a `torch.nn.Module`."""

from typing import Self

import torch
from torch import Tensor, nn

from engine.training.network import real_tokens

from .choice import choose_stepper
from .reference import REFERENCE
from .wavefront import GATES, Cell, Plan, Recurrence, Spare

_CELLS: dict[str, Cell] = {"RNN_TANH": "tanh", "GRU": "gru", "LSTM": "lstm"}


class DelayedRNN(nn.Module):
    """A recurrence whose output for position t is read `delay` steps later.

    With one layer the recurrent matrix is dense, and each output has seen `delay` later inputs
    (zeros past the post's own end). With more layers it has the blocks that equal a stack: passing
    up the stack takes `layers - 1` steps of the delay, and only the rest looks ahead. The delay
    defaults to that least value.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        cell: Cell = "lstm",
        layers: int = 1,
        delay: int | None = None,
        batch_first: bool = True,
    ) -> None:
        super().__init__()
        delay = layers - 1 if delay is None else delay
        if cell not in GATES:
            raise ValueError(f"cell must be one of {', '.join(GATES)}, not {cell!r}")
        if min(input_size, hidden_size, layers) < 1:
            raise ValueError("input_size, hidden_size and layers must be at least 1")
        if delay < layers - 1:
            raise ValueError(f"delay must be at least layers - 1 = {layers - 1}, not {delay}")
        self.input_size, self.hidden_size, self.cell = input_size, hidden_size, cell
        self.layers, self.delay, self.batch_first = layers, delay, batch_first
        width = GATES[cell] * hidden_size
        self.input_weight = nn.Parameter(torch.empty(width, input_size))
        self.below_weight = nn.Parameter(torch.empty(layers - 1, width, hidden_size))
        self.recurrent_weight = nn.Parameter(torch.empty(layers, width, hidden_size))
        self.input_bias = nn.Parameter(torch.empty(layers, width))
        self.recurrent_bias = nn.Parameter(torch.empty(layers, width))
        self._spare = Spare()
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weights as torch's own recurrent layers do."""
        bound = self.hidden_size**-0.5
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -bound, bound)

    @classmethod
    def from_stack(cls, stack: nn.RNN | nn.GRU | nn.LSTM) -> Self:
        """A copy of a torch stack that gives the same outputs, on its device and in its layout."""
        if stack.mode not in _CELLS or stack.bidirectional or stack.proj_size or stack.dropout:
            raise ValueError(
                "only a one-way tanh, GRU or LSTM stack with no projection and with dropout set to"
                " 0 equals a delayed recurrence"
            )
        sizes = stack.input_size, stack.hidden_size
        module = cls(*sizes, _CELLS[stack.mode], stack.num_layers, batch_first=stack.batch_first)
        module.to(stack.get_parameter("weight_ih_l0"))
        blocks = {
            "weight_ih": [module.input_weight, *module.below_weight],
            "weight_hh": module.recurrent_weight,
            "bias_ih": module.input_bias,
            "bias_hh": module.recurrent_bias,
        }
        for name, layers in blocks.items():
            for layer, block in enumerate(layers):
                block.detach()[:] = torch.as_tensor(getattr(stack, f"{name}_l{layer}", 0)).detach()
        module.input_bias.requires_grad_(stack.bias)
        module.recurrent_bias.requires_grad_(stack.bias)
        return module

    def forward(self, inputs: Tensor, lengths: Tensor | None = None) -> Tensor:
        """The output at each position of posts by steps by features, and zero past a post's length.

        Keep `lengths` on the inputs' device, so that no call waits for a copy.
        """
        if inputs.ndim != 3 or inputs.shape[2] != self.input_size:
            raise ValueError(
                f"expected three dimensions, the last of size {self.input_size},"
                f" not {tuple(inputs.shape)}"
            )
        inputs = (inputs.transpose(0, 1) if self.batch_first else inputs).to(
            self.input_weight.dtype
        )
        steps, posts, _ = inputs.shape
        if lengths is None:
            outputs = self._run(inputs)
        elif lengths.shape != (posts,):
            raise ValueError(f"expected {posts} lengths, not {tuple(lengths.shape)}")
        else:
            real = real_tokens(lengths.to(inputs.device), steps).T[..., None]
            outputs = self._run(inputs.where(real, 0)).where(real, 0)
        return outputs.transpose(0, 1) if self.batch_first else outputs

    def _run(self, inputs: Tensor) -> Tensor:
        steps, posts, _ = inputs.shape
        if not steps or not posts:
            return inputs.new_zeros(steps, posts, self.hidden_size)
        stepper = choose_stepper(self.cell, self.hidden_size, inputs)
        ahead = self.delay - (self.layers - 1)
        total = steps + ahead
        on_cpu = stepper is REFERENCE and inputs.is_cpu
        if on_cpu and self.cell == "lstm" and inputs.dtype == torch.float32:
            return self._fused_lstm(nn.functional.pad(inputs, (0, 0, 0, 0, 0, ahead)))[ahead:]
        stride = total if self.layers == 1 else min(stepper.stride(posts), total)
        if nulls := ahead + -total % stride:
            inputs = nn.functional.pad(inputs, (0, 0, 0, 0, 0, nulls))
        tensors = (
            inputs,
            self.input_weight,
            self.below_weight,
            self.recurrent_weight,
            self.input_bias,
            self.recurrent_bias,
        )
        plan = Plan(stepper, self.cell, stride, self._spare)
        contiguous = (tensor.contiguous() for tensor in tensors)
        states: Tensor = Recurrence.apply(plan, *contiguous)  # type: ignore[no-untyped-call]
        return states[ahead:total]

    def _fused_lstm(self, inputs: Tensor) -> Tensor:
        """oneDNN's kernel, which exists for this cell alone, is twice as fast as the wavefront."""
        feeding = [self.input_weight, *self.below_weight]
        # With one layer `below_weight` is empty, and must still get its gradient like the rest.
        bias = self.input_bias + self.below_weight[:0].sum()
        layers = zip(feeding, self.recurrent_weight, bias, self.recurrent_bias, strict=True)
        weights = [part for layer in layers for part in layer]
        state = (inputs.new_zeros(self.layers, inputs.shape[1], self.hidden_size),) * 2
        learning = torch.is_grad_enabled()
        with torch.autocast("cpu", enabled=False):
            found = torch.lstm(inputs, state, weights, True, self.layers, 0, learning, False, False)
        return found[0]

    def extra_repr(self) -> str:
        return (
            f"{self.input_size}, {self.hidden_size}, cell={self.cell!r}, layers={self.layers},"
            f" delay={self.delay}, batch_first={self.batch_first}"
        )
