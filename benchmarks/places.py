"""Placing posts: lockdown tweets in districts, written locations, speed, and false hot spots."""

import numpy as np
import polars as pl
import shapely
from running import arguments, head, row, run, timed

from engine import LOCATIONS, Inputs, Locations
from engine.measures.hotspots import gi_star, residuals, stands_out
from engine_plugins.extractors.places import FindPlaces


def districts(data):
    return data / "geo" / "india-districts.geojson"


def lockdown(data, out):
    """The BiLSTM-CNN paper's study: learn from Sentiment140, and map India's lockdowns."""
    finished = run(
        "bilstm-cnn",
        data / "raw" / "lockdown-*.csv.gz",
        out / "lockdown",
        data / "labelled" / "sentiment140.csv.gz",
        {"places.regions": districts(data)},
    )
    head("City", "District", "Posts")
    for found in finished.posts.group_by("City", "region").len().sort("City").iter_rows():
        row(*found)


def written(data, out):
    """Prints 200 placed locations, drawn at random, for someone to read."""
    steps = [{"extractor": "places"}]
    posts = run(steps, data / "raw" / "covid-vaccine.csv.gz", out / "placed").posts
    print(f"{posts['region'].count():,} of {posts.height:,} posts placed\n")
    placed = (
        posts.drop_nulls("region").select("user_location", "region").unique(maintain_order=True)
    )
    head("Written", "Placed")
    for found in placed.sample(200, seed=1).iter_rows():
        row(*found)


def points(data, out):
    size, random = 1_000_000, np.random.default_rng(0)
    given = Locations([None] * size, random.uniform(8, 36, size), random.uniform(68, 97, size))
    inputs = Inputs.of(size, {LOCATIONS: given})
    seconds, found = timed(lambda: FindPlaces(regions=districts(data)).fit(inputs, 0).apply(inputs))
    print(f"{seconds:.1f} s for {size:,} points, {pl.Series(found.region).count():,} in a district")


def spots(data, out):
    """Simulated posts in India's districts, with skewed counts and a share of 0.3."""
    regions = FindPlaces(regions=districts(data)).fit(None, 0).regions
    touching = shapely.dwithin(regions.shapes[:, None], regions.shapes, 0.03).astype(float)
    random = np.random.default_rng(0)
    head("Median posts in a district", "Maps with a false spot", "Planted spots found")
    for median in 3, 30:
        false, found = [], []
        for _ in range(1000):
            size = np.ceil(random.lognormal(np.log(median), 1.5, len(touching))).astype(int)
            centre = random.choice(np.flatnonzero(touching.sum(1) > 4))
            for lift, outcomes, at in (0, false, slice(None)), (0.3, found, touching[centre] > 0):
                share = random.binomial(size, 0.3 + lift * touching[centre]) / size
                outcomes.append(stands_out(gi_star(residuals(share, size), touching))[at].any())
        row(median, f"{np.mean(false):.1%}", f"{np.mean(found):.1%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (lockdown, written, points, spots)}
    given = arguments(__doc__, parts)
    parts[given.part](given.data, given.out)
