import numpy as np
import pytest

from engine.registry import discover
from engine_plugins.optimizers.mvo import travel_distance, wormhole_chance

# Median best cost on a shifted 4-D sphere in the unit box, from an independent implementation.
EXPECTED = {
    "random-search": 2e-2,
    "woa": 2e-2,
    "slno": 7e-3,
    "gwo": 1e-4,
    "pso": 8e-5,
    "mvo": 1e-5,
    "ff-mvo": 1e-5,
    "firefly": 2e-9,
}


def populations(name, cost, seed, dimensions=4, **options):
    stage = discover().find(name).stage(**options)
    search = stage.search(dimensions, np.random.default_rng(seed))
    seen = [next(search)]
    for _ in range(stage.iterations - 1):
        seen.append(search.send(cost(seen[-1])))
    return np.stack(seen)


def sphere(seed):
    centre = np.random.default_rng([seed, 1]).uniform(-0.8, 0.8, 4)
    return lambda points: (((points - centre) / 2) ** 2).sum(-1)


def median_best(name):
    return np.median([sphere(n)(populations(name, sphere(n), n)).min() for n in range(41)])


@pytest.mark.parametrize("name", EXPECTED)
def test_reaches_the_known_cost_on_shifted_optima(name):
    # The firefly's figure is set by its last random step, which is finer in that implementation.
    slack = 20 if name == "firefly" else 4
    assert EXPECTED[name] / 10 < median_best(name) < EXPECTED[name] * slack


@pytest.mark.parametrize("name", EXPECTED)
def test_repeats_by_seed(name):
    first, again, other = (populations(name, sphere(0), seed) for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("population", [2, 7])
@pytest.mark.parametrize(
    "cost",
    [
        lambda points: -points.sum(1),
        lambda points: np.zeros(len(points)),
        lambda points: np.full(len(points), np.inf),
        lambda points: np.where(points[:, 0] > 0, np.inf, -1.0),
    ],
    ids=["corner", "ties", "all fail", "half fail"],
)
def test_stays_in_its_box_and_keeps_moving(name, population, cost):
    with np.errstate(all="raise"):
        seen = populations(name, cost, 0, 3, population=population)
    assert seen.shape == (25, population, 3)
    assert (np.abs(seen) <= 1).all()
    assert len(np.unique(seen.reshape(-1, 3), axis=0)) > population


def test_multi_verse_schedules_match_the_papers_formulas():
    found = [(wormhole_chance(t / 25), travel_distance(t / 25)) for t in (1, 13)]
    np.testing.assert_allclose(found, [(0.232, 0.415196), (0.616, 0.103259)], atol=1e-6)
