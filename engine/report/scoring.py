"""Scores each step's answers on the test rows, from counts summed in the database."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import polars as pl
from attrs import frozen

from ..answers import in_order
from ..database import Parquet, has_label, literal
from ..facts import SourceFacts, StepFacts
from ..measures import resampling, scores
from ..measures.scores import Floats
from ..measures.shares import Shares
from .basis import comparable, file_names, gold_origin, gold_source
from .study import Study

COPIED = 0.8
"""Gold labels this close to a lexicon's, by MCC, are taken for its own: people stay far below."""


@frozen(eq=False)
class Score:
    step: StepFacts
    against: str
    source: SourceFacts
    rows: Literal["data", "aspects", "train"]
    """The studied posts, their aspects, or the posts of the `train` file."""
    repeats: str | None
    """The lexicon step whose labels the gold ones repeat."""
    n: int
    classes: tuple[str, ...]
    values: dict[str, float]
    draws: dict[str, Floats]
    limits: dict[str, tuple[float, float]]
    per_class: dict[str, dict[str, float]]
    confusion: Floats | None

    @property
    def held_out(self) -> bool:
        return self.rows == "train"

    @property
    def noun(self) -> str:
        return "test aspect" if self.rows == "aspects" else "test post"

    @property
    def measure(self) -> str:
        """What the share of matching answers may be called."""
        return "accuracy" if self.against == "gold" and not self.repeats else "agreement"

    @property
    def reference(self) -> str:
        if self.against != "gold":
            return f"“{self.against}”" + (f" on {file_names(self.source)}" if self.held_out else "")
        repeats = f", which repeats the lexicon “{self.repeats}”" if self.repeats else ""
        return gold_source(self.source) + repeats

    def entry(self) -> dict[str, Any]:
        """As `metrics.json` has it."""
        file, column = gold_origin(self.source)
        origin = {"file": file, "column": column, "repeats": self.repeats}
        return {
            "step": self.step.name,
            "against": self.against,
            "split": "test",
            "n": self.n,
            **self.values,
            "measure": self.measure,
            "rows": self.rows,
            **(origin if self.against == "gold" else {}),
            "intervals": {
                key: {"low": low, "high": high} for key, (low, high) in self.limits.items()
            },
            "classes": self.per_class,
        }


def score_steps(study: Study) -> list[Score]:
    """Each step against gold, then each classifier against the step that it learnt from."""
    facts = study.facts
    steps = {step.name: step for step in facts.steps if step.classes}
    files = [(study.posts, facts.data)]
    if study.gold_aspects and "aspect" not in facts.data.columns:
        files.append((study.aspects, facts.data))
    if study.held_out and facts.train:
        files.append((study.held_out, facts.train))
    found = []
    for file, source in files:
        repeats = repeated_lexicon(study, file, source)
        for step in steps.values():
            if comparable(step, source):
                found.append(_score(study, file, source, step, None, repeats))
    for file, source in files:
        for step in steps.values():
            if teacher := steps.get(step.learnt_from or ""):
                found.append(_score(study, file, source, step, teacher, None))
    return [score for score in found if score]


def repeated_lexicon(study: Study, file: Parquet, source: SourceFacts) -> str | None:
    """The lexicon of the run that a gold column repeats, under whatever names, if there is one."""
    likeness = {}
    for step in study.facts.steps:
        if not (step.lexicon and step.kind == "labeler") or step.multi or source.multi:
            continue
        table = _confusion(study, file, "gold", step, source.classes, step.classes, "true").sum(0)
        if source.classes and table.sum() >= max(20, 10 * len(source.classes)):
            renamed = np.eye(len(step.classes))[table.argmax(1)].T @ table
            likeness[step.name] = float(scores.confusion_scores(renamed)["mcc"])
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= COPIED else None


def _score(
    study: Study,
    file: Parquet,
    source: SourceFacts,
    step: StepFacts,
    teacher: StepFacts | None,
    repeats: str | None,
) -> Score | None:
    truth = f"{teacher.name}.label" if teacher else "gold"
    classes = in_order((teacher or source).classes + step.classes)
    test = f"{file['split']} = 'test'"
    measure: Callable[[Floats], dict[str, Floats]]
    if step.multi:
        counts = _label_counts(study, file, truth, step, classes, test)
        measure, sizes, confusion = scores.multi_label_scores, counts[:, 0], None
        hits, actual, given = scores.split_label_counts(counts.sum(0))
    else:
        counts = _confusion(study, file, truth, step, classes, classes, test)
        measure, sizes, confusion = scores.confusion_scores, counts.sum((1, 2)), counts.sum(0)
        hits, actual, given = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    if not sizes.any():
        return None
    values = {name: float(value) for name, value in measure(counts.sum(0)).items()}
    draws = resampling.draw(counts, measure)
    rates = scores.class_scores(hits, actual, given)
    return Score(
        step=step,
        against=teacher.name if teacher else "gold",
        source=source,
        rows="data" if file is study.posts else "aspects" if file is study.aspects else "train",
        repeats=repeats,
        n=int(sizes.sum()),
        classes=classes,
        values=values,
        draws=draws,
        limits={name: _limits(name, value, draws[name], sizes) for name, value in values.items()},
        per_class={
            label: {name: float(rate[at]) for name, rate in rates.items()} | {"n": int(actual[at])}
            for at, label in enumerate(classes)
            if actual[at] or given[at]
        },
        confusion=confusion,
    )


def _limits(name: str, value: float, draws: Floats, sizes: Floats) -> tuple[float, float]:
    low, high = resampling.limits(draws)
    if high - low < 1e-9 and 0 <= value <= 1 and name != "cross_entropy":
        # Five right out of five has no spread to resample, and still proves little.
        effective = sizes.sum() ** 2 / (sizes**2).sum()
        low, high = map(float, Shares(np.array(value), effective).interval())
    return min(low, value), max(high, value)


def _rows(file: Parquet, truth: str, step: StepFacts, rows: str) -> tuple[str, str]:
    """SQL for a row's bucket, and for the rows that have both labels."""
    both = f"{file[truth]} is not null and {file[f'{step.name}.label']} is not null"
    bucket = f"(hash({file['group']}::bigint) % {resampling.BUCKETS})::int"
    return bucket, f"{file.sql} where {rows} and {both}"


def _confusion(
    study: Study,
    file: Parquet,
    truth: str,
    step: StepFacts,
    actual: tuple[str, ...],
    given: tuple[str, ...],
    rows: str,
) -> Floats:
    """Counts by bucket, true class and given class."""
    bucket, source = _rows(file, truth, step, rows)

    def position(column: str, classes: tuple[str, ...]) -> str:
        names = ", ".join(map(literal, classes))
        return f"list_position([{names}]::varchar[], {file[column]}::varchar) - 1"

    found = study.query(f"""
        select {bucket}, {position(truth, actual)} as actual,
            {position(f"{step.name}.label", given)} as given, count(*)
        from {source} group by all""")
    *at, size = found.drop_nulls().to_numpy().astype(np.int64).T
    counts = np.zeros((resampling.BUCKETS, len(actual), len(given)))
    counts[tuple(at)] = size
    return counts


def _label_counts(
    study: Study, file: Parquet, truth: str, step: StepFacts, classes: tuple[str, ...], rows: str
) -> Floats:
    """Sums of `scores.label_counts` by bucket."""
    bucket, source = _rows(file, truth, step, rows)
    actual = [f"{has_label(file[truth], label, True)}::double" for label in classes]
    given = [f"{has_label(file[f'{step.name}.label'], label, True)}::double" for label in classes]
    chance = [
        f"coalesce({file[f'{step.name}.p.{label}']}::double, {flag})"
        for label, flag in zip(classes, given, strict=True)
    ]
    columns = ", ".join(f"{sql} as v{at}" for at, sql in enumerate([*actual, *given, *chance]))
    counts = np.zeros((resampling.BUCKETS, 1 + len(scores.ROW_METRICS) + 3 * len(classes)))
    result = study.connection.sql(f"select {bucket}, {columns} from {source}")
    for batch in result.to_arrow_reader(50_000):
        values = pl.DataFrame(batch).to_numpy()
        true, chosen, chances = np.split(values[:, 1:], 3, axis=1)
        np.add.at(
            counts, values[:, 0].astype(int), scores.label_counts(true > 0, chosen > 0, chances)
        )
    return counts
