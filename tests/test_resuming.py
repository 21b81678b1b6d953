"""The cache, and runs that are killed or run out of disk."""

import os
import random
import resource
import signal
import subprocess
import time

import polars as pl
import pytest

import engine
from engine.scoring import streaming
from engine.store.cache import Cache

from .running import COMMAND, LINEAR, ROOT, VADER, command, digests, run

STEPS = [LINEAR[0], {"extractor": "lda", "topics": 3}, *LINEAR[1:]]
COUNTING = """
import engine, pathlib

class Counting(engine.Labeler):
    name = "counting"

    def apply(self, inputs):
        log = pathlib.Path(__file__).with_name("log")
        if "w250" in inputs[engine.TEXT] and log.with_name("stop").exists():
            raise KeyboardInterrupt
        with log.open("a") as file:
            file.write("." * len(inputs))
        return engine.Answers.from_polarity([{}] * len(inputs))

labelers = engine.hookimpl(lambda: [Counting])
"""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ENGINE_CACHE", str(tmp_path / "cache"))


def fitted(capsys):
    return [line.split()[1] for line in capsys.readouterr().err.splitlines() if "Fitting" in line]


def test_changing_a_step_refits_it_and_what_follows(tmp_path, posts, capsys):
    first = run(tmp_path / "first", posts, *STEPS)
    assert fitted(capsys) == ["lda", "ngrams", "logistic-regression"]
    again = run(tmp_path / "run", posts, *STEPS)
    assert again.posts.equals(first.posts) and fitted(capsys) == []
    assert again.metrics["seconds"] == pytest.approx(first.metrics["seconds"], abs=0.01)
    run(tmp_path / "run", posts, *STEPS, set={"ngrams.longest": 1})
    assert fitted(capsys) == ["ngrams", "logistic-regression"]
    run(
        tmp_path / "run", posts.with_columns(pl.col("label").replace("neutral", "negative")), *STEPS
    )
    assert fitted(capsys) == ["logistic-regression"]
    assert "entries" in (shown := command("cache").stdout) and ": 0 entries" not in shown
    assert ": 0 entries" in command("cache", "--clear").stdout


def test_damaged_entries_are_made_again(tmp_path, posts):
    first = run(tmp_path / "run", posts, *STEPS).posts
    for file in Cache.of_user().folder.rglob("*"):
        if file.suffix in (".parquet", ".safetensors"):
            file.write_bytes(file.read_bytes()[::-1])
    assert run(tmp_path / "run", posts, *STEPS).posts.equals(first)


def test_an_edited_plugin_file_gets_no_stale_results(tmp_path, posts):
    for polarity, label in (1, "positive"), (-1, "negative"):
        (tmp_path / "mine.py").write_text(COUNTING.format(polarity))
        found = run(
            tmp_path / "run", posts, {"labeler": "counting"}, plugins=[tmp_path / "mine.py"]
        )
        assert set(found.posts["sentiment"].drop_nulls()) == {label}


def test_scoring_goes_on_from_the_last_finished_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_ROWS", 100)
    (tmp_path / "mine.py").write_text(COUNTING.format(1))
    given = (
        tmp_path / "run",
        pl.DataFrame({"text": [f"w{n}" for n in range(400)]}),
        {"labeler": "counting"},
    )
    (tmp_path / "stop").touch()
    with pytest.raises(KeyboardInterrupt):
        run(*given, plugins=[tmp_path / "mine.py"])
    assert len((tmp_path / "log").read_text()) == 200
    (tmp_path / "stop").unlink()
    assert run(*given, plugins=[tmp_path / "mine.py"]).metrics["rows"]["scored"] == 400
    assert len((tmp_path / "log").read_text()) == 400


def test_a_kill_at_any_moment_leaves_a_whole_run_and_the_next_one_is_undisturbed(tmp_path, posts):
    posts.drop("place").write_csv(tmp_path / "posts.csv")
    (tmp_path / "p.yaml").write_text("steps: [{extractor: tokens}, {labeler: vader}]")
    words = ["run", tmp_path / "p.yaml", "--data", tmp_path / "posts.csv", "--out"]

    def start(out, neutral):
        given = [*COMMAND, *words, out, "--set", f"vader.neutral={neutral}"]
        process = subprocess.Popen(given, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        process.stderr.readline()  # Imports are over, and it has begun to write.
        return process

    def result(folder):
        return {
            k: v for k, v in digests(folder).items() if k.startswith(("posts", "tables/shares"))
        }

    wholes = []
    for neutral in 0.05, 0.5:
        with start(tmp_path / str(neutral), neutral) as process:
            began = time.monotonic()
            process.communicate()
        took = time.monotonic() - began
        wholes.append(result(tmp_path / str(neutral)))
    out, draw = tmp_path / "0.05", random.Random(0)
    for moment in range(20):
        with start(out, 0.5 if result(out) == wholes[0] else 0.05) as process:
            time.sleep((moment + draw.random()) / 20 * took)
            process.kill()
        assert engine.load(out).metrics["rows"]["read"] == len(posts)
        assert result(out) in wholes and (out / "report.html").exists()
    with start(out, 0.5) as process:
        process.communicate()
    assert result(out) == wholes[1] != wholes[0]


@pytest.mark.parametrize("room", [10_000, 60_000, 500_000])
def test_a_write_that_finds_no_room_is_a_message_and_leaves_the_earlier_run(tmp_path, posts, room):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    before = digests(run(tmp_path / "run", posts, VADER).folder)
    words = "run", ROOT / "pipelines" / "quick.yaml", "--out", tmp_path / "run"
    result = command(
        *words, preexec_fn=limit_files, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert result.returncode == 2 and "Traceback" not in result.stderr
    assert digests(tmp_path / "run") == before


SLOW = """
import engine, numpy, pathlib, time

def note(inputs):
    time.sleep(len(inputs) / 1000)
    with pathlib.Path(__file__).with_name("log").open("a") as file:
        file.write("." * len(inputs))
    return numpy.array([[len(text) / 200, text.count("!")] for text in inputs[engine.TEXT]], "f4")

class Encoder(engine.Extractor):
    name, gives = "encoder", (engine.VECTORS,)

    def apply(self, inputs):
        return note(inputs).reshape(-1, 2)

class Judge(engine.Labeler):
    name = "judge"

    def apply(self, inputs):
        size, marks = note(inputs).reshape(-1, 2).T
        return engine.Answers.from_polarity(size - 0.5, marked=marks > 0)

extractors, labelers = engine.hookimpl(lambda: [Encoder]), engine.hookimpl(lambda: [Judge])
"""


def test_adding_labels_sends_no_post_through_a_slow_step_again(tmp_path, posts):
    (tmp_path / "mine.py").write_text(SLOW)
    steps = {"extractor": "encoder"}, {"labeler": "judge"}, {"classifier": "stack"}
    given = posts.select("text"), *steps
    first = run(tmp_path / "run", *given, plugins=[tmp_path / "mine.py"])
    first.sample(tmp_path / "drawn.csv", 100)
    sheet = pl.read_csv(tmp_path / "drawn.csv")
    sheet.with_columns(label=posts["label"].gather(sheet["row"])).write_csv(tmp_path / "gold.csv")
    work = (tmp_path / "log").read_text()
    options = {"plugins": [tmp_path / "mine.py"], "set": {"data.gold": tmp_path / "gold.csv"}}
    second = run(tmp_path / "second", *given, **options)
    assert (tmp_path / "log").read_text() == work
    assert second.metrics["seconds"]["encoder"] > len(work) / 2 / 1000
    assert second.posts.equals(run(tmp_path / "fresh", *given, **options, cache=False).posts)
