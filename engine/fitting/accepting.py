"""Holding what a plugin gives to its kind's form, so that a slip is named where it was made."""

from typing import Any

import attrs
import numpy as np

from ..answers import Answers
from ..errors import EngineError
from ..kinds import ASPECTS, PHRASES, SENTIMENT, VECTORS, Kind, Phrase, Target
from ..stages import Stage

ROUNDING = 1e-3


def accept(stage: Stage, given: Any, rows: int) -> dict[Kind[Any], Any]:
    """The result of `apply` on so many rows, by kind."""
    values = given if len(stage.gives) > 1 else (given,)
    if not isinstance(values, tuple) or len(values) != len(stage.gives):
        names = ", ".join(kind.name for kind in stage.gives)
        raise EngineError(f"{stage.name} must give a tuple of {names}")
    accepted = {}
    for kind, value in zip(stage.gives, values, strict=True):
        try:
            accepted[kind] = _FORMS.get(kind, _any)(value) if kind.per_row else value
        except ValueError as error:
            raise EngineError(f"the {kind.name} from {stage.name} must be {error}") from None
        size = value.shape[0] if hasattr(value, "shape") else rows
        size = len(value) if isinstance(value, list | Answers) else size
        if kind.per_row and size != rows:
            raise EngineError(f"{stage.name} gave {size} results for {rows} rows")
    return accepted


def _any(value: Any) -> Any:
    if not (isinstance(value, list) or hasattr(value, "shape") or attrs.has(type(value))):
        raise ValueError(f"a list, an array or an attrs class, not {type(value).__name__}")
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
    if getattr(value, "ndim", None) != 2 or not hasattr(value, "astype"):
        raise ValueError("a numpy array or a sparse matrix of posts by features")
    return value if isinstance(value, np.ndarray) else value.tocsr()


def _lists(value: Any, of: type) -> list[list[Any]]:
    if not (
        isinstance(value, list)
        and all(isinstance(post, list) for post in value)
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
