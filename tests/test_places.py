"""Placing posts, and the maps' hot spots."""

import json

import numpy as np
import polars as pl
import pytest

from engine import LOCATIONS, EngineError, Inputs, Locations
from engine.measures.hotspots import gi_star, residuals, stands_out
from engine_plugins.extractors.places import FindPlaces

from .running import VADER, run


def place(texts=(), points=(), **options):
    coordinates = np.array([*[(np.nan, np.nan)] * len(texts), *points], float).reshape(-1, 2)
    given = Locations([*texts, *[None] * len(points)], *coordinates.T)
    inputs = Inputs.of(len(coordinates), {LOCATIONS: given})
    return FindPlaces(**options).fit(inputs, 0).apply(inputs).region


@pytest.mark.parametrize(
    ("text", "city"),
    [
        ("Bengaluru, India", "Bengaluru, IN"),
        ("bombay", "Mumbai, IN"),
        ("New Delhi 🇮🇳", "New Delhi, IN"),
        ("Ahmadabad", "Ahmedabad, IN"),
        ("Hyderabad, Pakistan", "Hyderabad, PK"),
        ("Coimbatore, TN", "Coimbatore, IN"),
        ("Nashville, TN", "Nashville, US"),
        ("Portland, ME", "Portland, US (ME)"),
        ("London, Ontario", "London, CA"),
        ("Guildford, Surrey", "Guildford, GB"),
        ("Norfolk, VA", "Norfolk, US"),
        ("leeds uk", "Leeds, GB"),
        ("New York, NY", "New York City, US"),
        ("Sao Paulo", "São Paulo, BR"),
        ("मुंबई", "Mumbai, IN"),
        ("ÜT: 51.5085,-0.1257", "London, GB"),
        *(
            (vague, None)
            for vague in (
                "Earth", "India", "Maharashtra, India", "New York, USA", "Georgia", "Home",
                "Jammu & Kashmir, India",
                "Cambridge", "Nairobi / Kampala", "Bali, Indonesia", "0.0, 0.0", "🌍", "", None,
            )
        ),
    ],
)  # fmt: skip
def test_a_location_is_placed_only_if_it_clearly_means_one_city(text, city):
    assert place([text]) == [city]


def test_a_country_settles_shared_names_and_keeps_others_out():
    found = place(["Kochi", "London", "Lahore", "Shimla"], [(51.5, -0.1)], country="india")
    assert found == ["Kochi, IN", None, None, "Shimla, IN", None]
    with pytest.raises(EngineError, match="no country"):
        FindPlaces(country="Narnia").check()


def test_coordinates_in_a_quarter_go_to_its_city():
    assert place(points=[(40.758, -73.9855), (48.87, 2.33)]) == ["New York City, US", "Paris, FR"]


def square(x, y, **properties):
    ring = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1], [x, y]]
    return {"properties": properties, "geometry": {"type": "Polygon", "coordinates": [ring]}}


def regions(file, features):
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return file


def test_regions_with_null_and_invalid_shapes_and_shared_names(tmp_path):
    bow = square(0, 0, district="Bow", state="A")
    bow["geometry"]["coordinates"] = [[[10, 10], [12, 12], [12, 10], [10, 12], [10, 10]]]
    features = [
        {"properties": {"district": "Lost", "state": "A"}, "geometry": None},
        bow,
        square(72, 19, district="Port", state="A"),
        square(-0.5, -0.5, district="Port", state="B"),
        square(30, 30, district="Hill", state="B"),
        square(40, 40, district=None, state="B"),
    ]
    points = [(11, 10.2), (0, 0), (0.2, 0.2), (30.5, 31.02), (50, 50), (999, 5)]
    found = place(["bombay", "India"], points, regions=regions(tmp_path / "r.json", features))
    assert found == ["Port (A)", None, "Bow", None, "Port (B)", "Hill", None, None]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([], "no polygon"),
        ([square(5e5, 2e6, name="a")], "WGS 84"),
        ([square(0, 0, n=1)], "region_name"),
    ],
)
def test_regions_that_cannot_be_used_say_why(tmp_path, features, message):
    with pytest.raises(EngineError, match=message):
        place(regions=regions(tmp_path / "r.json", features))


def queens(side):
    cells = np.indices((side, side)).reshape(2, -1).T
    return (np.abs(cells[:, None] - cells).max(-1) <= 1).astype(float)


def test_gi_star_matches_esdas_values():
    grid = [9, 8, 1, 1, 0, 8, 9, 2, 1, 1, 2, 1, 1, 0, 1, 1, 1, 0, 1, 2, 0, 1, 1, 2, 1]
    z = gi_star(np.array(grid, float), queens(5))
    np.testing.assert_allclose(
        z[[0, 1, 6, 12]], [4.786344, 3.880320, 3.075372, -0.551246], atol=1e-6
    )
    assert np.flatnonzero(stands_out(z)).tolist() == [0, 1, 5, 6]


def test_skewed_counts_with_no_pattern_rarely_show_a_spot():
    random, neighbours, spots = np.random.default_rng(0), queens(15), []
    for _ in range(1000):
        size = np.ceil(random.lognormal(2, 1.5, 225))
        share = random.binomial(size.astype(int), 0.3) / size
        spots.append(stands_out(gi_star(residuals(share, size), neighbours)).any())
    assert np.mean(spots) <= 0.07


def test_a_run_finds_a_planted_spot_and_writes_its_map(tmp_path):
    random = np.random.default_rng(0)
    features = [square(70 + x, 10 + y, name=f"cell {x} {y}") for x in range(9) for y in range(9)]
    east, north = random.uniform(0, 9, (2, 4000))
    cross = random.random(4000) < np.where((east < 2) & (north < 2), 0.8, 0.3)
    texts = [f"{'awful' if bad else 'great'} day {n}" for n, bad in enumerate(cross)]
    data = pl.DataFrame({"text": texts, "lat": 10 + north, "lon": 70 + east})
    places = {"extractor": "places", "regions": regions(tmp_path / "r.json", features)}
    finished = run(tmp_path / "run", data, places, VADER)
    assert finished.metrics["placed"]["share"] == 1
    written = json.loads((finished.folder / "tables" / "regions.geojson").read_text())["features"]
    hot = {f["properties"]["region"] for f in written if f["properties"]["spot"] == "hot"}
    assert {"cell 0 0", "cell 1 1"} <= hot <= {f"cell {x} {y}" for x in range(3) for y in range(3)}
    assert (
        sum(feature["properties"]["count"] for feature in written)
        == (finished.posts["sentiment"] == "negative").sum()
    )
