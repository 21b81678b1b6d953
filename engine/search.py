"""Running an optimizer: scoring its candidates on rows that they did not learn from."""

import json
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from attrs import define, frozen

from .answers import Answers
from .cache import stage_version
from .errors import suggest
from .exhibits import Piece
from .fitting import Fitter, needed_for
from .kinds import SENTIMENT
from .lessons import labelled_rows
from .material import IS_VALIDATION, Material, Sample
from .measures.scores import LOWER_IS_BETTER, METRICS, MULTI_LABEL_METRICS, score
from .options import spell
from .pipeline import GOLD, Step
from .progress import progress, say
from .rows import Rows, digest
from .space import axes_of, with_values
from .stages import Optimizer
from .trials import Trial, describe_search
from .wiring import Supply
from .workbench import FittedStep, Model

Wire = Callable[[Sequence[Step]], Sequence[Step]]


@frozen
class Tuning:
    steps: Sequence[Step]
    """All steps, with the best values."""
    untuned: FittedStep
    pieces: tuple[Piece, ...]
    seconds: float


def judged_step(optimizer: Step, steps: Sequence[Step], supply: Supply) -> Step:
    """The step whose score the optimizer improves. Raises if the search could not work."""
    assert isinstance(optimizer.stage, Optimizer)
    earlier = steps[: [step.name for step in steps].index(optimizer.name)]
    tuned = {axis.step for axis in axes_of(optimizer, earlier)}
    affected = [
        step
        for step in earlier
        if SENTIMENT in step.stage.gives
        and tuned <= {used.name for used in needed_for([step.name], earlier)}
    ]
    if not affected:
        raise optimizer.error(
            f"no labeler or classifier before {optimizer.name} depends on all that it tunes "
            f"({', '.join(sorted(tuned))}), so there is no score to improve"
        )
    judged = affected[-1]
    if judged.teacher is None and not supply.gold:
        raise optimizer.error(f"tuning {judged.name} needs gold labels; name a file with --train")
    multi = supply.multi and judged.teacher in (None, GOLD)
    metrics = MULTI_LABEL_METRICS if multi else METRICS
    if (metric := optimizer.stage.metric) not in metrics:
        raise optimizer.error(f"{metric!r} is no metric of this task; {suggest(metric, metrics)}")
    return judged


@define
class _Round:
    """Rows to fit on, and the labelled rows to score on."""

    material: Material
    rows: Rows
    truth: Answers
    shared: Model
    """Holds the untuned steps, so that no candidate fits them again."""


def tune(
    optimizer: Step, steps: Sequence[Step], wire: Wire, fitter: Fitter, material: Material
) -> Tuning:
    stage = optimizer.stage
    assert isinstance(stage, Optimizer)
    judged = judged_step(optimizer, steps, material.teaching.supply())
    axes = axes_of(optimizer, steps)
    chain = needed_for([judged.name], steps)
    untuned = fitter.fit([chain], material)[0][judged.name]

    def variant(values: Sequence[Any]) -> list[Step]:
        return needed_for([judged.name], wire(with_values(steps, axes, values)))

    def search(entry: Path) -> None:
        start = time.perf_counter()
        rounds = _rounds(optimizer, untuned, chain, fitter, material)
        judge = _Judge(variant, judged.name, stage.metric, rounds, fitter)
        trials = _trials(
            optimizer,
            lambda p: [a.value(x) for a, x in zip(axes, p, strict=True)],
            len(axes),
            judge,
        )
        saved = {"seconds": time.perf_counter() - start, "trials": spell(trials)}
        (entry / "search.json").write_text(json.dumps(saved))

    teaching = material.teaching
    key = digest(
        stage_version(stage), untuned.key, teaching.text_digest, teaching.gold_digest, fitter.seed
    )
    saved = json.loads((fitter.cache.entry(key, search) / "search.json").read_bytes())
    trials = [Trial(**trial) for trial in saved["trials"]]
    best = min(trials, key=lambda trial: trial.cost)
    values = [axis.value(x) for axis, x in zip(axes, best.point, strict=True)]
    pieces = describe_search(optimizer, judged, axes, trials)
    return Tuning(wire(with_values(steps, axes, values)), untuned, pieces, saved["seconds"])


def _rounds(
    optimizer: Step, untuned: FittedStep, chain: Sequence[Step], fitter: Fitter, material: Material
) -> list[_Round]:
    assert isinstance(optimizer.stage, Optimizer)
    teaching, folds = material.teaching, optimizer.stage.folds
    parts: list[tuple[Material, Sample]] = [(material, teaching.validation)]
    if folds:
        fold = pl.col("group").rank("dense") % folds
        held = [~IS_VALIDATION & (fold == number) for number in range(folds)]
        parts = [(material.teaching_on(~rows), teaching.where(rows)) for rows in held]
    rounds = []
    for kept, held_out in parts:
        shared = fitter.fit([chain], kept, keep=False)[0]
        teacher, judged = untuned.step.teacher or GOLD, shared[untuned.step.name]
        rows, truth = labelled_rows(judged, teacher, held_out, teaching.classes, fitter.bench)
        if not len(rows):
            raise optimizer.error(
                f"{optimizer.name} has no labelled rows to score candidates on; give it more posts, "
                "a larger split.validation, or few `folds`"
            )
        rounds.append(_Round(kept, rows, truth, shared))
    return rounds


@define
class _Judge:
    variant: Callable[[Sequence[Any]], list[Step]]
    step: str
    metric: str
    rounds: list[_Round]
    fitter: Fitter
    upstream: dict[str, FittedStep] | None = None

    def scores(self, candidates: Sequence[Sequence[Any]]) -> list[tuple[float, str | None]]:
        """Each candidate's score, or NaN and why it failed."""
        try:
            return [(value, None) for value in self._scores(candidates)]
        except Exception as error:
            if isinstance(error, OSError):
                raise
            if len(candidates) == 1:
                return [(math.nan, str(error) or repr(error))]
        return [result for candidate in candidates for result in self.scores([candidate])]

    def _scores(self, candidates: Sequence[Sequence[Any]]) -> list[float]:
        variants = [self.variant(values) for values in candidates]
        if len({tuple(step.name for step in steps) for steps in variants}) > 1:
            return [value for candidate in candidates for value in self._scores([candidate])]
        results: list[list[float]] = []
        fitted: dict[str, FittedStep] = {}
        for part in self.rounds:
            models = self.fitter.fit(variants, part.material, keep=False)
            results.append([self._score(model[self.step], part) for model in models])
            fitted |= {
                s.key: s for model in models for s in model.values() if s is not model[self.step]
            }
        # The next population is near this one, and may share its steps.
        self.upstream = fitted
        return [float(value) for value in np.mean(results, axis=0)]

    def _score(self, step: FittedStep, part: _Round) -> float:
        return score(part.truth, self.fitter.bench.value(step, SENTIMENT, part.rows))[self.metric]


def _trials(
    optimizer: Step, decode: Callable[[list[float]], list[Any]], dimensions: int, judge: _Judge
) -> list[Trial]:
    stage = optimizer.stage
    assert isinstance(stage, Optimizer)
    say(f"Searching with {optimizer.name}")
    sign = 1 if stage.metric in LOWER_IS_BETTER else -1
    search = stage.search(dimensions, np.random.default_rng(judge.fitter.seed))
    known: dict[str, tuple[float, str | None]] = {}
    trials: list[Trial] = []
    start, costs = time.perf_counter(), None
    with progress(f"Searching with {optimizer.name}", stage.iterations) as advance:
        for iteration in range(1, stage.iterations + 1):
            try:
                points = (next(search) if costs is None else search.send(costs)).tolist()
            except StopIteration:
                break
            keys = [repr(decode(point)) for point in points]
            new = {key: decode(p) for key, p in zip(keys, points, strict=True) if key not in known}
            if new:
                known.update(zip(new, judge.scores(list(new.values())), strict=True))
            for key, point in zip(keys, points, strict=True):
                value, failure = known[key]
                if math.isfinite(value):
                    trials.append(Trial(iteration, point, sign * value, value))
                else:
                    trials.append(Trial(iteration, point, math.inf, None, failure or "scored NaN"))
            costs = np.array([trial.cost for trial in trials[-len(points) :]])
            advance(1)
            if stage.seconds and time.perf_counter() - start > stage.seconds:
                break
    if all(trial.failure for trial in trials):
        reason = trials[0].failure if trials else "it proposed none"
        raise optimizer.error(f"every candidate of {optimizer.name} failed: {reason}")
    return trials
