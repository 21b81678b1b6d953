"""Hd-RNN, its ablations and its peers on SemEval-2018's eleven emotions, in one run.

Every classifier has its default options, and the same rows and rule for thresholds.
"""

from running import arguments, head, row, run, test_scores

EMOTIONS = [
    "anger", "anticipation", "disgust", "fear", "joy", "love", "optimism", "pessimism", "sadness",
    "surprise", "trust",
]  # fmt: skip
CLASSIFIERS = {
    "tf-idf": {"classifier": "logistic-regression"},
    "lstm": {"classifier": "lstm"},
    "bilstm": {"classifier": "bilstm"},
    "d-rnn": {"classifier": "d-rnn"},
    "hd-rnn": {"classifier": "hd-rnn"},
    "no-tree": {"classifier": "hd-rnn", "tree": False},
    "no-delay": {"classifier": "hd-rnn", "delay": 0},
    "transformer": {"classifier": "transformer"},
}
SCORES = {
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
    "jaccard": "Jaccard",
    "hamming_loss": "Hamming loss",
}


if __name__ == "__main__":
    given = arguments(__doc__)
    steps = [
        *({"extractor": name} for name in ("tokens", "static-embeddings", "ngrams")),
        *({**step, "name": name} for name, step in CLASSIFIERS.items()),
    ]
    file = given.data / "labelled" / "emotions.csv.gz"
    finished = run(steps, file, given.out / "emotions", set={"data.label": EMOTIONS})
    head("Step", *SCORES.values())
    for name in CLASSIFIERS:
        row(name, *(test_scores(finished, name)[score] for score in SCORES))
