"""Scoring a search's candidates on rows that they did not learn from."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from attrs import define, field, frozen

from ..answers import Answers
from ..fitting.fitter import Fitter, needed_for
from ..fitting.lessons import labelled_rows
from ..fitting.material import IS_VALIDATION, Material, Sample
from ..fitting.rows import Rows
from ..fitting.workbench import FittedStep, Model, Workbench
from ..kinds import SENTIMENT
from ..measures.scores import score
from ..planning.pipeline import GOLD, Step
from ..planning.wiring import Wire
from ..stages import Optimizer
from ..store.cache import Cache
from .space import axes_of, with_values

Verdict = tuple[float, str | None]
"""A candidate's score, or NaN and why it failed."""


@frozen
class _Round:
    """Rows to fit on, and the labelled rows to score on."""

    material: Material
    rows: Rows
    truth: Answers
    shared: Model
    """Holds the untuned steps, so that no candidate fits them again."""


@define(slots=False)
class Judge:
    optimizer: Step
    judged: Step
    steps: Sequence[Step]
    wire: Wire
    material: Material
    seed: int
    settled: Model
    fitter: Fitter | None
    """None in another process, which then fits the untuned steps for itself."""
    _upstream: list[FittedStep] = field(factory=list, init=False)

    def __call__(self, candidates: Sequence[Sequence[Any]]) -> list[Verdict]:
        rounds = self._rounds
        try:
            return [(value, None) for value in self._scores(candidates, rounds)]
        except OSError:
            raise
        except Exception as error:
            if len(candidates) == 1:
                return [(math.nan, str(error) or repr(error))]
        return [verdict for candidate in candidates for verdict in self([candidate])]

    @property
    def _stage(self) -> Optimizer:
        assert isinstance(self.optimizer.stage, Optimizer)
        return self.optimizer.stage

    @cached_property
    def _fitter(self) -> Fitter:
        fitter = self.fitter or Fitter(self.seed, self.material, Cache.of_user(), Workbench())
        fitter.settled = self.settled
        return fitter

    @cached_property
    def _rounds(self) -> list[_Round]:
        teaching, folds = self.material.teaching, self._stage.folds
        parts: list[tuple[Material, Sample]] = [(self.material, teaching.validation)]
        if folds:
            fold = pl.col("group").rank("dense") % folds
            held = [~IS_VALIDATION & (fold == number) for number in range(folds)]
            parts = [(self.material.teaching_on(~rows), teaching.where(rows)) for rows in held]
        rounds, name, teacher = [], self.judged.name, self.judged.teacher or GOLD
        for kept, held_out in parts:
            shared = self._fitter.fit([needed_for([name], self.steps)], kept, keep=False)[0]
            bench = self._fitter.bench
            rows, truth = labelled_rows(shared[name], teacher, held_out, teaching.classes, bench)
            if not len(rows):
                raise self.optimizer.error(
                    f"{self.optimizer.name} has no labelled rows to score candidates on; give it "
                    "more posts, a larger split.validation, or few `folds`"
                )
            rounds.append(_Round(kept, rows, truth, shared))
        return rounds

    def _scores(self, candidates: Sequence[Sequence[Any]], rounds: list[_Round]) -> list[float]:
        name, axes = self.judged.name, axes_of(self.optimizer, self.steps)
        variants = [
            needed_for([name], self.wire(with_values(self.steps, axes, values)))
            for values in candidates
        ]
        if len({tuple(step.name for step in steps) for steps in variants}) > 1:
            return [value for each in candidates for value in self._scores([each], rounds)]
        results, upstream = [], []
        for part in rounds:
            models = self._fitter.fit(variants, part.material, keep=False)
            answers = (self._fitter.bench.value(m[name], SENTIMENT, part.rows) for m in models)
            results.append([score(part.truth, given)[self._stage.metric] for given in answers])
            upstream += [step for model in models for step in model[name].parents.values()]
        # The next population is near this one, and may share its steps.
        self._upstream = upstream
        return [float(value) for value in np.mean(results, axis=0)]
