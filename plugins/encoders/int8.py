"""An encoder's layers in 8-bit integers, on ONNX Runtime.

The runtime's own dynamic quantisation takes one scale for a whole batch, so that a post's answer
depends on its neighbours. Here each token has its own scale, and each weight column too.

A few channels of an encoder's states are always far larger than the rest and would use up the
range. As in SmoothQuant, half of that spread is moved into the weights.
"""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from .layers import Layer

FUSED = "com.microsoft"
CALIBRATION = (
    "@user I can't believe how long the queue was today... 3 hours, and NO ONE told us why!!",
    "Thank you to the nurses at the city hospital, you were wonderful. #grateful red heart",
    "The minister will speak at 6 pm on Friday about schools, trains and the price of food.",
    "lol this phone is so bad, worst thing i ever bought :( anyone know a better one?",
    "Great match last night - not sure the referee saw the same game, but we'll take the win",
    "The pasta was fine, but the waiter (who forgot our drinks) wasn't.",
)
"""The large channels belong to the model, not to the text, so that any few posts show them."""

Peaks = dict[nn.Module, Tensor]


def measure_peaks(layers: list[Layer], run: Callable[[], object]) -> Peaks:
    """The largest value in each channel that each linear layer is given during `run`."""
    peaks: Peaks = {}

    def note(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        peak = inputs[0].abs().amax((0, 1))
        peaks[linear] = torch.maximum(peak, peaks.get(linear, peak))

    linears = [part for layer in layers for part in layer if isinstance(part, nn.Linear)]
    hooks = [linear.register_forward_pre_hook(note) for linear in linears]
    run()
    for hook in hooks:
        hook.remove()
    return peaks


class Int8Layers:
    """Call it on posts of one length: without padding, a post is rounded as it is alone."""

    def __init__(self, layers: list[Layer], heads: int, peaks: Peaks) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.log_severity_level = 3
        # Its idle threads would otherwise spin on the cores that torch needs between calls.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = onnxruntime.InferenceSession(
            _Graph(layers, heads, peaks).model, options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, states: Tensor) -> Tensor:
        return torch.from_numpy(self.session.run(None, {"states": states.numpy()})[0])


class _Graph:
    def __init__(self, layers: list[Layer], heads: int, peaks: Peaks) -> None:
        self.peaks = peaks
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.step = self.constant(np.array(1 / 127, np.float32))
        self.zero = self.constant(np.array(128, np.uint8))
        self.last_axis = self.constant(np.array([-1]))
        self.tiny = self.constant(np.array(1e-12, np.float32))
        states = "states"
        for layer in layers:
            states = self.layer(layer, states, heads)
        shape: list[str | int] = ["posts", "tokens", layers[0].query.in_features]
        given = helper.make_tensor_value_info("states", TensorProto.FLOAT, shape)
        found = helper.make_tensor_value_info(states, TensorProto.FLOAT, shape)
        graph = helper.make_graph(self.nodes, "layers", [given], [found], self.constants)
        versions = [helper.make_opsetid("", 21), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=10)
        self.model: bytes = model.SerializeToString()

    def constant(self, value: NDArray[Any] | Tensor) -> str:
        name = f"constant{len(self.constants)}"
        array = value.detach().cpu().numpy() if isinstance(value, Tensor) else value
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def node(self, operation: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, inputs, [name], **attributes))
        return name

    def layer(self, layer: Layer, states: str, heads: int) -> str:
        linears = layer.query, layer.key, layer.value
        bias = self.constant(torch.cat([linear.bias for linear in linears]))
        projected = self.products(states, *linears)
        mixed = self.node("MultiHeadAttention", *projected, bias, domain=FUSED, num_heads=heads)
        states = self.residual(states, mixed, layer.mix, layer.first_norm)
        (wide,) = self.products(states, layer.widen)
        wide = self.node("BiasGelu", wide, self.constant(layer.widen.bias), domain=FUSED)
        return self.residual(states, wide, layer.narrow, layer.second_norm)

    def residual(self, states: str, change: str, linear: nn.Linear, norm: nn.LayerNorm) -> str:
        inputs = *self.products(change, linear), states
        weights = map(self.constant, (norm.weight, norm.bias, linear.bias))
        return self.node(
            "SkipLayerNormalization", *inputs, *weights, domain=FUSED, epsilon=norm.eps
        )

    def products(self, states: str, *linears: nn.Linear) -> list[str]:
        """The states times each layer's weights. The biases are left to the fused operations."""
        # A channel that the calibration happened not to stir is treated as a usual one.
        peak = self.peaks[linears[0]]
        peak = peak.clamp(min=max(peak.median().item(), 1e-3))
        reach = torch.stack([linear.weight.abs().amax(0) for linear in linears]).amax(0)
        spread = (peak / reach.clamp(min=1e-3)).sqrt()
        states = self.node("Mul", states, self.constant(1 / spread))
        high, low = (self.node(end, states, self.last_axis) for end in ("ReduceMax", "ReduceMin"))
        scale = self.node("Max", high, self.node("Neg", low), self.tiny)
        scaled = self.node("Mul", states, self.node("Reciprocal", scale))
        whole = self.node("QuantizeLinear", scaled, self.step, self.zero)
        found = []
        for linear in linears:
            weights = linear.weight * spread
            steps = weights.abs().amax(1).clamp(min=1e-12) / 127
            rounded = (weights / steps[:, None]).round_().to(torch.int8).T.contiguous()
            inputs = whole, self.constant(rounded), self.step, self.constant(steps), self.zero
            product = self.node("MatMulIntegerToFloat", *inputs, domain=FUSED)
            found.append(self.node("Mul", product, scale))
        return found
