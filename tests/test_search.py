"""Optimizer steps in whole runs, with plugins that count their calls."""

import sys

import polars as pl
import pytest
import yaml

import engine
from engine import EngineError

from .running import LINEAR, run

PLUGIN = """
import attrs, engine, numpy

CALLS = []

@attrs.frozen
class Count(engine.Extractor):
    name = "count"
    gives = (engine.VECTORS,)

    def fit(self, inputs, seed):
        CALLS.append("count")
        return self

    def apply(self, inputs):
        return numpy.array([[len(text)] for text in inputs[engine.TEXT]], "f4").reshape(-1, 1)

@attrs.frozen
class Cut(engine.Classifier):
    name = "cut"
    needs = (engine.VECTORS,)
    at: int = 1
    mood: str = "calm"

    def fit(self, lesson, seed):
        CALLS.append((self.at, self.mood))
        if self.mood == "cross":
            raise ValueError("it is cross")
        return self

    def apply(self, inputs):
        length = inputs[engine.VECTORS][:, 0]
        return engine.Answers.from_polarity(numpy.sign(length - self.at - 0.5))

extractors = engine.hookimpl(lambda: [Count])
classifiers = engine.hookimpl(lambda: [Cut])
"""
DATA = pl.DataFrame(
    [(f"w{n:03}" + "x" * (n % 10), "positive" if n % 10 > 4 else "negative") for n in range(600)],
    ["text", "label"],
    orient="row",
)
AT = {"cut.at": {"low": 1, "high": 14}}


def search(tmp_path, **options):
    (tmp_path / "cut.py").write_text(PLUGIN)
    steps = {"extractor": "count"}, {"classifier": "cut"}, {"optimizer": "pso", **options}
    finished = run(tmp_path / "run", DATA, *steps, plugins=[tmp_path / "cut.py"], cache=False)
    module = [
        m for m in sys.modules.values() if getattr(m, "__file__", "") == str(tmp_path / "cut.py")
    ]
    return finished, module[0].CALLS, pl.read_csv(finished.folder / "tables" / "pso-trials.csv")


def test_the_best_value_is_found_written_and_judged_on_test_rows(tmp_path):
    finished, calls, trials = search(tmp_path, tune=AT, iterations=8)
    assert yaml.safe_load((finished.folder / "pipeline.yaml").read_text())["steps"][1]["at"] == 8
    accuracy = {score["step"]: score["accuracy"] for score in finished.metrics["scores"]}
    assert accuracy["cut"] == 1 and accuracy["cut-untuned"] < 0.7
    assert len(trials) == 80 and trials["cut.at"].is_between(1, 14).all()
    # The extractor is fitted once, equal candidates once, and the winner once more.
    assert calls.count("count") == 1
    assert len(calls) - 1 <= trials["cut.at"].n_unique() + 2


def test_a_failing_candidate_counts_as_worst_and_is_reported(tmp_path):
    tune = AT | {"cut.mood": {"choices": ["cross", "calm"]}}
    finished, _, trials = search(tmp_path, tune=tune, iterations=4)
    assert set(trials.filter(pl.col("score").is_null())["failure"]) == {"it is cross"}
    assert "failed and counted as worst" in (finished.folder / "report.html").read_text()
    with pytest.raises(EngineError, match=r"every candidate.*it is cross"):
        search(tmp_path, tune={"cut.mood": {"choices": ["cross"]}})


def test_a_time_budget_ends_the_search(tmp_path):
    assert set(search(tmp_path, tune=AT, seconds=1e-9)[2]["iteration"]) == {1}


def test_folds_fit_upstream_steps_once_each(tmp_path):
    _, calls, trials = search(tmp_path, tune=AT, iterations=8, folds=3, metric="fpr")
    assert calls.count("count") == 1 + 3
    assert trials.sort("score").row(0, named=True)["cut.at"] == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs `tune:`"),
        ({"tune": {"ngram.x": {"low": 1, "high": 2}}}, "did you mean 'ngrams'"),
        ({"tune": {"tokens.stem": {"low": 1, "high": 2}}}, "give it `choices`"),
        ({"tune": {"logistic-regression.c": {"low": 0, "high": 2}}}, "must be > 0"),
        ({"tune": {"logistic-regression.c": {"low": 1, "high": 2}}, "metric": "f1"}, "no metric"),
    ],
)
def test_a_search_that_cannot_work_is_refused_before_any_work(options, message):
    with pytest.raises(EngineError, match=message):
        engine.check({"steps": [*LINEAR, {"optimizer": "gwo", **options}]}, DATA)
