"""What the benchmarks share: their arguments, a run that reuses nothing, and Markdown tables."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from sklearn import metrics

import engine
from engine.planning.blocks import Data
from engine.reading import open_posts

ENGINE = Path(sys.executable).with_name("engine")
SHIPPED = Path(__file__).parents[1] / "pipelines"


def arguments(description, parts=()):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=lambda folder: Path(folder).resolve(), help="the data folder")
    if parts:
        parser.add_argument("part", choices=list(parts))
    parser.add_argument("--out", type=Path, default=Path("runs"), help="keeps the runs' folders")
    return parser.parse_args()


def run(steps, data, out, train=None, set=(), **blocks):
    """`steps` is a list of them, or a shipped pipeline's name."""
    if isinstance(steps, str):
        pipeline = SHIPPED / f"{steps}.yaml"
    else:
        pipeline = {"name": out.name, "steps": steps, **blocks}
    return engine.run(pipeline, data, train, out, set=set, cache=False)


def command(*words, cache):
    """The seconds that `engine` takes in a new process."""
    environment = os.environ | {"ENGINE_CACHE": cache}
    return timed(subprocess.run, [ENGINE, *words], env=environment, check=True, stdout=sys.stderr)[
        0
    ]


def read(path):
    return pl.concat(open_posts(Data(path=(path,))).batches())


def tweets(path):
    return read(path)["repaired"].drop_nulls().to_list()


def validation_scores(finished, step):
    """A run reports on its test rows only; options are chosen by these."""
    rows = finished.posts.filter(pl.col("split") == "validation").drop_nulls("gold")
    truth, said = rows["gold"], rows[f"{step}.label"].fill_null("")
    recall = metrics.recall_score(truth, said, labels=truth.unique(), average="macro")
    return {"n": len(rows), "accuracy": (truth == said).mean(), "macro_recall": recall}


def test_scores(finished, step, against="gold"):
    scores = finished.metrics["scores"]
    return next(found for found in scores if (found["step"], found["against"]) == (step, against))


def timed(work, *given, **named):
    start = time.perf_counter()
    result = work(*given, **named)
    return time.perf_counter() - start, result


def scratch():
    return tempfile.TemporaryDirectory(prefix="benchmark-")


def head(*names):
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells):
    spelled = (
        f"{cell:.3f}" if isinstance(cell, float) else f"{cell:,}" if type(cell) is int else cell
        for cell in cells
    )
    print(f"| {' | '.join(spelled)} |", flush=True)
