"""The files of a data block as batches of posts with one schema and a status for every row."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ..answers import in_order
from ..errors import EngineError
from ..facts import SourceFacts
from ..planning.blocks import Data, Filter
from . import dates, labels
from .columns import ROLES, Roles, UnknownColumn, match, named_columns, output_names
from .files import find_files
from .filters import meets
from .formats import frame_table, open_table
from .parts import DateOrder, Part
from .repair import is_empty, repair
from .spans import find_spans
from .tables import BATCH_ROWS, Chunk, as_text, numbers
from .tally import Tally

LONGEST_POST = 100_000


def open_posts(data: Data, timezone: str = "UTC", frame: Any = None) -> "Source":
    """Opens the block's files, or a polars or pandas frame, reading only their first rows."""
    named = named_columns(data)
    if frame is not None:
        tables = [frame_table(frame)]
    elif data.path:
        wanted = [name for names in named.values() for name in names]
        wanted += [name for rule in _rules(data).values() for name in rule.columns]
        tables = [open_table(file, data.text, wanted) for file in find_files(data.path)]
    else:
        raise EngineError("there are no posts to read; set data.path or pass --data")
    parts = [Part.of(table, named) for table in tables]
    for role, names in named.items():
        if not any(role in part.roles for part in parts):
            columns = list(dict.fromkeys(name for table in tables for name in table.schema))
            absent = next((name for name in names if not match(name, columns)), names[0])
            option = role if role in ROLES else "place"
            raise UnknownColumn(option, absent, tables[0].name, columns)
    return Source(data, timezone, parts)


def _rules(data: Data) -> dict[str, Filter]:
    rules = {"keep": data.keep, "drop": data.drop}
    return {option: rule for option, rule in rules.items() if rule and rule != Filter()}


class Source:
    """Posts that can be read any number of times."""

    def __init__(self, data: Data, timezone: str, parts: list[Part]) -> None:
        self.data, self._timezone, self._parts = data, timezone, parts
        self._roles: Roles = {}
        for part in parts:
            self._roles = part.roles | self._roles
        several = isinstance(data.label, tuple) or len(self._roles.get("label", ())) > 1
        self._multi = "label" in self._roles and (several or any(part.lists for part in parts))
        self._schema: dict[str, pl.DataType] = {}
        for part in parts:
            for name, kept in self._kept(part).items():
                kind = part.table.schema[name]
                # Ids are text, and so is a column on whose type the files disagree.
                if self._schema.get(kept, kind) != kind or (name,) == part.roles.get("id"):
                    kind = pl.String()
                self._schema[kept] = kind
        self._renamed = output_names(list(self._schema))
        self._check_filters()
        self._order = DateOrder(parts)
        self._tally = Tally()

    @property
    def columns(self) -> list[str]:
        """The user's own columns."""
        return list(self._schema)

    @property
    def facts(self) -> SourceFacts:
        """Its classes and notes are complete once the batches have been read."""
        columns: dict[str, str | tuple[str, ...]] = {
            role: names if role == "label" and len(names) > 1 else names[0]
            for role in ROLES
            if (names := self._roles.get(role))
        }
        if "place" not in columns and "latitude" in self._roles:
            columns["place"] = self._roles["latitude"] + self._roles["longitude"]
        classes = set(self._tally.classes)
        if self._multi and not any(part.lists for part in self._parts):
            flags = [pl.Series(name, ["1"]) for name in self._roles["label"]]
            classes |= set(labels.gold_labels(flags, self.data.label_names, multi=True)[0])
        notes = [note for part in self._parts for note in part.table.notes.values()]
        return SourceFacts(
            files=tuple(part.table.name for part in self._parts),
            columns=columns,
            renamed=self._renamed,
            classes=in_order(sorted(classes)),
            multi=self._multi,
            notes=(*notes[:10], *self._tally.notes()),
        )

    def batches(self) -> Iterator[pl.DataFrame]:
        """In file order; one empty batch if there are no rows."""
        self._tally = Tally()
        for part in self._parts:
            for chunk in part.table.chunks(BATCH_ROWS):
                yield self._batch(part, chunk)
        if not self._tally.rows:
            yield self._batch(
                self._parts[0], Chunk(pl.DataFrame(schema=self._parts[0].table.schema))
            )

    def _kept(self, part: Part) -> dict[str, str]:
        """A file's own columns, where those with a role take the name it has in the first file."""
        kept = {name: name for name in part.table.schema if (name,) != part.roles["text"]}
        for role, (name, *others) in part.roles.items():
            if name in kept and not others and self._roles[role][0] not in kept:
                kept[name] = self._roles[role][0]
        return kept

    def _check_filters(self) -> None:
        columns = [*self._roles["text"], *self._schema]
        for option, rule in _rules(self.data).items():
            for name in rule.columns:
                if not match(name, columns):
                    raise UnknownColumn(option, name, self._parts[0].table.name, columns)
            if (rule.since or rule.until) and "date" not in self._roles:
                raise EngineError(f"data.{option} needs dates; set data.date to their column")
            if rule.since and rule.until and rule.until < rule.since:
                raise EngineError(f"data.{option}: until is before since")
            if not all(word.strip() for word in rule.words):
                raise EngineError(f"data.{option}: one of its words is empty")

    def _batch(self, part: Part, chunk: Chunk) -> pl.DataFrame:
        frame, count = chunk.frame, len(chunk.frame)
        given = {kept: frame.get_column(name) for name, kept in self._kept(part).items()}
        own = {
            name: pl.repeat(None, count, dtype=kind, eager=True)
            if name not in given
            else as_text(given[name])
            if kind == pl.String
            else given[name]
            for name, kind in self._schema.items()
        }
        text = as_text(frame.get_column(part.roles["text"][0]))
        too_long = (text.str.len_chars() > LONGEST_POST).fill_null(False)
        repaired = repair(text.set(too_long, None))
        date = self._dates(part, frame)

        status = pl.repeat("ok", count, eager=True).set(is_empty(repaired), "empty")
        status = status.set(too_long, "too-long")
        for option, rule in _rules(self.data).items():
            columns = {self._roles["text"][0]: text} | own
            named = {name: columns[str(match(name, columns))] for name in rule.columns}
            days = date.dt.convert_time_zone(self._timezone).dt.date()
            met = meets(rule, named, repaired, days)
            status = status.set(met if option == "drop" else ~met, "filtered")
        if chunk.broken:
            status = status.scatter(list(chunk.broken), "unreadable")
        repaired = repaired.set(status != "ok", None)

        aspect = repair(part.cells(frame, "aspect"))
        start, end = (numbers(part.cells(frame, role)) for role in ("start", "end"))
        start, end = (offset.cast(pl.Int64, strict=False) for offset in (start, end))
        if "aspect" in part.roles:
            start, end = find_spans(text, repaired, aspect, start, end)
        latitude, longitude = self._coordinates(part, frame)
        split = labels.split_names(part.cells(frame, "split"))

        batch = pl.DataFrame(
            {self._renamed.get(name, name): column for name, column in own.items()}
            | {
                "row": pl.int_range(self._tally.rows, self._tally.rows + count, eager=True),
                "text": text,
                "repaired": repaired,
                "status": status,
                "gold": self._gold(part, frame),
                "date": date,
                "_aspect": aspect,
                "_start": start,
                "_end": end,
                "_place": repair(part.cells(frame, "place")),
                "_latitude": latitude,
                "_longitude": longitude,
                "_split": split,
            }
        )
        self._tally.add(part.table.name, batch, chunk.broken.values())
        self._tally.add_lost("date", part.cells(frame, "date"), date)
        self._tally.add_lost("split", part.cells(frame, "split"), split)
        return batch

    def _coordinates(self, part: Part, frame: pl.DataFrame) -> list[pl.Series]:
        pair = []
        for role, most in (("latitude", 90), ("longitude", 180)):
            cells = part.cells(frame, role)
            degrees = numbers(cells)
            pair.append(degrees.set((degrees.abs() > most).fill_null(False), None))
            self._tally.add_lost(role, cells, pair[-1])
        # (0, 0) is how many exporters write "nowhere".
        nowhere = (pair[0].abs() + pair[1].abs()).fill_null(0) == 0
        return [degrees.set(nowhere, None) for degrees in pair]

    def _gold(self, part: Part, frame: pl.DataFrame) -> pl.Series:
        kind = pl.List(pl.String) if self._multi else pl.String
        if "label" not in part.roles:
            return pl.repeat(None, len(frame), dtype=kind, eager=True)
        if len(part.roles["label"]) > 1 and not self._multi:
            raise EngineError(f"{part.table.name} has labels of another kind; set data.label")
        columns = [frame.get_column(name) for name in part.roles["label"]]
        codes = self.data.label_names
        return labels.gold_labels(columns, codes, multi=self._multi, lists=part.lists).cast(kind)

    def _dates(self, part: Part, frame: pl.DataFrame) -> pl.Series:
        if "date" not in part.roles:
            return pl.repeat(None, len(frame), dtype=dates.UTC, eager=True)
        cells = part.cells(frame, "date")
        if "time" in part.roles:  # Some scrapers keep the hour in a column of its own.
            time = part.cells(frame, "time")
            apart = ~cells.str.contains(r":|^[\d.]{5,}$") & time.str.contains(r"^\d\d?:\d\d")
            cells = (cells + " " + time).zip_with(apart.fill_null(False), cells)
        day_first = self.data.day_first
        if day_first is None:
            day_first = self._order.day_first(part, cells)
        return dates.parse_dates(cells, self._timezone, day_first)
