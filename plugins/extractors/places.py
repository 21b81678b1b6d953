"""Where posts are from: a point and a region, from coordinates or free text, with no network.

The BiLSTM-CNN paper joins geotagged tweets to districts. Few posts have coordinates, so this reads
the location in people's profiles too, which says where they live and not where they are.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from attrs import frozen

from engine import (
    LOCATIONS,
    PLACES,
    EngineError,
    Extractor,
    Fitted,
    Inputs,
    Note,
    Outlines,
    Piece,
    Places,
    hookimpl,
    load_state,
    save_state,
)

if TYPE_CHECKING:
    from ..geography.regions import Regions

_POINT = re.compile(r"(?<![\d.])(-?\d{1,2}\.\d+)\s*[,; ]\s*(-?\d{1,3}\.\d+)")
LONGEST = 200
"""Only this many characters of a location are read."""


@frozen(eq=False)
class Placer(Fitted):
    country: str | None
    regions: "Regions | None" = None
    skipped: int = 0
    """Features that had no area."""
    used: bool = False
    """Whether any training post had a location."""

    def apply(self, inputs: Inputs) -> Places:
        from ..geography.gazetteer import gazetteer

        given = inputs[LOCATIONS]
        points = np.stack([given.latitude, given.longitude], 1)
        written = {}
        for row in np.flatnonzero(np.isnan(points).any(1)).tolist():
            text = (given.text[row] or "")[:LONGEST]
            if match := _POINT.search(text):
                points[row] = float(match[1]), float(match[2])
            elif text:
                written[row] = text
        points[~(np.abs(points) <= [90, 180]).all(1) | ~points.any(1)] = np.nan
        exact = np.flatnonzero(~np.isnan(points[:, 0]))
        names: list[str | None] = [None] * len(inputs)
        if len(exact) and not self.regions:
            for row, city in zip(
                exact.tolist(), gazetteer().nearest(*points[exact].T), strict=True
            ):
                if city and self.country in (None, city.country):
                    names[row] = city.name
        if written:
            cities = gazetteer().find(list(written.values()), self.country)
            for row, city in zip(written, cities, strict=True):
                if city:
                    names[row], points[row] = city.name, (city.latitude, city.longitude)
        return Places(self.regions.holding(*points.T) if self.regions else names, *points.T)

    def save(self, folder: Path) -> None:
        save_state(folder, country=self.country, regions=self.regions and self.regions.state)

    def describe(self) -> Iterable[Piece]:
        if self.skipped:
            yield Note(f"{self.skipped} of the regions have no area, and were left out.")
        if self.regions:
            yield Outlines(self.regions.outlines())
        elif self.used:
            from ..geography.gazetteer import gazetteer

            # With no borders to draw, the towns themselves show where the land is.
            cities = [c for c in gazetteer().cities if self.country in (None, c.country)]
            grid = 4 if self.country else 2
            points = np.array([(city.longitude, city.latitude) for city in cities]).reshape(-1, 2)
            towns = np.unique((points * grid).round() / grid, axis=0).tolist()
            shape = {"type": "MultiPoint", "coordinates": towns}
            yield Outlines([{"type": "Feature", "properties": {"region": None}, "geometry": shape}])


@frozen
class FindPlaces(Extractor):
    """Puts each post at a point and in a region, by its coordinates or its written location."""

    name = "places"
    needs = (LOCATIONS,)
    gives = (PLACES,)
    batch_rows = 100_000
    learns_from_posts = False

    country: str | None = None
    """Take only this country's cities, by its name or ISO code; it settles shared names too."""
    regions: Path | None = None
    """A GeoJSON file of polygons. Without one, a post's region is its city."""
    region_name: str | None = None
    """The property that names a region; by default the one that best tells them apart."""

    def check(self) -> None:
        self._country()
        if self.regions and not self.regions.is_file():
            raise EngineError(f"there is no file {self.regions}")

    def _country(self) -> str | None:
        if self.country is None:
            return None
        from ..geography.gazetteer import country_code

        if code := country_code(self.country):
            return code
        raise EngineError(f"{self.country!r} is no country; write its ISO code, such as IN or GB")

    def fit(self, inputs: Inputs, seed: int) -> Placer:
        if not self.regions:
            given = inputs[LOCATIONS]
            used = any(given.text) or not np.isnan(given.latitude).all()
            return Placer(self._country(), used=used)
        from ..geography.regions import read_regions

        return Placer(self._country(), *read_regions(self.regions, self.region_name))

    def load(self, folder: Path) -> Placer:
        state = load_state(folder)
        if not state["regions"]:
            return Placer(state["country"])
        from ..geography.regions import Regions

        return Placer(state["country"], Regions(**state["regions"]))


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [FindPlaces]
