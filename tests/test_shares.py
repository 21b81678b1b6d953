import numpy as np
import pytest
from ppi_py import ppi_mean_ci
from scipy import stats

from engine.measures.correction import correct
from engine.measures.differences import holm, subtract
from engine.measures.inclusion import chances
from engine.measures.shares import Shares, Z, jackknife


def clustered(sizes, hits):
    cell = np.zeros(len(sizes), dtype=np.int64)
    return jackknife(cell, np.asarray(sizes, float), np.asarray(hits, float), np.ones(len(sizes)))


def independent(hits, size):
    return Shares(np.array([hits / size]), np.array([float(size)]))


@pytest.mark.parametrize(("hits", "size"), [(0, 1), (0, 12), (3, 3), (7, 20), (400, 1000)])
def test_limits_are_wilsons(hits, size):
    expected = stats.binomtest(hits, size).proportion_ci(method="wilson")
    assert np.ravel(independent(hits, size).interval()) == pytest.approx(tuple(expected))


def test_the_closed_form_equals_leaving_out_each_group_and_is_near_the_bootstrap():
    rng = np.random.default_rng(0)
    sizes = rng.geometric(0.2, 300)
    hits = sizes * (rng.random(300) < 0.3)
    found = clustered(sizes, hits)
    left_out = (hits.sum() - hits) / (sizes.sum() - sizes)
    assert found.variance[0] == pytest.approx(299 * left_out.var(), rel=1e-3)
    drawn = rng.integers(300, size=(4000, 300))
    expected = np.quantile(hits[drawn].sum(1) / sizes[drawn].sum(1), [0.025, 0.975])
    assert np.ravel(found.shares.interval()) == pytest.approx(expected, abs=0.008)


def test_intervals_cover_the_share_when_a_few_posts_go_viral():
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(1000):
        sizes = np.minimum(rng.zipf(2, 300), 1000)
        low, high = clustered(sizes, sizes * (rng.random(300) < 0.3)).shares.interval()
        covered += low[0] <= 0.3 <= high[0]
    assert 925 <= covered <= 985


def test_a_difference_has_newcombes_published_interval():
    # Newcombe (1998), "Interval estimation for the difference between independent proportions".
    found = subtract(independent(56, 70), independent(48, 80))
    assert (found.low[0], found.high[0]) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert found.p[0] == pytest.approx(stats.chi2_contingency([[56, 14], [48, 32]], False).pvalue)


def test_holms_adjustment_steps_down():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("rate", [0.02, 0.3])
def test_adjusted_tests_of_small_equal_cells_rarely_find_anything(rate):
    rng = np.random.default_rng(0)
    sizes = np.stack([rng.integers(10, 60, (400, 100)), rng.integers(10, 3000, (400, 100))], 1)
    families = zip(rng.binomial(sizes, rate) / sizes, sizes, strict=True)
    smallest = [holm(subtract(*map(Shares, *family)).p).min() for family in families]
    assert np.mean(np.array(smallest) < 0.05) <= 0.06


def population(rng, size=12_000):
    """Gold labels, and the probabilities of a model that leans to the last class."""
    gold = np.eye(3)[rng.choice(3, size, p=[0.32, 0.48, 0.2])]
    odds = np.exp(1.3 * gold + rng.normal(size=gold.shape) + [0, 0, 1])
    return gold, odds / odds.sum(1, keepdims=True)


def corrected(gold, predicted, rows):
    mean, variance = predicted.mean(0), predicted.var(0) / len(predicted)
    return correct(gold[rows], predicted[rows], mean, variance, np.ones(len(rows)), rows)


@pytest.mark.parametrize("seed", range(5))
def test_corrected_shares_equal_ppi_pythons(seed):
    gold, predicted = population(np.random.default_rng(seed))
    found = corrected(gold, predicted, np.arange(300))
    low, high = ppi_mean_ci(gold[:300], predicted[:300], predicted[300:], alpha=0.05)
    assert found.share == pytest.approx((low + high) / 2, abs=0.002)
    assert Z * np.sqrt(found.variance) == pytest.approx((high - low) / 2, rel=0.025)


def test_corrected_intervals_cover_the_truth_and_beat_the_labels_alone():
    rng = np.random.default_rng(0)
    gold, predicted = population(rng)
    truth, covered, widths = gold.mean(0), [], []
    for _ in range(1000):
        rows = rng.choice(len(gold), 300, replace=False)
        low, high = corrected(gold, predicted, rows).interval()
        alone = Shares(gold[rows].mean(0), np.full(3, 300.0)).interval()
        covered.append((low <= truth) & (truth <= high))
        widths.append((high - low) / (alone[1] - alone[0]))
    assert np.mean(covered, 0) == pytest.approx(0.95, abs=0.02)
    assert np.mean(widths, 0).max() < 0.9


def test_a_useless_model_leaves_the_labels_alone_and_an_unseen_class_some_room():
    gold = np.eye(3)[np.arange(40) % 2]
    found = corrected(gold, np.full((40, 3), 1 / 3), np.arange(40))
    assert found.share == pytest.approx([0.5, 0.5, 0])
    assert found.interval()[1][2] == pytest.approx(independent(0, 40).interval()[1][0])


def drawn_texts(rng, copies, size):
    return np.argsort(rng.exponential(size=len(copies)) / copies)[:size]


def test_the_chance_that_a_text_is_drawn_matches_simulated_draws():
    rng = np.random.default_rng(0)
    copies = np.repeat([1.0, 3, 10, 200], [700, 200, 50, 5])
    drawn = np.concatenate([drawn_texts(rng, copies, 100) for _ in range(2000)])
    found = np.bincount(drawn, minlength=len(copies)) / 2000
    sizes, texts = np.unique(copies, return_counts=True)
    expected = [found[copies == size].mean() for size in sizes]
    assert chances(sizes, texts, 100) == pytest.approx(expected, rel=0.015)


def test_corrected_shares_of_distinct_texts_hold_when_the_copied_ones_differ():
    rng = np.random.default_rng(0)
    gold, predicted = population(rng, 4000)
    copies = np.where(gold[:, 0], np.minimum(rng.zipf(1.8, 4000), 1000), 1).astype(float)
    chance, covered = chances(copies, np.ones(4000), 300), []
    for _ in range(600):
        rows = drawn_texts(rng, copies, 300)
        given = gold[rows], predicted[rows], predicted.mean(0), predicted.var(0) / 4000
        low, high = correct(*given, 1 / chance[rows], rows).interval()
        covered.append((low <= gold.mean(0)) & (gold.mean(0) <= high))
    assert np.mean(covered, 0) == pytest.approx(0.955, abs=0.025)
