"""Counts and shares for each value of some keys, such as each aspect in each period."""

import numpy as np
import polars as pl

from ..database import has_label
from ..measures.correction import ENOUGH, correct
from ..measures.shares import Jackknife, Shares, jackknife
from .study import Study, remembered

DOMINANT = 0.25
"""A cell is marked when one text or author makes up this much of it, with five posts or more."""
_UNIT = {"posts": "row", "distinct": "copies", "authors": "author"}


def counts(study: Study, *keys: str) -> pl.DataFrame:
    """A row for each cell, in the keys' order.

    The columns are the keys, `posts`, `distinct`, `days` (with posts; only by time or period),
    `authors` (only where shares count them) and `dominated_by` (`one text`, `one author` or null).
    """
    return _counts(study, keys)


def shares(
    study: Study, *keys: str, count: str | None = None, corrected: bool = True
) -> pl.DataFrame:
    """`counts` with a row for each label: `share`, `low`, `high`, `effective` and `corrected`.

    `effective` is the number of independent posts that the share is worth. A cell is corrected
    where the study has a random gold sample and enough of it lies in the cell.
    """
    return _shares(study, keys, count or study.count, corrected and study.sample_for(keys) > 0)


def estimate(
    study: Study, source: str, keys: tuple[str, ...], values: list[str], count: str
) -> Jackknife:
    """The means of `values` (SQL, from 0 to 1) in each cell of `source`, cell by cell.

    Groups of copies that look alike are counted together, so little leaves the database.
    """
    cell = _listed(keys)
    weight = f"1 / count(*) over (partition by {cell} author)" if count == "authors" else "1"
    size = "sum(w)" if count == "distinct" else "1"
    named = ", ".join(f"{value} as v{number}" for number, value in enumerate(values))
    parts = [f"v{number}" for number in range(len(values))]
    patterns = study.query(f"""
        with rows as (select {cell} copies, {weight} as w, {named} from {source}),
        texts as (
            select {cell} round(sum(w) / {size}, 9) as weight,
                {", ".join(f"round(sum(w * {part}) / {size}, 9) as {part}" for part in parts)}
            from rows group by {cell} copies),
        alike as (
            select {cell} weight, unnest(range({len(parts)})) as value,
                unnest([{", ".join(parts)}]) as part, count
            from (select *, count(*) as count from texts group by all))
        select dense_rank() over (order by {cell} value) - 1 as cell, weight::double,
            part::double, sum(count)::double
        from alike group by {cell} value, weight, part order by all""")
    found = jackknife(*(column.to_numpy() for column in patterns))
    if count != "authors":
        return found
    # A thousand texts by one author are still one author.
    authors = study.query(
        f"select count(distinct author) from {source} group by {cell} () order by {cell} 1"
    ).to_series()
    effective = np.minimum(found.shares.effective, np.repeat(authors.to_numpy(), len(values)))
    return found._replace(shares=Shares(found.mean, effective))


def _listed(keys: tuple[str, ...]) -> str:
    return "".join(f"{key}, " for key in keys)


def _source(keys: tuple[str, ...]) -> str:
    known = " and ".join(f"{key} is not null" for key in keys) or "true"
    return f"(from {'aspects' if 'aspect' in keys else 'posts'} where {known})"


@remembered
def _counts(study: Study, keys: tuple[str, ...]) -> pl.DataFrame:
    cell, source = _listed(keys), _source(keys)

    def summary(unit: str, size: str = "count(*)") -> pl.DataFrame:
        return study.query(f"""
            select {cell} sum(n)::bigint as total, count(*) as units,
                max(n) >= greatest(5, {DOMINANT} * sum(n)) as dominated
            from (select {cell} {size} as n from {source} group by {cell} {unit})
            group by {cell} () having count(*) > 0 order by {cell} total""")

    texts = summary("copies")
    frame = texts.select(*keys, posts="total", distinct="units")
    frame = frame.with_columns(pl.col(key).cast(pl.String) for key in keys)
    if {"time", "period"} & set(keys):
        frame = frame.with_columns(days=summary("day")["units"])
    mark = pl.when(texts["dominated"] & (study.count != "distinct")).then(pl.lit("one text"))
    if study.count == "authors":
        frame = frame.with_columns(authors=summary("author")["units"])
    elif study.has_authors:
        size = "count(*) filter (row = copies)" if study.count == "distinct" else "count(*)"
        return frame.with_columns(
            dominated_by=mark.when(summary("author", size)["dominated"]).then(pl.lit("one author"))
        )
    return frame.with_columns(dominated_by=mark)


@remembered
def _shares(study: Study, keys: tuple[str, ...], count: str, corrected: bool) -> pl.DataFrame:
    labels = pl.DataFrame({"label": study.classes}, schema={"label": pl.String})
    frame = counts(study, *keys).join(labels, how="cross", maintain_order="left_right")
    found, changed = Shares(np.zeros(0), np.ones(0)), np.zeros(len(frame), dtype=bool)
    if len(frame) and corrected:
        found, changed = _corrected(study, keys, count)
    elif len(frame):
        values = [f"{has_label('label', name, study.basis.multi)}::int" for name in study.classes]
        found = estimate(study, _source(keys), keys, values, count).shares
    low, high = found.interval()
    columns = {"share": found.share, "low": low, "high": high, "effective": found.effective}
    return frame.hstack(pl.DataFrame(columns | {"corrected": changed})).select(
        *keys, "label", "share", "low", "high", pl.exclude(*keys, "label", "share", "low", "high")
    )


def _corrected(study: Study, keys: tuple[str, ...], count: str) -> tuple[Shares, np.ndarray]:
    cell, source, unit = _listed(keys), _source(keys), _UNIT[count]
    plain = shares(study, *keys, count=count, corrected=False)
    share, effective = (plain[name].to_numpy().copy() for name in Shares._fields)
    changed = np.zeros(len(plain), dtype=bool)
    size = len(study.classes)
    chances = [f"f{number} / 100" for number in range(size)]
    gold = [f"{has_label('gold', name, study.basis.multi)}::double" for name in study.classes]
    table, means = study.sample_table(keys), (f"sum(w * {each}) / sum(w)" for each in chances)
    sample = study.query(f"""
        with rows as (
            select *, 1 / count(*) over (partition by {cell} {unit}) as w from {source}
            where {unit} in (select {unit} from {source} semi join {table} using (item)))
        select {"".join(f"{key}::varchar as {key}, " for key in keys)} copies,
            sum(w * worth) as weight,
            [{", ".join(gold)}]::double[{size}] as actual,
            [{", ".join(means)}]::double[{size}] as predicted
        from rows join {table} using (item)
        group by {cell} copies, item, gold order by all""")
    if sample.is_empty():
        return Shares(share, effective), changed
    overall = estimate(study, source, keys, chances, count)
    cells = counts(study, *keys)
    position = {row[: len(keys)]: number for number, row in enumerate(cells.iter_rows())}
    for values, rows in sample.group_by(keys) if keys else [((), sample)]:
        if rows["copies"].n_unique() < ENOUGH:
            continue
        at = slice(position[values] * size, (position[values] + 1) * size)
        share[at], effective[at] = correct(
            rows["actual"].to_numpy(),
            rows["predicted"].to_numpy(),
            overall.mean[at],
            overall.variance[at],
            rows["weight"].to_numpy(),
            rows["copies"].to_numpy(),
        )
        if not study.basis.multi:
            share[at] /= share[at].sum()
        changed[at] = True
    return Shares(share, effective), changed
