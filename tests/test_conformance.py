"""Every registered plugin passes the public suite, and any mix of them works or is refused."""

import random

import attrs
import polars as pl
import pytest

import engine
from engine import EngineError
from engine.registry import discover
from engine.testing import check_plugin

from .running import SAMPLE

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
    check_plugin(*as_steps(feeding(name), small_models))


def drawn_optimizer(draw, names):
    """One that tunes a number of some step, over a short way from its default."""
    defaults = [
        (f"{name}.{option}", value)
        for name in names
        for option, value in attrs.asdict(PLUGINS[name]()).items()
        if type(value) is float and value > 0
    ]
    optimizer = draw.choice([name for name in PLUGINS if PLUGINS[name].kind == "optimizer"])
    tune = {
        key: {"low": value / 2, "high": value}
        for key, value in draw.sample(defaults, len(defaults))[:1]
    }
    return {"optimizer": optimizer, "tune": tune, "population": 2, "iterations": 2}


def drawn_data(draw, folder):
    """Posts with some kind of labels, or none, and the arguments that go with them."""
    sample = pl.read_csv(SAMPLE, infer_schema=False).gather_every(3)
    posts, more = sample.select("date", "place", "text", "label").head(200), {}
    match draw.choice(["none", "labels", "labels", "emotions", "aspects", "sheet", "train"]):
        case "none":
            posts = posts.drop("label")
        case "emotions":
            posts = sample.select("text", "anger", "fear", "joy").head(200)
        case "aspects":
            posts = posts.with_columns(aspect=pl.col("text").str.extract(r"([a-z]{5,})"))
        case "sheet":
            posts.with_row_index("row").gather_every(2).write_csv(folder / "gold.csv")
            more = {"set": {"data.gold": folder / "gold.csv"}}
        case "train":
            posts, more = posts.drop("label"), {"train": sample.select("text", "label").tail(150)}
    return posts, more


@pytest.mark.parametrize("seed", range(40))
def test_a_random_pipeline_works_or_is_refused_by_check(seed, small_models, tmp_path):
    draw = random.Random(seed)
    names = ()
    for name in draw.sample([n for n in PLUGINS if PLUGINS[n].kind != "optimizer"], 3):
        names = feeding(name, names) if draw.random() < 0.8 else (*names, name)
    steps = as_steps(dict.fromkeys(names), small_models)
    steps += [drawn_optimizer(draw, names)] if draw.random() < 0.3 else []
    data, more = drawn_data(draw, tmp_path)
    pipeline = {"steps": steps, "split": {"folds": 2 if draw.random() < 0.2 else None}}
    try:
        engine.check(pipeline, data, **more)
    except EngineError as refusal:
        assert any(name in str(refusal) for name in PLUGINS)
        return
    finished = engine.run(pipeline, data, out=tmp_path / "run", **more)
    assert finished.metrics["rows"]["read"] == 200
    again = engine.load(tmp_path / "run").predict(data)
    if "fold" not in finished.posts:
        for answer in {"sentiment", "labels"} & set(again.columns):
            assert again[answer].eq_missing(finished.posts[answer]).mean() > 0.98
