"""Holding what a plugin gives to its kind's form, so that a slip is named where it was made."""

from typing import Any

import attrs
import numpy as np

from ..answers import Answers
from ..batches import is_column
from ..errors import EngineError
from ..kinds import ASPECTS, PHRASES, SENTIMENT, VECTORS, Kind, Phrase, Target
from ..stages import Stage

ROUNDING = 1e-3


def accept(stage: Stage, given: Any, rows: int) -> dict[Kind[Any], Any]:
    """The result of `apply` on so many rows, by kind."""
    values = given if len(stage.gives) > 1 else (given,)
    if not isinstance(values, tuple | list) or len(values) != len(stage.gives):
        names = ", ".join(kind.name for kind in stage.gives)
        raise EngineError(f"{stage.name} must give a tuple of {names}")
    accepted = dict(zip(stage.gives, values, strict=True))
    for kind in (kind for kind in stage.gives if kind.per_row):
        try:
            value = accepted[kind] = _FORMS.get(kind, _any)(accepted[kind])
        except ValueError as error:
            raise EngineError(f"the {kind.name} from {stage.name} must be {error}") from None
        size = (
            len(value) if isinstance(value, list | Answers) else getattr(value, "shape", [rows])[0]
        )
        if size != rows:
            raise EngineError(f"{stage.name} gave {size} results for {rows} rows")
    return accepted


def _any(value: Any) -> Any:
    if not (is_column(value) or isinstance(value, dict) or attrs.has(type(value))):
        raise ValueError(f"a list, a numpy array or an attrs class, not {type(value).__name__}")
    return value


def _answers(value: Any) -> Answers:
    if not isinstance(value, Answers):
        raise ValueError(f"Answers, as from Answers.from_labels, not {type(value).__name__}")
    chance = value.probabilities
    if chance is not None and (np.abs(chance - 0.5) > 0.5 + ROUNDING).any():
        raise ValueError("probabilities from 0 to 1, not raw scores")
    if value.score is not None and (np.abs(value.score) > 1 + ROUNDING).any():
        raise ValueError(f"polarities from -1 to 1, not up to {np.nanmax(np.abs(value.score)):g}")
    return value


def _vectors(value: Any) -> Any:
    if hasattr(value, "tocsr"):
        return value.tocsr()
    if not isinstance(value, np.ndarray) or (value.ndim != 2 and value.shape != (0,)):
        raise ValueError("a numpy array or a sparse matrix of posts by features")
    return value


def _lists(value: Any, of: type) -> list[Any]:
    if not (
        isinstance(value, list)
        and all(type(post) in (list, tuple) for post in value)
        and all(isinstance(item, of) for post in value for item in post)
    ):
        raise ValueError(f"a list of {of.__name__} for each post")
    return value


def _aspects(value: Any) -> list[list[Target]]:
    """An aspect that a post mentions twice counts once, at its first mention."""
    posts = []
    for post in _lists(value, Target):
        first: dict[str, Target] = {}
        for target in post:
            _, start, end = target
            if (start, end) != (None, None) and (None in (start, end) or not 0 <= start < end):
                raise ValueError(f"spans that start before they end, unlike {target}")
            first.setdefault(target.aspect, target)
        posts.append(post if len(first) == len(post) else list(first.values()))
    return posts


_FORMS: dict[Kind[Any], Any] = {
    SENTIMENT: _answers,
    VECTORS: _vectors,
    ASPECTS: _aspects,
    PHRASES: lambda value: _lists(value, Phrase),
}
