"""How well the transformer classifiers score on labelled data, each from one run."""

import argparse
import json
import tempfile
from pathlib import Path

import polars as pl
import yaml

import engine

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
ROBERTA = "FacebookAI/roberta-base"
TWEETS = {"epochs": 1, "keep_best": "macro_recall"}
ASPECTS = {"encoder": ROBERTA, "class_weights": False, "keep_best": "accuracy"}
RUNS = {
    "minilm": ("tweeteval", TWEETS | {"encoder": MINILM, "learning_rate": 1e-4}),
    "roberta": ("tweeteval", TWEETS | {"encoder": ROBERTA, "learning_rate": 2e-5}),
    "restaurants": ("restaurants-terms", ASPECTS | {"frozen_layers": 4, "batch_size": 24}),
    "targets": ("twitter-targets", ASPECTS | {"frozen_layers": 6, "epochs": 2}),
}


def run(steps, data, out):
    """The test scores by step and by what they are against, and the steps' seconds."""
    with tempfile.TemporaryDirectory() as folder:
        pipeline = Path(folder) / "pipeline.yaml"
        document = {"name": out.name, "data": {"path": str(data.resolve())}, "steps": steps}
        pipeline.write_text(yaml.safe_dump(document, sort_keys=False))
        engine.run(pipeline, out=out)
    metrics = json.loads((out / "metrics.json").read_text())
    scores = [score for score in metrics["scores"] if score["split"] == "test"]
    return {(score["step"], score["against"]): score for score in scores}, metrics["seconds"]


def single(name, labelled, out):
    file, options = RUNS[name]
    steps = [{"classifier": "transformer", **options}]
    scores, seconds = run(steps, labelled / f"{file}.csv.gz", out / name)
    score = scores["transformer", "gold"]
    print("| Data | Encoder | Test rows | Accuracy | Macro recall | Macro F1 | Seconds |")
    print("|---|---|---|---|---|---|---|")
    figures = " | ".join(f"{score[key]:.3f}" for key in ("accuracy", "macro_recall", "macro_f1"))
    took = seconds["transformer"]
    print(f"| {file} | {options['encoder']} | {score['n']:,} | {figures} | {took:.0f} |")


def keaht(labelled, out):
    tweets = pl.read_csv(labelled / "tweeteval.csv.gz")
    sizes = {"train": 3000, "validation": 300, "test": 3000}
    parts = [tweets.filter(split=part).sample(size, seed=0) for part, size in sizes.items()]
    pl.concat(parts).write_csv(out / "tweets.csv")
    print("| Model | Learnt from | Agreement with TextBlob | Accuracy | Macro recall |")
    print("|---|---|---|---|---|")
    for labels in "textblob", "gold":
        options = {"encoder": MINILM, "learning_rate": 1e-4, "labels": labels, "weak_rows": 3000}
        steps = [
            {"extractor": "tokens", "stem": "porter"},
            {"extractor": "lda", "topics": 10},
            {"labeler": "textblob"},
            {"classifier": "keaht", **options},
            {"classifier": "transformer", **options},
        ]
        scores, _ = run(steps, out / "tweets.csv", out / f"keaht-{labels}")
        posts = pl.read_parquet(out / f"keaht-{labels}" / "posts.parquet").filter(split="test")
        for step in "transformer", "keaht", *(["textblob"] if labels == "gold" else []):
            agreement = (posts[f"{step}.label"] == posts["textblob.label"]).mean()
            score, source = scores[step, "gold"], "" if step == "textblob" else labels
            figures = f"{agreement:.3f} | {score['accuracy']:.3f} | {score['macro_recall']:.3f}"
            print(f"| {step} | {source} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("run", choices=[*RUNS, "keaht"])
    parser.add_argument("--out", type=Path, default=Path("runs"), help="keeps the runs' folders")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.run == "keaht":
        keaht(arguments.data / "labelled", arguments.out)
    else:
        single(arguments.run, arguments.data / "labelled", arguments.out)
