"""A file of labels for some posts, as `engine sample` draws it and a spreadsheet leaves it."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from ..answers import in_order
from ..errors import EngineError, some_of
from ..planning.blocks import Data
from ..reading.columns import match
from ..reading.files import find_files
from ..reading.formats import open_table
from ..reading.labels import gold_labels, read_flags
from ..reading.repair import repair
from ..reading.spans import find_spans
from ..reading.tables import BATCH_ROWS, as_text, numbers, present
from .labels import Gold
from .slips import meant_labels

COMPARED = 1000
"""Only the start of a post is compared, since a spreadsheet cuts long cells."""
_SKIPS = ["skip", "skipped", "unsure", "not sure", "n/a", "na", "idk"]
NONE = "(none of these)"
"""In a sheet with a column for each label, the column that marks a post with no label."""


def read_sheet(data: Data) -> pl.DataFrame:
    """Its rows as `row`, `text`, `_aspect` and `gold`, a list if there is a column a label."""
    assert data.gold
    sheets = []
    for file in find_files([data.gold]):
        table = open_table(file, "text", ("row", "label"))
        frame = pl.concat(
            [pl.DataFrame(schema=table.schema), *(each.frame for each in table.chunks(BATCH_ROWS))]
        )
        sheets.append(_read(frame, table.name, data.label_names))
    if len({sheet["gold"].dtype for sheet in sheets}) > 1:
        raise EngineError("data.gold: some of its files have one label a post, and some several")
    if not any(sheet["gold"].count() for sheet in sheets):
        raise EngineError(f"data.gold: no row of {data.gold.name} has a label yet")
    return pl.concat(sheets)


def _read(frame: pl.DataFrame, file: str, codes: Mapping[str, str]) -> pl.DataFrame:
    found = {name: match(name, frame.columns) for name in ("row", "text", "label", "aspect")}
    cells = {name: as_text(frame[column]) for name, column in found.items() if column}
    flags = [column for column in frame if column.name not in found.values() and _ticked(column)]
    multi = "label" not in cells and len(flags) > 1
    if missing := [name for name in ("row", "text", "label")[: 3 - multi] if name not in cells]:
        raise EngineError(
            f"data.gold: {file} has no column {missing[0]!r}; it needs row, text and label, as "
            "`engine sample` writes them"
        )
    gold = gold_labels(flags if multi else [cells["label"]], codes, multi=multi, option="gold")
    sheet = {
        "row": numbers(cells["row"].str.replace_all(r"[,.\s](\d{3})\b", "$1")),
        "text": repair(cells["text"]),
        "gold": gold.list.filter(pl.element() != NONE) if multi else gold.replace(_SKIPS, None),
        "_aspect": present(cells.get("aspect", cells["text"].clear(len(frame)))).str.strip_prefix(
            "'"
        ),
    }
    return pl.DataFrame(sheet).cast({"row": pl.Int64}, strict=False)


def _ticked(column: pl.Series) -> bool:
    """Whether it is a label's column, slips allowed, and not one of remarks."""
    return 2 * read_flags(column).count() >= present(column).count()


def match_gold(data: Data, sheet: pl.DataFrame, posts: pl.LazyFrame, has_aspects: bool) -> Gold:
    """The labels whose rows still hold the same post, with slips of the keyboard put right."""
    file, multi = Path(str(data.gold)).name, sheet["gold"].dtype == pl.List
    notes = []

    def leave_out(rows: pl.DataFrame, wrong: pl.Expr | pl.Series, why: str) -> pl.DataFrame:
        if lost := rows.filter(wrong)["row"].unique().sort().to_list():
            notes.append(f"{file}: left out, since {why}: {some_of(lost, 'row')}.")
        return rows.filter(~wrong)

    if blank := sheet["gold"].null_count():
        notes.append(f"{file}: {blank:,} of {len(sheet):,} rows have no label.")
    readable = posts.filter(pl.col("status") == "ok")
    wanted = readable.filter(pl.col("row").is_in(sheet["row"].implode()))
    rows = sheet.drop_nulls("gold").join(
        wanted.select("row", "repaired").collect(), "row", "left", maintain_order="left"
    )
    same = pl.Series([_same_post(*pair) for pair in rows.select("text", "repaired").iter_rows()])
    rows = leave_out(rows, ~same, "the text is not that of the post in that row")
    if 2 * same.sum() < len(same):
        raise EngineError(
            f"{notes[-1]} That is most of its rows: give the data that the sample was drawn from, "
            "in the same order, and sort the sheet only by whole rows."
        )
    if not multi:
        meanings = meant_labels(rows["gold"].to_list())
        slips = {typed: meant for typed, meant in meanings.items() if meant != typed}
        if mended := [f"{typed!r} as {meant}" for typed, meant in slips.items() if meant]:
            notes.append(f"{file}: read {some_of(mended)}.")
        unclear = some_of([repr(typed) for typed, meant in slips.items() if not meant])
        rows = rows.with_columns(pl.col("gold").replace(meanings))
        rows = leave_out(rows, pl.col("gold").is_null(), f"the label is unclear ({unclear})")
    if has_aspects:  # Each row of the data is already about one aspect.
        rows = rows.with_columns(_aspect=pl.lit(None, pl.String))
    twice = pl.col("gold").n_unique().over("row", "_aspect") > 1
    rows = leave_out(rows, twice, "it has two different labels")
    rows = rows.unique(["row", "_aspect"]).sort("row", "_aspect")
    if rows.is_empty():
        raise EngineError(" ".join([*notes, "No label is left."]))
    unknown = rows["row"].clear(len(rows))
    start, end = find_spans(rows["repaired"], rows["repaired"], rows["_aspect"], unknown, unknown)
    labels = rows.select("row", "gold", "_aspect", _start=start, _end=end)
    classes = in_order(sorted(rows["gold"].explode().drop_nulls() if multi else rows["gold"]))
    return Gold(file, labels, classes, data.gold_is_random, tuple(notes))


def _same_post(typed: str | None, post: str | None) -> bool:
    if typed is None or post is None:
        return False
    # Saved in a narrow encoding, a sheet keeps only its plain letters for certain.
    ignored = r"[\W_]" if max(typed, default="") > "\u2200" or "?" not in typed else "[^a-z0-9]"
    first, second = (re.sub(ignored, "", text.lower())[:COMPARED] for text in (typed, post))
    return first == second or difflib.SequenceMatcher(None, first, second, False).ratio() >= 0.95
