"""The promises that hold for every pipeline. Those about wording are in the report's tests."""

import json
import os
import subprocess
import sys

import polars as pl
import pytest

import engine
from engine import EngineError
from engine.fitting.corpus import Corpus
from engine.planning.blocks import Data, Split
from engine.reading import open_posts

from .running import LINEAR, ROOT, SAMPLE, VADER, command, digests, run

SEARCH = {
    "optimizer": "pso",
    "population": 3,
    "iterations": 2,
    "tune": {"logistic-regression.c": {"low": 0.1, "high": 10, "log": True}},
}


def test_copies_and_a_posts_aspects_stay_on_one_side(tmp_path):
    originals = [
        f"The clinic on street {n} opened late again and nobody told us why" for n in range(99)
    ]
    texts = [
        copy
        for text in originals
        for copy in (
            text,
            f"RT @city: {text}",
            f"@friend {text.upper()} https://t.co/abc",
            f"RT @city: {text[:40]}…",
        )
    ]
    data = pl.DataFrame({"text": texts, "aspect": ["clinic", "street"] * 198})
    found = run(tmp_path / "run", data, VADER).posts
    sides = found.group_by(pl.col("row") // 4).agg(pl.col("split", "group").n_unique())
    assert sides["split"].max() == sides["group"].max() == 1
    assert dict(found["split"].value_counts().rows()) == {
        "train": 316,
        "validation": 40,
        "test": 40,
    }


def test_the_split_follows_its_own_seed_and_not_the_runs(tmp_path, posts):
    first, same, other = (
        run(tmp_path / "run", posts, VADER, set=settings).posts["split"]
        for settings in ({}, {"seed": 5}, {"split.seed": 5})
    )
    assert first.equals(same) and not first.equals(other)


def test_a_split_column_wins_and_its_overlap_is_reported(tmp_path, posts, capsys):
    data = pl.concat(
        [
            posts.with_columns(split=pl.lit("Train")),
            posts.head(5).with_columns(split=pl.lit("TEST")),
        ]
    )
    found = run(tmp_path / "run", data, VADER).posts.filter(status="ok")
    assert found.filter(split="test")["row"].min() == len(posts)
    assert len(found.filter(split="validation")) > 20
    assert "5 test rows on the other side" in capsys.readouterr().err


def test_changing_the_test_rows_leaves_the_model_as_it_was(tmp_path, posts):
    steps = [
        {"extractor": "tokens"},
        {"extractor": "lda", "topics": 3},
        {"extractor": "word2vec", "dimensions": 8},
        {"classifier": "gru", "epochs": 2, "hidden": 4},
        *LINEAR[1:],
        SEARCH,
    ]
    data = posts.unique("text", maintain_order=True).filter(~pl.col("text").str.contains("RT |…"))
    first = run(tmp_path / "first", data, *steps, cache=False)
    tested = first.posts["split"].eq_missing("test")
    changed = data.with_columns(
        text=pl.when(tested).then(pl.format("zebra {} crossing", "id")).otherwise("text"),
        label=pl.when(tested).then(pl.lit("positive")).otherwise("label"),
    )
    second = run(tmp_path / "second", changed, *steps, cache=False)
    assert tested.sum() > 20 and first.posts["split"].equals(second.posts["split"])
    assert digests(first.folder, "model/*/*") == digests(second.folder, "model/*/*") != {}


@pytest.mark.parametrize("blocks", [{}, {"split": {"folds": 3}}])
def test_a_model_that_only_memorises_scores_at_chance(tmp_path, blocks):
    words = [f"{a}{b}{c}ish" for a in "bcdfg" for b in "aeiou" for c in "klmnprst"]
    labels = pl.Series(["for", "against"] * 100).shuffle(0)
    data = pl.DataFrame({"text": words, "label": labels})
    data = pl.concat([data, data.with_columns(text="RT @a: " + pl.col("text"))])
    steps = [LINEAR[0], {"extractor": "ngrams", "min_posts": 1}, LINEAR[2]]
    finished = run(tmp_path / "run", data, *steps, **blocks)
    assert finished.metrics["scores"][0]["accuracy"] < 0.7
    assert finished.metrics["scores"][0]["n"] == (400 if blocks else 40)
    learnt = finished.predict(words)["sentiment"] == labels
    assert learnt.mean() > 0.8


def test_a_classifier_is_not_shown_the_source_of_its_labels(tmp_path, posts):
    steps = [
        *LINEAR[:2],
        VADER,
        {"labeler": "textblob"},
        {"classifier": "stack", "labels": "vader"},
    ]
    finished = run(tmp_path / "run", posts, *steps)
    saved = json.loads((finished.folder / "model" / "manifest.json").read_text())
    assert saved["steps"][-1]["inputs"]["sentiment"] == ["textblob"]
    steps[-1]["inputs"] = {"sentiment": "vader"}
    with pytest.raises(EngineError, match="shown its own answer"):
        engine.check({"steps": steps}, posts)


def test_nor_anything_made_from_the_same_lexicon(posts):
    steps = [LINEAR[0], {"extractor": "word2vec"}, {"extractor": "weighted-polarity"}, VADER]
    gru = {"classifier": "gru", "labels": "vader", "inputs": {"embeddings": "weighted-polarity"}}
    with pytest.raises(EngineError, match="shown its own answer"):
        engine.check({"steps": [*steps, gru]}, posts)


def test_every_row_is_accounted_for_and_an_empty_one_is_not_neutral(tmp_path):
    texts = ["great", None, " ", "https://t.co/x", "NA", "सेवा बहुत खराब है", "x" * 100_001]
    finished = run(tmp_path / "run", pl.DataFrame({"text": texts}), VADER)
    statuses = ["ok", "empty", "empty", "empty", "ok", "not-english", "too-long"]
    assert finished.posts["status"].to_list() == statuses
    assert finished.posts["sentiment"].to_list() == ["positive", *[None] * 3, "neutral", None, None]
    assert finished.metrics["rows"] == {
        "read": 7,
        "scored": 2,
        "empty": 3,
        "not-english": 1,
        "too-long": 1,
    }


def test_a_run_repeats_in_another_process_from_its_own_pipeline_file(tmp_path, posts):
    posts.write_csv(tmp_path / "posts.csv")
    steps = [LINEAR[0], {"extractor": "lda", "topics": 3}, *LINEAR[1:], SEARCH]
    first = run(tmp_path / "first", tmp_path / "posts.csv", *steps, cache=False)
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    file, out = first.folder / "pipeline.yaml", tmp_path / "second"
    assert command("run", file, "--out", out, "--no-cache", env=environment).returncode == 0
    # The file holds the tuned values, so the second run's untuned twin starts from those.
    assert engine.load(out).posts.drop("^.*untuned.*$").equals(first.posts.drop("^.*untuned.*$"))
    assert digests(out, "tables/shares*") == digests(first.folder, "tables/shares*")


@pytest.mark.parametrize("failure", ["KeyboardInterrupt", "RuntimeError"])
def test_a_failure_leaves_the_previous_run_whole(tmp_path, posts, failure):
    (plugin := tmp_path / "failing.py").write_text(
        "import engine\n"
        "class Failing(engine.Labeler):\n"
        "    name = 'failing'\n"
        f"    def apply(self, inputs): raise {failure}\n"
        "labelers = engine.hookimpl(lambda: [Failing])\n"
    )
    before = digests(run(tmp_path / "runs" / "a", posts, VADER).folder)
    with pytest.raises((KeyboardInterrupt, RuntimeError)):
        run(tmp_path / "runs" / "a", posts, {"labeler": "failing"}, plugins=[plugin])
    assert digests(tmp_path / "runs" / "a") == before
    assert [path.name for path in (tmp_path / "runs").iterdir() if path.is_dir()] == ["a"]


def test_only_a_runs_own_files_are_ever_replaced(tmp_path, posts):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "report.html").write_text("my own")
    with pytest.raises(EngineError, match="not a run's folder"):
        run(tmp_path / "mine", posts, VADER)
    assert (tmp_path / "mine" / "report.html").read_text() == "my own"
    (run(tmp_path / "run", posts, VADER).folder / "labels.csv").write_text("an hour's work")
    assert (run(tmp_path / "run", posts, VADER).folder / "labels.csv").exists()


def test_a_pipeline_file_can_run_no_code(tmp_path):
    for step in "!!python/object/apply:os.getcwd []", "os.getcwd", "engine_plugins.labelers.vader":
        (tmp_path / "p.yaml").write_text(f"steps:\n  - labeler: {step}")
        with pytest.raises(EngineError, match=r"not allowed|no labeler called"):
            engine.check(tmp_path / "p.yaml", SAMPLE)


def test_a_run_opens_without_pickle(tmp_path, posts, monkeypatch):
    steps = [*LINEAR[:2], {"classifier": "decision-tree"}, {"classifier": "gru", "epochs": 1}]
    finished = run(tmp_path / "run", posts, *steps)
    endings = {file.suffix for file in (finished.folder / "model").rglob("*.*")}
    assert endings <= {".json", ".parquet", ".safetensors", ".skops"}
    for name in "load", "loads", "Unpickler":
        monkeypatch.setattr(f"pickle.{name}", None)
    assert engine.load(finished.folder).predict(["so good"])["status"].to_list() == ["ok"]


def test_exported_posts_are_no_formulas(tmp_path):
    data = pl.DataFrame({"text": ["=1+1 is good", "@sum(A1) bad"], "=note": ["+x", "-3.5"]})
    run(tmp_path / "run", data, VADER).predict_file(data, tmp_path / "out.csv")
    cells = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert cells.select("text", "'=note").rows() == [
        ("'=1+1 is good", "'+x"),
        ("'@sum(A1) bad", "-3.5"),
    ]


def test_listing_the_plugins_loads_nothing_heavy():
    script = (
        "import sys; from engine.cli import app; app(['plugins'], standalone_mode=False);"
        "print(*sys.modules, file=sys.stderr)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    heavy = {"torch", "polars", "scipy", "sklearn", "spacy", "gensim", "transformers", "duckdb"}
    assert "keaht" in loaded.stdout and not heavy & set(loaded.stderr.split())


def test_the_quick_pipeline_opens_no_socket_and_loads_no_torch(tmp_path):
    script = (
        "import sys, engine; seen = []\n"
        "sys.addaudithook(lambda event, _: event.startswith('socket.') and seen.append(event))\n"
        "engine.run(sys.argv[1], out=sys.argv[2])\n"
        "print({'socket.connect', 'socket.getaddrinfo'} & set(seen), 'torch' in sys.modules)"
    )
    given = [sys.executable, "-c", script, ROOT / "pipelines" / "quick.yaml", tmp_path / "run"]
    assert (
        subprocess.run(given, capture_output=True, text=True, check=True).stdout == "set() False\n"
    )
    assert engine.load(tmp_path / "run").metrics["demonstration"]


def test_a_small_sample_of_a_large_file_keeps_the_splits_proportions(tmp_path):
    posts = pl.DataFrame({"text": [f"the tram {number} is late" for number in range(5000)]})
    corpus = Corpus.stage(open_posts(Data(), frame=posts), tmp_path / "staged")
    parts = corpus.split(Split(sample=450))["_part"]
    assert len(parts) == 450 and set(parts) == {"train", "validation"}
    assert (parts == "validation").sum() == pytest.approx(50, abs=20)
