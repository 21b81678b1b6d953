"""The values in a JSON file, one at a time, whether they are lines or one large array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .files import File, Text
from .tables import Broken

_PIECE = 1 << 20
# Numbers stay as they are spelt, so that an id keeps all its digits.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
# Comments, a pasted code fence, and the start of a Twitter archive's tweets.js.
_ASIDE = r"(?:```|//|#).*|window\.[\w.]+ ="
_BETWEEN = re.compile(rf"(?:[\s,\[\]]+|{_ASIDE})*")
_OBJECT_LINE = re.compile(r'^\{.*\}\s*$|\A\s*\{.*\}[ \t\r]*$|\A\s*".*"[ \t\r]*$', re.MULTILINE)


def json_values(file: File) -> Iterator[Any]:
    """Each line's value or array's item, or a `Broken` in its place."""
    with file.text() as stream:
        start = re.sub(rf"\A(?:\s+|{_ASIDE})*", "", stream.read(_PIECE))
    by_line = not start.startswith("[") and (
        bool(_OBJECT_LINE.search(start)) or not re.match(r"\{[^\r\n]*[\r\n]", start)
    )
    with file.text() as stream:
        yield from _lines(stream) if by_line else _items(stream)


def _lines(stream: Text) -> Iterator[Any]:
    for number, line in enumerate(stream, 1):
        if line := line.strip().removesuffix(","):
            try:
                yield _DECODER.decode(line)
            except (ValueError, RecursionError):
                if not re.match(_ASIDE, line):
                    yield Broken(number, "not whole JSON")


def _items(stream: Text) -> Iterator[Any]:
    held, at, ended = "", 0, False
    line, counted = 1, 0
    indent = None  # While skipping a broken item, what its line began with.
    while True:
        if indent is not None and (found := held.find(f"\n{indent}{{", at)) >= 0:
            at, indent = found, None
        if indent is None:
            at = _BETWEEN.match(held, at).end()  # type: ignore[union-attr]
            try:
                value, at = _DECODER.raw_decode(held, at)
            except (ValueError, RecursionError) as error:
                if at < len(held) and (ended or not _is_cut(error, len(held))):
                    line, counted = line + held.count("\n", counted, at), at
                    indent = held[held.rfind("\n", 0, at) + 1 : at]
                    shared = bool(indent.strip(" \t[,"))
                    yield Broken(line, "not whole JSON" + ", nor the rest of the line" * shared)
                    indent = indent if indent.isspace() else ""
                    continue
            else:
                yield value
                continue
        if ended:
            return
        # Keep a little of what came before, for an item's indentation.
        keep = max(0, (at if indent is None else max(at, len(held) - 100)) - 100)
        line, counted = line + held.count("\n", counted, keep), max(0, counted - keep)
        more = stream.read(max(_PIECE, len(held) - keep))
        held, at, ended = held[keep:] + more, max(0, at - keep), not more


def _is_cut(error: Exception, length: int) -> bool:
    """Whether more text may put the error right."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or error.pos > length - 20
    )
