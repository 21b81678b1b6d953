"""Hd-RNN, its ablations and its peers on SemEval-2018's eleven emotions, in one run.

    python benchmarks/emotions.py DATA [--steps NAME ...]

Every classifier has its default options, and the same rows and rule for thresholds.
"""

import argparse
import json
import tempfile
from pathlib import Path

import yaml

import engine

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", nargs="+", choices=list(CLASSIFIERS), default=list(CLASSIFIERS))
    parser.add_argument("--out", type=Path, help="keep the run's folder here")
    options = parser.parse_args()
    pipeline = {
        "name": "emotions",
        "data": {
            "path": str(options.data.resolve() / "labelled" / "emotions.csv.gz"),
            "label": EMOTIONS,
        },
        "steps": [
            *({"extractor": name} for name in ("tokens", "static-embeddings", "ngrams")),
            *({**CLASSIFIERS[name], "name": name} for name in options.steps),
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "emotions.yaml"), options.out or Path(folder, "run")
        file.write_text(yaml.safe_dump(pipeline, sort_keys=False))
        engine.run(file, out=out)
        scores = json.loads((out / "metrics.json").read_text())["scores"]
    print(f"| Step | Test posts | {' | '.join(SCORES.values())} |\n|---|--:|{'--:|' * len(SCORES)}")
    for score in scores:
        if score["against"] == "gold":
            figures = " | ".join(f"{score[name]:.3f}" for name in SCORES)
            print(f"| {score['step']} | {score['n']:,} | {figures} |")


if __name__ == "__main__":
    main()
