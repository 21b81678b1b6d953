import numpy as np
import pytest
from scipy.optimize import minimize

from engine_plugins.themes.best_worst import Comparisons


@pytest.mark.parametrize(
    ("best_over", "over_worst", "weights"),
    [
        ((8, 2, 1), (1, 5, 8), np.array([2, 9, 17]) / 28),
        ((2, 1, 4, 2, 8), (4, 8, 2, 4, 1), np.array([4, 8, 2, 4, 1]) / 19),
        ((2, 1, 4, 3, 8), (4, 8, 2, 3, 1), np.array([42, 82, 21, 28, 10]) / 183),
    ],
)
def test_the_linear_model_gives_rezaeis_weights(best_over, over_worst, weights):
    assert Comparisons(best_over, over_worst).linear().middle == pytest.approx(weights)


def test_the_linear_model_gives_the_papers_printed_weights_and_ratio():
    found = Comparisons((1, 8, 4, 5), (8, 1, 3, 3)).linear()
    assert found.middle == pytest.approx([0.6206, 0.0689, 0.1724, 0.1379], abs=1e-4)
    assert found.xi == pytest.approx(0.0689, abs=1e-4)


@pytest.mark.parametrize(
    ("best_over", "over_worst", "xi", "middle"),
    [
        ((8, 2, 1), (1, 5, 8), 0.258343, (0.071429, 0.338690, 0.589882)),
        ((2, 1, 4, 2, 8), (4, 8, 2, 4, 1), 0, np.array([4, 8, 2, 4, 1]) / 19),
        ((1, 8, 4, 5), (8, 1, 3, 3), 0.859945, (0.612179, 0.069095, 0.170859, 0.147867)),
    ],
)
def test_the_non_linear_model_gives_the_published_weights(best_over, over_worst, xi, middle):
    found = Comparisons(best_over, over_worst).non_linear()
    assert found.xi == pytest.approx(xi, abs=1e-6)
    assert found.middle == pytest.approx(middle, abs=1e-6)


def test_inconsistent_comparisons_give_rezaeis_intervals():
    found = Comparisons((2, 1, 4, 3, 8), (4, 8, 2, 3, 1)).non_linear()
    assert (found.xi, found.low[0], found.high[0]) == pytest.approx(
        (0.145898, 0.214502, 0.228920), abs=1e-6
    )


def test_the_papers_comparisons_pass_its_consistency_check():
    comparisons = Comparisons((1, 8, 4, 5), (8, 1, 3, 3))
    assert comparisons.consistency_ratio() == pytest.approx(0.1924, abs=1e-4)
    assert comparisons.threshold() == 0.3409


@pytest.mark.parametrize("seed", range(5))
def test_bisection_reaches_the_deviation_that_a_general_solver_does(seed):
    random = np.random.default_rng(seed)
    best_over = np.array([1, *random.integers(1, 8, 3), 7])
    over_worst = np.array([7, *random.integers(1, 8, 3), 1])

    def room(point):
        weights, xi = np.exp(point[:-1]), point[-1]
        gaps = np.r_[weights[0] / weights - best_over, weights / weights[-1] - over_worst]
        return np.r_[xi - gaps, xi + gaps]

    start = np.r_[np.log(over_worst), 9]
    solved = minimize(lambda point: point[-1], start, constraints={"type": "ineq", "fun": room})
    found = Comparisons(best_over.tolist(), over_worst.tolist()).non_linear()
    assert found.xi == pytest.approx(solved.fun, abs=1e-4)
    assert (found.low <= found.high + 1e-9).all()


@pytest.mark.parametrize(
    ("best_over", "over_worst"), [((1, 10), (10, 1)), ((2, 4), (4, 1)), ((1, 8), (5, 1))]
)
def test_comparisons_without_a_best_and_a_worst_are_refused(best_over, over_worst):
    with pytest.raises(ValueError, match="comparison"):
        Comparisons(best_over, over_worst)
