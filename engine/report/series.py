"""Charts over time. A gap in collection stays a gap, though a long one is drawn shorter."""

import datetime
from itertools import pairwise

import polars as pl

from .breakdown import counts, shares
from .charts import (
    ACCENT,
    INK,
    PERCENT,
    THIN,
    WIDTH,
    Chart,
    beside,
    commonest,
    label_colour,
    leading,
    number,
    table,
    tooltip,
)
from .section import Figure, Rows
from .study import Study
from .wording import COUNTED, share_of, shortened

PANELS = 6
CROSS = "M-1,-1L1,1M-1,1L1,-1"


def volume(study: Study) -> Figure:
    rows, slots = counts(study, "time").to_dicts(), _slots(study)
    shown = [
        row | {"slot": slots[row["time"]] - 0.45, "end": slots[row["time"]] + 0.45} for row in rows
    ]
    across = {"x": _axis(study, 8), "x2": {"field": "end"}, "y2": {"datum": 0}}
    tips = {"tooltip": tooltip("time", "posts", "distinct", "days")}
    chart = {
        "width": WIDTH,
        "height": 130,
        "layer": [
            {
                "mark": {"type": "rect", "color": colour},
                "encoding": across | tips | {"y": number(field, axis={"tickCount": 4})},
            }
            for field, colour in (("posts", "#b9cad7"), ("distinct", ACCENT))
        ],
    }
    caption = "The dark part of a bar is its distinct texts, and the light part their copies."
    if len(slots) <= max(slots.values()):
        caption += " Empty stretches have no posts; long ones are drawn shorter."
    return Figure("volume", f"Posts by {study.every}", rows, chart, caption, shown)


def over_time(study: Study, key: str | None, name: str, title: str) -> list[Figure]:
    """Shares by the unit of time, in a panel for each of a key's commonest values, if any."""
    keys, labels = [key] if key else [], leading(study, 4 if key else PANELS)
    frame, drawn, caption = _worth_drawing(study, keys, labels)
    if drawn.is_empty():
        return []
    if drawn["dominated_by"].is_not_null().any():
        caption += " At a cross, one text or one author makes up a quarter or more."
    starts = pl.col("slot").diff().ne_missing(1)
    drawn = drawn.with_columns(slot=pl.col("time").replace_strict(_slots(study))).with_columns(
        stretch=starts.cum_sum().over(*keys, "label"),
        alone=(starts & starts.shift(-1).fill_null(True)).over(*keys, "label"),
    )
    # With no line to tell them apart, the labels' intervals stand side by side.
    gap = min(0.02 * (max(_slots(study).values()) + 1), 0.6 / len(labels))
    nudges = {label: (at - (len(labels) - 1) / 2) * gap for at, label in enumerate(labels)}
    drawn = drawn.with_columns(
        pl.col("slot") + pl.col("alone") * pl.col("label").replace_strict(nudges)
    )
    fields = ("time", "slot", "label", "share", "low", "high", "posts", "stretch", "alone")
    shown = [
        {field: cell[field] for field in fields}
        | {
            "dominated": cell["dominated_by"] is not None,
            "panel": shortened(cell[key], 40) if key else cell["label"],
            "estimate": share_of(cell),
        }
        for cell in drawn.iter_rows(named=True)
    ]
    panels = list(dict.fromkeys(row["panel"] for row in shown))
    small = bool(key) or len(labels) > 3
    chart = _lines(study, shown, label_colour(study, labels, bool(key) or not small), small)
    if small:
        facet = {"field": "panel", "type": "nominal", "title": None, "sort": panels}
        chart = {"facet": facet, "columns": 2, "spec": chart}
    return [Figure(name, title, table(study, frame), chart, caption, shown)]


def _worth_drawing(
    study: Study, keys: list[str], labels: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame, str]:
    """All the shares, those to draw, and a caption that says which these are."""
    frame, caption = (
        shares(study, *keys, "time"),
        f"Bands are 95% intervals. {COUNTED[study.count]}",
    )
    chosen = pl.col("label").is_in(labels)
    for key in keys:
        chosen &= pl.col(key).is_in(commonest(frame, key, PANELS))
    drawn = frame.filter(chosen)
    thick = drawn.filter(is_thick := pl.col("distinct") >= THIN)
    if len(drawn) > len(thick) >= len(drawn) / 2:
        drawn, chosen = thick, chosen & is_thick
        caption += f" A {study.every} with under {THIN} distinct texts is left out."
    if not study.basis.corrects:
        return frame, drawn, caption
    # A line through corrected and uncorrected shares would jump by the labeler's error.
    plain, corrected = shares(study, *keys, "time", corrected=False), drawn.filter("corrected")
    frame = beside(frame, "uncorrected", plain)
    few = f"{len(drawn) - len(corrected)} of {len(drawn)} shares have too few gold labels"
    if 2 * len(corrected) < len(drawn):
        return frame, plain.filter(chosen), f"{caption} These are uncorrected, since {few}."
    left_out = f"; {few} and are left out" if len(corrected) < len(drawn) else ""
    return frame, corrected, f"{caption} These are corrected{left_out}."


def _slots(study: Study) -> dict[str, int]:
    """Where on the axis each day, week or month with posts lies."""
    times = counts(study, "time")["time"].to_list()
    days = {"day": 1, "week": 7, "month": 30.44}[study.every]
    longest = max(4, len(times) // 5)
    slots = {times[0]: 0}
    for before, after in pairwise(times):
        apart = datetime.date.fromisoformat(after) - datetime.date.fromisoformat(before)
        slots[after] = slots[before] + min(round(apart.days / days), longest)
    return slots


def _axis(study: Study, ticks: int) -> Chart:
    """One scale for every chart, so that they can be read against each other."""
    slots = _slots(study)
    last = max(slots.values())
    several_years = len({time[:4] for time in slots}) > 1
    names: dict[int, str] = {}
    for time, slot in slots.items():
        if not names or slot - max(names) >= last / ticks:
            day = datetime.date.fromisoformat(time)
            year = f" ’{day:%y}" if several_years else ""
            names[slot] = f"{day:%b %Y}" if study.every == "month" else f"{day.day} {day:%b}{year}"
    label = f"{list(names.values())}[indexof({list(names)}, datum.value)]"
    axis = {"values": list(names), "labelExpr": label, "grid": False}
    scale = {"domain": [-0.6, last + 0.6], "nice": False, "zero": False}
    return number("slot", axis=axis, scale=scale)


def _lines(study: Study, rows: Rows, colour: Chart, small: bool) -> Chart:
    y = number("share", axis=PERCENT)
    band = {"y": {**y, "field": "low"}, "y2": {"field": "high"}}
    stretch = {"detail": {"field": "stretch", "type": "nominal"}}
    point = {"y": y, "tooltip": tooltip("time", "label", "estimate", "posts")}
    layers: list[Chart] = [
        {"mark": {"type": "area", "opacity": 0.12}, "encoding": band | stretch},
        {"mark": {"type": "line", "strokeWidth": 1.6}, "encoding": {"y": y} | stretch},
        {"mark": {"type": "circle", "size": 14 if small else 26, "opacity": 1}, "encoding": point},
    ]
    cross = {"type": "point", "shape": CROSS, "size": 30 if small else 60, "strokeWidth": 1}
    flagged = {
        "alone": {"mark": {"type": "rule", "opacity": 0.25, "strokeWidth": 3}, "encoding": band},
        "dominated": {"mark": cross, "encoding": point | {"color": {"value": INK}}},
    }
    layers += [
        {**layer, "transform": [{"filter": f"datum.{flag}"}]}
        for flag, layer in flagged.items()
        if any(row[flag] for row in rows)
    ]
    return {
        "width": WIDTH // 2 - 10 if small else WIDTH,
        "height": 120 if small else 240,
        "encoding": {"x": _axis(study, 4 if small else 8), "color": colour},
        "layer": layers,
    }
