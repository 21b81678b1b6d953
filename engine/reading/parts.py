"""One file of a data block: its columns' roles, and whether its dates put the day first."""

from collections.abc import Sequence

import polars as pl
from attrs import frozen

from ..errors import EngineError
from . import labels
from .columns import Roles, find_roles
from .dates import order_evidence
from .tables import BATCH_ROWS, Table, present

_HEAD_ROWS = 1_000
Evidence = dict[bool | None, str]


@frozen(eq=False)
class Part:
    table: Table
    roles: Roles
    lists: bool
    """Whether its label column holds lists."""

    @classmethod
    def of(cls, table: Table, named: Roles) -> "Part":
        first = next(table.chunks(_HEAD_ROWS), None)
        head = first.frame if first else pl.DataFrame(schema=table.schema)
        roles = find_roles(head, named, table.name)
        lists = any(labels.holds_lists(head.get_column(c)) for c in roles.get("label", ()))
        return cls(table, roles, lists)

    def cells(self, frame: pl.DataFrame, role: str) -> pl.Series:
        if role in self.roles:
            return present(frame.get_column(self.roles[role][0]))
        return pl.repeat(None, len(frame), dtype=pl.String, eager=True)


class DateOrder:
    """Decided once for each file: by its own dates, or else by those of the other files."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self._seen: dict[Part, Evidence] = {}
        self._scanned: dict[Part, Evidence] = {}

    def day_first(self, part: Part, cells: pl.Series) -> bool:
        found = order_evidence(cells) | self._seen.get(part, {})
        for parts in ([part], self._parts):
            if found.keys() == {None}:
                for each in parts:
                    found = self._scan(each) | found
        self._seen[part] = found
        if (True in found) != (False in found) or not found:
            return True in found
        doubt = (
            f"{found[True][:40]!r} has the day first and {found[False][:40]!r} the month"
            if True in found
            else f"no date shows whether {found[None][:40]!r} has the day or the month first"
        )
        raise EngineError(f"{part.table.name}: {doubt}; set data.day_first to true or false")

    def _scan(self, part: Part) -> Evidence:
        """Reads on until a date settles it."""
        if part not in self._scanned:
            chunks = part.table.chunks(BATCH_ROWS) if "date" in part.roles else ()
            found = (order_evidence(part.cells(chunk.frame, "date")) for chunk in chunks)
            self._scanned[part] = next((each for each in found if each.keys() - {None}), {})
        return self._scanned[part]
