"""How well the transformer classifiers score on labelled data, each from one run."""

import polars as pl
from running import arguments, head, row, run, test_scores, validation_scores

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
ROBERTA = "FacebookAI/roberta-base"
TWEETS = {"epochs": 1, "keep_best": "macro_recall"}
ASPECTS = {"encoder": ROBERTA, "class_weights": False, "keep_best": "accuracy"}
WHOLE = {"learning_rate": 3e-5, "batch_size": 24}
RUNS = {
    "minilm": ("tweeteval", TWEETS | {"encoder": MINILM, "learning_rate": 1e-4}),
    "roberta": ("tweeteval", TWEETS | {"encoder": ROBERTA, "learning_rate": 2e-5}),
    "restaurants": ("restaurants-terms", ASPECTS | {"frozen_layers": 4, "batch_size": 24}),
    "restaurants-whole": ("restaurants-terms", ASPECTS | WHOLE),
    "targets-whole": ("twitter-targets", ASPECTS | WHOLE | {"epochs": 2}),
    "targets": ("twitter-targets", ASPECTS | {"frozen_layers": 6, "epochs": 2}),
}


def single(name, labelled, out):
    file, options = RUNS[name]
    steps = [{"classifier": "transformer", **options}]
    finished = run(steps, labelled / f"{file}.csv.gz", out / name)
    chosen, score = (scores(finished, "transformer") for scores in (validation_scores, test_scores))
    head("Data", "Encoder", "Validation accuracy", "Test rows", "Accuracy", "Macro recall")
    figures = score["n"], score["accuracy"], score["macro_recall"]
    row(file, options["encoder"], chosen["accuracy"], *figures)


def keaht(labelled, out):
    tweets = pl.read_csv(labelled / "tweeteval.csv.gz")
    sizes = {"train": 3000, "validation": 300, "test": 3000}
    parts = [tweets.filter(split=part).sample(size, seed=0) for part, size in sizes.items()]
    head("Model", "Learnt from", "Agreement with TextBlob", "Accuracy", "Macro recall")
    for labels in "textblob", "gold":
        options = {"encoder": MINILM, "learning_rate": 1e-4, "labels": labels, "weak_rows": 3000}
        steps = [
            {"extractor": "tokens", "stem": "porter"},
            {"extractor": "lda", "topics": 10},
            {"labeler": "textblob"},
            {"classifier": "keaht", **options},
            {"classifier": "transformer", **options},
        ]
        finished = run(steps, pl.concat(parts), out / f"keaht-{labels}")
        posts = finished.posts.filter(split="test")
        for step in "transformer", "keaht", *(["textblob"] if labels == "gold" else []):
            agreement = (posts[f"{step}.label"] == posts["textblob.label"]).mean()
            score, source = test_scores(finished, step), "" if step == "textblob" else labels
            row(step, source, agreement, score["accuracy"], score["macro_recall"])


if __name__ == "__main__":
    given = arguments(__doc__, [*RUNS, "keaht"])
    if given.part == "keaht":
        keaht(given.data / "labelled", given.out)
    else:
        single(given.part, given.data / "labelled", given.out)
