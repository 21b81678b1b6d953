"""Dealing groups of copies into parts and folds, and choosing the posts to fit on."""

from pathlib import Path
from typing import NamedTuple

import duckdb
import polars as pl

from .copies import GROUPS

# Groups are shuffled by their order in the file, so that a post's words do not decide its side.
# Labelled groups are dealt apart from the rest, so that each part gets its share of them.
_SPLIT = """
CREATE TABLE sides AS
WITH groups AS (
    SELECT grp, bool_or(gold) AS gold, max(_split) AS given, min(_split) = 'test' AS tested,
        bool_or(print IN (SELECT print FROM learnt)) AS learnt,
        bool_or(row IN (SELECT row FROM drawn)) AS drawn,
        ('0x' || left(md5($seed || ':' || row_number() OVER (ORDER BY grp)), 15))::BIGINT AS lot
    FROM grouped GROUP BY grp
), dealt AS (
    SELECT *, row_number() OVER (pile ORDER BY lot) - 1 AS place, count(*) OVER pile AS size,
        row_number() OVER (PARTITION BY gold OR drawn ORDER BY lot) - 1 AS turn
    FROM groups WINDOW pile AS (PARTITION BY gold, tested)
), parts AS (
    SELECT *, CASE
        WHEN learnt THEN 'train'
        WHEN tested OR (drawn AND $drawn_is_test) OR place < round($test * size) THEN 'test'
        WHEN given = 'validation' THEN 'validation'
        WHEN place < round($test * size) + round($validation * size) THEN 'validation'
        ELSE 'train' END AS part
    FROM dealt
)
SELECT row, grp AS "group", print AS _print, lot AS _lot, (turn % $folds)::INTEGER AS fold,
    drawn AS _drawn, CASE
    WHEN learnt THEN 'train'
    WHEN drawn AND $drawn_is_test THEN 'test'
    WHEN _split = 'train' THEN if(part = 'validation' AND given = 'train', part, _split)
    ELSE coalesce(_split, part) END AS _part
FROM grouped JOIN parts USING (grp)
"""
# The lowest lots went to validation, so the sample goes by their remainders.
_SAMPLE = """
SELECT first(row ORDER BY _cut, row) AS row
FROM posts JOIN sides USING (row) WHERE _part != 'test'
GROUP BY "group", _part, _aspect, _start, gold
ORDER BY gold IS NULL, min(_lot) % 1000000007, 1 LIMIT $size
"""
_FEW_DRAWN = """
SELECT 2 * count(DISTINCT "group") FILTER (_drawn) <= count(DISTINCT "group") FROM sides
"""
_OVERLAP = """
SELECT count(*) FROM sides
WHERE _part = 'test' AND "group" IN (SELECT "group" FROM sides WHERE _part != 'test')
"""


class Sizes(NamedTuple):
    test: float
    validation: float
    """Shares of the groups that a split column leaves open."""
    folds: int | None
    sample: int


class Dealt(NamedTuple):
    sample: pl.Series
    """The rows to fit on: one of each group of copies, and no test row."""
    few_drawn: bool
    """Whether a gold file labels at most half of the groups."""
    overlap: int
    """The test rows that a split column puts on the other side from their copies."""


def deal(
    database: duckdb.DuckDBPyConnection, sizes: Sizes, seed: int, teaches: bool, sides: Path
) -> Dealt:
    """Write each row's group, part and fold to `sides`.

    The database holds `posts`, the prints that a model has `learnt`, and the rows `drawn` for a
    gold file.
    """
    parts = {"test": sizes.test, "validation": sizes.validation, "folds": sizes.folds}
    choices = parts | {"seed": str(seed), "drawn_is_test": not teaches}
    database.execute(GROUPS)
    database.execute(_SPLIT, choices)
    database.sql("SELECT * EXCLUDE (_lot) FROM sides ORDER BY row").write_parquet(str(sides))
    rows = database.execute(_SAMPLE, {"size": sizes.sample}).fetchnumpy()["row"]
    few, overlap = (database.execute(sql).fetchall()[0][0] for sql in (_FEW_DRAWN, _OVERLAP))
    return Dealt(pl.Series(rows, dtype=pl.Int64), few, overlap)
