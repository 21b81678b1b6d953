"""The posts that the report counts, as two narrow tables that every section queries.

`posts` has a row for each post with a counted label (each readable post, if there are no labels):
`row`, `copies` (its group), `author` (a hash), `label`, `day`, and the keys of breakdowns: `time`,
`period`, `region`, and `by0`, `by1`, ... for `report.by`. `aspects` has the same for each post and
`aspect`. Where shares are corrected, `f0`, `f1`, ... predict each class, and `item` joins a row to
the gold labels in `posts_sample` or `aspects_sample`.
"""

from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import duckdb
import polars as pl

from ..database import Parquet, has_label, literal
from ..facts import RunFacts
from .basis import choose_basis
from .privacy import names_people, scrub
from .sample import GoldSample, create_sample
from .wording import shortened

P = ParamSpec("P")
T = TypeVar("T")

READABLE = "('ok', 'no-answer', 'not-english')"
MOST_ASPECTS = 500
MOST_GROUPS = 50
OTHERS = "(all others)"


class Study:
    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path, facts: RunFacts):
        self.connection, self.facts = connection, facts
        self.posts = posts = Parquet.open(folder / "posts.parquet", "p")
        self.aspects = aspects = Parquet.open(folder / "aspects.parquet", "a")
        held_out = folder / "held-out.parquet"
        self.held_out = Parquet.open(held_out, "h") if held_out.exists() else None
        self.memo: dict[Any, Any] = {}
        readable = f"{posts.sql} where {posts['status']} in {READABLE}"
        self.readable, self.gold_posts = self.one(
            f"select count(*), count({posts['gold']}) from {readable}"
        )
        (self.gold_aspects,) = self.one(f"select count({aspects['gold']}) from {aspects.sql}")
        own_aspect = self._column(str(facts.data.columns.get("aspect", ""))) or ""
        self._post_item, self._aspect_item = _item(posts, own_aspect), _item(aspects, "aspect")
        self.samples = (
            self._sample("posts", posts, self._post_item, readable, self.gold_posts),
            self._sample("aspects", aspects, self._aspect_item, aspects.sql, self.gold_aspects),
        )
        self.basis = choose_basis(facts, self.readable, self.gold_posts, *self.samples)
        self.classes = self.basis.classes
        author = facts.data.columns.get("author")
        self._author = self._column(author) if isinstance(author, str) else None
        authors = facts.report.count == "authors"
        self.count = "posts" if authors and not self.has_authors else facts.report.count
        self.by = {
            f"by{number}": column
            for number, column in enumerate(dict.fromkeys(facts.report.by))
            if self._column(column)
        }
        """The keys of the user's breakdowns, and their columns."""
        self._create_posts()
        self._create_aspects()

    @property
    def has_authors(self) -> bool:
        return self._author is not None

    def sample_for(self, keys: Container[str]) -> int:
        """How many gold labels can correct a breakdown by these keys."""
        return self.basis.aspect_sample if "aspect" in keys else self.basis.sample

    def sample_table(self, keys: Container[str]) -> str:
        return "aspects_sample" if "aspect" in keys and not self.basis.borrowed else "posts_sample"

    def query(self, sql: str) -> pl.DataFrame:
        return pl.DataFrame(self.connection.sql(sql).pl())

    def one(self, sql: str) -> tuple[Any, ...]:
        return self.connection.execute(sql).fetchall()[0]

    def _column(self, name: str) -> str | None:
        """The name in `posts.parquet` of one of the user's columns."""
        name = self.facts.data.renamed.get(name, name)
        return name if name in self.posts else None

    def _sample(self, name: str, file: Parquet, item: str, source: str, labels: int) -> GoldSample:
        if not (labels and self.facts.data.random_gold):
            return GoldSample()
        rows = f"select {file['row']} as row, {item} as item, {file['gold']} as gold from {source}"
        return create_sample(self.connection, f"{name}_sample", rows, labels)

    def _create_posts(self) -> None:
        posts, report = self.posts, self.facts.report
        label = posts[self.basis.column] if self.classes else "null"
        counted = f"{label} is not null" if self.classes else "true"
        source = f"{posts.sql} where {posts['status']} in {READABLE} and {counted}"
        day = f"timezone({literal(report.timezone)}, {posts['date']}::timestamptz)::date"
        days, span = self.one(
            f"select count(*), max(day) - min(day) from (select distinct {day} as day"
            f" from {source} and {posts['date']} is not null)"
        )
        self.dated = days > 0
        self.every = report.every or _unit(days, span or 0)

        keys = ["null::varchar as period"]
        if report.periods:
            # Of periods that overlap, the later one takes the days that they share.
            periods = sorted(report.periods, key=lambda period: period.start)
            self._enum("period", [period.name for period in periods])
            cases = " ".join(
                f"when day between '{period.start}' and '{period.end}' then {literal(period.name)}"
                for period in reversed(periods)
            )
            keys = [f"(case {cases} end)::period as period"]
        for key, name in self.by.items():
            column = self._column(name) or name
            people = column == self._author or names_people(name)
            value = f"nullif(trim({posts[column]}::varchar), '')"
            named = self._named(key, value, source, MOST_GROUPS, "author" if people else None)
            keys.append(f"{named} as {key}")
        author = f"nullif({posts[self._author or '']}::varchar, '')" if self._author else "null"
        self.connection.execute(f"""
            create temp table posts as select
                {posts["row"]} as row, {posts["group"]} as copies,
                if({author} is null, hash({posts["row"]}), hash({author})) as author,
                {day} as day, date_trunc('{self.every}', day)::date as time,
                {posts["region"]}::varchar as region, {", ".join(keys)},
                {self._answers(posts, label, self._post_item, self.basis.sample)}
            from {source}""")

    def _create_aspects(self) -> None:
        aspects, step = self.aspects, self.basis.step
        answer = next((each for each in self.facts.steps if each.name == self.facts.answer), None)
        own_gold = self.gold_aspects > 0
        # A post's gold label says nothing of its aspects one by one, which a step may.
        if (
            step is None
            and not (own_gold or self.facts.report.labels)
            and answer
            and answer.towards_aspects
            and answer.multi == self.basis.multi
            and set(answer.classes) <= set(self.classes)
        ):
            step = answer
        self.aspect_step = step
        """The step whose labels are counted for aspects, or none for gold."""
        item = "posts.item" if self.basis.borrowed else self._aspect_item
        label = aspects[f"{step.name}.label"] if step else "posts.label"
        if own_gold and not step:
            label = aspects["gold"]
        source = f"{aspects.sql} where {aspects['aspect']} is not null"
        aspect = self._named("aspect", f"{aspects['aspect']}::varchar", source, MOST_ASPECTS)
        keys = ", ".join(["row", "copies", "author", "day", "time", "region", "period", *self.by])
        self.connection.execute(f"""
            create temp table aspects as select {aspect} as aspect, {keys},
                {self._answers(aspects, label, item, self.basis.aspect_sample)}
            from {aspects.sql} join posts on posts.row = {aspects["row"]}
            where {aspects["aspect"]} is not null
                and {f"{label} is not null" if self.classes else "true"}""")

    def _answers(self, file: Parquet, label: str, item: str, sample: int) -> str:
        """The column `label`, and those that a correction needs."""
        kind = "varchar[]" if self.basis.multi else "varchar"
        columns = [f"{label}::{kind} as label"]
        if not (sample and self.basis.step):
            return columns[0]
        for number, name in enumerate(self.classes):
            given = f"{has_label(label, name, self.basis.multi)}::int"
            chance = f"coalesce({file[f'{self.basis.step.name}.p.{name}']}::float, {given})"
            # Whole percents sum exactly and fall into few patterns.
            columns.append(f"round(100 * {chance})::utinyint as f{number}")
        return ", ".join([*columns, f"{item} as item"])

    def _named(self, key: str, value: str, source: str, most: int, alias: str | None = None) -> str:
        """SQL for a key that keeps the commonest values apart, in order, under safe names."""
        found = self.query(f"""
            select {value} as value from {source} and {value} is not null
            group by 1 order by count(*) desc, 1 limit {most}""")["value"].to_list()
        names = dict.fromkeys([OTHERS], "")
        for rank, text in enumerate(found, 1):
            name = f"{alias} {rank}" if alias else shortened(scrub(text), 60)
            names[f"{name} ({rank})" if name in names else name] = text
        ordered = [*list(names)[1:], OTHERS]
        self._enum(key, ordered)
        self._enum(f"{key}_values", found or [OTHERS])
        code = f"coalesce(enum_code(try_cast({value} as {key}_values)), {len(found)})"
        return f"if({value} is null, null, enum_range(null::{key})[{code}::int + 1])::{key}"

    def _enum(self, name: str, values: list[str]) -> None:
        listed = ", ".join(f"({number}, {literal(value)})" for number, value in enumerate(values))
        self.connection.execute(
            f"create type {name} as enum (select v from (values {listed}) t(n, v) order by n)"
        )


def remembered(work: Callable[Concatenate[Study, P], T]) -> Callable[Concatenate[Study, P], T]:
    """For results that more than one section needs. Arguments count by position only."""

    def recall(study: Study, /, *given: P.args, **named: P.kwargs) -> T:
        if (work, given) not in study.memo:
            study.memo[work, given] = work(study, *given, **named)
        return cast(T, study.memo[work, given])

    return recall


def _item(file: Parquet, aspect: str) -> str:
    """SQL for what a gold label is about: a group of copies, and an aspect if there is one."""
    return f"hash({file['group']}::bigint, lower(trim({file[aspect]}::varchar)))"


def _unit(days: int, span: int) -> str:
    """The finest unit that leaves a readable number of points, whatever the gaps."""
    if days <= 62 and span <= 190:
        return "day"
    return "week" if span <= 730 else "month"
