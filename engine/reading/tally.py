"""What one pass over the files has seen: rows, classes and whatever could not be read."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from ..errors import EngineError
from .labels import MOST_CLASSES
from .tables import Broken

_NAMED_LINES = 10
_LOST = {
    "date": "Dates that could not be read, whose posts are undated",
    "latitude": "Latitudes that could not be read",
    "longitude": "Longitudes that could not be read",
    "split": "Split values that are not train, validation or test, taken as missing",
}


class Tally:
    def __init__(self) -> None:
        self.rows = 0
        self.classes: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._lines: list[str] = []

    def add(self, file: str, batch: pl.DataFrame, broken: Iterable[Broken]) -> None:
        self.rows += len(batch)
        for row in broken:
            self._counts["unreadable"] += 1
            if len(self._lines) < _NAMED_LINES:
                self._lines.append(f"{file} line {row.line} ({row.why})")
        gold = batch["gold"].filter(batch["status"] == "ok")
        self.classes.update(
            (gold.explode() if gold.dtype == pl.List else gold).drop_nulls().unique()
        )
        if len(self.classes) > MOST_CLASSES:
            raise EngineError(
                f"{file} has over {MOST_CLASSES:,} different labels; "
                "set data.label to the column of classes"
            )

    def add_lost(self, role: str, cells: pl.Series, values: pl.Series) -> None:
        """Counts the cells that held something but gave no value."""
        if len(lost := cells.filter(values.is_null()).drop_nulls()):
            self._counts[role] += len(lost)
            self._examples.setdefault(role, lost[0][:40])

    def notes(self) -> list[str]:
        notes = [
            f"{_LOST[role]}: {self._counts[role]:,}, such as {example!r}."
            for role, example in self._examples.items()
        ]
        if count := self._counts["unreadable"]:
            lines = "; ".join(self._lines) + ("; and more" if count > len(self._lines) else "")
            notes.insert(0, f"Rows that could not be read: {count:,}. See {lines}.")
        return notes
