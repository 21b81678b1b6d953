"""Every difference that the report looks at: between times, and between a group and the rest."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from ..measures.differences import holm, subtract
from ..measures.shares import Shares
from .breakdown import shares
from .charts import THIN, commonest, leading
from .study import Study
from .wording import UNITS

Cell = dict[str, Any]
REST = "the others"
MOST_VALUES = 20
"""Only the commonest aspects and groups are compared, since each comparison weakens the others."""
LEVEL = 0.05


def comparisons(study: Study) -> list[Cell]:
    """The rows of `changes.csv`."""
    when = "period" if len(shares(study, "period")) else "time"
    families: list[tuple[str | None, str]] = [(None, "period"), (None, "time"), (None, "aspect")]
    families.append(("aspect", when))
    for key in study.by:
        families += [(None, key), ("aspect", key), (key, when), ("period", key)]
    names = {"time": study.every, **study.by}
    rows, pairs = [], []
    for within, key in families:
        for cell, other in _pairs(study, within, key):
            pairs.append((cell, other))
            rows.append({
                "compares": names.get(key, key),
                "this": cell[key],
                "that": other[key],
                "within": names.get(within, within) if within else None,
                "of": cell[within] if within else None,
                "label": cell["label"],
                "share": cell["share"],
                "that_share": other["share"],
                "over_time": key in ("period", "time"),
            })  # fmt: skip
    found = subtract(*(_shares([pair[side] for pair in pairs]) for side in (0, 1)))
    adjusted = holm(found.p)
    for at, (row, (cell, other)) in enumerate(zip(rows, pairs, strict=True)):
        dominated = cell["dominated_by"] or other["dominated_by"]
        row |= {name: float(values[at]) for name, values in found._asdict().items()} | {
            "p_adjusted": float(adjusted[at]),
            "holds": bool(adjusted[at] < LEVEL and not dominated),
            "dominated_by": dominated,
            "posts": cell["posts"],
            "that_posts": other["posts"],
            "corrected": cell["corrected"],
            "counts": UNITS[study.count],
        }
    return rows


def _shares(cells: list[Cell]) -> Shares:
    return Shares(*(np.array([cell[name] for cell in cells], float) for name in Shares._fields))


def _pairs(study: Study, within: str | None, key: str) -> Iterator[tuple[Cell, Cell]]:
    outer = [within] if within else []
    labels = leading(study)
    if len(study.classes) == 2 and not study.basis.multi:
        labels = labels[:1]  # The other label's differences are the same ones.
    # A corrected share and an uncorrected one would differ by the labeler's error.
    views = [_cells(study, outer, key, labels, corrected) for corrected in (True, False)]
    wholes = {
        tuple(cell[name] for name in [*outer, "label"]): cell["effective"]
        for cell in shares(study, *outer, corrected=False).iter_rows(named=True)
    }
    for place, plain in views[1].items():
        best = views[0][place]
        if key in ("period", "time"):
            kept = [
                versions
                for versions in zip(best, plain, strict=True)
                if versions[1]["distinct"] >= THIN or (key == "period" and not within)
            ]
            for before, after in pairwise(kept):
                side = 0 if before[0]["corrected"] and after[0]["corrected"] else 1
                yield after[side], before[side]
            continue
        cells = best if all(cell["corrected"] for cell in best) else plain
        if len(cells) == 2:
            yield cells[0], cells[1]
        elif len(cells) > 2:
            for cell in cells[:MOST_VALUES]:
                if cell["distinct"] >= THIN:
                    others = [other for other in cells if other is not cell]
                    yield cell, _rest(others, study.count, wholes[place]) | {key: REST}


def _cells(
    study: Study, outer: list[str], key: str, labels: list[str], corrected: bool
) -> dict[tuple[str, ...], list[Cell]]:
    """A key's cells in order, for each label within each value of the outer key."""
    frame = shares(study, *outer, key, corrected=corrected).filter(pl.col("label").is_in(labels))
    for name in outer:
        frame = frame.filter(pl.col(name).is_in(commonest(frame, name, MOST_VALUES)))
    found: dict[tuple[str, ...], list[Cell]] = {}
    for cell in frame.iter_rows(named=True):
        found.setdefault(tuple(cell[name] for name in [*outer, "label"]), []).append(cell)
    return found


def _rest(cells: list[Cell], count: str, most: float) -> Cell:
    """Cells pooled. They may share copies, so they are worth no more than all posts, `most`."""
    weights = np.array([cell[count] for cell in cells], float)
    weights /= weights.sum()
    parts = _shares(cells)
    marks = [cell["dominated_by"] for cell in cells]
    return {
        "share": float(np.clip(weights @ parts.share, 0, 1)),
        "effective": min(1 / (weights**2 / parts.effective).sum(), most),
        "posts": sum(cell["posts"] for cell in cells),
        "dominated_by": marks[weights.argmax()] if weights.max() >= 0.5 else None,
    }
