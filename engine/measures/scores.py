"""How well one set of answers matches another.

Every score is a function of counts that add up over rows. The same code therefore scores arrays
in memory, counts summed from a Parquet file, and a whole stack of bootstrap draws at once.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..answers import Answers

Floats = NDArray[np.float64]

METRICS = (
    "accuracy", "macro_f1", "macro_recall", "macro_precision",
    "sensitivity", "specificity", "fpr", "fnr", "npv", "fdr", "mcc",
)  # fmt: skip
MULTI_LABEL_METRICS = (
    "micro_f1", "macro_f1", "macro_recall", "macro_precision", "accuracy",
    "jaccard", "hamming_loss", "label_ranking_average_precision", "cross_entropy",
)  # fmt: skip
LOWER_IS_BETTER = frozenset({"fpr", "fnr", "fdr", "cross_entropy", "hamming_loss"})

ROW_METRICS = (
    "accuracy", "jaccard", "hamming_loss", "label_ranking_average_precision", "cross_entropy",
)  # fmt: skip
"""The multi-label scores that are means over rows, in the order of `label_counts`' columns."""


def score(truth: Answers, answers: Answers) -> dict[str, float]:
    """`METRICS` or `MULTI_LABEL_METRICS` over the rows that both answer; NaN if there are none."""
    multi = truth.multi or answers.multi
    both = truth.answered & answers.answered
    if not both.any():
        return dict.fromkeys(MULTI_LABEL_METRICS if multi else METRICS, float("nan"))
    classes = tuple(dict.fromkeys(truth.classes + answers.classes))
    actual = _widen(truth.chosen[both], truth.classes, classes)
    given = _widen(answers.chosen[both], answers.classes, classes)
    if multi:
        chance = answers.chosen if answers.probabilities is None else answers.probabilities
        counts = label_counts(actual > 0, given > 0, _widen(chance[both], answers.classes, classes))
        scores = multi_label_scores(counts.sum(0))
    else:
        scores = confusion_scores(actual.T @ given)
    return {name: float(value) for name, value in scores.items()}


def class_scores(hits: Floats, actual: Floats, given: Floats) -> dict[str, Floats]:
    """Precision, recall and F1 of each class, from its counts. An empty denominator gives 0."""
    return {
        "precision": _ratio(hits, given),
        "recall": _ratio(hits, actual),
        "f1": _ratio(2 * hits, actual + given),
    }


def confusion_scores(confusion: Floats) -> dict[str, Floats]:
    """`METRICS` from counts whose last two axes are the true and the given class.

    Rates are taken for each class against the rest and averaged over the classes that occur in
    the truth, so an answer outside those is an error but not one more class.
    """
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    actual, given = confusion.sum(-1), confusion.sum(-2)
    total = actual.sum(-1)
    others = total[..., None] - actual
    rejected = others - (given - hits)
    macro = {
        name: _mean(rate, actual > 0) for name, rate in class_scores(hits, actual, given).items()
    }
    fpr = _mean(_ratio(given - hits, others), actual > 0)
    covariance = hits.sum(-1) * total - (actual * given).sum(-1)
    spread = (total**2 - (actual**2).sum(-1)) * (total**2 - (given**2).sum(-1))
    return {
        "accuracy": _ratio(hits.sum(-1), total),
        "macro_f1": macro["f1"],
        "macro_recall": macro["recall"],
        "macro_precision": macro["precision"],
        "sensitivity": macro["recall"],
        "specificity": 1 - fpr,
        "fpr": fpr,
        "fnr": 1 - macro["recall"],
        "npv": _mean(_ratio(rejected, total[..., None] - given), actual > 0),
        "fdr": 1 - macro["precision"],
        "mcc": _ratio(covariance, np.sqrt(np.maximum(spread, 0))),
    }


def label_counts(actual: NDArray[np.bool_], given: NDArray[np.bool_], chance: Floats) -> Floats:
    """For each row: 1, its `ROW_METRICS`, then its hits, true labels and given labels by class."""
    either = (actual | given).sum(1)
    precision = np.zeros(len(actual))
    for label in range(actual.shape[1]):
        ahead = chance >= chance[:, [label]]
        precision += actual[:, label] * (ahead & actual).sum(1) / ahead.sum(1)
    clipped = np.clip(chance, 1e-7, 1 - 1e-7)
    return np.column_stack([
        np.ones(len(actual)),
        (actual == given).all(1),
        np.where(either > 0, _ratio((actual & given).sum(1), either), 1),
        (actual != given).mean(1),
        np.where(actual.any(1), _ratio(precision, actual.sum(1)), 1),
        -np.log(np.where(actual, clipped, 1 - clipped)).mean(1),
        actual & given, actual, given,
    ])  # fmt: skip


def split_label_counts(counts: Floats) -> list[Floats]:
    """The hits, true labels and given labels by class, from a sum of `label_counts`."""
    return np.split(counts[..., 1 + len(ROW_METRICS) :], 3, axis=-1)


def multi_label_scores(counts: Floats) -> dict[str, Floats]:
    """`MULTI_LABEL_METRICS` from a sum of `label_counts`. Accuracy needs the whole set right."""
    hits, actual, given = split_label_counts(counts)
    scores = {
        f"macro_{name}": _mean(rate, actual > 0)
        for name, rate in class_scores(hits, actual, given).items()
    }
    scores["micro_f1"] = _ratio(2 * hits.sum(-1), (actual + given).sum(-1))
    for column, name in enumerate(ROW_METRICS, 1):
        scores[name] = _ratio(counts[..., column], counts[..., 0])
    return {name: scores[name] for name in MULTI_LABEL_METRICS}


def _widen(values: NDArray[np.generic], own: Sequence[str], classes: Sequence[str]) -> Floats:
    wide = np.zeros((len(values), len(classes)))
    wide[:, [classes.index(name) for name in own]] = values
    return wide


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / np.where(whole > 0, whole, np.inf))


def _mean(rates: Floats, present: NDArray[np.bool_]) -> Floats:
    return _ratio((rates * present).sum(-1), present.sum(-1))
