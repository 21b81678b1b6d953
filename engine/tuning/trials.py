"""The candidates that a search tried, and what the report shows of them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from attrs import frozen

from ..exhibits import Exhibit, Note, Piece
from ..planning.options import spell
from ..planning.pipeline import GOLD, Step
from ..stages import Optimizer
from .space import Axis


@frozen
class Trial:
    iteration: int
    point: list[float]
    cost: float
    score: float | None
    failure: str | None = None


def describe_search(
    optimizer: Step, judged: Step, axes: Sequence[Axis], trials: Sequence[Trial]
) -> tuple[Piece, ...]:
    stage = optimizer.stage
    assert isinstance(stage, Optimizer)
    measure = stage.metric.replace("_", " ")
    if judged.teacher not in (None, GOLD):
        measure = f"agreement with {judged.teacher} ({measure})".replace(" (accuracy)", "")
    where = f"{stage.folds} folds of the training rows" if stage.folds else "validation rows"
    best = min(trials, key=lambda trial: trial.cost)
    distinct = {repr(_values(axes, trial)): trial for trial in reversed(trials)}
    chosen = ", ".join(f"{name} = {_short(value)}" for name, value in _values(axes, best).items())
    notes = [
        f"It scored {len(distinct)} distinct candidates by {judged.name}'s {measure} on {where}, "
        f"and chose {chosen}. That best score, {best.score:.3f}, is flattered by the choosing; "
        "the test rows are not."
    ]
    if failed := [trial for trial in distinct.values() if trial.failure]:
        notes.append(f"{len(failed)} candidates failed and counted as worst: {failed[-1].failure}")
    if stage.seconds and (done := trials[-1].iteration) < stage.iterations:
        notes.append(
            f"The time budget ended the search after {done} of {stage.iterations} iterations."
        )
    return (*map(Note, notes), _convergence(trials, measure), _tried(axes, trials, measure))


def _values(axes: Sequence[Axis], trial: Trial) -> dict[str, Any]:
    values = {axis.name: spell(axis.value(x)) for axis, x in zip(axes, trial.point, strict=True)}
    return {name: v if type(v) in (int, float) else str(v) for name, v in values.items()}


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _score_axis(measure: str) -> dict[str, Any]:
    return {"field": "score", "type": "quantitative", "title": measure, "scale": {"zero": False}}


def _convergence(trials: Sequence[Trial], measure: str) -> Exhibit:
    rows, best = [], trials[0]
    for iteration, group in groupby(trials, key=lambda trial: trial.iteration):
        population = list(group)
        best = min([best, *population], key=lambda trial: trial.cost)
        scores = [trial.score for trial in population if trial.score is not None]
        mean = sum(scores) / len(scores) if scores else None
        rows.append({"iteration": iteration, "best so far": best.score, "mean": mean})
    chart = {
        "transform": [{"fold": ["best so far", "mean"], "as": ["line", "score"]}],
        "mark": {"type": "line", "point": True},
        "encoding": {
            "x": {"field": "iteration", "type": "quantitative", "axis": {"tickMinStep": 1}},
            "y": _score_axis(measure),
            "color": {"field": "line", "type": "nominal", "title": None},
        },
    }
    return Exhibit("convergence", "Convergence", rows, chart)


def _tried(axes: Sequence[Axis], trials: Sequence[Trial], measure: str) -> Exhibit:
    rows = [
        {"iteration": t.iteration, **_values(axes, t), "score": t.score, "failure": t.failure}
        for t in trials
    ]
    panels = [
        {
            "width": 220,
            "height": 150,
            "mark": {"type": "circle"},
            "encoding": {
                "x": {
                    "field": axis.name.replace(".", "\\."),
                    "title": axis.name,
                    "type": "nominal" if axis.span.choices else "quantitative",
                    "scale": {"type": "log"} if axis.span.log else {},
                },
                "y": _score_axis(measure),
                "color": {"field": "iteration", "type": "quantitative"},
            },
        }
        for axis in axes
    ]
    return Exhibit("trials", "The values tried", rows, {"columns": 2, "concat": panels})
