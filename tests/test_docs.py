"""The manual tells the truth: its reference is current, its links lead somewhere, its code runs."""

import re
import runpy

import pytest
import yaml

import engine
from engine.testing import check_plugin

from .running import ROOT, SAMPLE

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


def test_the_reference_is_current():
    written = runpy.run_path(str(ROOT / "docs" / "write_reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == written


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("script", sorted(ROOT.glob("benchmarks/*.py")), ids=lambda file: file.name)
def test_the_page_of_benchmarks_names_scripts_that_load(script, monkeypatch):
    monkeypatch.syspath_prepend(script.parent)
    runpy.run_path(str(script))
    named = f"`{script.name}" in (ROOT / "docs" / "benchmarks.md").read_text("utf-8")
    assert named != (script.stem in ("running", "teacher"))


def test_the_readmes_pipeline_is_ready_to_run():
    engine.check(yaml.safe_load(blocks("README.md", "yaml")[0]), SAMPLE)


def test_the_tuning_example_is_ready_to_run():
    engine.check({"steps": yaml.safe_load(blocks("docs/pipelines.md", "yaml")[1])}, SAMPLE)


def test_the_plugins_in_the_guide_conform(tmp_path):
    (file := tmp_path / "mine.py").write_text("\n".join(blocks("docs/plugins.md", "python")[:5]))
    tune = {"centroid.sharpness": {"low": 1, "high": 50}}
    letters, centroid = {"extractor": "letters"}, {"classifier": "centroid"}
    check_plugin({"labeler": "shouting"}, plugins=[file])
    check_plugin(letters, plugins=[file])
    check_plugin(letters, centroid, plugins=[file])
    steps = [letters, centroid, {"optimizer": "hill-climb", "tune": tune, "iterations": 2}]
    check_plugin({"optimizer": "hill-climb"}, plugins=[file])
    check_plugin({"classifier": "word-bag", "epochs": 2}, plugins=[file])
    finished = engine.run({"steps": steps}, SAMPLE, out=tmp_path / "run", plugins=[file])
    assert finished.metrics["scores"][0]["step"] == "centroid"
