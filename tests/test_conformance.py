"""Every registered plugin passes the public suite, and any mix of them works or is refused."""

import random

import pytest
from attrs import frozen

import engine
from engine import TEXT, Answers, EngineError, Labeler, hookimpl
from engine.registry import discover
from engine.testing import check_plugin

from .running import run

PLUGINS = {name: plugin.stage for name, plugin in discover().plugins.items()}
GIVERS = {
    "tokens": "tokens",
    "vectors": "ngrams",
    "embeddings": "word2vec",
    "topics": "lda",
    "clusters": "kmeans",
    "phrase-scores": "pmi",
    "phrases": "opinion-phrases",
    "phrase-polarities": "semantic-orientation",
}
FIRST = {
    "kmeans": ["word2vec"],
    "semantic-orientation": ["static-embeddings"],
    "bwm": ["tfidf", "pmi", "jaccard", "dice"],
    "stack": ["vader"],
}


def feeding(name, chain=()):
    """The chain, extended by the plugin and whatever it needs."""
    for earlier in FIRST.get(name, ()):
        chain = feeding(earlier, chain)
    for need in PLUGINS[name]().inputs():
        given = any(need.kind in PLUGINS[other].gives for other in chain)
        if not (need.optional or given) and need.kind.name in GIVERS:
            chain = feeding(GIVERS[need.kind.name], chain)
    return chain if name in chain else (*chain, name)


def as_steps(names, options):
    return [{PLUGINS[name].kind: name, **options.get(name, {})} for name in names]


@pytest.mark.parametrize("name", PLUGINS)
def test_conforms(name, small_models):
    steps = as_steps(feeding(name), small_models)
    if PLUGINS[name].kind == "optimizer":
        steps = [
            {"labeler": "vader"},
            steps[0] | {"tune": {"vader.neutral": {"low": 0, "high": 0.5}}},
        ]
    check_plugin(*steps)


@frozen
class Relative(Labeler):
    name = "relative"

    def apply(self, inputs):
        return Answers.from_polarity(
            [len(text) % 3 - 1 + len(inputs) / 99 for text in inputs[TEXT]]
        )


@hookimpl
def labelers():
    return [Relative]


def test_the_suite_catches_an_answer_that_depends_on_its_batch(tmp_path):
    file = tmp_path / "relative.py"
    file.write_text(f"from {__name__} import labelers")
    with pytest.raises(AssertionError, match="depends on its batch"):
        check_plugin({"labeler": "relative"}, plugins=[file])


@pytest.mark.parametrize("seed", range(30))
def test_a_random_pipeline_works_or_is_refused_by_check(seed, posts, small_models, tmp_path):
    draw = random.Random(seed)
    names = ()
    for name in draw.sample([n for n in PLUGINS if PLUGINS[n].kind != "optimizer"], 3):
        names = feeding(name, names) if draw.random() < 0.8 else (*names, name)
    steps = as_steps(dict.fromkeys(names), small_models)
    data = posts.head(200).drop("label" if draw.random() < 0.4 else [])
    blocks = {"split": {"folds": 2}} if draw.random() < 0.2 else {}
    try:
        engine.check({"steps": steps, **blocks}, data)
    except EngineError as refusal:
        assert any(name in str(refusal) for name in names)
        return
    finished = run(tmp_path / "run", data, *steps, **blocks)
    assert finished.metrics["rows"]["read"] == 200
    again = engine.load(tmp_path / "run").predict(data)
    if "sentiment" in again and not blocks:
        assert (again["sentiment"].eq_missing(finished.posts["sentiment"])).mean() > 0.98
