"""The FF-MVO paper's search on the demonetization tweets, its rivals, and what flatters it."""

import os
from pathlib import Path

import numpy as np
import polars as pl
import yaml
from running import SHIPPED, arguments, head, row, run, scratch, test_scores, timed

import engine

OPTIMIZERS = ("ff-mvo", "mvo", "firefly", "pso", "gwo", "woa", "slno", "random-search")
SEEDS = range(3)
BUDGET = {"population": 5, "iterations": 5}


def tweets(data):
    return data / "raw" / "demonetization.csv.gz"


def paper(data, out):
    """The whole search, and then its best values under a split that ignores copies."""
    seconds, grouped = timed(run, "ff-mvo-rnn", tweets(data), out / "ff-mvo")
    trials = pl.read_csv(grouped.folder / "tables" / "ff-mvo-trials.csv")
    distinct = len(trials.drop("iteration").unique())
    searching = grouped.metrics["seconds"]["ff-mvo"]
    print(f"{seconds:.0f} s in all, {searching:.0f} s for {distinct} distinct candidates\n")
    steps = yaml.safe_load((grouped.folder / "pipeline.yaml").read_text())["steps"][:-1]
    posts = grouped.posts.select("text")
    lots = np.random.default_rng(0).choice(
        ["train", "validation", "test"], len(posts), p=[0.8, 0.1, 0.1]
    )
    random = run(steps, posts.with_columns(split=lots), out / "ff-mvo-random-split")
    head("Model", "Split", "Test rows", "Agreement with TextBlob")
    for step, split, finished in (
        ("gru-untuned", "grouped", grouped),
        ("gru", "grouped", grouped),
        ("gru", "random", random),
    ):
        score = test_scores(finished, step, "textblob")
        interval = "({low:.3f} to {high:.3f})".format(**score["intervals"]["accuracy"])
        row(step, split, score["n"], f"{score['accuracy']:.3f} {interval}")


def rivals(data, out):
    """Each optimizer at one small budget, on one post of each group of copies."""
    posts = run([{"extractor": "tokens"}], tweets(data), out / "copies").posts
    posts = posts.filter(pl.col("row") == pl.col("group")).select("text")
    *steps, search = yaml.safe_load((SHIPPED / "ff-mvo-rnn.yaml").read_text())["steps"]
    steps = [step for step in steps if step.get("extractor") not in ("places", "lda")]
    search |= BUDGET
    size_only = search | {"tune": {"gru.hidden": search["tune"]["gru.hidden"]}}
    plain = [step for step in steps if step.get("extractor") != "weighted-polarity"]
    variants = {name: [*steps, search | {"optimizer": name}] for name in OPTIMIZERS}
    variants |= {
        "unweighted": [*steps, size_only],
        "no-polarity": [*plain, size_only],
        "untuned": steps,
    }
    with scratch() as cache:
        os.environ["ENGINE_CACHE"] = cache  # They share their word vectors.
        for name, own in variants.items():
            engine.run_seeds({"steps": own}, SEEDS, posts, out=out / "rivals" / name)
    table = engine.compare([out / "rivals" / name for name in variants], "accuracy")
    print(f"{table['n'][0]} test tweets\n")
    head("Search", "Agreement with TextBlob", "Spread over seeds", "Against the best")
    for found in table.iter_rows(named=True):
        row(
            Path(found["run"]).parent.name,
            "{score:.3f} ({low:.3f} to {high:.3f})".format(**found),
            found["spread"],
            "{difference:+.3f} ({difference_low:+.3f} to {difference_high:+.3f})".format(**found),
        )


def sphere(data, out):
    """The median best cost on a 4-D sphere in the unit box, over 200 shifted optima."""
    from engine.registry import discover

    head("Optimizer", "Median best cost")
    for name in OPTIMIZERS:
        stage, bests = discover().find(name).stage(), []
        for seed in range(200):
            centre = np.random.default_rng([seed, 1]).uniform(-0.8, 0.8, 4)
            search, costs, best = stage.search(4, np.random.default_rng(seed)), None, np.inf
            for _ in range(stage.iterations):
                costs = (((search.send(costs) - centre) / 2) ** 2).sum(1)
                best = min(best, costs.min())
            bests.append(best)
        row(name, f"{np.median(bests):.0e}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (paper, rivals, sphere)}
    given = arguments(__doc__, parts)
    parts[given.part](given.data, given.out)
