"""Encoders that are used as they come: for sentence vectors, or with their own sentiment head."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from attrs import define
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from engine import TARGET, TEXT, Answers, Fitted, Inputs, Piece, load_state, save_state
from engine.training.devices import choose_device
from engine.training.network import real_tokens

from ..text.clauses import clause
from ..text.social import model_text
from .encoder import Encoder, check_rows, mean_over
from .layers import classify
from .tokenizing import Question

FEWEST_TO_CHECK = 600
"""About as many posts as it takes for int8 to save what its check costs."""
LEAST_COSINE = 0.99


class Sentences(Encoder):
    def __init__(self, source: str | Path, max_length: int, pooling: str) -> None:
        super().__init__(source, max_length)
        self.pooling = pooling

    def forward(self, ids: Tensor, segments: Tensor, focus: Tensor, lengths: Tensor) -> Tensor:
        real = real_tokens(lengths, ids.shape[1])
        states = self.states(ids, segments, real).float()
        return functional.normalize(
            mean_over(states, real) if self.pooling == "mean" else states[:, 0]
        )


class Judge(Encoder):
    def __init__(self, source: str | Path, max_length: int) -> None:
        super().__init__(source, max_length, head=True)

    def forward(self, ids: Tensor, segments: Tensor, focus: Tensor, lengths: Tensor) -> Tensor:
        real = real_tokens(lengths, ids.shape[1])
        if self.layers:
            return classify(self.model, self.states(ids, segments, real))
        logits: Tensor = self.call_model(ids, segments, real).logits
        return logits


@define(eq=False)
class Ready(Fitted):
    """An encoder whose only fitted state is its precision."""

    encoder: Encoder
    outputs: int
    pieces: tuple[Piece, ...] = ()

    def questions(self, inputs: Inputs) -> list[Question]:
        rows = zip(inputs[TEXT], inputs.get(TARGET) or [None] * len(inputs), strict=True)
        return [Question(clause(text, target) if target else text) for text, target in rows]

    def run(self, inputs: Inputs) -> tuple[Tensor, dict[str, NDArray[Any]]]:
        """The outputs and details. Posts that differ only in links and handles are read once."""
        questions = self.questions(inputs)
        texts = [model_text(question.text) for question in questions]
        distinct = dict(zip(texts, questions, strict=True))
        position = {text: at for at, text in enumerate(distinct)}
        rows = np.fromiter(map(position.get, texts), np.int64, len(texts))
        encoded = self.encoder.tokenize(list(distinct.values()))
        details = {name: column[rows] for name, column in encoded.details.items()}
        return self.encoder.score(encoded, self.outputs)[rows], details

    def alike(self, full: Tensor, fast: Tensor) -> NDArray[np.bool_]:
        raise NotImplementedError

    def settle(self, inputs: Inputs, precision: str, device: str, seed: int) -> Fitted:
        self.encoder.to(choose_device(device)).check_precision(precision)
        sample = self.questions(inputs.take(check_rows(len(inputs), FEWEST_TO_CHECK, seed)))
        self.pieces = (self.encoder.choose_precision(precision, sample, self.outputs, self.alike),)
        return self

    def restore(self, folder: Path, device: str) -> Fitted:
        self.encoder.use(load_state(folder)["precision"], device)
        return self

    def describe(self) -> Iterable[Piece]:
        return self.pieces

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        save_state(folder, precision=self.encoder.precision)


class SentenceVectors(Ready):
    def __init__(self, encoder: Sentences) -> None:
        super().__init__(encoder, encoder.width)

    def alike(self, full: Tensor, fast: Tensor) -> NDArray[np.bool_]:
        return ((full * fast).sum(1) >= LEAST_COSINE).numpy()

    def apply(self, inputs: Inputs) -> NDArray[np.float32]:
        return self.run(inputs)[0].numpy()


class Verdicts(Ready):
    def __init__(self, encoder: Judge, read: Callable[..., Answers]) -> None:
        """`read` makes answers of the model's probabilities and any details."""
        super().__init__(encoder, encoder.model.config.num_labels)
        self.read = read

    def _answers(self, logits: Tensor, **details: Any) -> Answers:
        return self.read(logits.softmax(1).numpy(), **details)

    def alike(self, full: Tensor, fast: Tensor) -> NDArray[np.bool_]:
        return np.equal(self._answers(full).index, self._answers(fast).index)

    def apply(self, inputs: Inputs) -> Answers:
        logits, details = self.run(inputs)
        return self._answers(logits, **details)
