"""The user's regions, from GeoJSON, and the one that each point lies in."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from engine import EngineError, suggest

SHORE = 0.05
"""In degrees: simplified coasts leave a port's centre this far out at sea."""


class Regions:
    def __init__(self, names: list[str], shapes: list[str]) -> None:
        """`shapes` are hexadecimal WKB."""
        self.state = {"names": names, "shapes": shapes}
        self.names = np.array([*names, None], dtype=object)
        self.shapes = shapely.from_wkb(shapes)
        shapely.prepare(self.shapes)
        self._tree = shapely.STRtree(self.shapes)

    def holding(
        self, latitude: NDArray[np.float64], longitude: NDArray[np.float64]
    ) -> list[str | None]:
        points = shapely.points(longitude, latitude)
        none = len(self.shapes)
        found = np.full(len(points), none)
        point, shape = self._tree.query(points)
        inside = shapely.intersects_xy(self.shapes[shape], longitude[point], latitude[point])
        np.minimum.at(found, point[inside], shape[inside])
        outside = np.flatnonzero((found == none) & ~np.isnan(latitude))
        point, shape = self._tree.query_nearest(points[outside], SHORE, all_matches=False)
        found[outside[point]] = shape
        return list(self.names[found])

    def outlines(self) -> list[dict[str, Any]]:
        """GeoJSON features, with no more detail than a map of them all can show."""
        west, south, east, north = shapely.total_bounds(self.shapes)
        detail = max(east - west, north - south) / 1500
        digits = 1 - int(np.floor(np.log10(detail)))
        simple = shapely.simplify(self.shapes, detail)
        rounded = shapely.transform(simple, lambda points: points.round(digits))
        return [
            {"type": "Feature", "properties": {"region": name}, "geometry": json.loads(shape)}
            for name, shape in zip(self.names, shapely.to_geojson(rounded), strict=False)
        ]


def read_regions(file: Path, name: str | None) -> tuple[Regions, int]:
    """The regions, and how many features were left out for having no area."""
    try:
        features = list(json.loads(file.read_bytes())["features"])
        shapes = [json.dumps(feature["geometry"]) for feature in features]
        properties = [dict(feature.get("properties") or {}) for feature in features]
    except (ValueError, KeyError, TypeError) as error:
        raise EngineError(f"{file} is not a GeoJSON FeatureCollection") from error
    areas = shapely.make_valid(
        shapely.force_2d(shapely.from_geojson(shapes, on_invalid="fix")),
        method="structure",
        keep_collapsed=False,
    )
    kept = np.flatnonzero(shapely.area(areas) > 0)
    if not len(kept):
        raise EngineError(f"{file} has no polygon")
    if (np.abs(shapely.total_bounds(areas[kept])) > [360, 90, 360, 90]).any():
        raise EngineError(f"{file} is not in degrees of longitude and latitude; save it as WGS 84")
    names = _names([properties[number] for number in kept], name, file)
    # Features of one name, such as a district's islands, are one region.
    parts: dict[str, list[Any]] = {}
    for region, area in zip(names, areas[kept], strict=True):
        parts.setdefault(region, []).append(area)
    joined = [shapely.union_all(own) if own[1:] else own[0] for own in parts.values()]
    return Regions(list(parts), list(shapely.to_wkb(joined, hex=True))), len(features) - len(kept)


def _names(properties: list[dict[str, Any]], chosen: str | None, file: Path) -> list[str]:
    """By the chosen property, or else the most telling ones that hold words."""
    keys = list(dict.fromkeys(key for own in properties for key in own))
    if chosen and chosen not in keys:
        raise EngineError(f"{file} has no property {chosen!r}; {suggest(chosen, keys)}")

    def values(key: str) -> list[str]:
        return ["" if own.get(key) is None else str(own[key]) for own in properties]

    worded = [key for key in keys if any(map(str.isalpha, "".join(values(key))))]
    worded.sort(key=lambda key: (key.lower() != "name", -len(set(values(key)))))
    if not (ranked := [chosen] if chosen else worded[:2]):
        raise EngineError(
            f"no property of {file} looks like a name; set region_name to one of: {', '.join(keys)}"
        )
    names = [name or f"unnamed {at}" for at, name in enumerate(values(ranked[0]), 1)]
    others = values(ranked[-1])
    uses = Counter(name for name, _ in set(zip(names, others, strict=True)))
    return [
        name if uses[name] == 1 else f"{name} ({other})"
        for name, other in zip(names, others, strict=True)
    ]
