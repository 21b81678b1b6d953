"""What a network is asked to output, and what it costs to miss."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..answers import Answers


def targets(labels: Answers) -> Tensor:
    """Rows by classes: the teacher's probabilities where it has them, else zeros and ones."""
    wanted = labels.chosen if labels.probabilities is None else labels.probabilities
    return torch.tensor(wanted, dtype=torch.float32)


def class_weights(labels: Answers, balance: bool) -> Tensor:
    """A weight for each class, whose mean over the rows is 1."""
    # Thresholds see to rare labels, and a student should copy its teacher, not lean twice.
    if not balance or labels.multi or labels.probabilities is not None:
        return torch.ones(len(labels.classes))
    counts = labels.chosen.sum(0)
    weights = len(labels) / (np.count_nonzero(counts) * np.maximum(counts, 1))
    return torch.tensor(np.where(counts > 0, weights, 1), dtype=torch.float32)


def loss(logits: Tensor, wanted: Tensor, weights: Tensor, multi: bool) -> Tensor:
    """The mean cross-entropy. Logits of shape (networks, rows, classes) give one loss a network."""
    if multi:
        wanted = wanted.expand_as(logits)
        each = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        return each.mean((-2, -1))
    return -(logits.log_softmax(-1) * wanted * weights).sum(-1).mean(-1)


def probabilities(logits: Tensor, multi: bool) -> Tensor:
    return logits.sigmoid() if multi else logits.softmax(-1)
