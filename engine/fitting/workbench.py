"""Applying fitted steps to rows: on demand, in batches, and once for each distinct input."""

import time
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
from attrs import define, evolve, field
from numpy.typing import NDArray

from ..answers import Answers
from ..batches import concatenate, take
from ..exhibits import Piece, read_pieces, spell_pieces
from ..inputs import Inputs, Need
from ..kinds import ASPECTS, SENTIMENT, TARGET, Kind
from ..planning.pipeline import Step
from ..progress import progress
from ..reading.language import is_english
from ..stages import Fitted
from ..store.cache import Cache
from .accepting import accept
from .recall import Recall
from .rows import Rows, digest

T = TypeVar("T")
_NO_ROWS = np.empty(0, dtype=np.int64)


@define(eq=False, slots=False)
class FittedStep:
    step: Step
    key: str
    """Changes with anything that could change its results."""
    parents: dict[str, "FittedStep"]
    folder: Path | None = None
    """Where its state is saved."""
    towards_aspects: bool = False
    english_only: bool = False
    seconds: float = 0.0
    pieces: tuple[Piece, ...] = ()
    classes: tuple[str, ...] = ()
    multi: bool = False

    def record(self) -> dict[str, Any]:
        """What is known of it besides its state, as plain data."""
        names = ("towards_aspects", "english_only", "classes", "multi")
        return {name: getattr(self, name) for name in names} | {"pieces": spell_pieces(self.pieces)}

    def restore(self, record: dict[str, Any], folder: Path) -> "FittedStep":
        self.towards_aspects, self.english_only = record["towards_aspects"], record["english_only"]
        self.classes, self.multi = tuple(record["classes"]), record["multi"]
        self.folder, self.pieces = folder, read_pieces(record["pieces"])
        return self

    @cached_property
    def fitted(self) -> Fitted:
        assert self.folder
        return self.step.stage.load(self.folder)

    @cached_property
    def reads(self) -> frozenset[Kind[Any]]:
        """The kinds of the data that its results depend on."""
        kinds: set[Kind[Any]] = set()
        for link in self.step.links:
            if not link.fit_only and link.kind.per_row:
                kinds.update(*(self.parents[name].reads for name in link.steps))
                if not link.steps or link.kind == ASPECTS:
                    kinds.add(link.kind)
        return frozenset(kinds if self.towards_aspects else kinds - {TARGET})

    def __getstate__(self) -> dict[str, Any]:
        # A worker process loads the state from the folder.
        return {name: value for name, value in vars(self).items() if name != "fitted"}


Model = dict[str, FittedStep]


@define
class _Results:
    position: dict[Hashable, int] = field(factory=dict)
    values: dict[Kind[Any], Any] = field(factory=dict)

    def add(self, keys: Sequence[Hashable], values: dict[Kind[Any], Any]) -> None:
        known = len(self.position)
        self.values = _joined([self.values, values]) if known else values
        self.position.update(zip(keys, range(known, known + len(keys)), strict=True))


class Workbench:
    """Remembers each step's results for as long as both it and the step exist."""

    def __init__(self, cache: Cache | None = None, corpus: str = "") -> None:
        """With a `cache`, slow steps' results are kept for later runs on the same `corpus`."""
        self._cache, self._corpus = cache, corpus
        self._recalls: dict[str, Recall] = {}
        self._seconds: dict[str, float] = defaultdict(float)
        self._results: WeakKeyDictionary[FittedStep, _Results] = WeakKeyDictionary()
        self._english: dict[str, bool] = {}

    def forget(self) -> None:
        self._results.clear()
        self._english.clear()

    def take_seconds(self) -> dict[str, float]:
        """The time spent applying each step since the last call."""
        seconds, self._seconds = self._seconds, defaultdict(float)
        return dict(seconds)

    def value(self, step: FittedStep, kind: Kind[T], rows: Rows) -> T:
        if not kind.per_row:
            rows = take(rows, _NO_ROWS)
        results = self._results.setdefault(step, _Results())
        keys = rows.keys(step.reads)
        new = {key: row for row, key in enumerate(keys) if key not in results.position}
        if new or not results.values:
            self._make(step, rows, new, results)
        value = cast(T, results.values[kind])
        if not kind.per_row:
            return value
        return take(value, np.fromiter(map(results.position.get, keys), np.int64, len(keys)))

    def inputs(self, links: tuple[Need, ...], parents: Model, rows: Rows) -> Inputs:
        values: dict[Kind[Any], dict[str, Any]] = {}
        for link in links:
            if not link.steps or (link.kind == ASPECTS and rows.own_aspect is not None):
                values[link.kind] = {"data": rows.value(link.kind)}
            else:
                values[link.kind] = {
                    name: self.value(parents[name], link.kind, rows) for name in link.steps
                }
        return Inputs(len(rows), values)

    def english(self, texts: list[str]) -> NDArray[np.bool_]:
        if new := list(dict.fromkeys(text for text in texts if text not in self._english)):
            self._english.update(zip(new, is_english(new).tolist(), strict=True))
        return np.fromiter(map(self._english.get, texts), bool, len(texts))

    def _make(
        self, step: FittedStep, rows: Rows, new: dict[Hashable, int], results: _Results
    ) -> None:
        """Add the results for the `new` keys, each of which comes with one of its rows."""
        name, (kind, *_) = step.step.name, step.step.stage.gives
        if recall := self._recall(step) if new else None:
            known, value, seconds = recall.find(list(new))
            if known:
                results.add(known, {kind: value})
                self._seconds[name] += seconds
                new = {key: row for key, row in new.items() if key not in results.position}
        if new or not results.values:
            chosen = take(rows, np.fromiter(new.values(), np.int64, len(new)))
            values, seconds = self._apply(step, chosen)
            results.add(list(new), values)
            self._seconds[name] += seconds
            if recall:
                recall.offer(list(new), values[kind], seconds)

    def _recall(self, step: FittedStep) -> Recall | None:
        if not (self._cache and step.folder and len(step.step.stage.gives) == 1):
            return None
        if step.key not in self._recalls:
            self._recalls[step.key] = Recall(self._cache, digest(step.key, self._corpus))
        return self._recalls[step.key]

    def _apply(self, step: FittedStep, rows: Rows) -> tuple[dict[Kind[Any], Any], float]:
        stage, name = step.step.stage, step.step.name
        links = tuple(link for link in step.step.links if not link.fit_only)
        inputs = self.inputs(
            links, step.parents, rows if step.towards_aspects else rows.whole_posts()
        )
        fitted = step.fitted
        start, batches = time.perf_counter(), []
        with progress(f"Applying {name}", len(rows)) as advance:
            for first in range(0, max(len(rows), 1), stage.batch_rows):
                chosen = np.arange(first, min(first + stage.batch_rows, len(rows)))
                values = accept(stage, fitted.apply(inputs.take(chosen)), len(chosen))
                if step.english_only and SENTIMENT in values:
                    english = self.english(take(rows.text, chosen))
                    values[SENTIMENT] = _only(values[SENTIMENT], english)
                batches.append(values)
                advance(len(chosen))
        return _joined(batches), time.perf_counter() - start


def _joined(batches: list[dict[Kind[Any], Any]]) -> dict[Kind[Any], Any]:
    return {
        kind: concatenate([batch[kind] for batch in batches]) if kind.per_row else value
        for kind, value in batches[0].items()
    }


def _only(answers: Answers, kept: NDArray[np.bool_]) -> Answers:
    return evolve(answers, answered=answers.answered & kept, chosen=answers.chosen & kept[:, None])
