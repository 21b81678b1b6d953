"""CSV, TSV and plain text. The separator is the one under which a row names the text column."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ..errors import EngineError
from .columns import names_text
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
    if first.count("\0") > len(first) / 50:
        raise EngineError(f"{file.name} is not text; save it as UTF-8 CSV, xlsx, Parquet or JSON")

    declared = re.fullmatch(r'"?sep=(.)"?[,;\r\n]*', first, re.IGNORECASE)
    lines = head[:_TITLE_ROWS]
    layouts = []
    for separator in declared[1] if declared else ",\t;|":
        rows = [next(csv.reader([line], delimiter=separator), []) for line in lines]
        at = find_header(rows, text)
        named = names_text(rows[at], text)
        layouts.append(((named, len(rows[at]) > 1, -at * named, len(rows[at])), at, separator))
    (named, *_), at, separator = max(layouts, key=lambda layout: layout[0])

    dialect: dict[str, Any] = {
        "delimiter": separator,
        "skipinitialspace": f"{separator} " in head[at] and separator != "\t",
    }
    reader = csv.reader(head[at:], **dialect)
    header = next(reader)
    top = at + reader.line_num
    if is_numbered(text) and not named:
        header, top = [""] * len(header), at
        header = [f"column_{number}" for number in range(1, len(header) + 1)]

    def faults(dialect: dict[str, Any]) -> int:
        return sum(isinstance(row, Broken) for row in _rows(head[top:], header, dialect, 0, False))

    if file.ending == ".txt" and not (
        text or (named and _is_table(head, at, header, faults(dialect)))
    ):
        return text_table(file.name, ["text"], lambda: _lines(file))
    if faults(dialect | _BACKSLASHED) < faults(dialect) and '\\"' in "".join(head):
        dialect |= _BACKSLASHED

    def read() -> Iterator[Row | Broken]:
        with file.text() as stream:
            yield from _rows(islice(stream, top, None), header, dialect, top, True)

    return text_table(file.name, header, read)


def _is_table(head: list[str], at: int, header: list[str], faults: int) -> bool:
    """Whether a `.txt` file has a header, rather than a post that says `tweet` between commas."""
    return faults < len(head[at:]) / 4 and (at == 0 or len(header) > 1 < len(head[at + 1 :]))


def is_numbered(text: str | None) -> bool:
    """Whether `data.text` counts the columns, as it does for a file with no header."""
    return bool(re.fullmatch(r"column_\d+", text or ""))


def find_header(rows: Sequence[Sequence[str]], text: str | None) -> int:
    """Which row is the header: titles above it have fewer cells, or name no text column."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:_TITLE_ROWS]]
    for at, count in enumerate(filled):
        # Below a full row, a cell that says `text` is somebody's data.
        above = max(filled[:at], default=0)
        is_title = (
            count == 1
            and any(
                n > 1 and names_text(row, text)
                for n, row in zip(filled[at:], rows[at:], strict=False)
            )
            and len(set(filled[at + 1 :]) - {0, 1}) == 1
            and filled[-1] > 1
        )
        if names_text(rows[at], text) and (count > above or above <= 2) and not is_title:
            return at
    usual = max(set(filled) - {0}, key=filled.count, default=0)
    return next(at for at, count in enumerate(filled) if count >= min(usual, 2))


def _lines(file: File) -> Iterator[Row]:
    with file.text() as stream:
        yield from ([line.rstrip("\r\n")] for line in stream if line.strip())


def _rows(
    source: Iterable[str], header: list[str], dialect: dict[str, Any], line: int, mend: bool
) -> Iterator[Row | Broken]:
    """Strict parsing, so that a stray quote costs one line and never swallows those after it."""
    lines = iter(source)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while again:
            taken.append(again.popleft())
            yield taken[-1]
        for each in lines:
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
            again.extendleft(reversed(taken[1:]))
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
