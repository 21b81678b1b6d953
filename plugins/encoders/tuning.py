"""The network that `transformer` fine-tunes, and that `keaht` extends."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from engine import TARGET, TEXT, EngineError, Inputs, Target
from engine.training.network import Encoded, real_tokens

from .encoder import Encoder, mean_over
from .layers import embed
from .options import FineTuner
from .tokenizing import Question

KEPT_BYTES = 2 << 30
"""The most memory for frozen layers' outputs; beyond it they are computed again in each epoch."""
HEAD_SPEED = 10


class Tunable(Encoder):
    """An encoder, the mean state of the aspect's tokens (or of all), dropout and a linear layer."""

    scoring_tokens = 2048

    def __init__(self, source: str | Path, outputs: int, options: FineTuner) -> None:
        super().__init__(source, options.max_length)
        self.options = options
        self.head = nn.ModuleDict({"output": nn.Linear(self.width, outputs)})
        self.learning = False
        """True throughout training, whose validation passes are in its mixed precision too."""
        self._freeze(options.frozen_layers)

    def _freeze(self, count: int) -> None:
        if count > len(self.layers):
            raise EngineError(
                f"frozen_layers is {count}, but {self.options.encoder} has {len(self.layers)} "
                "that can be frozen (only BERT, RoBERTa and DistilBERT models have any)"
            )
        # The word table is a fifth to a half of the weights, and a batch meets few of its rows.
        fixed = [self.model.get_input_embeddings()]
        if count:
            fixed += [self.model.embeddings, *(part for it in self.layers[:count] for part in it)]
        for module in fixed:
            module.requires_grad_(False)

    def optimizer(self, learning_rate: float, weight_decay: float) -> torch.optim.Optimizer:
        body = [weights for weights in self.model.parameters() if weights.requires_grad]
        head = {"params": self.head.parameters(), "lr": HEAD_SPEED * learning_rate}
        groups: list[dict[str, Any]] = [{"params": body}, head]
        return torch.optim.AdamW(groups, learning_rate, weight_decay=weight_decay, fused=True)

    def questions(self, inputs: Inputs) -> list[Question]:
        targets = inputs.get(TARGET) or [None] * len(inputs)
        return [self._question(*row) for row in zip(inputs[TEXT], targets, strict=True)]

    def _question(self, text: str, target: Target | None) -> Question:
        if target is None:
            return Question(text)
        span = None if target.start is None or target.end is None else (target.start, target.end)
        return Question(text, target.aspect, span)

    def encode(self, inputs: Inputs) -> Encoded:
        return self.tokenize(self.questions(inputs))

    @torch.no_grad()
    def rehearse(self, inputs: Inputs) -> Encoded:
        encoded = self.encode(inputs)
        size = 2 * self.width * encoded.lengths.sum()
        if not self.options.frozen_layers or self.options.epochs == 1 or size > KEPT_BYTES:
            return encoded
        kept = [np.empty(0)] * len(inputs)
        for rows in self.batches(encoded.lengths):
            batch = encoded.batch(rows, self.device)
            real = real_tokens(batch["lengths"], batch["ids"].shape[1])
            with self._mixed_precision():
                states = self._lower(batch["ids"], batch["segments"], real).half().cpu().numpy()
            for row, post in zip(rows, states, strict=True):
                kept[row] = post[: encoded.lengths[row]]
        return Encoded({**encoded.columns, "lower": kept})

    def _mixed_precision(self) -> torch.autocast:
        """Learn in bfloat16 where the hardware has it; emulated, it is slower than float32."""
        kind = self.device.type
        if kind == "cpu":
            native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        else:
            native = kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast(kind, torch.bfloat16, native)

    def _lower(self, ids: Tensor, segments: Tensor, real: Tensor) -> Tensor:
        if self.options.frozen_layers:
            self.model.embeddings.eval()
        return self.climb(embed(self.model, ids, segments), real, slice(self.options.frozen_layers))

    def forward(
        self,
        ids: Tensor,
        segments: Tensor,
        focus: Tensor,
        lengths: Tensor,
        lower: Tensor | None = None,
    ) -> Tensor:
        real = real_tokens(lengths, ids.shape[1])
        dropout = self.options.dropout if self.training else 0.0
        if not self.learning:
            states = self.states(ids, segments, real)
        elif not self.layers:
            with self._mixed_precision():
                states = self.states(ids, segments, real)
        else:
            with self._mixed_precision():
                states = self._lower(ids, segments, real) if lower is None else lower.float()
                states = self.climb(states, real, slice(self.options.frozen_layers, None), dropout)
        pooled = self.pool(states.float(), real, focus)
        logits: Tensor = self.head["output"](functional.dropout(pooled, dropout))
        return logits

    def pool(self, states: Tensor, real: Tensor, focus: Tensor) -> Tensor:
        return mean_over(states, torch.where(focus.any(1, keepdim=True), focus, real))
