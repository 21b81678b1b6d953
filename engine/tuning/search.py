"""Running an optimizer: asking it for candidates, and telling it their costs."""

import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen

from ..errors import EngineError, suggest
from ..exhibits import Piece
from ..fitting.fitter import Fitter, needed_for
from ..fitting.material import Material
from ..fitting.rows import digest
from ..fitting.workbench import FittedStep
from ..kinds import SENTIMENT
from ..measures.scores import LOWER_IS_BETTER, METRICS, MULTI_LABEL_METRICS
from ..planning.options import spell
from ..planning.pipeline import GOLD, Step
from ..planning.wiring import Supply, Wire
from ..progress import progress, say
from ..scoring.crews import Crew
from ..stages import Optimizer
from ..store.cache import stage_version
from .judging import Judge, Verdict
from .space import Axis, axes_of, with_values
from .trials import Trial, describe_search

Scoring = Callable[[Sequence[Sequence[Any]]], list[Verdict]]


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
            f"({', '.join(sorted(tuned))}), so there is no score to improve. "
            "`engine plugins NAME` shows what each step takes"
        )
    judged = affected[-1]
    if judged.teacher is None and not supply.gold:
        raise optimizer.error(f"tuning {judged.name} needs gold labels; name a file with --train")
    multi = supply.multi and judged.teacher in (None, GOLD)
    metrics = MULTI_LABEL_METRICS if multi else METRICS
    if (metric := optimizer.stage.metric) not in metrics:
        raise optimizer.error(f"{metric!r} is no metric of this task; {suggest(metric, metrics)}")
    return judged


def tune(
    optimizer: Step, steps: Sequence[Step], wire: Wire, fitter: Fitter, material: Material
) -> Tuning:
    stage = optimizer.stage
    assert isinstance(stage, Optimizer)
    judged = judged_step(optimizer, steps, material.teaching.supply())
    axes = axes_of(optimizer, steps)
    untuned = fitter.fit([needed_for([judged.name], steps)], material)[0][judged.name]

    def search(entry: Path) -> None:
        start = time.perf_counter()
        judge = Judge(optimizer, judged, steps, wire, material, fitter.seed, fitter.settled, fitter)
        with _scoring(judge, fitter.cluster) as scoring:
            trials = _trials(optimizer, axes, scoring, fitter.seed)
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


@contextmanager
def _scoring(judge: Judge, cluster: Crew | None) -> Iterator[Scoring]:
    if not cluster:
        yield judge
        return
    with cluster.hired(evolve(judge, fitter=None), judge.settled.values()) as mapper:

        def spread(candidates: Sequence[Sequence[Any]]) -> list[Verdict]:
            share = math.ceil(len(candidates) / cluster.size)
            parts = (candidates[at : at + share] for at in range(0, len(candidates), share))
            return list(chain.from_iterable(mapper(parts)))

        yield spread


def _trials(optimizer: Step, axes: Sequence[Axis], scoring: Scoring, seed: int) -> list[Trial]:
    def decode(point: list[float]) -> list[Any]:
        return [axis.value(x) for axis, x in zip(axes, point, strict=True)]

    stage = optimizer.stage
    assert isinstance(stage, Optimizer)
    say(f"Searching with {optimizer.name}")
    sign = 1 if stage.metric in LOWER_IS_BETTER else -1
    search = stage.search(len(axes), np.random.default_rng(seed))
    known: dict[str, Verdict] = {}
    trials: list[Trial] = []
    start, costs = time.perf_counter(), None
    with progress(f"Searching with {optimizer.name}", stage.iterations) as advance:
        for iteration in range(1, stage.iterations + 1):
            try:
                population = np.asarray(next(search) if costs is None else search.send(costs))
            except StopIteration:
                break
            if population.shape[1:] != (len(axes),) or not (np.abs(population) <= 1 + 1e-9).all():
                raise EngineError(
                    f"{stage.name} must yield arrays of points by options, from -1 to 1"
                )
            points = population.tolist()
            keys = [repr(decode(point)) for point in points]
            new = {key: decode(p) for key, p in zip(keys, points, strict=True) if key not in known}
            if new:
                known.update(zip(new, scoring(list(new.values())), strict=True))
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
