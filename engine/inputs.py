"""What a stage asks for, and what it is given."""

from collections.abc import Mapping
from typing import Any, Self, TypeVar, cast

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from .answers import Answers
from .batches import take
from .kinds import Kind

T = TypeVar("T")


@frozen
class Need:
    """An input of a stage. A bare `Kind` in `needs` stands for `Need(kind)`."""

    kind: Kind[Any]
    optional: bool = False
    many: bool = False
    """From every earlier step that gives the kind, not only the nearest."""
    fit_only: bool = False
    """Not handed to `apply`."""
    steps: tuple[str, ...] = ()
    """The steps to take it from, where one of the stage's own options names them."""


@frozen(eq=False)
class Inputs:
    """A batch of rows: for each kind that the stage declared, the value from each giving step."""

    size: int
    values: Mapping[Kind[Any], Mapping[str, Any]]

    @classmethod
    def of(cls, size: int, values: Mapping[Kind[Any], Any]) -> Self:
        """Inputs with one value of each kind, for calling a stage directly."""
        return cls(size, {kind: {kind.name: value} for kind, value in values.items()})

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, kind: Kind[T]) -> T:
        if not self.values.get(kind):
            given = ", ".join(each.name for each in self.values)
            raise KeyError(
                f"{kind!r} is not among its needs ({given}); write as in inputs[engine.TEXT]"
            )
        return cast(T, next(iter(self.values[kind].values())))

    def get(self, kind: Kind[T]) -> T | None:
        """An optional input, or None if no step gives it."""
        return self[kind] if self.values.get(kind) else None

    def each(self, kind: Kind[T]) -> Mapping[str, T]:
        """An input declared with `many`, by the name of the step that gave it."""
        return self.values.get(kind, {})

    def take(self, rows: NDArray[np.integer[Any]]) -> "Inputs":
        values = {
            kind: {
                step: take(value, rows) if kind.per_row else value for step, value in given.items()
            }
            for kind, given in self.values.items()
        }
        return Inputs(len(rows), values)


@frozen(eq=False)
class Examples:
    """Rows that all have a label."""

    inputs: Inputs
    labels: Answers

    def __len__(self) -> int:
        return len(self.inputs)

    def take(self, rows: NDArray[np.integer[Any]]) -> "Examples":
        return Examples(self.inputs.take(rows), take(self.labels, rows))


@frozen(eq=False)
class Lesson:
    """What a classifier learns from, with one row for each group of copies.

    `train` shows at least two classes, though maybe not all of `labels.classes`, and `validation`
    may be empty. Labels from another step may carry that step's probabilities.
    """

    train: Examples
    validation: Examples
    gold: bool = True
    """Whether the labels are the data's own, not another step's."""
    warm_up: Examples | None = None
    """Weak labels, in the same classes, to learn from before `train`."""

    @property
    def taught(self) -> list[Inputs]:
        """All the rows that are learnt from, as a vocabulary needs them."""
        return [examples.inputs for examples in (self.train, self.warm_up) if examples]
