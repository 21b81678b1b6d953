"""A plugin author's usual slips are named, and never become a wrong result."""

import pytest

import engine
from engine import EngineError
from engine.testing import check_plugin

from .running import run

HEAD = """
import attrs, engine, numpy
from engine import Answers, Target

@attrs.frozen
class State(engine.Fitted):
    def apply(self, inputs):
        return Answers.from_polarity([1] * len(inputs))

@attrs.frozen
class Mine(engine.{kind}):
    name = "mine"
    {body}

{kind_}s = engine.hookimpl(lambda: [Mine])
"""
EACH = "def apply(self, inputs): return {}([{} for text in inputs[engine.TEXT]])"
ASPECTS = "gives = (engine.ASPECTS,)\n    "
FITS = "def fit(self, inputs, seed): return State()\n    "


def written(folder, body, kind="Labeler"):
    (folder / "mine.py").write_text(HEAD.format(kind=kind, kind_=kind.lower(), body=body))
    return {kind.lower(): "mine"}, [folder / "mine.py"]


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("Labeler", EACH.format("list", "'positive'"), "must be Answers"),
        ("Labeler", EACH.format("Answers.from_polarity", "25"), "from -1 to 1, not up to 25"),
        ("Labeler", "def apply(self, inputs): return Answers.from_polarity([1])", "gave 1 results"),
        ("Extractor", ASPECTS + EACH.format("list", "['tram']"), "a list of Target"),
        ("Extractor", ASPECTS + EACH.format("list", "[Target('a', 9, 2)]"), "start before"),
        ("Extractor", "gives = (engine.VECTORS)", "must be fixed tuples"),
        ("Labeler", "name: str = 'mine'", "with no type"),
        ("Labeler", FITS, "needs a `load`"),
        ("Labeler", FITS + "def load(self, at): return engine.load_state(at)", "needs a `save`"),
        ("Labeler", "def fit(self, inputs, seed): return 1", "must return an engine.Fitted"),
    ],
)
def test_a_run_and_the_suite_both_name_the_slip(tmp_path, posts, kind, body, message):
    step, plugins = written(tmp_path, body, kind)
    with pytest.raises(EngineError, match=message):
        run(tmp_path / "run", posts, step, plugins=plugins)
    with pytest.raises(EngineError, match=message):
        check_plugin(step, plugins=plugins)


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("@attrs.frozen\nclass Mine", "class Mine", "@frozen for its option 'weight'"),
        ("engine.hookimpl(lambda: [Mine])", "lambda: [Mine]", "needs @engine.hookimpl"),
        ("[Mine]", "[Mine()]", "the class itself"),
    ],
)
def test_a_slip_in_handing_over_is_named(tmp_path, before, after, message):
    _, (file,) = written(tmp_path, "weight: float = 1.0")
    file.write_text(file.read_text().replace(before, after))
    with pytest.raises(EngineError, match=message):
        engine.check({"steps": [{"labeler": "mine"}]}, plugins=file)


def test_the_suite_catches_a_batchs_influence_and_a_wrong_chart(tmp_path):
    step, plugins = written(tmp_path, EACH.format("Answers.from_polarity", "len(inputs) / 99"))
    with pytest.raises(AssertionError, match="depends on its batch"):
        check_plugin(step, plugins=plugins)
    chart = "def describe(self): yield engine.Exhibit('bars', '', [{'a': 1}], {'mark': 'barr'})"
    step, plugins = written(tmp_path, EACH.format("Answers.from_polarity", "0") + f"\n    {chart}")
    with pytest.raises(AssertionError, match="'bars' is not valid"):
        check_plugin(step, plugins=plugins)


def test_an_aspect_mentioned_twice_counts_once(tmp_path, posts):
    twice = EACH.format("list", "[Target('tram', 0, 1), Target('tram', 2, 3)]")
    step, plugins = written(tmp_path, ASPECTS + twice, "Extractor")
    finished = run(tmp_path / "run", posts, step, plugins=plugins)
    assert finished.aspects["row"].is_unique().all() and set(finished.aspects["start"]) == {0}
    with pytest.raises(EngineError, match=r"needs the plugin 'mine'.*--plugin"):
        engine.load(finished.folder).predict(["The tram"])


def test_editing_a_module_that_the_plugin_imports_gives_no_stale_results(tmp_path, posts):
    polarity = EACH.format("Answers.from_polarity", "beside.POLARITY")
    step, (file,) = written(tmp_path, polarity.replace("return", "import beside; return"))
    file.write_text(f"import sys; sys.path.append({str(tmp_path / 'lib')!r})" + file.read_text())
    (tmp_path / "lib" / "further").mkdir(parents=True)
    (tmp_path / "lib" / "further" / "unused.py").write_text("print 'Python 2'")
    (tmp_path / "beside.py").write_text("from further import POLARITY")
    for value, label in (1, "positive"), (-1, "negative"):
        (tmp_path / "lib" / "further" / "__init__.py").write_text(f"POLARITY = {value}")
        found = run(tmp_path / "run", posts, step, plugins=[file]).posts["sentiment"]
        assert set(found.drop_nulls()) == {label}


def test_a_step_that_only_loads_is_fitted_once_for_all_folds_and_seeds(tmp_path, posts, capsys):
    body = FITS + "def load(self, folder): return State()\n    learns_from_posts = False"
    step, plugins = written(tmp_path, body)
    for seed in 1, 2:
        run(tmp_path / "run", posts, step, plugins=plugins, split={"folds": 3}, seed=seed)
    assert capsys.readouterr().err.count("Fitting mine") == 1
