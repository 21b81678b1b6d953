"""Aspects without labels: their names on the lockdown tweets, and sentiment towards given ones."""

import polars as pl
from running import arguments, head, row, run

PARSED = [
    {"labeler": "vader", "name": "clause"},
    {"extractor": "opinion-phrases"},
    {"labeler": "vader"},
    {"extractor": "static-embeddings"},
    {"labeler": "semantic-orientation"},
    {"labeler": "dempster-shafer"},
]
NAMING = ["tokens", "sentence-embeddings", "kmeans", "tfidf", "pmi", "jaccard", "dice", "bwm"]


def names(data, out):
    steps = [{"extractor": name} for name in NAMING]
    finished = run(steps, data / "raw" / "lockdown-*.csv.gz", out / "lockdown-aspects")
    head("Aspect", "Posts")
    for name, posts in finished.aspects["aspect"].value_counts(sort=True).iter_rows():
        row(name, posts)
    row("none", finished.metrics["no_aspect"]["posts"])


def unlabelled(data, out):
    file = data / "labelled" / "restaurants-terms.csv.gz"
    finished = run(PARSED, file, out / "restaurants-unlabelled")
    whole = run([{"labeler": "vader"}], pl.read_csv(file).select("text"), out / "whole-posts")
    rows = finished.posts.with_columns(
        whole.posts["vader.label"].alias("whole.label"),
        differ=pl.col("gold").n_unique().over("text") > 1,
        tested=pl.col("split") == "test",
    )
    parts = [rows.filter(tested=tested) for tested in (False, True)]
    parts = [chosen for part in parts for chosen in (part, part.filter("differ"))]
    head("Labels", "Training rows", "where aspects differ", "Test rows", "where aspects differ")
    row("rows", *map(len, parts))
    for step in "whole", "clause", "vader", "semantic-orientation", "dempster-shafer":
        row(step, *(part["gold"].eq_missing(part[f"{step}.label"]).mean() for part in parts))


if __name__ == "__main__":
    parts = {"names": names, "unlabelled": unlabelled}
    given = arguments(__doc__, parts)
    parts[given.part](given.data, given.out)
