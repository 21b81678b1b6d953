import numpy as np
import pytest
from sklearn import metrics

from engine import SENTIMENTS, Answers
from engine.measures.scores import METRICS, MULTI_LABEL_METRICS, score
from engine.measures.thresholds import choose_thresholds


@pytest.mark.parametrize("seed", range(5))
def test_one_label_scores_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    actual = rng.choice(SENTIMENTS, 200, p=[0.6, 0.3, 0.1])
    given = np.where(rng.random(200) < 0.5, actual, rng.choice(SENTIMENTS, 200))
    found = score(Answers.from_labels(actual), Answers.from_labels(given))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        actual, given, average="macro"
    )
    tn, fp, fn, tp = metrics.multilabel_confusion_matrix(actual, given).reshape(-1, 4).T
    assert tuple(found) == METRICS
    assert found == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(actual, given),
            "macro_f1": f1,
            "macro_recall": recall,
            "macro_precision": precision,
            "sensitivity": np.mean(tp / (tp + fn)),
            "specificity": np.mean(tn / (tn + fp)),
            "fpr": np.mean(fp / (tn + fp)),
            "fnr": np.mean(fn / (tp + fn)),
            "npv": np.mean(tn / (tn + fn)),
            "fdr": np.mean(fp / (tp + fp)),
            "mcc": metrics.matthews_corrcoef(actual, given),
        }
    )


def test_classes_are_matched_by_name_and_unanswered_rows_left_out():
    truth = Answers.from_labels(
        ["positive", "negative", "negative", None, "positive"], ("positive", "negative")
    )
    answers = Answers.from_labels(["positive", "negative", "neutral", "positive", None])
    found = score(truth, answers)
    assert found["accuracy"] == pytest.approx(2 / 3)
    assert found["macro_recall"] == pytest.approx(0.75)


def test_no_shared_row_scores_nan():
    found = score(Answers.from_labels([None]), Answers.from_labels(["neutral"]))
    assert np.isnan([found[name] for name in METRICS]).all()


@pytest.mark.parametrize("seed", range(5))
def test_multi_label_scores_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    actual = rng.random((150, 4)) < 0.3
    chance = np.clip(0.3 * actual + 0.7 * rng.random((150, 4)), 0.1, 0.9).round(1)
    truth = Answers(tuple("abcd"), actual, np.ones(150, bool), multi=True)
    answers = Answers.from_probabilities("abcd", chance, thresholds=0.55)
    given = answers.chosen
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        actual, given, average="macro"
    )
    found = score(truth, answers)
    assert tuple(found) == MULTI_LABEL_METRICS
    assert found == pytest.approx(
        {
            "micro_f1": metrics.f1_score(actual, given, average="micro"),
            "macro_f1": f1,
            "macro_recall": recall,
            "macro_precision": precision,
            "accuracy": metrics.accuracy_score(actual, given),
            "jaccard": metrics.jaccard_score(actual, given, average="samples", zero_division=1),
            "hamming_loss": metrics.hamming_loss(actual, given),
            "label_ranking_average_precision": metrics.label_ranking_average_precision_score(
                actual, chance
            ),
            "cross_entropy": metrics.log_loss(actual.ravel(), chance.ravel()),
        }
    )


def test_thresholds_approach_half_the_best_f1_for_calibrated_probabilities():
    # Lipton et al. (2014): that is where the best threshold lies.
    rng = np.random.default_rng(0)
    chance = rng.beta([0.5, 2], [4, 2], (20_000, 2))
    actual = rng.random(chance.shape) < chance
    thresholds = choose_thresholds(chance, actual)
    f1 = metrics.f1_score(actual, chance >= thresholds, average=None)
    assert thresholds == pytest.approx(f1 / 2, abs=0.04)


def test_thresholds_stay_near_a_half_without_evidence():
    assert choose_thresholds(np.empty((0, 3)), np.empty((0, 3))).tolist() == [0.5] * 3
    few = choose_thresholds([[0.06, 0.9], [0.01, 0.2]], [[1, 0], [0, 0]])
    assert few == pytest.approx(0.5, abs=0.06)
