"""What every format is turned into: named columns, and rows a frame at a time."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import polars as pl
from attrs import field, frozen

BATCH_ROWS = 50_000
BATCH_BYTES = 32_000_000

Row = Sequence[str | None]


@frozen
class Broken:
    """In place of a row that cannot be read."""

    line: int
    why: str


@frozen
class Chunk:
    frame: pl.DataFrame
    broken: dict[int, Broken] = field(factory=dict)
    """By position in the frame, where the row is all nulls."""


@frozen
class Table:
    name: str
    schema: dict[str, pl.DataType]
    chunks: Callable[[int], Iterator[Chunk]]
    """Reads from the top, at most so many rows at a time."""
    notes: dict[str, str] = field(factory=dict)
    """By subject; more may come while reading."""


def text_table(
    name: str, header: Sequence[str], rows: Callable[[], Iterable[Row | Broken]]
) -> Table:
    """A table of strings, so that no id becomes a float and no `NA` a missing value."""
    schema: dict[str, pl.DataType] = dict.fromkeys(distinct_names(header), pl.String())
    blank = [None] * len(schema)

    def piece(held: list[Row]) -> pl.DataFrame:
        columns = zip(schema, zip(*held, strict=True), strict=True)
        return pl.DataFrame({name: strings(cells) for name, cells in columns})

    def chunks(size: int) -> Iterator[Chunk]:
        source = iter(rows())
        while True:
            pieces: list[pl.DataFrame] = []
            broken: dict[int, Broken] = {}
            count, weight = 0, 0.0
            # Few rows at a time stay in the processor's cache while they are turned into columns.
            while weight < BATCH_BYTES and (held := list(islice(source, min(1000, size - count)))):
                broken |= {at: row for at, row in enumerate(held, count) if isinstance(row, Broken)}
                pieces.append(piece([blank if isinstance(row, Broken) else row for row in held]))
                count, weight = count + len(held), weight + pieces[-1].estimated_size()
            if not pieces:
                return
            yield Chunk(pl.concat(pieces, rechunk=True), broken)

    return Table(name, schema, chunks)


def distinct_names(header: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join(whole_characters(cell).split()) or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def whole_characters(text: str) -> str:
    """Joins the halves of each emoji, and puts U+FFFD for a half on its own."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def strings(cells: Sequence[str | None]) -> pl.Series:
    try:
        return pl.Series(cells, dtype=pl.String)
    except UnicodeEncodeError:
        return pl.Series([cell and whole_characters(cell) for cell in cells], dtype=pl.String)


def as_cell(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if value == value else None


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return strings([as_cell(value) for value in column.to_list()]).alias(column.name)
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)


def present(column: pl.Series) -> pl.Series:
    """Trimmed text, with null for the ways of writing a missing value. Not for posts."""
    cells = as_text(column).str.strip_chars()
    missing = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "null", "NULL", r"\N"]
    return cells.set(cells.is_in(missing).fill_null(False), None)


def numbers(column: pl.Series) -> pl.Series:
    """Floats, with a decimal point or comma, or as `78.1° W`; null for anything else."""
    cells = present(column).str.normalize("NFKC").str.replace_many({",": ".", "−": "-"})
    cells = cells.str.replace(r"^([\d.]+)[° ]*[SW]$", "-${1}").str.strip_chars_end("° NE")
    return cells.cast(pl.Float64, strict=False).fill_nan(None)
