"""What 300 gold labels buy on TweetEval: a better model, and shares that are right.

The steps are those of recommended.yaml. Their outputs are computed once, for all draws.
"""

import numpy as np
import polars as pl
import yaml
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from running import SHIPPED, arguments, head, row
from sklearn.metrics import recall_score

from engine import SENTIMENT, SENTIMENTS, TEXT, VECTORS, Answers, Examples, Inputs, Lesson
from engine.measures.correction import correct
from engine.measures.shares import Shares
from engine.registry import discover
from engine_plugins.models.stack import Stack

POOL, DRAWS, SIZE, FOLDS = 3000, 1000, 300, 5
USED = ("sentence-embeddings", "vader", "textblob", "pretrained", "dempster-shafer")


def featured(tweets):
    texts, values = {"data": tweets["text"].to_list()}, {VECTORS: {}, SENTIMENT: {}}
    for step in yaml.safe_load((SHIPPED / "recommended.yaml").read_text())["steps"]:
        if (plugin := step.pop(next(iter(step)))) in USED:
            name = step.pop("name", plugin)
            stage = discover().find(plugin).stage(**step)
            inputs = Inputs(len(tweets), {TEXT: texts, **values})
            values[stage.gives[0]][name] = stage.fit(inputs, 0).apply(inputs)
    return Examples(Inputs(len(tweets), values), Answers.from_labels(tweets["label"].to_list()))


def taught(examples):
    return Stack().fit(Lesson(examples, examples.take(np.arange(0))), 0)


def models(pool, test):
    def recall(answers):
        return recall_score(test.labels.index, answers.index, labels=range(3), average="macro")

    head("Model", "Gold labels", "Macro recall", "Lowest and highest of five draws")
    for name, answers in test.inputs.each(SENTIMENT).items():
        row(name, 0, recall(answers), "")
    blind = [Inputs(len(part), {VECTORS: part.inputs.each(VECTORS)}) for part in (pool, test)]
    student = taught(Examples(blind[0], pool.inputs.each(SENTIMENT)["dempster-shafer"]))
    row("stack, taught by dempster-shafer", 0, recall(student.apply(blind[1])), "")
    for size in 100, SIZE, 1000:
        draws = [np.random.default_rng(n).choice(len(pool), size, False) for n in range(5)]
        found = [recall(taught(pool.take(rows)).apply(test.inputs)) for rows in draws]
        row("stack", size, float(np.mean(found)), f"{min(found):.3f}, {max(found):.3f}")


def cross_fitted(test, drawn):
    """As in a run: each post is predicted by the model that did not learn from its fold."""
    fold = np.arange(len(test)) % FOLDS
    fold[drawn] = np.arange(len(drawn)) % FOLDS
    predicted = np.empty((len(test), 3))
    for number in range(FOLDS):
        model, rows = (
            taught(test.take(drawn[fold[drawn] != number])),
            np.flatnonzero(fold == number),
        )
        predicted[rows] = model.apply(test.inputs.take(rows)).probabilities
    return predicted


def coverage(test):
    """The test tweets stand for an analyst's file, whose true shares are known."""
    gold, vader = test.labels.chosen.astype(float), test.inputs.each(SENTIMENT)["vader"].chosen
    truth, limits, gaps = gold.mean(0), {}, []
    for seed in range(DRAWS):
        drawn = np.random.default_rng(seed).choice(len(test), SIZE, False)
        found = {"the labels alone": Shares(gold[drawn].mean(0), np.full(3, SIZE)).interval()}
        for name, predicted in ("vader", vader * 1.0), ("stack", cross_fitted(test, drawn)):
            mean, variance = predicted.mean(0), predicted.var(0) / len(test)
            shares = correct(gold[drawn], predicted[drawn], mean, variance, np.ones(SIZE), drawn)
            plain = np.bincount(predicted.argmax(1), minlength=3) / len(test)
            given = gold[drawn], predicted[drawn], np.delete(predicted, drawn, 0)
            found[f"{name}, uncorrected"] = Shares(plain, np.full(3, len(test))).interval()
            found[f"{name}, corrected"] = shares.interval()
            found[f"{name}, ppi-python"] = ppi_mean_ci(*given, alpha=0.05)
            gaps.append(np.abs(shares.share - ppi_mean_pointestimate(*given)).max())
        for name, interval in found.items():
            limits.setdefault(name, []).append(interval)
    head("Shares from", *(f"Covers {name}" for name in SENTIMENTS), "Mean width, points")
    for name, intervals in limits.items():
        low, high = np.moveaxis(np.array(intervals), 1, 0)
        covered = ((low <= truth) & (truth <= high)).mean(0)
        row(name, *(f"{share:.1%}" for share in covered), f"{100 * (high - low).mean():.1f}")
    print(f"\nThe median gap to ppi-python's estimate is {100 * np.median(gaps):.2f} points.")


if __name__ == "__main__":
    tweets = pl.read_csv(arguments(__doc__).data / "labelled" / "tweeteval.csv.gz")
    test = featured(tweets.filter(split="test"))
    models(featured(tweets.filter(split="train").sample(POOL, seed=0)), test)
    print()
    coverage(test)
