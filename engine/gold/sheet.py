"""A file of labels for some posts, as `engine sample` draws it and a spreadsheet leaves it."""

import difflib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ..answers import in_order
from ..errors import EngineError, some_of
from ..planning.blocks import Data
from ..reading.columns import match
from ..reading.files import File, find_files
from ..reading.formats import open_table
from ..reading.labels import gold_labels, read_flags
from ..reading.repair import repair
from ..reading.spans import find_spans
from ..reading.tables import BATCH_ROWS, as_text, numbers, present
from .labels import Gold
from .slips import meant_labels

COMPARED = 1000
"""Only the start of a post is compared, since a spreadsheet cuts long cells."""
SKIPS = ("skip", "skipped")
NONE = "(none of these)"
"""In a sheet with a column for each label, the last of those, for a post that has no label."""
CHOICES = "choices"
"""A workbook's hidden sheet, which lists the labels of its drop-down."""


class Sheet(NamedTuple):
    rows: pl.DataFrame
    """`row`, `text`, `_aspect` and `gold`, which is a list if there is a column for each label."""
    offered: frozenset[str]
    """Names that are known to be labels."""

    @property
    def multi(self) -> bool:
        return self.rows["gold"].dtype == pl.List


def read_sheet(data: Data) -> Sheet:
    assert data.gold
    sheets = [_read(file, data.label_names) for file in find_files([data.gold])]
    if len({sheet.multi for sheet in sheets}) > 1:
        raise EngineError("data.gold: some of its files have one label a post, and some several")
    rows = pl.concat(sheet.rows for sheet in sheets)
    if not rows["gold"].count():
        raise EngineError(f"data.gold: no row of {data.gold.name} has a label yet")
    return Sheet(rows, frozenset().union(*(sheet.offered for sheet in sheets)))


def _read(file: File, codes: Mapping[str, str]) -> Sheet:
    table = open_table(file, "text", ("row", "label"))
    chunks = (chunk.frame for chunk in table.chunks(BATCH_ROWS))
    frame = pl.concat([pl.DataFrame(schema=table.schema), *chunks])
    found = {name: match(name, frame.columns) for name in ("row", "text", "label", "aspect", NONE)}
    cells = {name: as_text(frame[column]) for name, column in found.items() if column}
    for name in ("row", "text") if NONE in cells else ("row", "text", "label"):
        if name not in cells:
            raise EngineError(
                f"data.gold: {table.name} has no column {name!r}; it needs row, text and label, "
                "as `engine sample` writes them"
            )
    if last := found[NONE]:
        names = _label_columns(frame, last, set(found.values()), table.name)
        ticks = [*frame.select(names), cells[NONE].alias(NONE)]
        gold = gold_labels(ticks, codes, multi=True, option="gold").list.filter(
            pl.element() != NONE
        )
    else:
        names = [*codes.values(), *_choices(file)]
        gold = gold_labels([cells["label"]], codes, multi=False).replace(SKIPS, None)
    aspect = present(cells.get("aspect", cells["text"].clear(len(frame))))
    rows = {
        "row": numbers(cells["row"].str.replace_all(r"[,.\s](\d{3})\b", "$1")),
        "text": repair(cells["text"]),
        "gold": gold,
        "_aspect": aspect.str.strip_prefix("'"),
    }
    offered = frozenset(filter(None, as_labels(names, codes)))
    return Sheet(pl.DataFrame(rows).cast({"row": pl.Int64}, strict=False), offered)


def _label_columns(frame: pl.DataFrame, last: str, others: set[str | None], file: str) -> list[str]:
    end = frame.columns.index(last)
    for column in frame.get_columns()[end:]:
        if column.name not in others and read_flags(column).any():
            raise EngineError(
                f"data.gold: in {file}, {column.name!r} has ticks but stands right of {NONE!r}; "
                "move it to the left if it is a label, or else remove it"
            )
    return [name for name in frame.columns[:end] if name not in others]


def _choices(file: File) -> list[str]:
    if file.ending != ".xlsx" or file.start()[:2] != b"PK":
        return []
    import fastexcel

    with file.open() as stream:
        book = fastexcel.read_excel(stream.read())
    if CHOICES not in book.sheet_names:
        return []
    cells = book.load_sheet(CHOICES, header_row=None, dtypes="string").to_polars()
    return [name for column in cells for name in column.drop_nulls()]


def as_labels(names: Sequence[str], codes: Mapping[str, str]) -> list[str | None]:
    """The names as they are read from a sheet."""
    return gold_labels([pl.Series(names, dtype=pl.String)], codes, multi=False).to_list()


def match_gold(data: Data, sheet: Sheet, posts: pl.LazyFrame, has_aspects: bool) -> Gold:
    """The labels whose rows still hold the same post, with slips of the keyboard put right."""
    file, rows = Path(str(data.gold)).name, sheet.rows
    notes = []

    def leave_out(rows: pl.DataFrame, wrong: pl.Expr | pl.Series, why: str) -> pl.DataFrame:
        if lost := rows.filter(wrong)["row"].unique().sort().to_list():
            notes.append(f"{file}: left out, since {why}: {some_of(lost, 'row')}.")
        return rows.filter(~wrong)

    if blank := rows["gold"].null_count():
        notes.append(f"{file}: {blank:,} of {len(rows):,} rows have no label.")
    wanted = posts.filter(pl.col("row").is_in(rows["row"].implode()))
    rows = rows.drop_nulls("gold").join(
        wanted.select("row", "repaired", "status").collect(), "row", "left", maintain_order="left"
    )
    rows = leave_out(rows, pl.col("status").eq_missing("filtered"), "the post is filtered out")
    pairs = rows.select("text", "repaired").iter_rows()
    same = pl.Series([_same_post(*pair) for pair in pairs], dtype=pl.Boolean)
    rows = leave_out(rows, ~same, "the text is not that of the post in that row")
    if 2 * same.sum() < len(same):
        raise EngineError(
            f"{notes[-1]} That is most of its rows: give the data that the sample was drawn from, "
            "in the same order, and sort the sheet only by whole rows."
        )
    if not sheet.multi:
        meanings = meant_labels(rows["gold"].to_list(), sheet.offered)
        slips = {typed: meant for typed, meant in meanings.items() if meant != typed}
        if mended := [f"{typed!r} as {meant}" for typed, meant in slips.items() if meant]:
            notes.append(f"{file}: read {some_of(mended)}.")
        unclear = some_of([repr(typed) for typed, meant in slips.items() if not meant])
        rows = rows.with_columns(pl.col("gold").replace(meanings))
        rows = leave_out(rows, pl.col("gold").is_null(), f"the label is unclear ({unclear})")
        if words := [typed for typed in slips if typed.isalpha() and not sheet.offered]:
            hint = f"{{{words[0]}: {words[0]}}}"
            notes.append(f"To keep such a label as typed, name it: data.label_names={hint}")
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
    classes = in_order(sorted(sheet.offered if sheet.multi else rows["gold"]))
    return Gold(file, labels, classes, data.gold_is_random, tuple(notes))


def _same_post(typed: str | None, post: str | None) -> bool:
    if typed is None or post is None:
        return False
    # Saved in a narrow encoding, a sheet keeps only its plain letters for certain.
    ignored = r"[\W_]" if max(typed, default="") > "\u2200" or "?" not in typed else "[^a-z0-9]"
    first, second = (re.sub(ignored, "", text.lower())[:COMPARED] for text in (typed, post))
    return first == second or difflib.SequenceMatcher(None, first, second, False).ratio() >= 0.95
