"""The geometry of a run's regions: their points, their neighbours, and the ground to draw on."""

import json
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ..exhibits import Outlines
from .charts import Chart
from .study import Study

NEIGHBOUR_DEGREES = 2.0
"""Regions that are only points are neighbours within this distance, about 200 km."""


class Atlas:
    def __init__(self, study: Study) -> None:
        pieces = [piece for step in study.facts.steps for piece in step.pieces]
        drawn = [piece.features for piece in pieces if isinstance(piece, Outlines)]
        features = drawn[-1] if drawn else ()
        self._ground = shapely.from_geojson(
            [json.dumps(feature["geometry"]) for feature in features]
        )
        names = [feature["properties"]["region"] for feature in features]
        self.areas = {name: area for name, area in zip(names, self._ground, strict=True) if name}
        posts = study.posts
        # Rounded, since the mean of one post's coordinates is somebody's door.
        means = study.query(f"""
            select {posts["region"]}::varchar, round(avg({posts["longitude"]}::double), 1),
                round(avg({posts["latitude"]}::double), 1)
            from {posts.sql} where {posts["region"]} is not null group by 1 order by 1""")
        self.points = {
            name: self.areas[name].point_on_surface() if name in self.areas else shapely.Point(x, y)
            for name, x, y in means.drop_nulls().iter_rows()
        }

    def shape(self, region: str) -> Any:
        return self.areas.get(region, self.points[region])

    def neighbours(self, regions: Sequence[str]) -> Any:
        """A sparse 0/1 matrix of the regions that touch, each with itself too."""
        from scipy import sparse

        shapes = [self.shape(region) for region in regions]
        # Simplified borders leave slivers between regions that touch.
        west, south, east, north = self._bounds
        reach = max(east - west, north - south) / 1000 if self.areas else NEIGHBOUR_DEGREES
        pairs = shapely.STRtree(shapes).query(shapes, "dwithin", reach)
        return sparse.csr_array((np.ones(pairs.shape[1]), pairs), (len(shapes), len(shapes)))

    @cached_property
    def _bounds(self) -> list[float]:
        if self.areas:
            return list(shapely.total_bounds(self._ground).tolist())
        west, south, east, north = shapely.total_bounds(list(self.points.values())).tolist()
        margin = max(4, (east - west) / 20)
        box = [west - margin, south - margin, east + margin, north + margin]
        return list(np.clip(box, [-180, -70, -180, -70], [180, 75, 180, 75]).tolist())

    @property
    def slope(self) -> float:
        """A map's height over its width."""
        west, south, east, north = self._bounds
        tall = (north - south) / math.cos(math.radians(north + south) / 2)
        return min(max(tall / (east - west), 0.4), 1.3)

    def projection(self) -> Chart:
        west, south, east, north = self._bounds
        corners = {"type": "MultiPoint", "coordinates": [[west, south], [east, north]]}
        return {"type": "mercator", "fit": {"type": "Feature", "geometry": corners}}

    def ground(self) -> dict[str, Any] | None:
        """One GeoJSON feature: borders as lines, whose winding cannot go wrong, or else points."""
        if not len(self._ground):
            return None
        if self.areas:
            lines = shapely.get_parts(shapely.boundary(list(self.areas.values())))
            shape = shapely.multilinestrings(lines)
        else:
            shape = shapely.clip_by_rect(self._ground[0], *self._bounds)
        return {"type": "Feature", "geometry": json.loads(shapely.to_geojson(shape))}
