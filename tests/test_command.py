"""The `engine` command, and plugins from outside the project."""

import json
import os
import shutil
import subprocess
import sys

import polars as pl
import pytest

import engine
from engine import EngineError

from .running import LINEAR, ROOT, SAMPLE, VADER, command, run

EXAMPLE = ROOT / "examples" / "engine-smileys"


def test_init_then_run_then_predict(tmp_path):
    assert command("init", tmp_path).returncode == 0
    (tmp_path / "pipelines" / "keaht.yaml").write_text("my changes")
    assert "Kept your" in command("init", tmp_path).stderr
    assert (tmp_path / "pipelines" / "keaht.yaml").read_text() == "my changes"

    ran = command("run", "pipelines/quick.yaml", cwd=tmp_path)
    assert "are negative" in ran.stdout and "Demonstration" in ran.stdout
    assert "Fitting" not in ran.stdout
    names = {file.name for file in (tmp_path / "runs" / "quick").iterdir()}
    tables = {"posts.parquet", "aspects.parquet", "tables", "metrics.json"}
    assert names == {"report.html", "pipeline.yaml", "model", *tables}

    (tmp_path / "new.csv").write_text("Tweet;n\nthank you doctors, wonderful work;1\n;2\n")
    words = "predict", "runs/quick", "--data", "new.csv", "--out", "new.jsonl", "--report", "next"
    assert command(*words, cwd=tmp_path).returncode == 0
    answers = pl.read_ndjson(tmp_path / "new.jsonl").select("n", "status", "sentiment")
    assert answers.rows() == [("1", "ok", "positive"), ("2", "empty", None)]
    assert engine.load(tmp_path / "next").metrics["rows"] == {"read": 2, "scored": 1, "empty": 1}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "nothing.yaml"], "cannot read nothing.yaml"),
        (["run", ROOT / "pipelines/quick.yaml", "--data", "nothing.csv"], "nothing.csv"),
        (["run", ROOT / "pipelines/quick.yaml", "--seeds", "4-1"], "like 0-4"),
        (["check", ROOT / "pipelines/quick.yaml", "--set", "lda.topcs=3"], "did you mean 'topics'"),
        (["predict", ".", "--data", SAMPLE, "--out", "x.csv"], "not a run's folder"),
        (["plugins", "vadr"], "did you mean 'vader'"),
    ],
)
def test_a_users_mistake_is_one_message_and_status_2(tmp_path, words, message):
    result = command(*words, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and "Traceback" not in result.stderr


def test_a_new_report_keeps_the_runs_aspects_and_scores_no_learnt_post(tmp_path, posts):
    steps = [LINEAR[0], {"extractor": "lda", "topics": 3}, *LINEAR[1:]]
    first = run(tmp_path / "run", posts, *steps)
    second = first.report(posts.reverse(), tmp_path / "next")
    assert set(second.aspects["aspect"]) == set(first.aspects["aspect"])
    assert second.posts["sentiment"].reverse().equals(first.posts["sentiment"])
    assert second.metrics["scores"][0]["n"] <= first.metrics["scores"][0]["n"] + 3


def test_learning_from_another_file(tmp_path, posts):
    studied = posts.tail(100).drop("label")
    finished = run(tmp_path / "run", studied, *LINEAR, train=posts.head(229))
    assert finished.metrics["rows"]["read"] == 100
    assert [score["rows"] for score in finished.metrics["scores"]] == ["train"]
    assert "studied posts is unmeasured" in " ".join(finished.summary.split())


def test_frames_and_texts_from_python(tmp_path, posts):
    finished = run(tmp_path / "run", posts.to_pandas(), VADER)
    assert finished.posts["id"].equals(posts["id"])
    answers = finished.predict(["I don’t like it", None, "love it"])
    assert answers["sentiment"].to_list() == ["negative", None, "positive"]
    assert len(finished.predict([])) == 0


def test_the_example_package_installs_and_runs_from_yaml(tmp_path):
    source = shutil.copytree(EXAMPLE, tmp_path / "source")
    install = ["pip", "install", "--no-deps", "--no-build-isolation", "--no-index", "--target"]
    subprocess.run([sys.executable, "-m", *install, tmp_path / "site", source], check=True)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    listed = json.loads(command("plugins", "--json", env=environment).stdout)
    assert ("labeler", "smileys", "engine-smileys") in [tuple(row.values())[:3] for row in listed]
    (tmp_path / "posts.csv").write_text("text\nthe bus 😞\nthe tram :)\n", encoding="utf-8")
    words = "run", source / "smileys.yaml", "--data", "posts.csv"
    assert command(*words, env=environment, cwd=tmp_path).returncode == 0
    labels = engine.load(tmp_path / "runs" / "smileys").posts["sentiment"]
    assert labels.to_list() == ["negative", "positive"]


def test_a_plugin_loads_from_one_file():
    shown = command("plugins", "smileys", "--plugin", EXAMPLE / "engine_smileys.py").stdout
    assert "frowns" in shown and "What counts against it." in shown


def installed(site, name, source):
    (site / f"{name}-1.dist-info").mkdir(parents=True)
    (site / f"{name}-1.dist-info" / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (site / f"{name}-1.dist-info" / "entry_points.txt").write_text(
        f"[engine.plugins]\n{name}={name}"
    )
    (site / f"{name}.py").write_text(source, encoding="utf-8")
    return os.environ | {"PYTHONPATH": str(site)}


def test_a_broken_plugin_is_named_and_stops_only_the_pipelines_that_use_it(tmp_path):
    environment = installed(tmp_path, "shaky", "import a_missing_library")
    listed = command("plugins", env=environment)
    assert "vader" in listed.stdout and "a_missing_library" in listed.stderr
    quick = "check", ROOT / "pipelines" / "quick.yaml"
    assert command(*quick, env=environment).returncode == 0
    assert (
        "a_missing_library"
        in command(*quick, "--set", "vader.plugin=shaky", env=environment).stderr
    )


def test_a_name_that_two_packages_claim_is_refused(tmp_path):
    source = (EXAMPLE / "engine_smileys.py").read_text("utf-8").replace('"smileys"', '"vader"')
    result = command(
        "check", ROOT / "pipelines" / "quick.yaml", env=installed(tmp_path, "rival", source)
    )
    assert result.returncode == 2 and "rival" in result.stderr and "opinion-engine" in result.stderr


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["great"], ["positive"]),
        (["great trams", "awful trams", "trams"], ["positive", "negative", "neutral"]),
        (["so good"] * 50, ["positive"] * 50),
        (["the", "of it", "😡"], ["neutral", "neutral", "negative"]),
    ],
)
def test_too_little_to_learn_from_still_gives_the_lexicons_answers(tmp_path, texts, labels):
    data = pl.DataFrame({"text": texts})
    finished = engine.run(ROOT / "pipelines" / "quick.yaml", data, out=tmp_path / "run")
    assert finished.posts["vader.label"].to_list() == labels
    assert finished.metrics["rows"]["scored"] == len(texts)
    assert ("It was left out" in " ".join(finished.summary.split())) == (len(set(labels)) == 1)


def test_one_gold_class_is_a_message_that_names_it(tmp_path, posts):
    with pytest.raises(EngineError, match="distinct training posts are neutral"):
        run(tmp_path / "run", posts.with_columns(label=pl.lit("neutral")), *LINEAR)


def test_cut_off_retweets_of_learnt_posts_are_no_test_rows_of_a_new_report(tmp_path, posts):
    first = run(tmp_path / "run", posts, *LINEAR)
    long = posts.filter(
        ~pl.col("text").str.contains("[@&]|http"), pl.col("text").str.len_chars() > 70
    )
    retweets = long.with_columns(text="RT @a: " + pl.col("text").str.head(70) + "…")
    assert (first.report(retweets, tmp_path / "next").posts["split"] == "test").mean() < 0.2


def test_a_new_report_keeps_the_runs_columns_and_filters(tmp_path, posts):
    data = posts.rename({"text": "said", "date": "when"})
    settings = {"data.text": "said", "data.date": "when", "data.keep": {"words": ["vaccine"]}}
    first = run(tmp_path / "run", data, VADER, set=settings | {"data.author": "author"})
    second = first.report(data.drop("author"), tmp_path / "next")
    assert second.metrics["rows"] == first.metrics["rows"] and second.posts["date"].count() > 300


def test_predict_never_overwrites_a_file_that_a_glob_names(tmp_path, posts):
    posts.write_csv(tmp_path / "a.csv")
    with pytest.raises(EngineError, match="overwrite"):
        run(tmp_path / "run", posts, VADER).predict_file(tmp_path / "*.csv", tmp_path / "a.csv")


def test_no_part_of_a_handle_becomes_a_word_of_the_report(tmp_path):
    handles = "@jane.quixote", "@mary-zabriskie", "u/big\\_wozniak"
    texts = [
        f"{handles[n % 3]} tram {n} was good, bus {n} awful"[: 70 - n % 2 * 16] for n in range(90)
    ]
    engine.run(
        ROOT / "pipelines" / "quick.yaml", pl.DataFrame({"text": texts}), out=tmp_path / "run"
    )
    written = "".join(file.read_text("utf-8") for file in (tmp_path / "run" / "tables").iterdir())
    assert "tram" in written and not any(
        part in written for part in ("quixote", "zabriskie", "wozniak")
    )


def test_a_report_and_its_answers_come_from_one_pass(tmp_path, posts):
    finished = run(tmp_path / "run", posts, *LINEAR)
    posts.tail(50).write_csv(new := tmp_path / "new.csv")
    words = "predict", finished.folder, "--data", new, "--report", tmp_path / "next", "--out"
    assert command(*words, tmp_path / "next" / "answers.csv").stderr.count("taking text") == 1
    answers = pl.read_csv(tmp_path / "next" / "answers.csv")
    assert answers["sentiment"].equals(finished.predict(posts.tail(50))["sentiment"])
    assert "in use" in command(*words, new).stderr


def test_a_model_that_gives_one_label_is_not_passed_off_as_a_finding(tmp_path, posts):
    stump = {"classifier": "logistic-regression", "c": 1e-6, "class_weights": False}
    finished = run(tmp_path / "run", posts.select("text"), VADER, *LINEAR[:2], stump)
    assert "may have learnt nothing" in " ".join(finished.summary.split())
