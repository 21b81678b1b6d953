"""What the four transformer plugins share: an encoder that scores in a chosen precision."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from engine import EngineError, Note, say
from engine.training.devices import choose_device
from engine.training.network import Encoded, Network, real_tokens
from engine.training.schedule import Rows, scoring_batches

from .layers import embed, find_layers, run_layer
from .loading import load_pretrained, save_pretrained
from .tokenizing import Question, tokenize

if TYPE_CHECKING:
    from .int8 import Int8Layers

CHECK_ROWS = 256
AGREEMENT = 0.97
"""The least part of the check sample on which a lower precision must give the same answer."""
CPU_TOKENS = 1024
"""A batch of this size keeps a layer's states in the processor's cache."""


class Encoder(Network):
    """A subclass's `forward` turns the token states from `states` into a row of outputs."""

    def __init__(self, source: str | Path, max_length: int, head: bool = False) -> None:
        super().__init__()
        self.model, self.tokenizer = load_pretrained(source, head)
        config = self.model.config
        self.layers = find_layers(self.model)
        self.width: int = config.hidden_size
        # RoBERTa and its kin count positions from 2.
        table = getattr(self.model.base_model, "embeddings", None)
        unused = 2 if hasattr(table, "padding_idx") else 0
        positions = getattr(config, "max_position_embeddings", max_length + unused) - unused
        self.limit: int = min(max_length, positions, self.tokenizer.model_max_length)
        self.precision = "float32"

    def tokenize(self, questions: Sequence[Question]) -> Encoded:
        return tokenize(self.tokenizer, questions, self.limit)

    def save(self, folder: Path) -> None:
        save_pretrained(self.model, self.tokenizer, folder / "encoder")

    @cached_property
    def int8(self) -> "Int8Layers":
        from .int8 import CALIBRATION, Int8Layers, measure_peaks

        def calibrate() -> None:
            encoded = self.tokenize([Question(text) for text in CALIBRATION])
            for rows in scoring_batches(encoded.lengths, 1):
                post = encoded.batch(rows, self.device)
                real = real_tokens(post["lengths"], post["ids"].shape[1])
                self.climb(embed(self.model, post["ids"], post["segments"]), real)

        peaks = measure_peaks(self.layers, calibrate)
        return Int8Layers(self.layers, self.model.config.num_attention_heads, peaks)

    def states(self, ids: Tensor, segments: Tensor, real: Tensor) -> Tensor:
        if not self.layers:
            states: Tensor = self.call_model(ids, segments, real).last_hidden_state
            return states
        states = embed(self.model, ids, segments)
        return self.int8(states) if self.precision == "int8" else self.climb(states, real)

    def call_model(self, ids: Tensor, segments: Tensor, real: Tensor) -> Any:
        typed = "token_type_ids" in self.tokenizer.model_input_names
        extra = {"token_type_ids": segments} if typed else {}
        ids = ids.masked_fill(~real, self.tokenizer.pad_token_id or 0)
        return self.model(input_ids=ids, attention_mask=real.long(), **extra)

    def climb(
        self, states: Tensor, real: Tensor, part: slice = slice(None), dropout: float = 0.0
    ) -> Tensor:
        for layer in self.layers[part]:
            states = run_layer(layer, states, real, self.model.config.num_attention_heads, dropout)
        return states

    @torch.no_grad()
    def score(self, encoded: Encoded, outputs: int) -> Tensor:
        """All rows' outputs, in `precision`."""
        self.eval()
        found = torch.empty(len(encoded.lengths), outputs)
        with torch.autocast(self.device.type, torch.float16, self.precision == "float16"):
            for rows in self.batches(encoded.lengths):
                found[rows] = self(**encoded.batch(rows, self.device)).float().cpu()
        return found

    def batches(self, lengths: NDArray[np.int64]) -> Iterator[Rows]:
        tokens = CPU_TOKENS if self.device.type == "cpu" else 16 * CPU_TOKENS
        if self.precision != "int8":
            yield from scoring_batches(lengths, tokens)
            return
        for length in np.unique(lengths)[::-1]:
            alike = np.flatnonzero(lengths == length)
            yield from (alike[rows] for rows in scoring_batches(lengths[alike], tokens))

    def use(self, precision: str, device: str) -> None:
        """Score as a saved run did, so far as this machine can."""
        self.to(choose_device("cpu" if precision == "int8" else device))
        if precision == "float16" and self.device.type == "cpu":
            say("This model was checked in float16 on a GPU; on this CPU it scores in float32.")
            precision = "float32"
        self.precision = precision

    def check_precision(self, wanted: str) -> None:
        if wanted == "float16" and self.device.type == "cpu":
            raise EngineError("precision float16 needs a GPU; set precision to auto")
        if wanted == "int8" and not self.layers:
            raise EngineError("precision int8 needs a BERT, RoBERTa or DistilBERT; set it to auto")

    def choose_precision(
        self,
        wanted: str,
        sample: Sequence[Question],
        outputs: int,
        alike: Callable[[Tensor, Tensor], NDArray[np.bool_]],
    ) -> Note:
        """Set `precision`, and say why. An empty sample means too few posts to repay a check."""
        on_cpu = self.device.type == "cpu"
        if wanted != "auto":
            self.use(wanted, self.device.type)
            return Note(f"Posts are scored in {wanted}, as the precision option asks.")
        if on_cpu and not self.layers:
            return Note("Posts are scored in float32, since int8 serves only the BERT family.")
        fast = "int8" if on_cpu else "float16"
        if not sample:
            return Note(f"Posts are scored in float32: there are too few to repay checking {fast}.")
        encoded = self.tokenize(sample)
        full = self.score(encoded, outputs)
        self.precision = fast
        agreement = alike(full, self.score(encoded, outputs)).mean()
        checked = f"{agreement:.1%} of {len(sample)} posts"
        if agreement >= AGREEMENT:
            return Note(f"Posts are scored in {fast}, which matched float32 on {checked}.")
        self.precision = "float32"
        return Note(f"Posts are scored in float32, since {fast} matched it on only {checked}.")


def check_rows(size: int, fewest: int, seed: int) -> Rows:
    """The rows on which to check a lower precision: none unless there are `fewest`."""
    return np.random.default_rng(seed).permutation(size)[: CHECK_ROWS if size >= fewest else 0]


def mean_over(states: Tensor, chosen: Tensor) -> Tensor:
    """The mean state of each row's chosen tokens, or zeros where it has none."""
    return (states * chosen[..., None]).sum(1) / chosen.sum(1, keepdim=True).clamp(min=1)
