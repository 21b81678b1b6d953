"""What a labeler or classifier says about a batch of rows; gold labels have the same form."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from attrs import field, frozen
from numpy.typing import ArrayLike, NDArray

SENTIMENTS = ("negative", "neutral", "positive")


def in_order(classes: Iterable[str]) -> tuple[str, ...]:
    """Each class once, with sentiments first and from negative to positive."""
    names = dict.fromkeys(classes)
    return tuple(dict.fromkeys([*(name for name in SENTIMENTS if name in names), *names]))


def _arrays(columns: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
    return {key: np.asarray(column) for key, column in columns.items()}


@frozen(eq=False)
class Answers:
    """One answer a row. Build it with one of the `from_` constructors."""

    classes: tuple[str, ...]
    chosen: NDArray[np.bool_]
    """Rows by classes. Unless `multi`, an answered row has exactly one true value."""
    answered: NDArray[np.bool_]
    probabilities: NDArray[np.float32] | None = None
    score: NDArray[np.float32] | None = None
    """Polarity from -1 to 1, where the classes are sentiments."""
    details: dict[str, NDArray[Any]] = field(factory=dict, converter=_arrays)
    """More output columns, each written as `<step>.<key>`. The report counts the boolean ones."""
    multi: bool = False

    def __len__(self) -> int:
        return len(self.answered)

    @property
    def index(self) -> NDArray[np.int64]:
        """Each row's class number, or -1 where there is no answer."""
        return np.where(self.answered, self.chosen.argmax(1), -1)

    @property
    def labels(self) -> list[Any]:
        """Each row's label (a list of them if `multi`), or None where there is no answer."""
        names = np.array([*self.classes, None], dtype=object)
        if not self.multi:
            return list(names[self.index])
        rows = zip(self.chosen, self.answered, strict=True)
        return [list(names[:-1][row]) if answered else None for row, answered in rows]

    @classmethod
    def from_polarity(cls, score: ArrayLike, neutral: float = 0.0, **details: ArrayLike) -> Self:
        """Sentiments by sign. Zero, and sizes below `neutral`, are neutral; NaN is no answer."""
        polarity = np.asarray(score, dtype=np.float64)
        answered = ~np.isnan(polarity)
        sign = np.where(np.abs(polarity) >= neutral, np.sign(polarity), 0)
        chosen = (sign[:, None] == [-1, 0, 1]) & answered[:, None]
        return cls(SENTIMENTS, chosen, answered, None, polarity.astype(np.float32), details)

    @classmethod
    def from_probabilities(
        cls,
        classes: Sequence[str],
        probabilities: ArrayLike,
        thresholds: ArrayLike | None = None,
        **details: ArrayLike,
    ) -> Self:
        """The likeliest class or, given `thresholds`, all that reach theirs. A NaN row is none."""
        names = tuple(classes)
        chance = np.asarray(probabilities, dtype=np.float32).reshape(-1, len(names))
        answered = np.asarray(~np.isnan(chance).any(1))
        score = None
        if thresholds is not None:
            chosen = chance >= np.asarray(thresholds)
        else:
            chosen = chance.argmax(1)[:, None] == np.arange(len(names))
            if set(names) <= set(SENTIMENTS):
                score = chance @ np.array([SENTIMENTS.index(name) - 1 for name in names], "float32")
        chosen &= answered[:, None]
        return cls(names, chosen, answered, chance, score, details, multi=thresholds is not None)

    @classmethod
    def from_labels(
        cls,
        labels: Sequence[Any],
        classes: Sequence[str] = SENTIMENTS,
        multi: bool = False,
        **details: ArrayLike,
    ) -> Self:
        """From a label a row (a list of them if `multi`), with None for no answer."""
        position = {name: number for number, name in enumerate(classes)}
        chosen = np.zeros((len(labels), len(position)), dtype=bool)
        for row, label in enumerate(labels):
            if label is not None:
                for name in label if multi else (label,):
                    if name not in position:
                        raise ValueError(f"{name!r} is not among the `classes` {tuple(classes)}")
                    chosen[row, position[name]] = True
        answered = np.array([label is not None for label in labels], dtype=bool)
        return cls(tuple(classes), chosen, answered, None, None, details, multi)
