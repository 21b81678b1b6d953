"""Selecting and joining the rows of any kind of value."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeVar, cast

import attrs
import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")


def take(value: T, rows: NDArray[np.integer[Any]]) -> T:
    """The given rows of a value."""
    return cast(T, _combine([value], lambda parts: _take(parts[0], rows)))


def concatenate(values: Sequence[T]) -> T:
    """The rows of several values of one kind, in order."""
    return values[0] if len(values) == 1 else cast(T, _combine(values, _concatenate))


def is_column(value: object) -> bool:
    return isinstance(value, list | np.ndarray) or hasattr(value, "tocsr")


def _combine(values: Sequence[Any], operation: Any, nested: bool = False) -> Any:
    first = values[0]
    if is_column(first):
        return operation(values)
    if isinstance(first, dict):
        return {key: _combine([value[key] for value in values], operation, True) for key in first}
    if nested:
        return first
    fields = [
        {name: getattr(value, name) for name in attrs.fields_dict(type(first))} for value in values
    ]
    return attrs.evolve(first, **_combine(fields, operation))


def _take(column: Any, rows: NDArray[np.integer[Any]]) -> Any:
    return [column[row] for row in rows.tolist()] if isinstance(column, list) else column[rows]


def _concatenate(columns: Sequence[Any]) -> Any:
    if isinstance(columns[0], list):
        return list(chain.from_iterable(columns))
    if isinstance(columns[0], np.ndarray):
        return np.concatenate(columns)
    from scipy import sparse

    return sparse.vstack(columns, format="csr")
