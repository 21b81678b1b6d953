"""Volume and shares over time, and in the pipeline's named periods."""

import datetime
from typing import Any

import polars as pl

from ..breakdown import counts, shares
from ..charts import (
    ACCENT,
    INK,
    PERCENT,
    THIN,
    WIDTH,
    Chart,
    commonest,
    crossed,
    label_colour,
    leading,
    number,
    share_figure,
    table,
    tooltip,
)
from ..section import Figure, Section
from ..study import Study
from ..vocabulary import distinctive_words
from ..wording import COUNTED, amount, long_date, share_of, shortened

PANELS = 6
_FIELDS = ("time", "label", "share", "low", "high", "posts", "stretch", "alone", "dominated_by")
_STEP = {"day": "1d", "week": "1w", "month": "1mo"}


def timeline(study: Study) -> Section:
    section = Section("Over time")
    if not study.dated:
        return section
    first, last, days, undated = study.one(
        "select min(day), max(day), count(distinct day), count(*) - count(day) from posts"
    )
    about = (
        f"The posts run from {long_date(first)} to {long_date(last)}"
        f" ({study.facts.report.timezone} time), and {days:,} of those"
        f" {amount((last - first).days + 1, 'day')} have any. Gaps are drawn as gaps."
    )
    if undated:
        about += f" Left out for want of a date: {amount(undated, 'post')}."
    section.content = [about, _volume(study)]
    if study.classes:
        section.content += over_time(study, None, "time", f"Shares by {study.every}")
        title = f"Shares by aspect and {study.every}"
        section.content += over_time(study, "aspect", "time-by-aspect", title)
    if len(counts(study, "period")):
        section.content += _periods(study)
    return section


def over_time(study: Study, key: str | None, name: str, title: str) -> list[Figure]:
    """Shares by the unit of time, in a panel for each of a key's commonest values, if any."""
    keys = [key] if key else []
    frame = shares(study, *keys, "time", corrected=False)
    if frame.is_empty():
        return []
    labels = leading(study, 4 if key else PANELS)
    drawn = frame.filter(pl.col("label").is_in(labels))
    if key:
        drawn = drawn.filter(pl.col(key).is_in(commonest(frame, key, PANELS)))
    thick = drawn.filter(pl.col("distinct") >= THIN)
    caption = f"Bands are 95% intervals. {COUNTED[study.count]}"
    if len(drawn) > len(thick) >= len(drawn) / 2:
        drawn = thick
        caption += f" A {study.every} with under {THIN} distinct texts is left out."
    if drawn["dominated_by"].is_not_null().any():
        caption += " At a cross, one text or one author makes up a quarter or more."
    if study.basis.sample:
        caption += " These shares are not corrected for the labeler's error."
    start = pl.col("time").str.to_date()
    broken = start.shift().dt.offset_by(_STEP[study.every]) != start
    drawn = drawn.with_columns(
        stretch=broken.fill_null(True).cum_sum().over(*keys, "label"),
        alone=(broken.fill_null(True) & broken.shift(-1).fill_null(True)).over(*keys, "label"),
    )
    shown = [
        {
            **{field: cell[field] for field in _FIELDS},
            "panel": shortened(cell[key], 40) if key else cell["label"],
            "estimate": share_of(cell),
        }
        for cell in drawn.iter_rows(named=True)
    ]
    panels = list(dict.fromkeys(row["panel"] for row in shown))
    chart = _lines(study, labels, panels if key or len(labels) > 3 else [], legend=bool(key))
    return [Figure(name, title, table(study, frame), chart, caption, shown)]


def _time_axis(study: Study, ticks: int = 8) -> Chart:
    """One scale for every chart, so that they can be read against each other."""
    starts = counts(study, "time")["time"].str.to_date()
    first, last = starts[0], starts.dt.offset_by(_STEP[study.every])[-1]
    long = study.every == "month" or (last - first).days > 330
    axis = {"format": "%b %Y" if long else "%-d %b", "tickCount": min(ticks, (last - first).days)}
    domain = [_milliseconds(first), _milliseconds(last)]
    scale = {"type": "utc", "domain": domain, "padding": 6}
    return {"field": "time", "type": "temporal", "title": None, "scale": scale, "axis": axis}


def _milliseconds(day: datetime.date) -> int:
    return (day - datetime.date(1970, 1, 1)).days * 86_400_000


def _lines(study: Study, labels: list[str], panels: list[str], legend: bool) -> Chart:
    y = number("share", axis=PERCENT)
    band = {"y": {**y, "field": "low"}, "y2": {"field": "high"}}
    stretch = {"detail": {"field": "stretch", "type": "nominal"}}
    tips = tooltip("time", "label", "estimate", "posts")
    cross = {"type": "point", "shape": "M-1,-1L1,1M-1,1L1,-1", "size": 60, "strokeWidth": 1.2}
    chart: Chart = {
        "width": WIDTH // 2 - 20 if panels else WIDTH,
        "height": 120 if panels else 240,
        "encoding": {
            "x": _time_axis(study, 4 if panels else 8),
            "color": label_colour(study, labels, legend or not panels),
        },
        "layer": [
            {"mark": {"type": "area", "opacity": 0.14}, "encoding": band | stretch},
            {
                "transform": [{"filter": "datum.alone"}],
                "mark": {"type": "rule", "opacity": 0.3, "strokeWidth": 3},
                "encoding": band,
            },
            {"mark": {"type": "line", "strokeWidth": 1.6}, "encoding": {"y": y} | stretch},
            {
                "mark": {"type": "circle", "size": 14 if panels else 26, "opacity": 1},
                "encoding": {"y": y, "tooltip": tips},
            },
            {
                "transform": [{"filter": "datum.dominated_by"}],
                "mark": cross,
                "encoding": {"y": y, "color": {"value": INK}, "tooltip": tips},
            },
        ],
    }
    if not panels:
        return chart
    facet = {"field": "panel", "type": "nominal", "title": None, "sort": panels}
    return {"facet": facet, "columns": 2, "spec": chart}


def _volume(study: Study) -> Figure:
    frame = counts(study, "time")
    end = pl.col("time").str.to_date().dt.offset_by(_STEP[study.every]).cast(pl.String)
    across = {"x": _time_axis(study), "x2": {"field": "end"}, "y2": {"datum": 0}}
    tips = {"tooltip": tooltip("time", "posts", "distinct", "days")}
    chart = {
        "width": WIDTH,
        "height": 130,
        "layer": [
            {
                "mark": {"type": "rect", "color": colour, "stroke": "white", "strokeWidth": 0.5},
                "encoding": across | tips | {"y": number(field, axis={"tickCount": 4})},
            }
            for field, colour in (("posts", "#b9cad7"), ("distinct", ACCENT))
        ],
    }
    caption = "The dark part of a bar is its distinct texts, and the light part their copies."
    shown = frame.with_columns(end=end).to_dicts()
    return Figure("volume", f"Posts by {study.every}", frame.to_dicts(), chart, caption, shown)


def _periods(study: Study) -> list[Figure]:
    cells = {cell["period"]: cell for cell in counts(study, "period").iter_rows(named=True)}
    words = distinctive_words(study)
    rows: list[dict[str, Any]] = [
        {
            "period": period.name,
            "start": period.start.isoformat(),
            "end": period.end.isoformat(),
            "days with posts": (
                f"{cells.get(period.name, {}).get('days', 0)}"
                f" of {(period.end - period.start).days + 1}"
            ),
            "posts": cells.get(period.name, {}).get("posts", 0),
            "distinctive words": ", ".join(words.get(period.name, ())),
        }
        for period in study.facts.report.periods
    ]
    figures = [Figure("period-words", "Periods and their distinctive words", rows)]
    if study.classes:
        figures.append(share_figure(study, "period", "periods", "Shares by period"))
        figures += crossed(study, "aspect", "period", "periods-by-aspect", "By aspect and period")
    return figures
