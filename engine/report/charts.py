"""The Vega-Lite charts that sections share. Text from the data is only ever a value in them."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import polars as pl

from .breakdown import counts, shares
from .section import Figure
from .study import OTHERS, Study
from .wording import UNITS, described, percent, share_of, shortened

Chart = dict[str, Any]

WIDTH = 700
INK, GREY, ACCENT = "#26303b", "#8b939c", "#3d6a8a"
SENTIMENT_COLOURS = {"negative": "#d55e00", "neutral": GREY, "positive": "#0072b2"}
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
    "#332288", "#999933", "#882255", "#44aa99", "#aa4499", "#661100",
)  # fmt: skip
"""Okabe and Ito's colours, then Paul Tol's: both hold up under colour blindness."""
MOST_ROWS = 20
THIN = 10
"""A share of fewer distinct texts than this belongs in a table, but is only noise in a picture."""
PERCENT = {"format": "%", "tickCount": 4}


def colours(labels: Sequence[str]) -> dict[str, str]:
    taken = {SENTIMENT_COLOURS.get(label) for label in labels}
    spare = cycle(colour for colour in PALETTE if colour not in taken)
    return {label: SENTIMENT_COLOURS.get(label) or next(spare) for label in labels}


def leading(study: Study, most: int = len(PALETTE)) -> list[str]:
    """The commonest labels, in the study's order."""
    overall = shares(study).sort("share", descending=True, maintain_order=True)
    chosen = set(overall["label"][:most])
    return [label for label in study.classes if label in chosen]


def label_colour(study: Study, labels: Sequence[str], legend: bool = True) -> Chart:
    """A colour channel in which a label has the same colour throughout the report."""
    palette = colours(list(dict.fromkeys([*leading(study), *labels])))
    scale = {"domain": list(labels), "range": [palette[label] for label in labels]}
    shown = {"title": None, "orient": "top", "columns": 6} if legend else None
    return {"field": "label", "type": "nominal", "scale": scale, "legend": shown}


def number(field: str, title: str | None = None, **more: Any) -> Chart:
    return {"field": field, "type": "quantitative", "title": title, **more}


def category(field: str, title: str | None = None, **more: Any) -> Chart:
    """A channel whose values keep the order of the rows."""
    return {"field": field, "type": "nominal", "title": title, "sort": None, **more}


def tooltip(*fields: str) -> list[Chart]:
    return [{"field": field, "type": "nominal"} for field in fields]


def bars(name: str, value: str, title: str) -> Chart:
    """Horizontal bars with their values beside them."""
    return {
        "width": WIDTH - 160,
        "height": {"step": 20},
        "encoding": {"y": category(name), "x": number(value, title, axis={"tickMinStep": 1})},
        "layer": [
            {"mark": {"type": "bar", "color": ACCENT}},
            {
                "mark": {"type": "text", "align": "left", "dx": 4},
                "encoding": {"text": number(value, format=",")},
            },
        ],
    }


def heat_map(x: Chart, y: Chart, value: str, text: Chart, step: int = 46) -> Chart:
    """A grid shaded by `value`, which runs from 0 to 1."""
    shade = number(value, scale={"domain": [0, 1], "range": ["#f3f6f9", "#0b4a75"]}, legend=None)
    ink = {"condition": {"test": f"datum.{value} > 0.5", "value": "white"}, "value": INK}
    return {
        "width": {"step": step},
        "height": {"step": 26},
        "encoding": {"x": x, "y": y},
        "layer": [
            {"mark": {"type": "rect", "stroke": "white"}, "encoding": {"color": shade}},
            {"mark": {"type": "text"}, "encoding": {"text": text, "color": ink}},
        ],
    }


def share_panels(study: Study, labels: Sequence[str], without_copies: bool = False) -> Chart:
    """A panel for each label, with a dot and an interval for each row's `name`."""
    columns = min(len(labels), 3 if len(labels) in (3, 5, 6, 9) else 4)
    x = number("share", axis=PERCENT, scale={"domainMin": 0})
    layers: list[Chart] = [
        {
            "mark": {"type": "rule", "strokeWidth": 2, "opacity": 0.55},
            "encoding": {"x": {**x, "field": "low"}, "x2": {"field": "high"}},
        },
        {
            "mark": {"type": "circle", "size": 60, "opacity": 1},
            "encoding": {"x": x, "tooltip": tooltip("name", "label", "estimate")},
        },
    ]
    if without_copies:
        mark = {"type": "tick", "thickness": 1.5, "size": 13, "opacity": 1}
        encoding = {"x": {**x, "field": "without_copies"}, "color": {"value": INK}}
        layers.insert(1, {"mark": mark, "encoding": encoding})
    return {
        "facet": category("label", sort=list(labels)),
        "columns": columns,
        "spec": {
            "width": (WIDTH - 130) // max(columns, 1) - 14,
            "height": {"step": 22},
            "encoding": {
                "y": category("name", sort={"field": "order", "op": "min"}, axis={"grid": True}),
                "color": label_colour(study, labels, legend=False),
            },
            "layer": layers,
        },
    }


def dot(name: str, order: int, cell: Mapping[str, Any]) -> Chart:
    """A row of `share_panels`."""
    kept = {key: cell[key] for key in ("label", "share", "low", "high")}
    return {"name": name, "order": order, **kept, "estimate": share_of(cell)}


def commonest(frame: pl.DataFrame, key: str, most: int) -> list[str]:
    """The first values of a key that is ordered by size, as aspects and groups are."""
    return [name for name in frame[key].unique(maintain_order=True) if name != OTHERS][:most]


def marks(study: Study, cell: Mapping[str, Any]) -> str:
    uncorrected = study.basis.corrects and not cell["corrected"]
    return ("†" if cell["dominated_by"] else "") + ("*" if uncorrected else "")


def explain_marks(study: Study, frame: pl.DataFrame) -> str:
    notes = ""
    if frame["dominated_by"].is_not_null().any():
        notes += " † One text or one author makes up a quarter or more."
    if study.basis.corrects and not frame["corrected"].all():
        notes += " * Too few gold labels to correct, so the labeler's error is left out."
    return notes


def beside(frame: pl.DataFrame, name: str, other: pl.DataFrame) -> pl.DataFrame:
    """Shares with another estimate of the same cells, as `name`, `name_low` and `name_high`."""
    names = {"share": name, "low": f"{name}_low", "high": f"{name}_high"}
    return frame.hstack(other.select(*names).rename(names))


def share_figure(study: Study, key: str, name: str, title: str) -> Figure:
    """The shares for each value of a key, with intervals and counts, with and without copies."""
    frame, labels = shares(study, key), leading(study)
    copies = study.count != "distinct" and bool((frame["posts"] > frame["distinct"]).any())
    if copies:
        frame = beside(frame, "without_copies", shares(study, key, count="distinct"))
    names = commonest(frame, key, MOST_ROWS if len(labels) <= 4 else MOST_ROWS // 2)
    drawn = frame.filter(pl.col(key).is_in(names), pl.col("label").is_in(labels))
    shown = []
    for cell in drawn.iter_rows(named=True):
        days = f", {cell['days']} d" if "days" in cell else ""
        text = f"{shortened(cell[key], 44)}{marks(study, cell)} ({cell['posts']:,}{days})"
        shown.append(
            dot(text, names.index(cell[key]), cell) | {"without_copies": cell.get("without_copies")}
        )
    caption = f"Dots are shares of {UNITS[study.count]}, with 95% intervals; brackets count posts"
    caption += " and the days that have any." if "days" in frame else "."
    if copies:
        caption += " The black tick is the share when copies count once."
    if len(names) < frame[key].n_unique():
        caption += f" The first {len(names)} are drawn."
    chart = share_panels(study, labels, copies)
    return Figure(
        name, title, table(study, frame), chart, caption + explain_marks(study, drawn), shown
    )


def table(study: Study, frame: pl.DataFrame) -> list[dict[str, Any]]:
    """A breakdown as a CSV file has it: each row says what it counts."""
    frame = frame.with_columns(counts=pl.lit(UNITS[study.count])) if "share" in frame else frame
    return frame.rename({key: "group" for key in study.by if key in frame}).to_dicts()


def crossed(study: Study, down: str, across: str, name: str, by: str) -> list[Figure]:
    """One label's share for each pair of two keys' values; the table has every label."""
    frame = shares(study, down, across)
    if frame.is_empty():
        return []
    label = "negative" if "negative" in study.classes else leading(study, 1)[0]
    rows, columns = commonest(frame, down, 12), commonest(counts(study, across), across, 8)
    drawn = frame.filter(
        pl.col(down).is_in(rows), pl.col(across).is_in(columns), pl.col("label") == label
    )
    shown = [
        {
            "row": cell[down],
            "column": cell[across],
            "shade": cell["share"] if cell["distinct"] >= THIN else 0,
            "text": (
                percent(cell["share"]) + marks(study, cell) if cell["distinct"] >= THIN else "·"
            ),
            "estimate": share_of(cell),
            "posts": cell["posts"],
        }
        for cell in drawn.iter_rows(named=True)
    ]
    step = min(110, (WIDTH - 140) // max(len(columns), 1))
    angle = -30 if any(7 * len(column) > step for column in columns) else 0
    chart = heat_map(
        category("column", sort=columns, axis={"orient": "top", "labelAngle": angle}),
        category("row", sort=rows),
        "shade",
        {"field": "text", "type": "nominal"},
        step,
    )
    chart["encoding"]["tooltip"] = tooltip("row", "column", "estimate", "posts")
    caption = (
        f"Shares of {UNITS[study.count]}; the table has intervals and the other labels."
        f" A dot stands for under {THIN} distinct texts.{explain_marks(study, drawn)}"
    )
    title = f"Share {described(label)}, {by}"
    return [Figure(name, title, table(study, frame), chart, caption, shown)]
