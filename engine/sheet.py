"""A file of labels for some posts, as `engine sample` draws it and a spreadsheet leaves it."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import duckdb
import polars as pl

from .answers import SENTIMENTS
from .blocks import Data
from .errors import EngineError
from .gold import Gold
from .reading.columns import match
from .reading.files import find_files
from .reading.formats import open_table
from .reading.labels import gold_labels, in_order
from .reading.repair import repair
from .reading.spans import find_spans
from .reading.tables import BATCH_ROWS, as_text, numbers, present

COMPARED = 1000
"""Only the start of a post is compared, since a spreadsheet cuts long cells."""
OFTEN = 5
"""A label that is used this often is no slip."""
_NO_LABEL = ("skip", "skipped", "unsure", "not sure", "n/a", "na", "idk")
UNLIKELY = 1e-4
"""Labelled rows that chance would bunch together this rarely are no random sample."""


def read_sheet(data: Data) -> pl.DataFrame:
    """The rows that have a label: `row`, `text`, `gold` and `_aspect`."""
    assert data.gold
    tables = [open_table(file, "text", ("row", "label")) for file in find_files([data.gold])]
    sheets = []
    for table in tables:
        found = {
            name: match(name, list(table.schema)) for name in ("row", "text", "label", "aspect")
        }
        if missing := [name for name in ("row", "text", "label") if not found[name]]:
            raise EngineError(
                f"data.gold: {table.name} has no column {missing[0]!r}; it needs row, text and "
                "label, as `engine sample` writes them"
            )
        for chunk in table.chunks(BATCH_ROWS):
            cells = {name: as_text(chunk.frame[at]) for name, at in found.items() if at}
            aspect = cells.get("aspect", cells["text"].clear(len(chunk.frame)))
            sheet = {
                "row": numbers(cells["row"].str.replace_all(r"[,.\s](\d{3})\b", "$1")),
                "text": repair(cells["text"]),
                "gold": gold_labels([cells["label"]], data.label_names, multi=False),
                "_aspect": present(aspect).str.strip_prefix("'"),
            }
            sheets.append(pl.DataFrame(sheet).cast({"row": pl.Int64}, strict=False))
    if not any(sheet["gold"].count() for sheet in sheets):
        raise EngineError(f"data.gold: no row of {data.gold.name} has a label yet")
    return pl.concat(sheets)


def match_gold(data: Data, posts: pl.LazyFrame, has_aspects: bool) -> Gold:
    """The labels whose rows still hold the same post, with slips of the keyboard put right."""
    file, sheet = Path(str(data.gold)).name, read_sheet(data)
    notes = []

    def leave_out(rows: pl.DataFrame, wrong: pl.Expr | pl.Series, why: str) -> pl.DataFrame:
        if lost := rows.filter(wrong)["row"].unique().sort().to_list():
            notes.append(f"{file}: left out, since {why}: {some_of(lost, 'row')}.")
        return rows.filter(~wrong)

    if blank := sheet["gold"].null_count():
        notes.append(f"{file}: {blank:,} of {len(sheet):,} rows have no label.")
    readable = posts.filter(pl.col("status") == "ok")
    wanted = readable.filter(pl.col("row").is_in(sheet["row"].implode()))
    rows = sheet.drop_nulls("gold").join(
        wanted.select("row", "repaired").collect(), "row", "left", maintain_order="left"
    )
    same = pl.Series([_same_post(*pair) for pair in rows.select("text", "repaired").iter_rows()])
    rows = leave_out(rows, ~same, "the text is not that of the post in that row")
    if 2 * same.sum() < len(same):
        raise EngineError(
            f"{notes[-1]} That is most of its rows: give the data that the sample was drawn from, "
            "in the same order, and sort the sheet only by whole rows."
        )
    meanings = _meanings(rows["gold"].to_list())
    if slips := [
        f"{typed!r} as {meant}" for typed, meant in meanings.items() if meant not in (typed, None)
    ]:
        notes.append(f"{file}: read {some_of(slips)}.")
    unclear = some_of([repr(typed) for typed, meant in meanings.items() if not meant])
    rows = rows.with_columns(pl.col("gold").replace(meanings))
    rows = leave_out(rows, pl.col("gold").is_null(), f"the label is unclear ({unclear})")
    if has_aspects:  # Each row of the data is already about one aspect.
        rows = rows.with_columns(_aspect=pl.lit(None, pl.String))
    twice = pl.col("gold").n_unique().over("row", "_aspect") > 1
    rows = leave_out(rows, twice, "it has two different labels")
    rows = rows.unique(["row", "_aspect"]).sort("row", "_aspect")
    if rows.is_empty():
        raise EngineError(" ".join([*notes, "No label is left."]))
    unknown = rows["row"].clear(len(rows))
    start, end = find_spans(rows["repaired"], rows["repaired"], rows["_aspect"], unknown, unknown)
    random = data.gold_is_random and _spread_evenly(rows["row"], readable)
    if data.gold_is_random and not random:
        notes.append(
            f"{file}: the labelled rows bunch together in the data, so they are not a random "
            "sample and cannot correct the shares. Label the rest of the drawn rows."
        )
    labels = rows.select("row", "gold", "_aspect", _start=start, _end=end)
    return Gold(file, labels, in_order(rows["gold"]), random, tuple(notes))


def some_of(items: Sequence[object], noun: str = "") -> str:
    more = f" and {len(items) - 20:,} more" if len(items) > 20 else ""
    start = f"{noun}{'s' * (len(items) > 1)} " if noun else ""
    return (
        start + ", ".join("with no number" if it is None else str(it) for it in items[:20]) + more
    )


def _same_post(typed: str | None, post: str | None) -> bool:
    if typed is None or post is None:
        return False
    # Saved in a narrow encoding, a sheet keeps only its plain letters for certain.
    ignored = r"[\W_]" if max(typed, default="") > "\u2200" or "?" not in typed else "[^a-z0-9]"
    first, second = (re.sub(ignored, "", text.lower())[:COMPARED] for text in (typed, post))
    return first == second or difflib.SequenceMatcher(None, first, second, False).ratio() >= 0.95


def _meanings(typed: Iterable[str]) -> dict[str, str | None]:
    """For each label as typed, the one that was meant, or None if that is unclear."""
    uses = Counter(typed)
    sentiments = 2 * sum(uses[name] for name in SENTIMENTS) > uses.total()
    classes = [name for name, count in uses.most_common(20) if count >= OFTEN]
    meanings: dict[str, str | None] = {}
    with duckdb.connect() as database:

        def slips(first: str, second: str) -> int:
            query = database.execute("select damerau_levenshtein(?, ?)", [first[:50], second[:50]])
            return int(query.fetchall()[0][0])

        for label, count in uses.items():
            if sentiments:
                near = [n for n in SENTIMENTS if n.startswith(label) or slips(label, n) <= 2]
            elif count < OFTEN and all(len(w) > 2 and w.isalpha() for w in label.split()):
                near = [name for name in classes if slips(label, name) == 1]
            else:  # `2 stars` and `class b` are no slips for their neighbours.
                near = []
            # Among sentiments, a word that is used again and again, such as `mixed`, is a class.
            is_class = any(map(str.isalnum, label)) and not (sentiments and count < OFTEN)
            if label in SENTIMENTS or (is_class and not near and label not in _NO_LABEL):
                meanings[label] = label
            else:
                meanings[label] = near[0] if len(near) == 1 else None
    return meanings


def _spread_evenly(rows: pl.Series, posts: pl.LazyFrame) -> bool:
    """Kolmogorov's test, which catches a sheet that was sorted by row and labelled in part."""
    every = posts.select("row").collect()["row"]
    places = every.search_sorted(rows.unique().sort()) / len(every)
    gap = (places - pl.int_range(len(places), eager=True) / len(places)).abs().to_numpy().max()
    return bool(2 * math.exp(-2 * len(places) * gap**2) > UNLIKELY)
