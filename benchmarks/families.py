"""Each family of plugins on a small file and one ten times as large, from start to report.

The command runs in a new process. Python runs in this one, with its imports already done. Neither
reuses a step. The tweets are Sentiment140's, with the dates and locations of the vaccine tweets.
"""

import os

import polars as pl
import yaml
from running import arguments, command, head, read, row, run, scratch, timed

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BASELINES = (
    "naive-bayes svm knn decision-tree random-forest extra-trees adaboost gradient-boosting mlp"
)
ONCE = {"epochs": 1}


def steps(kind, names, **options):
    return [{kind: name, **options} for name in names.split()]


def extractors(names):
    return steps("extractor", names)


def networks(names):
    return [*extractors("static-embeddings"), *steps("classifier", names, **ONCE)]


LINEAR = [*extractors("tokens ngrams"), {"classifier": "logistic-regression"}]
SEARCH = {"iterations": 2, "population": 5, "tune": {"gru.hidden": {"low": 5, "high": 35}}}
FAMILIES = {
    "Lexicons": (5000, steps("labeler", "vader textblob")),
    "Places": (5000, extractors("places")),
    "Keyword aspects": (5000, [*extractors("aspects"), {"labeler": "vader"}]),
    "Topics": (5000, extractors("tokens lda")),
    "Clusters and their names": (
        5000,
        extractors("tokens word2vec kmeans tfidf pmi jaccard dice bwm"),
    ),
    "Opinion phrases": (
        2000,
        extractors("static-embeddings opinion-phrases")
        + steps("labeler", "semantic-orientation dempster-shafer"),
    ),
    "Linear": (5000, LINEAR),
    "Other baselines": (2000, [*extractors("tokens ngrams"), *steps("classifier", BASELINES)]),
    "Recurrent": (2000, networks("rnn gru bigru lstm bilstm")),
    "Convolutional": (2000, networks("cnn bilstm-cnn cnn-bilstm")),
    "Delayed": (2000, networks("d-rnn hd-rnn")),
    "Search": (2000, [*networks("gru"), {"optimizer": "ff-mvo", **SEARCH}]),
    "Sentence vectors": (2000, [*extractors("sentence-embeddings"), {"classifier": "stack"}]),
    "Pretrained": (1000, [{"labeler": "pretrained", "model": SST2}]),
    "Fine-tuning": (1000, [{"classifier": "transformer", **ONCE}]),
}


def posts(data):
    tweets = pl.read_csv(data / "labelled" / "sentiment140.csv.gz").filter(split="train")
    tweets = tweets.select("text", "label").sample(fraction=1, shuffle=True, seed=0)
    about = read(data / "raw" / "covid-vaccine.csv.gz").select("date", place="_place")
    return tweets.hstack(about.sample(len(tweets), with_replacement=True, seed=0))


def measure(name, tweets, out):
    size, family = FAMILIES[name]
    (pipeline := out / "family.yaml").write_text(yaml.safe_dump({"steps": family}, sort_keys=False))
    commands, calls = [], []
    run(family, tweets.tail(300), out / "warm")
    for rows in size, 10 * size:
        tweets.head(rows).write_csv(file := out / "posts.csv")
        words = "run", pipeline, "--data", file, "--out", out / "command", "--no-cache"
        commands.append(command(*words, cache=os.environ["ENGINE_CACHE"]))
        calls.append(timed(run, family, file, out / f"{name}-{rows}")[0])
    row(name, size, *(f"{seconds:.1f}" for seconds in (*commands, *calls)))


if __name__ == "__main__":
    given = arguments(__doc__, ["all", *FAMILIES])
    given.out.mkdir(parents=True, exist_ok=True)
    head("Family", "Tweets", "Command, s", "x 10", "Python, s", "x 10")
    with scratch() as os.environ["ENGINE_CACHE"]:
        every = posts(given.data)
        for chosen in FAMILIES if given.part == "all" else [given.part]:
            measure(chosen, every, given.out)
