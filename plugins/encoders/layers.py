"""The layers of the BERT family, run directly on a Hugging Face model's own weights.

Knowing the layers lets lower ones be frozen and skipped, and lets `int8` write them as an ONNX
graph in a second, where an export takes half a minute. Other encoders run their own code.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional


class Layer(NamedTuple):
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    mix: nn.Linear
    first_norm: nn.LayerNorm
    widen: nn.Linear
    narrow: nn.Linear
    second_norm: nn.LayerNorm


_BERT = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"
)
_DISTILBERT = (
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm"
)


def find_layers(model: Any) -> list[Layer]:
    """A model's layers, or none if it is not of the family."""
    config, base = model.config, model.base_model
    if config.model_type == "distilbert" and config.activation == "gelu":
        blocks, paths = base.transformer.layer, _DISTILBERT
    elif (
        config.model_type in ("bert", "roberta", "xlm-roberta", "camembert")
        and config.hidden_act == "gelu"
        and not config.is_decoder
    ):
        blocks, paths = base.encoder.layer, _BERT
    else:
        return []
    return [Layer(*map(block.get_submodule, paths.split())) for block in blocks]


def embed(model: Any, ids: Tensor, segments: Tensor) -> Tensor:
    extra = {} if model.config.model_type == "distilbert" else {"token_type_ids": segments}
    states: Tensor = model.base_model.embeddings(ids, **extra)
    return states


def classify(model: Any, states: Tensor) -> Tensor:
    """The logits of a model's own classification head, which reads the first token."""
    if model.config.model_type == "distilbert":
        states = model.pre_classifier(states[:, 0]).relu()
    elif model.config.model_type == "bert":
        states = model.bert.pooler(states)
    logits: Tensor = model.classifier(states)
    return logits


def run_layer(layer: Layer, states: Tensor, real: Tensor, heads: int, dropout: float) -> Tensor:
    """`real` is false at padding."""
    query, key, value = (
        project(states).unflatten(-1, (heads, -1)).transpose(1, 2)
        for project in (layer.query, layer.key, layer.value)
    )
    mixed = functional.scaled_dot_product_attention(query, key, value, real[:, None, None], dropout)
    states = layer.first_norm(_add(states, layer.mix(mixed.transpose(1, 2).flatten(2)), dropout))
    change = layer.narrow(functional.gelu(layer.widen(states)))
    found: Tensor = layer.second_norm(_add(states, change, dropout))
    return found


def _add(states: Tensor, change: Tensor, dropout: float) -> Tensor:
    """A residual connection with dropout."""
    if not dropout or states.device.type != "cpu":
        return states + functional.dropout(change, dropout)
    # Torch draws a number for each unit, on one core. One draw here serves eight, a byte each.
    draws = torch.empty(change.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
    dropped = min(round(256 * dropout), 255)
    kept = draws.view(torch.uint8)[: change.numel()].view(change.shape) >= dropped
    return states.add(change * kept.to(change.dtype), alpha=256 / (256 - dropped))
