"""Pipeline files: what values mean, and the messages for mistakes."""

import json

import jsonschema
import polars as pl
import pytest
import yaml

import engine
from engine import EngineError
from engine.planning.checking import make_plan
from engine.reference import json_schema
from engine.registry import discover

from .running import ROOT, SAMPLE

SHIPPED = sorted((ROOT / "pipelines").glob("*.yaml"))


def read(tmp_path, text, *settings):
    (tmp_path / "p.yaml").write_text(text, encoding="utf-8")
    return make_plan(tmp_path / "p.yaml", SAMPLE, None, settings, discover()).pipeline


def test_an_options_type_decides_what_a_value_means(tmp_path):
    text = "steps:\n- {labeler: vader, mute: [no, on, 007], neutral: 1e-5}\n"
    text += "- {extractor: places, country: NO}"
    vader, places = (step.stage for step in read(tmp_path, text).steps)
    assert (vader.mute, vader.neutral, places.country) == (("no", "on", "007"), 1e-5, "NO")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps:\n- labeler: vader\n  mute:\n  - #covid\n", r"p.yaml:4: .*needs quotes"),
        ("seed: 1\nseed: 2\nsteps: [{labeler: vader}]", r"p.yaml:2: 'seed' is given twice"),
        ("steps:\n- classifier: gru\n  epocs: 3", r"p.yaml:3: .*did you mean 'epochs'"),
        ("steps:\n- classifier: gru\n  epochs: 0", r"p.yaml:3: .*must be >= 1"),
        ("steps:\n- labeler: vadar", "did you mean 'vader'"),
        ("steps:\n- extractor: vader", "write `labeler: vader`"),
        ("steps:\n- extractor: lda", "put `extractor: tokens` before it"),
        ("steps: [{labeler: vader}, {labeler: vader}]", "give one a `name:`"),
        ("steps: [{labeler: vader, only_teaches: true}]", "no classifier learns from it"),
        ("name: ../up\nsteps: [{labeler: vader}]", "folder's name"),
        ("split: {train: 0.5}\nsteps: [{labeler: vader}]", "add up to 1"),
        ("report: {by: plaec}\nsteps: [{labeler: vader}]", "did you mean 'place'"),
        ("report: {timezone: IST}\nsteps: [{labeler: vader}]", "no time zone"),
        ("steps: [{labeler: vader}", r"p.yaml:\d"),
        ("", "needs `steps:`"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(EngineError, match=message):
        read(tmp_path, text)


def test_all_mistakes_come_at_once(tmp_path):
    with pytest.raises(EngineError) as caught:
        read(
            tmp_path, "sead: 1\nsteps:\n- {labeler: vader, mut: a}\n- {classifier: gru, hidden: x}"
        )
    assert len(str(caught.value).splitlines()) == 3


@pytest.mark.parametrize(
    "text",
    [
        "#" * 2_000_001,
        "a: " + "[" * 100_000,
        "a0: &a0 [x, x]\n"
        + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(25)),
    ],
    ids=["size", "depth", "aliases"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, text):
    with pytest.raises(EngineError, match=r"at most|larger than|maximum nesting"):
        read(tmp_path, text)


def test_set_changes_options_and_swaps_methods(tmp_path):
    text = (ROOT / "pipelines" / "ff-mvo-rnn.yaml").read_text()
    settings = "seed=4", "gru.plugin=lstm", "lstm.epochs=2", "ff-mvo.tune.lstm.hidden.high=9"
    pipeline = read(tmp_path, text, *settings)
    network, search = (step.stage for step in pipeline.steps[-2:])
    assert (pipeline.seed, network.name, network.epochs) == (4, "lstm", 2)
    assert (search.tune["lstm.hidden"].low, search.tune["lstm.hidden"].high) == (5, 9)


def test_a_pipeline_with_no_source_of_labels_names_the_train_option():
    with pytest.raises(EngineError, match="--train"):
        engine.check(ROOT / "pipelines" / "hd-rnn.yaml", pl.DataFrame({"text": ["hello"]}))


def test_a_models_folder_is_relative_to_the_pipeline_file(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "config.json").write_text("{}")
    pipeline = read(tmp_path, "steps: [{classifier: transformer, encoder: mine}]")
    assert pipeline.steps[0].stage.encoder == str(tmp_path / "mine")


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_a_shipped_pipeline_fits_the_schema_and_runs(file, tmp_path, posts, small_models):
    document = json.loads(json.dumps(yaml.safe_load(file.read_text()), default=str))
    jsonschema.validate(document, json_schema(discover()))
    engine.check(file)
    settings = {"split.sample": 250}
    for step in document["steps"]:
        plugin = next(iter(step.values()))
        small = {"iterations": 2} if "tune" in step else small_models.get(plugin, {})
        settings |= {f"{step.get('name', plugin)}.{key}": value for key, value in small.items()}
    data = None if file.stem == "hd-rnn" else posts.select(Tweet="text")
    finished = engine.run(file, data, out=tmp_path / "run", set=settings)
    assert finished.metrics["rows"]["scored"] > 300
    assert finished.metrics["scores"][-1]["n"] > 20
