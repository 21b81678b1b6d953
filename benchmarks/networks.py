"""How well the recurrent and convolutional classifiers score, each beside TF-IDF in one run."""

from running import arguments, head, row, run, test_scores, validation_scores

FEATURES = [{"extractor": name} for name in ("tokens", "ngrams", "static-embeddings")]
TFIDF = {"classifier": "logistic-regression", "name": "tf-idf"}
PAPER = {"epochs": 4, "batch_size": 64, "dropout": 0.2, "schedule": "linear"}


def compare(data, out, file, metric, classifiers):
    steps = [*FEATURES, TFIDF, *classifiers]
    finished = run(steps, data / "labelled" / f"{file}.csv.gz", out / file)
    for step in ("tf-idf", *(step["classifier"] for step in classifiers)):
        chosen, tested = validation_scores(finished, step), test_scores(finished, step)
        low, high = tested["intervals"][metric].values()
        test = f"{tested[metric]:.3f} ({low:.3f} to {high:.3f})"
        row(file, step, metric.replace("_", " "), chosen["n"], chosen[metric], tested["n"], test)


def tweets(data, out):
    compare(data, out, "tweeteval", "macro_recall", [{"classifier": "bigru"}])


def aspects(data, out):
    bigru = {"classifier": "bigru", "class_weights": False, "keep_best": "accuracy"}
    for file in "restaurants-terms", "twitter-targets":
        compare(data, out, file, "accuracy", [bigru])


def sentiment140(data, out):
    networks = [
        {"classifier": name, **PAPER} for name in ("cnn", "bilstm", "cnn-bilstm", "bilstm-cnn")
    ]
    compare(data, out, "sentiment140", "accuracy", networks)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tweets, aspects, sentiment140)}
    given = arguments(__doc__, parts)
    head("Data", "Step", "Score", "Validation rows", "On them", "Test rows", "On them")
    parts[given.part](given.data, given.out)
