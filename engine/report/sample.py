"""The gold labels that can correct shares. Each stands for every copy of its text."""

from typing import NamedTuple

import duckdb
import polars as pl

from ..measures.inclusion import bunched, chances

STRETCHES = 1000


class GoldSample(NamedTuple):
    labels: int = 0
    texts: int = 0
    bunched: bool = False


def create_sample(
    connection: duckdb.DuckDBPyConnection, name: str, rows: str, labels: int
) -> GoldSample:
    """Make the table `name`: each label's `item`, `gold`, and `worth` in texts like it.

    `rows` is a query for all that could have been drawn: `row`, `gold`, and `item`, which copies
    share. `labels` is how many of them have gold.
    """
    connection.execute(f"""
        create temp table texts as
        select item, count(*) as copies, min(row) as row, count(gold) as labels
        from ({rows}) group by item""")
    alike = connection.sql(f"""
        select copies, row * {STRETCHES} // (select max(row) + 1 from texts) as stretch,
            count(*), count(*) filter (labels > 0)
        from texts group by all order by all""")
    copies, stretch, texts, labelled = pl.DataFrame(alike.pl()).to_numpy().T
    chance = chances(copies, texts, labelled.sum())
    known = dict(zip(copies[labelled > 0].tolist(), chance[labelled > 0].tolist(), strict=True))
    connection.execute(
        f"""create temp table {name} as
        select item, gold, 1 / chance / labels as worth
        from (from ({rows}) where gold is not null) join texts using (item)
            join (select unnest(?::bigint[]) as copies, unnest(?::double[]) as chance)
                using (copies)""",
        [list(known), list(known.values())],
    )
    connection.execute("drop table texts")
    return GoldSample(labels, int(labelled.sum()), bunched(stretch, texts * chance, labelled))
