"""What the trainer asks of a network."""

from typing import Any, ClassVar

import numpy as np
import torch
from attrs import Factory, field, frozen
from numpy.typing import NDArray
from torch import Tensor, nn

from ..inputs import Inputs
from .schedule import Rows, scoring_batches


def _lengths(encoded: "Encoded") -> NDArray[np.int64]:
    first = next(iter(encoded.columns.values()))
    if isinstance(first, list):
        return np.array([len(row) for row in first], dtype=np.int64)
    return np.ones(len(first), dtype=np.int64)


@frozen(eq=False)
class Encoded:
    """Rows as numbers. A column is a list of sequences, or an array with an entry for each row."""

    columns: dict[str, list[NDArray[Any]] | NDArray[Any]]
    details: dict[str, NDArray[Any]] = field(factory=dict)
    """Output columns for the answers, such as whether a post was cut."""
    lengths: NDArray[np.int64] = field(init=False, default=Factory(_lengths, takes_self=True))
    """Of the first column's sequences. They may be 0."""

    def arrays(self, rows: Rows) -> dict[str, NDArray[Any]]:
        """The columns and `lengths` of some rows. Sequences are zero-padded, at least 1 wide."""
        picked = {
            name: _pad([column[row] for row in rows]) if isinstance(column, list) else column[rows]
            for name, column in self.columns.items()
        }
        return {**picked, "lengths": self.lengths[rows]}

    def batch(self, rows: Rows, device: torch.device) -> dict[str, Tensor]:
        return {name: torch.from_numpy(part).to(device) for name, part in self.arrays(rows).items()}


def _pad(sequences: list[NDArray[Any]]) -> NDArray[Any]:
    first = sequences[0]
    kind = np.int64 if first.dtype.kind in "iu" else first.dtype
    padded = np.zeros((len(sequences), max(1, *map(len, sequences)), *first.shape[1:]), kind)
    for row, sequence in zip(padded, sequences, strict=True):
        row[: len(sequence)] = sequence
    return padded


def real_tokens(lengths: Tensor, steps: int) -> Tensor:
    """Rows by steps: true except on padding."""
    return torch.arange(steps, device=lengths.device) < lengths[:, None]


class Network(nn.Module):
    """Define `encode`, and a `forward` that takes its columns and `lengths` by name.

    `forward` returns logits, rows by outputs, and must not let padding change them.
    """

    scoring_tokens: ClassVar[int] = 8192
    """The size of a padded batch outside training."""

    def encode(self, inputs: Inputs) -> Encoded:
        raise NotImplementedError

    def rehearse(self, inputs: Inputs) -> Encoded:
        """Encode rows that every epoch will see: the place to do frozen layers' work just once."""
        return self.encode(inputs)

    def optimizer(self, learning_rate: float, weight_decay: float) -> torch.optim.Optimizer:
        learning = [weights for weights in self.parameters() if weights.requires_grad]
        return torch.optim.AdamW(learning, learning_rate, weight_decay=weight_decay, fused=True)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @torch.no_grad()
    def logits(self, encoded: Encoded, outputs: int) -> Tensor:
        """Score all rows, in length order, and return them in their own order on the CPU."""
        self.eval()
        found = torch.empty(len(encoded.lengths), outputs)
        for rows in scoring_batches(encoded.lengths, self.scoring_tokens):
            found[rows] = self(**encoded.batch(rows, self.device)).float().cpu()
        return found
