"""Opens a file as a table by its content. Spreadsheets, Parquet and frames are read here."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from ..errors import EngineError
from .columns import names_text
from .delimited import delimited_table, find_header, is_numbered
from .files import File
from .records import json_table
from .tables import Chunk, Table, as_cell, as_text, distinct_names, strings

_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*(\{\s*["}]|\]\s*$))')


def open_table(file: File, text: str | None, named: Sequence[str]) -> Table:
    """`named` lists the columns that the pipeline names, which in JSON may be dotted paths."""
    magic = file.start()
    if magic == b"PAR1":
        return _parquet(file)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _spreadsheet(file, text)
    with file.text() as stream:
        start = stream.read(1000)
    if file.ending in (".json", ".jsonl", ".ndjson", ".js") or _JSON.match(start):
        return json_table(file, text, named)
    return delimited_table(file, text)


def frame_table(frame: Any, name: str = "the frame") -> Table:
    """A polars or pandas frame."""
    if not isinstance(frame, pl.DataFrame):
        frame = _from_pandas(frame)
    flat = _flatten(frame)
    return Table(name, dict(flat.schema), lambda size: map(Chunk, flat.iter_slices(size)))


def _from_pandas(frame: Any) -> pl.DataFrame:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = {}
    for at, name in enumerate(distinct_names(map(str, frame.columns))):
        column = frame.iloc[:, at]
        if column.dtype.kind == "O":  # May hold anything, where Arrow wants one type.
            cells = zip(column.tolist(), column.isna().tolist(), strict=True)
            columns[name] = strings([None if gap else as_cell(cell) for cell, gap in cells])
        else:
            columns[name] = pl.Series(column)
    return pl.DataFrame(columns)


def _flatten(frame: pl.DataFrame) -> pl.DataFrame:
    """Nested fields become columns with dotted names."""

    def leaves(column: pl.Series) -> Iterator[pl.Series]:
        if column.dtype == pl.Struct:
            for inner in column.struct.unnest():
                yield from leaves(inner.alias(f"{column.name}.{inner.name}"))
        else:
            yield as_text(column) if column.dtype in (pl.Object, pl.Null) else column

    columns = [leaf for column in frame for leaf in leaves(column)]
    names = distinct_names(column.name for column in columns)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _parquet(file: File) -> Table:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    @contextmanager
    def opened() -> Iterator[Any]:
        with file.open() as stream:
            try:
                yield ParquetFile(stream, pre_buffer=False)
            except pyarrow.ArrowException as error:
                raise EngineError(f"{file.name} is a damaged Parquet file: {error}") from None

    def chunks(size: int) -> Iterator[Chunk]:
        with opened() as parquet:
            for batch in parquet.iter_batches(size, use_threads=False):
                yield Chunk(_flatten(pl.DataFrame(batch)))

    with opened() as parquet:
        empty = _flatten(pl.DataFrame(parquet.schema_arrow.empty_table()))
    return Table(file.name, dict(empty.schema), chunks)


def _spreadsheet(file: File, text: str | None) -> Table:
    """The first sheet that has a text column."""
    import fastexcel

    try:
        with file.open() as stream:
            book = fastexcel.read_excel(stream.read())
        sheets = {
            name: _sheet(book.load_sheet(name, header_row=None, dtypes="string").to_polars(), text)
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise EngineError(f"{file.name} cannot be read as a spreadsheet: {reason}") from None
    fitting = [name for name, sheet in sheets.items() if names_text(sheet.columns, text)]
    taken = (fitting or book.sheet_names)[0]
    table = frame_table(sheets[taken], file.name)
    if others := ", ".join(fitting[1:]):
        table.notes["sheets"] = f"{file.name}: only the sheet {taken} was read, and not {others}."
    return table


def _sheet(cells: pl.DataFrame, text: str | None) -> pl.DataFrame:
    if cells.is_empty():
        return pl.DataFrame()
    cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    head = [[cell or "" for cell in row] for row in cells.head(100).iter_rows()] or [[""]]
    at = find_header(head, text)
    numbered = is_numbered(text) and not names_text(head[at], text)
    rows = cells.slice(at + (not numbered))
    rows.columns = distinct_names([""] * cells.width if numbered else head[at])
    return rows
