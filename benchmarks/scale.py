"""Millions of posts. They are halves of two real tweets joined, so that no two are alike."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from running import (
    ENGINE,
    SHIPPED,
    arguments,
    head,
    row,
    run,
    scratch,
    test_scores,
    validation_scores,
)

import engine

TEACHER = Path(__file__).with_name("teacher.py")
PANDAS = """
import sys, pandas
from textblob import TextBlob
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

posts, vader = pandas.read_csv(sys.argv[1]), SentimentIntensityAnalyzer()
posts["vader"] = posts["text"].apply(lambda text: vader.polarity_scores(text)["compound"])
posts["textblob"] = posts["text"].apply(lambda text: TextBlob(text).sentiment.polarity)
posts.to_parquet(sys.argv[2])
"""


def tweeteval(data):
    return pl.read_csv(data / "labelled" / "tweeteval.csv.gz")


def made_up(data, size, file):
    words = tweeteval(data)["text"].unique(maintain_order=True).str.split(" ")
    cut = pl.col("text").list
    halves = cut.head(cut.len() // 2), cut.slice(cut.len() // 2).alias("rest")
    heads, tails = words.to_frame().select(half.list.join(" ") for half in halves)
    pairs = np.random.default_rng(0).choice(len(words) ** 2, size, replace=False)
    with file.open("wb") as stream:
        for start in range(0, size, 500_000):
            first, second = divmod(pairs[start : start + 500_000], len(words))
            texts = heads.gather(first) + " " + tails.gather(second)
            texts.to_frame("text").write_csv(stream, include_header=not start)
    return file


def watched(*words):
    """A command's seconds, and the most memory that it and its workers held together, in GB."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([*map(str, words)], stdout=sys.stderr) as process:
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return time.perf_counter() - start, peak / 1e9


def predicted(finished, file):
    words = "predict", finished.folder, "--data", file, "--out", f"{file}.parquet"
    return watched(ENGINE, *words, "--plugin", TEACHER)


def lexicons(data, out, folder):
    size, steps = 1_000_000, [{"labeler": "vader"}, {"labeler": "textblob"}]
    file = made_up(data, size, folder / "posts.csv")
    ours = predicted(run(steps, tweeteval(data).head(100), out / "lexicons"), file)
    peer = watched(sys.executable, "-c", PANDAS, file, folder / "peer.parquet")
    head("Tool", "Tweets", "Seconds", "Peak GB")
    for name, (seconds, memory) in ("engine predict", ours), ("pandas with apply", peer):
        row(name, size, f"{seconds:.0f}", f"{memory:.2f}")


def whole(data, out, folder):
    """From the file to a report, a sample, and a report that its labels correct."""
    head("Posts", "Command", "Seconds", "Peak GB")
    os.environ["ENGINE_CACHE"] = str(folder / "cache")
    for size in 300_000, 3_000_000:
        file, sheet = made_up(data, size, folder / "posts.csv"), folder / f"{size}.csv"
        first = "run", SHIPPED / "quick.yaml", "--data", file, "--out", folder / "run"
        for name, words in (
            ("run", first),
            ("sample", ("sample", folder / "run", "--out", sheet)),
            ("run with 300 labels", (*first, "--set", f"data.gold={sheet}")),
        ):
            seconds, memory = watched(ENGINE, *words)
            row(size, name, f"{seconds:.0f}", f"{memory:.2f}")
            if name == "sample":  # Only the time matters here, so any labels will do.
                pl.read_csv(sheet).with_columns(label=pl.Series(engine.SENTIMENTS * 100)).write_csv(
                    sheet
                )


def streaming(data, out, folder):
    finished = run("quick", tweeteval(data), out / "quick-tweeteval")
    head("Posts", "Seconds", "Peak GB")
    for size in 1_000_000, 10_000_000:
        seconds, memory = predicted(finished, made_up(data, size, folder / "posts.csv"))
        row(size, f"{seconds:.0f}", f"{memory:.2f}")


def student(data, out, folder):
    """fast.yaml, taught by the RoBERTa that `transformer_quality.py roberta` left in --out."""
    settings = {"pretrained.plugin": "earlier-run", "earlier-run.folder": out / "roberta"}
    given = SHIPPED / "fast.yaml", tweeteval(data), None, out / "student"
    finished = engine.run(*given, set=settings, plugins=[TEACHER], cache=False)
    head("Model", "Validation macro recall", "Test macro recall")
    for step in "earlier-run", "bigru":
        chosen = validation_scores(finished, step)["macro_recall"] if step == "bigru" else ""
        row(step, chosen, test_scores(finished, step)["macro_recall"])


def scoring(data, out, folder):
    """`predict` with the student that `student` left in --out, from start to exit."""
    head("Tweets", "Seconds", "Tweets/s", "Peak GB")
    for size in 50_000, 1_000_000:
        file = made_up(data, size, folder / "posts.csv")
        seconds, memory = predicted(engine.load(out / "student"), file)
        row(size, f"{seconds:.1f}", round(size / seconds), f"{memory:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (lexicons, whole, streaming, student, scoring)}
    given = arguments(__doc__, parts)
    with scratch() as folder:
        parts[given.part](given.data, given.out, Path(folder))
