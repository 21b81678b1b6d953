"""A fitted network: its answers, and its files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from safetensors.torch import load_model, save_model
from torch import Tensor

from ..answers import Answers
from ..exhibits import Piece
from ..inputs import Inputs
from ..stages import Fitted
from ..state import load_state, save_state
from .classifier import Classifier
from .devices import choose_device, seeded
from .loss import probabilities
from .network import Network


@frozen
class Head:
    """How logits become answers."""

    classes: tuple[str, ...]
    thresholds: tuple[float, ...] | None = None
    """One for each class if the task is multi-label."""

    @classmethod
    def fit(cls, logits: Tensor, truth: Answers) -> Self:
        """From the validation rows, of which there may be none."""
        if not truth.multi:
            return cls(truth.classes)
        from ..measures.thresholds import choose_thresholds

        thresholds = choose_thresholds(logits.sigmoid().numpy(), truth.chosen)
        return cls(truth.classes, tuple(map(float, thresholds)))

    def answers(self, logits: Tensor, details: dict[str, NDArray[Any]]) -> Answers:
        multi = self.thresholds is not None
        thresholds = np.array(self.thresholds, np.float32) if multi else None
        chance = probabilities(logits, multi).numpy()
        return Answers.from_probabilities(self.classes, chance, thresholds, **details)


@frozen(eq=False)
class Trained(Fitted):
    network: Network
    head: Head
    blueprint: dict[str, Any]
    pieces: tuple[Piece, ...] = ()

    def apply(self, inputs: Inputs) -> Answers:
        encoded = self.network.encode(inputs)
        logits = self.network.logits(encoded, len(self.head.classes))
        return self.head.answers(logits, encoded.details)

    def describe(self) -> Iterable[Piece]:
        return self.pieces

    def save(self, folder: Path) -> None:
        save_state(folder, _head=[self.head.classes, self.head.thresholds], **self.blueprint)
        save_model(self.network, str(folder / "network.safetensors"))

    @classmethod
    def load(cls, stage: Classifier, folder: Path) -> Self:
        blueprint = load_state(folder)
        classes, thresholds = blueprint.pop("_head")
        with seeded(0):
            network = stage.network(len(classes), blueprint)
        load_model(network, folder / "network.safetensors")
        head = Head(tuple(classes), thresholds and tuple(thresholds))
        return cls(network.to(choose_device(stage.device)), head, blueprint)
