"""Where the posts are from: counts, shares and hot spots, for all posts and for each period."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from ..breakdown import counts, shares
from ..charts import GREY, SENTIMENT_COLOURS, THIN, WIDTH, Chart, leading, number, table, tooltip
from ..privacy import publishable
from ..section import Figure, Rows, Section
from ..study import Study
from ..wording import UNITS, amount, described, listing, percent, share_of

if TYPE_CHECKING:
    from ..atlas import Atlas

ALL = "All posts"
FEWEST_NEIGHBOURED = 20
"""Hot spots are sought where this many regions with posts have a neighbour with posts."""
MOST_DRAWN = 700
MOST_PANELS = 12
HOT, COLD = SENTIMENT_COLOURS["negative"], SENTIMENT_COLOURS["positive"]


def maps(study: Study) -> Section:
    section = Section("On the map")
    if "region" not in study.posts or "place" not in study.facts.data.columns:
        return section
    total, placed, regions = study.one(
        "select count(*), count(region), count(distinct region) from posts"
    )
    section.metrics["placed"] = {"posts": placed, "share": placed / max(total, 1)}
    about = f"{percent(placed / max(total, 1))} of the posts ({placed:,}) could be placed"
    section.content.append(
        f"{about}, in {amount(regions, 'region')}. People who give a place may be unlike those who"
        " do not, and a profile's location says where someone lives, not where they were."
    )
    if not placed:
        return section
    from ..atlas import Atlas

    atlas = Atlas(study)
    label = ("negative" if "negative" in study.classes else [*leading(study, 1), None][0]) or None
    cells = _cells(study, label)
    panels = {
        period: _with_spots(own.filter(pl.col("region").is_in(list(atlas.points))), atlas, label)
        for (period,), own in cells.group_by("period", maintain_order=True)
    }
    rows = [row for own in panels.values() for row in own]
    if not rows:
        return section
    section.findings.append(f"{about}, in {amount(regions, 'region')}.{_spots(rows, label)}")
    everything = _by_region(study, shares if label else counts)
    section.content += _figures(study, atlas, dict(list(panels.items())[:MOST_PANELS]), label)
    largest = sorted(panels[ALL], key=lambda row: -row["posts"])
    shown = [
        {"region": row["region"], "posts": row["posts"], "distinct texts": row["distinct"]}
        | ({described(label): share_of(row)} if label else {})
        for row in largest
    ]
    section.content.append(Figure("regions", "Regions", table(study, everything), shown=shown))
    section.files["regions.geojson"] = _geojson(rows, atlas)
    return section


def _by_region(study: Study, measure: Any, **options: Any) -> pl.DataFrame:
    """A breakdown by region, for all posts and then for each period."""
    whole = measure(study, "region", **options).select(pl.lit(ALL).alias("period"), pl.all())
    if not study.facts.report.periods:
        return pl.DataFrame(whole)
    periods = measure(study, "period", "region", **options).drop("days")
    return pl.DataFrame(pl.concat([whole, periods], how="vertical_relaxed"))


def _cells(study: Study, label: str | None) -> pl.DataFrame:
    if not label:
        return _by_region(study, counts).with_columns(count="posts")
    plain = _by_region(study, shares, count="posts", corrected=False)
    # Copies are not independent voices, so the test counts each text once.
    single = _by_region(study, shares, count="distinct", corrected=False)
    count = (plain["share"] * plain["posts"]).round().cast(pl.Int64)
    cells = _by_region(study, shares).with_columns(count=count, distinct_share=single["share"])
    return cells.filter(label=label)


def _with_spots(cells: pl.DataFrame, atlas: "Atlas", label: str | None) -> list[dict[str, Any]]:
    if not label or len(cells) < FEWEST_NEIGHBOURED:
        return cells.to_dicts()
    from ...measures import hotspots

    neighbours = atlas.neighbours(cells["region"].to_list())
    neighboured = neighbours.sum(1) > 1
    if neighboured.sum() < FEWEST_NEIGHBOURED:
        return cells.to_dicts()
    values = hotspots.residuals(cells["distinct_share"].to_numpy(), cells["distinct"].to_numpy())
    z = hotspots.gi_star(values, neighbours)
    spot = np.where(hotspots.stands_out(z) & neighboured, np.where(z > 0, "hot", "cold"), "neither")
    return cells.with_columns(gi_star=z, spot=spot).to_dicts()


def _spots(rows: Rows, label: str | None) -> str:
    tested = [row for row in rows if row["period"] == ALL and "spot" in row]
    hot = sorted((row for row in tested if row["spot"] == "hot"), key=lambda row: -row["posts"])
    if not hot or not label:
        return " No group of neighbouring regions is a hot spot." if tested else ""
    names = listing([f"“{row['region']}”" for row in hot[:3]])
    return f" More posts are {described(label)} around {names} than chance allows."


def _figures(
    study: Study, atlas: "Atlas", panels: dict[Any, list[dict[str, Any]]], label: str | None
) -> Sequence[str | Figure]:
    drawn: list[dict[str, Any]] = [
        {key: row.get(key) for key in ("period", "region", "posts", "count", "share", "spot")}
        | {"x": round(point.x, 3), "y": round(point.y, 3), "thin": row["distinct"] < THIN}
        | {"estimate": share_of(row) if label else None}
        for own in panels.values()
        for row in sorted(own, key=lambda row: -row["posts"])[:MOST_DRAWN]
        for point in [atlas.points[row["region"]]]
    ]
    rows = [row for own in panels.values() for row in own]
    kind = f"posts that are {described(label)}" if label else "posts"
    size = number("count", "Posts", scale={"rangeMax": 900}, legend={"symbolFillColor": GREY})
    symbols = {"size": size, "color": {"value": HOT if label == "negative" else COLD}}
    caption = "A circle's area is its count. Counts mostly show where people post."
    if any(len(own) > MOST_DRAWN for own in panels.values()):
        caption += f" The {MOST_DRAWN} largest regions are drawn."
    chart = _map(atlas, drawn, symbols | {"opacity": {"value": 0.55}})
    figures = [Figure("map-counts", f"The number of {kind}", rows, chart, caption, drawn)]
    if not label:
        return figures
    colours: Chart = {"scheme": "oranges" if label == "negative" else "blues", "clamp": True}
    if thick := [row["share"] for row in drawn if not row["thin"]]:
        colours["domain"] = [min(thick) // 0.1 / 10, min(max(thick) // 0.1 / 10 + 0.1, 1)]
    shade = {
        "color": number("share", "Share", scale=colours, legend={"format": "%"}),
        "size": {"condition": {"test": "datum.thin", "value": 14}, "value": 130},
        "opacity": {"condition": {"test": "datum.thin", "value": 0.35}, "value": 0.95},
    }
    caption = (
        f"Shares of {UNITS[study.count]}. A small, faint dot has under {THIN} distinct texts, so"
        " its share is mostly chance; the table has intervals."
    )
    chart = _map(atlas, drawn, shade)
    figures.append(Figure("map-shares", f"The share of {kind}", rows, chart, caption, drawn))
    needs = f"the test needs {FEWEST_NEIGHBOURED} regions with posts beside another with posts"
    tested = [row for row in drawn if row["spot"]]
    if not tested:
        return [*figures, f"No hot spots were sought, since {needs}."]
    scale = {"domain": ["hot", "neither", "cold"], "range": [HOT, GREY, COLD]}
    spots = {
        "color": {"field": "spot", "type": "nominal", "title": None, "scale": scale},
        "size": {"condition": {"test": "datum.spot == 'neither'", "value": 12}, "value": 90},
    }
    caption = (
        "Getis-Ord Gi* on how far each region's share of distinct texts is from the pooled one, at"
        " a 5% false discovery rate."
    )
    if len({row["period"] for row in tested}) < len(panels):
        caption += f" Some periods have no map, since {needs}."
    found = [row for row in rows if "spot" in row]
    chart = _map(atlas, tested, spots)
    return [*figures, Figure("hot-spots", f"Hot spots of {kind}", found, chart, caption, tested)]


def _map(atlas: "Atlas", rows: Rows, encoding: Chart) -> Chart:
    """A panel for each period, all on one scale."""
    periods = list(dict.fromkeys(row["period"] for row in rows))
    columns = min(len(periods), 1 if atlas.slope < 0.6 else 2 if len(periods) < 5 else 3)
    width = min((WIDTH - 60) // columns - 10, round(520 / atlas.slope))
    place = {"longitude": number("x"), "latitude": number("y")}
    tips = {"tooltip": tooltip("region", "posts", "count", "estimate")}
    mark = {"type": "circle", "stroke": "#55606b", "strokeWidth": 0.4, "opacity": 1}
    layers: list[Chart] = [{"mark": mark, "encoding": place | tips | encoding}]
    if ground := atlas.ground():
        pen = {"fill": None, "stroke": "#c5ccd3", "strokeWidth": 0.4}
        brush = pen if atlas.areas else {"fill": "#dde2e7", "stroke": None}
        layers.insert(0, {"data": {"values": [ground]}, "mark": {"type": "geoshape", **brush}})
    panel = {
        "width": width,
        "height": round(width * atlas.slope),
        "projection": atlas.projection() | {"pointRadius": 1.2},
        "layer": layers,
    }
    facet = {"field": "period", "type": "nominal", "title": None, "sort": periods}
    return {"facet": facet, "columns": columns, "spec": panel}


def _geojson(rows: Rows, atlas: "Atlas") -> str:
    """A feature for each region and period. Polygons wind as the standard asks."""
    import shapely

    regions = {row["region"] for row in rows}
    shapes = {
        region: json.loads(shapely.to_geojson(shapely.orient_polygons(atlas.shape(region))))
        for region in regions
    }
    features = [
        {"type": "Feature", "properties": publishable(row), "geometry": shapes[row["region"]]}
        for row in rows
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)
