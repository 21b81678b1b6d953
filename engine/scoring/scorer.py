"""Turning a batch of posts into its rows of `posts.parquet` and `aspects.parquet`."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from attrs import define, field, frozen

from ..answers import Answers
from ..batches import take
from ..fitting.rows import COLUMNS, Rows, digest, frame_digest
from ..fitting.workbench import FittedStep, Model, Workbench
from ..kinds import ASPECTS, PLACES, SENTIMENT, Kind, Target
from ..planning.wiring import last_giving
from ..store.cache import Cache

_TARGETS = {"post": pl.Int64, "aspect": pl.String, "start": pl.Int64, "end": pl.Int64}
_PRIVATE = (*COLUMNS[1:], "_split", "_part", "_print", "_drawn")


@frozen
class Duty:
    """A fitted step, and the rows that it answers for."""

    step: FittedStep
    rows: pl.Expr = field(factory=lambda: pl.lit(True))


@define
class Scorer:
    model: Model
    has_aspects: bool
    """Whether the data has an aspect column."""
    duties: Mapping[str, list[Duty]] = field(factory=dict)
    """By column prefix, who answers in place of the model's own step, or besides it."""
    cache: Cache | None = None
    checked_rows: int = 0
    """A step that only teaches answers the test rows whose first copy is among this many."""

    _seconds: Counter[str] = field(factory=Counter, init=False)

    def take_seconds(self, bench: Workbench) -> dict[str, float]:
        """The time that each step's answers took, since the last call."""
        self._seconds.update(bench.take_seconds())
        seconds, self._seconds = self._seconds, Counter()
        return dict(seconds)

    def last_giving(self, kind: Kind[Any]) -> str | None:
        return last_giving(kind, [fitted.step for fitted in self.model.values()])

    def steps(self) -> list[FittedStep]:
        return [*self.model.values(), *(duty.step for own in self.duties.values() for duty in own)]

    def score(self, batch: pl.DataFrame, bench: Workbench) -> tuple[pl.DataFrame, pl.DataFrame]:
        readable = batch.filter(pl.col("status") == "ok")
        rows = Rows.of(readable, self.has_aspects)
        identity = frame_digest(readable.select(COLUMNS)) if self.cache else ""
        targets = self._targets(readable, rows, identity, bench)
        posts = readable.select("row")
        aspects = targets.select(readable["row"].gather(targets["post"]), "aspect", "start", "end")
        gold = readable["gold"].gather(targets["post"])
        aspects = aspects.with_columns(gold if self.has_aspects else gold.clear(len(gold)))
        if "split" in readable:
            aspects = aspects.hstack(readable.select("group", "split")[targets["post"]])
        for name, duties in (
            {n: [Duty(s)] for n, s in self.model.items()} | dict(self.duties)
        ).items():
            step = duties[0].step
            if step.step.only_teaches:
                if not self.checked_rows:
                    continue
                checked = (pl.col("split") == "test") & (pl.col("group") < self.checked_rows)
                duties = [Duty(duty.step, duty.rows & checked) for duty in duties]
            if SENTIMENT in step.step.stage.gives:
                answers, of_aspects = self._answers(
                    duties, readable, rows, targets, identity, bench
                )
                posts = posts.hstack(_prefixed(answers, name))
                aspects = aspects.hstack(_prefixed(of_aspects, name))
            elif any(kind.columns for kind in step.step.stage.gives):
                found = self._cached((step.key, identity), _columns, step, rows, bench)
                posts = posts.hstack(_prefixed(found, name))
        if placer := self.last_giving(PLACES):
            posts = posts.with_columns(
                pl.col(f"{placer}.{key}").alias(key) for key in ("region", "latitude", "longitude")
            )
        if name_ := self.last_giving(SENTIMENT):
            posts, aspects = (_with_answer(table, name_) for table in (posts, aspects))
            posts = posts.with_columns(_status=self._status(posts, name_, rows, bench))
        posts = batch.drop(_PRIVATE, strict=False).join(posts, "row", "left", maintain_order="left")
        return posts.with_columns(status=pl.coalesce("^_status$", "status")).drop(
            "^_status$"
        ), aspects

    def _targets(
        self, readable: pl.DataFrame, rows: Rows, identity: str, bench: Workbench
    ) -> pl.DataFrame:
        if not self.has_aspects and (finder := self.last_giving(ASPECTS)):
            step = self.model[finder]
            return self._cached((step.key, identity, "aspects"), _found_aspects, step, rows, bench)
        post = pl.int_range(pl.len(), dtype=pl.Int64)
        given = readable.select(post=post, aspect="_aspect", start="_start", end="_end")
        return given.drop_nulls("aspect")

    def _answers(
        self,
        duties: list[Duty],
        readable: pl.DataFrame,
        rows: Rows,
        targets: pl.DataFrame,
        identity: str,
        bench: Workbench,
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A step's columns for the posts, and for their aspects."""
        post, source = np.arange(len(rows)), targets["post"].to_numpy(writable=True)
        if not self.has_aspects and any(duty.step.towards_aspects for duty in duties):
            spanned = targets["start"].is_not_null().to_numpy()
            asked = targets.filter(spanned)
            spans = [Target(*span) for span in asked.drop("post").iter_rows()]
            post, rows = (
                np.concatenate([post, source[spanned]]),
                rows.towards(source[spanned], spans),
            )
            source[spanned] = np.arange(len(readable), len(rows))
            identity += frame_digest(asked)
        parts = []
        for duty in duties:
            mine = np.flatnonzero(readable.with_columns(_mine=duty.rows)["_mine"].to_numpy()[post])
            key = (duty.step.key, identity, digest(mine.tobytes()))
            found = self._cached(key, _columns, duty.step, take(rows, mine), bench)
            parts.append(found.with_columns(_at=mine))
        every = pl.DataFrame({"_at": np.arange(len(rows))})
        joined = every.join(
            pl.concat(parts, how="diagonal_relaxed"), "_at", "left", maintain_order="left"
        )
        return joined.drop("_at").head(len(readable)), joined.drop("_at")[source]

    def _status(self, posts: pl.DataFrame, name: str, rows: Rows, bench: Workbench) -> pl.Series:
        status = np.full(len(rows), "ok", dtype=object)
        silent = np.flatnonzero(posts[f"{name}.label"].is_null().to_numpy())
        status[silent] = np.where(
            bench.english(take(rows.text, silent)), "no-answer", "not-english"
        )
        return pl.Series(status.tolist(), dtype=pl.String)

    def _cached(
        self,
        key: object,
        make: Callable[[FittedStep, Rows, Workbench], pl.DataFrame],
        step: FittedStep,
        rows: Rows,
        bench: Workbench,
    ) -> pl.DataFrame:
        """A table, whose seconds count as they did when it was made, so that runs compare."""
        if not self.cache:
            return make(step, rows, bench)

        def write(entry: Path) -> None:
            make(step, rows, bench).write_parquet(entry / "rows.parquet")
            (entry / "seconds.json").write_text(json.dumps(bench.take_seconds()))

        entry = self.cache.entry(digest(key, self.has_aspects), write)
        self._seconds.update(json.loads((entry / "seconds.json").read_bytes()))
        return pl.read_parquet(entry / "rows.parquet", glob=False)


def _found_aspects(step: FittedStep, rows: Rows, bench: Workbench) -> pl.DataFrame:
    found = enumerate(bench.value(step, ASPECTS, rows))
    table = [(post, *target) for post, targets in found for target in targets]
    return pl.DataFrame(table, schema=_TARGETS, orient="row")


def _columns(step: FittedStep, rows: Rows, bench: Workbench) -> pl.DataFrame:
    columns: list[pl.Series] = []
    for kind in step.step.stage.gives:
        if kind == SENTIMENT:
            columns.extend(_answer_columns(bench.value(step, SENTIMENT, rows)))
        elif kind.columns:
            columns.extend(pl.DataFrame(dict(kind.columns(bench.value(step, kind, rows)))))
    return pl.DataFrame(columns).cast({pl.Null: pl.String}).fill_nan(None)


def _answer_columns(answers: Answers) -> pl.DataFrame:
    columns: dict[str, Any] = {}
    if answers.multi:
        columns["label"] = pl.Series(answers.labels, dtype=pl.List(pl.String))
    else:
        columns["label"] = pl.Series(answers.classes).gather(answers.chosen.argmax(1))
    if answers.score is not None:
        columns["score"] = answers.score
    if answers.probabilities is not None:
        pairs = zip(answers.classes, answers.probabilities.T, strict=True)
        columns |= {f"p.{name}": chances for name, chances in pairs}
    table = pl.DataFrame(columns | answers.details)
    return table.select(pl.when(pl.Series(answers.answered)).then(pl.all()).name.keep())


def _prefixed(table: pl.DataFrame, step: str) -> pl.DataFrame:
    return table.rename(lambda column: f"{step}.{column}")


def _with_answer(table: pl.DataFrame, step: str) -> pl.DataFrame:
    label = table[f"{step}.label"]
    return table.with_columns(label.alias("labels" if label.dtype == pl.List else "sentiment"))
