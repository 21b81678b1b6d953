"""JSON records as a table: a known export by its field paths, any other by dotted names."""

from collections.abc import Iterator, Sequence
from typing import Any

from .columns import is_annotation, names_text
from .exports import (
    EXPORTS,
    Export,
    Record,
    is_twitter_page,
    objects,
    reach,
    twitter_page,
    with_original,
)
from .files import File
from .json_values import json_values
from .tables import Broken, Row, Table, as_cell, text_table

SURVEYED_RECORDS = 5_000
MOST_FIELDS = 500
_DEPTH = 4


def json_table(file: File, text: str | None, named: Sequence[str]) -> Table:
    def records() -> Iterator[Record | Broken]:
        for value in json_values(file):
            if isinstance(value, dict):
                yield from _posts(value, text)
            else:
                yield value if isinstance(value, Broken) else {text or "text": value}

    export, paths = _survey(records(), named)
    known = list(export.fields) if export else []
    paths = [path for path in paths if path not in known] or ([] if export else [text or "text"])
    seen = {path.partition(".")[0] for path in paths} | set(paths)
    late: set[str] = set()

    def rows() -> Iterator[Row | Broken]:
        for record in records():
            if isinstance(record, Broken):
                yield record
                continue
            cells = [export.value(record, column) for column in known] if export else []
            yield list(map(as_cell, cells + [reach(record, path) for path in paths]))
            if not export and len(late) < 10 and not record.keys() <= seen:
                late.update(record.keys() - seen)
                seen.update(late)
                table.notes["late"] = (
                    f"{file.name}: fields that first appear far into the file are left out unless "
                    f"the data block names them: {', '.join(map(ascii, sorted(late)[:10]))}."
                )

    table = text_table(file.name, known + paths, rows)
    if export:
        table.notes["export"] = f"{file.name} was read as an export of {export.name}."
    return table


def _survey(
    records: Iterator[Record | Broken], named: Sequence[str]
) -> tuple[Export | None, list[str]]:
    """The export and fields of the first records, and of later ones if a named field is missing."""
    export = None
    paths: dict[str, None] = {}
    missing = set(named)
    for number, record in enumerate(records):
        if number >= SURVEYED_RECORDS and not missing:
            break
        if isinstance(record, Broken):
            continue
        if number < SURVEYED_RECORDS:
            export = export or next((each for each in EXPORTS if each.fits(record)), None)
            if len(paths) < MOST_FIELDS:
                paths.update(dict.fromkeys(record if export else _leaves(record, "", _DEPTH)))
        missing -= {
            path
            for path in missing
            if reach(record, path) is not None or path in (export.fields if export else paths)
        }
    kept = [path for path in paths if not export or is_annotation(path)][:MOST_FIELDS]
    # A field that is null in some records and an object in others needs no column of its own.
    parents = {path.rpartition(".")[0] for path in kept}
    kept = [path for path in kept if path not in parents]
    return export, list(dict.fromkeys(kept + [path for path in named if path not in missing]))


def _leaves(record: Record, prefix: str, depth: int) -> Iterator[str]:
    for key, value in record.items():
        if depth and value and isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.", depth - 1)
        else:
            yield prefix + key


def _posts(record: Record, text: str | None) -> Iterator[Record]:
    """The posts in a record: itself, unless it is a page of results or a whole table."""
    if isinstance(record.get(text or "text"), str):
        yield with_original(record)
    elif is_twitter_page(record):
        yield from twitter_page(record)
    elif "columns" in record and isinstance(record.get("data"), list):  # pandas, orient="split"
        rows = (row for row in record["data"] if isinstance(row, list))
        yield from (dict(zip(map(str, record["columns"]), row, strict=False)) for row in rows)
    elif (columns := _columns(record, text)) is not None:
        for key in max(columns.values(), key=len):
            yield {name: column.get(key) for name, column in columns.items()}
    elif text and (spread := _spread(record, text.split("."))):
        yield from spread
    else:
        yield from map(with_original, _inside(record, text, _DEPTH) or [record])


def _columns(record: Record, text: str | None) -> dict[str, dict[Any, Any]] | None:
    """A table stored by column, which is pandas's default."""
    if not all(isinstance(v, dict | list) for v in record.values()) or not names_text(record, text):
        return None
    columns = {k: dict(enumerate(v)) if isinstance(v, list) else v for k, v in record.items()}
    cells = next(v for k, v in columns.items() if names_text([k], text))
    is_record = names_text(map(str, cells), None) or objects(list(cells.values()))
    return None if is_record else columns


def _spread(record: Record, keys: list[str]) -> list[Record]:
    """A copy of the record for each item of the list that a dotted path runs through."""
    value = record.get(keys[0])
    if len(keys) == 1 or keys[1].isdecimal():
        return []
    if isinstance(value, dict):
        return [record | {keys[0]: each} for each in _spread(value, keys[1:])]
    items = [one for each in objects(value) for one in _spread(each, keys[1:]) or [each]]
    return [record | {keys[0]: each} for each in items]


def _inside(record: Record, text: str | None, depth: int) -> list[Record]:
    """The posts under an envelope such as `statuses`, `feed`, `tweet` or `data.children`."""
    if text:
        is_post = reach(record, text) is not None
    else:
        is_post = names_text((k for k, v in record.items() if not objects(v)), None)
    if is_post or any(export.fits(record) for export in EXPORTS):
        return [record]
    for key, value in record.items() if depth else ():
        if isinstance(value, list) or key in ("data", "tweet"):
            found = [(each, _inside(each, text, depth - 1)) for each in objects(value)]
            if any(posts for _, posts in found):
                return [post for each, posts in found for post in posts or [each]]
    return []
