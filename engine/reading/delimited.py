"""CSV, TSV and plain text. The separator is the one under which a row names the text column."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ..errors import EngineError
from .columns import names_text, usual_names
from .files import File
from .tables import Broken, Row, Table, text_table

_HEAD_LINES = 200
_TITLE_ROWS = 30
# Far above the longest post, so that an over-long one gets its own status.
_FIELD_LIMIT = 64_000_000
_BACKSLASHED: dict[str, Any] = {"escapechar": "\\"}


def delimited_table(file: File, text: str | None) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), _FIELD_LIMIT))
    with file.text() as stream:
        head = list(islice(stream, _HEAD_LINES))
    first = next((line for line in head if line.strip()), None)
    if first is None:
        return text_table(file.name, [text or "text"], list)
    if "".join(head).count("\0") > max(2, sum(map(len, head)) / 1000):
        raise EngineError(f"{file.name} is not text; save it as UTF-8 CSV, xlsx, Parquet or JSON")

    declared = re.fullmatch(r'"?sep=(.)"?[,;\r\n]*', first, re.IGNORECASE)
    layouts = [_layout(head, each, text) for each in (declared[1] if declared else ",\t;|")]
    _, at, dialect = max(layouts, key=lambda layout: layout[0])
    reader = csv.reader(head[at:], **dialect)
    header = next(reader)
    top = at + reader.line_num
    named = names_text(header, text)
    if is_numbered(text) and not named:
        header, top = [f"column_{number + 1}" for number in range(len(header))], 0
        at = 0

    def faults(dialect: dict[str, Any]) -> int:
        return sum(isinstance(row, Broken) for row in _rows(head[top:], header, dialect, 0, False))

    if file.ending == ".txt" and not text:
        # A post may well say `tweet` between commas, but the lines after it will not line up.
        lined_up = faults(dialect) < len(head[top:]) / 4
        if not (named and lined_up and (at == 0 or usual_names(header, text) > 1)):
            return text_table(file.name, ["text"], lambda: _lines(file))
    if faults(dialect | _BACKSLASHED) < faults(dialect) and '\\"' in "".join(head):
        dialect |= _BACKSLASHED

    def read() -> Iterator[Row | Broken]:
        with file.text() as stream:
            yield from _rows(islice(stream, top, None), header, dialect, top, True)

    table = text_table(file.name, header, read)
    if "".join(head[bool(declared) : at]).strip():
        table.notes["title"] = (
            f"{file.name}: line {at + 1} is the header; those above are left out."
        )
    return table


def _layout(
    head: list[str], separator: str, text: str | None
) -> tuple[tuple[int, ...], int, dict[str, Any]]:
    """How well a separator fits, the header's line under it, and the options of `csv.reader`."""
    rows = [next(csv.reader([line], delimiter=separator), []) for line in head[:_TITLE_ROWS]]
    at = find_header(rows, text)
    width = len(rows[at])
    alike = sum(len(row) == width for row in rows) if width > 1 else 0
    spaced = separator != "\t" and f"{separator} " in head[at] and not is_numbered(text)
    fit = (names_text(rows[at], text), usual_names(rows[at], text), alike, width)
    return fit, at, {"delimiter": separator, "skipinitialspace": spaced}


def is_numbered(text: str | None) -> bool:
    """Whether `data.text` counts the columns, as it does for a file with no header."""
    return bool(re.fullmatch(r"column_\d+", text or ""))


def find_header(rows: Sequence[Sequence[str]], text: str | None) -> int:
    """Which row is the header, below any titles: the one with most of the usual column names."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:_TITLE_ROWS]]
    usual = max(filter(None, filled), key=filled.count, default=0)
    ranks = {}
    above = 0
    for at, count in enumerate(filled):
        known = usual_names(rows[at], text)
        # Right below a row as full as its own, a lone `text` or `post` is somebody's data.
        if names_text(rows[at], text) and (count > above or above == 1 or known > 1):
            ranks[at] = (known, count >= usual)
        above = count and max(above, count)
    if ranks:
        return max(ranks, key=ranks.__getitem__)
    return next(at for at, count in enumerate(filled) if count >= min(usual, 2))


def _lines(file: File) -> Iterator[Row]:
    with file.text() as stream:
        yield from ([line.rstrip("\r\n")] for line in stream if line.strip())


def _rows(
    source: Iterable[str], header: list[str], dialect: dict[str, Any], line: int, mend: bool
) -> Iterator[Row | Broken]:
    """Strict parsing, so that a stray quote costs one line and never swallows those after it."""
    lines = iter(source)
    again: list[str] = []
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for each in chain(again, lines):
            taken.append(each)
            yield each

    width = len(header)
    while True:
        try:
            for cells in csv.reader(feed(), strict=True, **dialect):
                row = cells if len(cells) == width else _fit(cells, header, taken[0])
                if row is None:
                    if "".join(cells).strip():
                        yield Broken(line + 1, f"{len(cells)} fields, not {width}")
                # Empty rows, and the header again where files were joined, are no posts.
                elif width == 1 or (any(row) and row != header):
                    yield row
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            line += 1
            mended = _mend(taken[0], header, dialect) if mend else None
            yield mended or Broken(line, "a quote is left open")
            # The lines inside the stray quote stand alone; a new row may begin on the last.
            for inside in taken[1:-1]:
                yield from _rows([inside], header, dialect, line, mend)
                line += 1
            again = taken[1:][-1:]
            taken.clear()


def _fit(cells: list[str], header: list[str], line: str) -> list[str] | None:
    """A row of another width, if only empty or unnamed fields at its end make the difference."""
    width = len(header)
    if not cells or any(header[len(cells) :]):
        return None
    if not "".join(cells[width:]).strip() and (width > 1 or line.startswith('"')):
        return (cells + [""] * width)[:width]
    return [line.rstrip("\r\n")] if width == 1 else None


def _mend(line: str, header: list[str], dialect: dict[str, Any]) -> Row | None:
    """One line whose quotes are part of its text."""
    for quoting in (_BACKSLASHED, {"quoting": csv.QUOTE_NONE}):
        try:
            cells = next(csv.reader([line], strict=True, **(dialect | quoting)))
        except csv.Error:
            continue
        if row := _fit(cells, header, line):
            return row
    return None
