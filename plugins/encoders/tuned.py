"""Fine-tuning an encoder on a lesson, and the model that comes of it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray
from safetensors.torch import load_model, save_model
from torch import Tensor

from engine import (
    Answers,
    Examples,
    Fitted,
    Inputs,
    Lesson,
    Note,
    Piece,
    load_state,
    save_state,
)
from engine.training.devices import choose_device, seeded
from engine.training.trained import Head
from engine.training.trainer import train

from .encoder import CHECK_ROWS, check_rows
from .options import FineTuner
from .tuning import Tunable

CPU_WEAK_ROWS = 2000
FEWEST_TO_CHECK = 100


@frozen(eq=False)
class Tuned(Fitted):
    network: Tunable
    head: Head
    pieces: tuple[Piece, ...] = ()

    @classmethod
    def fit(cls, stage: FineTuner, lesson: Lesson, seed: int) -> Self:
        device = choose_device(stage.device)
        most = stage.weak_rows or (CPU_WEAK_ROWS if device.type == "cpu" else None)
        lesson, notes = _bounded(lesson, most, seed) if most else (lesson, [])
        outputs = len(lesson.train.labels.classes)
        with seeded(seed):
            network = stage.tunable(stage.encoder, outputs).to(device)
            network.check_precision(stage.precision)
            network.learning = True
            head, curves = train(network, stage, lesson, seed)
            network.learning = False

        def alike(full: Tensor, fast: Tensor) -> NDArray[np.bool_]:
            same = head.answers(full, {}).chosen == head.answers(fast, {}).chosen
            return np.asarray(same.all(1))

        # Validation rows come first, since a model is surer of the rows that it has learnt.
        sample = [
            question
            for inputs in (lesson.validation.inputs, *lesson.taught)
            for question in network.questions(inputs.take(check_rows(len(inputs), 0, seed)))
        ]
        sample = sample[:CHECK_ROWS] if len(sample) >= FEWEST_TO_CHECK else []
        notes.append(network.choose_precision(stage.precision, sample, outputs, alike))
        return cls(network, head, (*notes, *curves))

    def apply(self, inputs: Inputs) -> Answers:
        encoded = self.network.encode(inputs)
        logits = self.network.score(encoded, len(self.head.classes))
        return self.head.answers(logits, encoded.details)

    def describe(self) -> Iterable[Piece]:
        return self.pieces

    def save(self, folder: Path) -> None:
        self.network.save(folder)
        save_model(self.network.head, str(folder / "head.safetensors"))
        save_state(
            folder,
            classes=self.head.classes,
            thresholds=self.head.thresholds,
            precision=self.network.precision,
        )

    @classmethod
    def load(cls, stage: FineTuner, folder: Path) -> Self:
        state = load_state(folder)
        with seeded(0):
            network = stage.tunable(folder / "encoder", len(state["classes"]))
        load_model(network.head, folder / "head.safetensors")
        network.use(state["precision"], stage.device)
        thresholds = state["thresholds"]
        return cls(network, Head(tuple(state["classes"]), thresholds and tuple(thresholds)))


def _bounded(lesson: Lesson, most: int, seed: int) -> tuple[Lesson, list[Note]]:
    """The lesson with a random sample of its weak labels. Gold labels are all kept."""
    notes = []

    def sample(rows: Examples, size: int) -> Examples:
        return rows.take(np.sort(np.random.default_rng(seed).permutation(len(rows))[:size]))

    def bound(rows: Examples) -> Examples:
        if len(rows) > most:
            notes.append(
                Note(
                    f"It learnt from a random {most:,} of the {len(rows):,} posts with weak "
                    "labels, to save time; weak_rows raises that. Every post is still scored."
                )
            )
        return sample(rows, most)

    if lesson.warm_up:
        lesson = evolve(lesson, warm_up=bound(lesson.warm_up))
    if not lesson.gold:
        validation = sample(lesson.validation, max(most // 8, CHECK_ROWS))
        lesson = evolve(lesson, train=bound(lesson.train), validation=validation)
    return lesson, notes
