"""`engine compare`: runs ranked on the test rows that they share, with paired intervals."""

import json
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import yaml
from attrs import frozen

from .answers import Answers
from .errors import EngineError, suggest
from .measures import resampling, scores
from .measures.scores import Floats
from .planning.pipeline import GOLD
from .store.folder import is_run
from .store.manifest import open_run


@frozen(eq=False)
class Entry:
    """One run's answers on its test rows."""

    folder: Path
    recipe: str
    """The same for runs that differ only in their seed."""
    against: str
    rows: pl.DataFrame
    """`row`, `aspect`, `text`, `group`, `truth` and `answer`."""
    seconds: float


def compare(folders: Iterable[str | PathLike[str]], metric: str = "macro_f1") -> pl.DataFrame:
    """A row for each pipeline, the best first. A folder of runs stands for all of them.

    Runs that differ only in their seed make one row, with their mean and standard deviation.
    """
    runs = [run for folder in map(Path, folders) for run in _runs_in(folder)]
    entries = [_entry(run) for run in {run.resolve(): run for run in runs}.values()]
    if not entries:
        raise EngineError("name the runs to compare")
    first = entries[0]
    for entry in entries[1:]:
        _refuse_unlike(first, entry)
    multi = first.rows["truth"].dtype == pl.List
    if metric not in (names := scores.MULTI_LABEL_METRICS if multi else scores.METRICS):
        raise EngineError(f"{metric!r} is no metric of this task; {suggest(metric, names)}")
    if metric in ("cross_entropy", "label_ranking_average_precision"):
        raise EngineError(f"runs are compared by their labels, and {metric} needs probabilities")
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.recipe, []).append(entry)
    results = [_result(group, metric, multi) for group in groups.values()]
    results.sort(
        key=lambda result: result[0]["score"], reverse=metric not in scores.LOWER_IS_BETTER
    )
    best, best_draws = results[0]
    rows = []
    for rank, (row, draws) in enumerate(results, 1):
        low, high = resampling.limits(draws - best_draws)
        paired = {"difference": row["score"] - best["score"], "difference_low": low}
        rows.append({"rank": rank, **row, **paired, "difference_high": high})
    return pl.DataFrame(rows, schema_overrides={"spread": pl.Float64})


def _runs_in(folder: Path) -> list[Path]:
    inside = [] if is_run(folder) else sorted(filter(is_run, folder.glob("[!.]*")))
    return inside or [folder]


def _entry(run: Path) -> Entry:
    saved = open_run(run)
    steps = [step for step in saved["steps"] if step["classes"]]
    if not steps:
        raise EngineError(f"no step of {run} gives labels, so it has nothing to compare")
    name, teacher = steps[-1]["step"]["name"], steps[-1]["teacher"]
    posts = pl.scan_parquet(run / "posts.parquet", glob=False)
    aspects = pl.scan_parquet(run / "aspects.parquet", glob=False)
    tables = [posts, aspects.join(posts.select("row", "text"), "row")]
    if (run / "held-out.parquet").exists():
        tables.append(pl.scan_parquet(run / "held-out.parquet", glob=False))
    for against in (GOLD, teacher or GOLD):
        for table in tables:
            truth = pl.col(GOLD if against == GOLD else f"{against}.label")
            rows = table.filter(pl.col("split") == "test", truth.is_not_null()).select(
                "row",
                "text",
                "group",
                aspect=pl.col("aspect") if table is tables[1] else pl.lit(""),
                truth=truth,
                answer=f"{name}.label",
            )
            if len(found := rows.sort("row", "aspect").collect()):
                seconds = json.loads((run / "metrics.json").read_bytes())["seconds"]
                recipe = _recipe(run, saved["teaching_hash"])
                return Entry(run, recipe, against, found, sum(seconds.values()))
    raise EngineError(f"{run} has no labelled test row; label a sample and give it as data.gold")


def _recipe(run: Path, taught: str) -> str:
    pipeline = yaml.safe_load((run / "pipeline.yaml").read_bytes())
    steps = {step["name"]: step for step in pipeline["steps"]}
    for key in [key for step in steps.values() for key in step.get("tune", ())]:
        name, _, option = key.partition(".")
        steps[name].pop(option, None)  # Each seed's search ends elsewhere.
    return json.dumps({**pipeline, "seed": None, "taught": taught}, default=str)


def _refuse_unlike(first: Entry, other: Entry) -> None:
    start = f"{first.folder} and {other.folder} cannot be compared"
    identity = ("row", "aspect", "text")
    if not first.rows.select(identity).equals(other.rows.select(identity)):
        raise EngineError(
            f"{start}: their test rows differ ({len(first.rows):,} and {len(other.rows):,} with a "
            "label). They need the same data and `split` block, and for gold labels of aspects, "
            "the same aspects."
        )
    if first.against != other.against or not first.rows["truth"].equals(other.rows["truth"]):
        raise EngineError(
            f"{start}: their test rows have other labels ({first.against}, {other.against}). Give "
            "both the same gold labels."
        )


def _counts(
    rows: pl.DataFrame, multi: bool
) -> tuple[Floats, Callable[[Floats], dict[str, Floats]]]:
    """Counts by bucket of copies, and what scores them. No answer is a wrong answer."""
    columns = [rows["truth"], rows["answer"]]
    if columns[0].dtype != columns[1].dtype:
        raise EngineError("a run's answers are not of the kind of its gold labels")
    seen = pl.concat([column.explode() if multi else column for column in columns])
    classes = seen.drop_nulls().unique().sort().to_list()
    truth, given = (Answers.from_labels(column.to_list(), classes, multi) for column in columns)
    bucket = (rows["group"].rank("dense") % resampling.BUCKETS).to_numpy()
    if multi:
        each = scores.label_counts(truth.chosen, given.chosen, given.chosen.astype(float))
        counts = np.zeros((resampling.BUCKETS, each.shape[1]))
        np.add.at(counts, bucket, each)
        return counts, scores.multi_label_scores
    counts = np.zeros((resampling.BUCKETS, len(classes) + 1, len(classes) + 1))
    np.add.at(counts, (bucket, truth.index, given.index), 1)
    return counts, scores.confusion_scores


def _result(group: list[Entry], metric: str, multi: bool) -> tuple[dict[str, Any], Floats]:
    counted = [_counts(entry.rows, multi) for entry in group]
    values = [float(measure(counts.sum(0))[metric]) for counts, measure in counted]
    draws = np.mean([resampling.draw(*pair)[metric] for pair in counted], axis=0)
    low, high = resampling.limits(draws)
    first = group[0]
    row = {
        "run": str(first.folder) + f" and {len(group) - 1} more" * (len(group) > 1),
        "runs": len(group),
        "against": first.against,
        "metric": "agreement" if (metric, first.against != GOLD) == ("accuracy", True) else metric,
        "n": len(first.rows),
        "score": float(np.mean(values)),
        "low": low,
        "high": high,
        "spread": float(np.std(values, ddof=1)) if values[1:] else None,
        "seconds": float(np.mean([entry.seconds for entry in group])),
    }
    return row, draws


def describe_comparison(table: pl.DataFrame) -> str:
    first = table.row(0, named=True)
    against = "against gold labels"
    if first["against"] != GOLD:
        against = f"as agreement with {first['against']}, which does not say who is right"
    cells = [("", "Run", "Score (95%)", "Spread", "Against the best (95%)", "Seconds")] + [
        (
            str(row["rank"]),
            row["run"],
            "{score:.3f} ({low:.3f} to {high:.3f})".format(**row),
            "" if row["spread"] is None else f"{row['spread']:.3f}",
            "{difference:+.3f} ({difference_low:+.3f} to {difference_high:+.3f})".format(**row)
            * (row["rank"] > 1),
            f"{row['seconds']:,.1f}",
        )
        for row in table.iter_rows(named=True)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    head = f"{first['metric'].replace('_', ' ')} on {first['n']:,} test rows, {against}."
    foot = "Intervals resample the test rows. The spread is the standard deviation over seeds."
    return "\n".join([head[0].upper() + head[1:], "", *lines, "", foot])
