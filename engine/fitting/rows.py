"""The data's side of a stage's inputs."""

import hashlib
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from attrs import evolve, frozen
from numpy.typing import ArrayLike

from ..batches import take
from ..kinds import ASPECTS, LOCATIONS, TARGET, TEXT, Kind, Locations, Target

COLUMNS = ("repaired", "_aspect", "_start", "_end", "_place", "_latitude", "_longitude")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def frame_digest(frame: pl.DataFrame) -> str:
    return hashlib.sha256(frame.hash_rows().to_numpy().tobytes()).hexdigest()[:32]


@frozen(eq=False)
class Rows:
    text: list[str]
    target: list[Target | None]
    """The aspect that each row asks about."""
    own_aspect: list[Target | None] | None
    """The data's aspect column, if it has one."""
    location: list[tuple[str | None, float | None, float | None]]

    @classmethod
    def of(cls, posts: pl.DataFrame, has_aspects: bool) -> Self:
        targets: list[Target | None] = [None] * len(posts)
        if posts["_aspect"].count():
            spans = posts.select("_aspect", "_start", "_end").iter_rows()
            targets = [None if span[0] is None else Target(*span) for span in spans]
        location = posts.select("_place", "_latitude", "_longitude").rows()
        return cls(posts["repaired"].to_list(), targets, targets if has_aspects else None, location)

    def __len__(self) -> int:
        return len(self.text)

    def whole_posts(self) -> Self:
        return evolve(self, target=[None] * len(self))

    def towards(self, posts: ArrayLike, targets: Sequence[Target]) -> Self:
        """These rows, and then the given ones again, each asking about an aspect."""
        rows = np.concatenate([np.arange(len(self)), np.asarray(posts, dtype=np.int64)])
        return evolve(take(self, rows), target=[*self.target, *targets])

    def value(self, kind: Kind[Any]) -> Any:
        if kind == LOCATIONS:
            points = np.array([place[1:] for place in self.location], dtype=float).reshape(-1, 2)
            return Locations([place[0] for place in self.location], points[:, 0], points[:, 1])
        if kind == ASPECTS:
            return [[aspect] if aspect else [] for aspect in self.own_aspect or [None] * len(self)]
        return self.text if kind == TEXT else self.target

    def keys(self, reads: frozenset[Kind[Any]]) -> Sequence[Hashable]:
        """What tells rows apart for a step that depends on these kinds of the data."""
        columns = {TEXT: self.text, TARGET: self.target, LOCATIONS: self.location}
        parts: list[Any] = [column for kind, column in columns.items() if kind in reads]
        if ASPECTS in reads and self.own_aspect is not None:
            parts += [self.text, self.own_aspect]
        if len(parts) == 1:
            return list(parts[0])
        return list(zip(*parts, strict=True)) if parts else [None] * len(self)
