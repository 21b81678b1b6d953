"""Fine-tuning: `transformer` and `keaht`."""

import numpy as np
import pytest
import torch

from engine import (
    SENTIMENT,
    SENTIMENTS,
    TARGET,
    TEXT,
    TOPICS,
    Answers,
    EngineError,
    Examples,
    Inputs,
    Lesson,
    Note,
    Target,
    Topics,
)
from engine_plugins.encoders import tuning
from engine_plugins.encoders.loading import load_pretrained
from engine_plugins.models.keaht import Keaht
from engine_plugins.models.transformer import Transformer

from .encoders import tiny_encoder

TONES = {"awful": "negative", "is": "neutral", "great": "positive"}
TEXTS = [f"the {thing} {word}" for thing in ("food", "queue") for word in TONES]
LABELS = list(TONES.values()) * 2


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    encoder = str(tiny_encoder(tmp_path_factory.mktemp("encoder")))
    return {"encoder": encoder, "learning_rate": 3e-3, "epochs": 8, "batch_size": 16}


def posts(texts, targets=None, topics=None, tones=None):
    size = len(texts)
    values = {TEXT: list(texts), TARGET: targets or [None] * size}
    values[TOPICS] = Topics(topics or [None] * size, [("queue", "doctors")] * size)
    return Inputs.of(size, values if tones is None else {**values, SENTIMENT: tones})


def lesson(inputs, labels, multi=False, **more):
    rows = Examples(inputs, Answers.from_labels(labels, SENTIMENTS, multi))
    return Lesson(rows.take(np.arange(60) % len(rows)), rows.take(np.arange(0)), **more)


def notes(fitted):
    return " ".join(piece.text for piece in fitted.describe() if isinstance(piece, Note))


@pytest.mark.parametrize("plugin", [Transformer, Keaht])
def test_one_post_gets_an_answer_for_each_aspect(quick, plugin, tmp_path):
    texts = ["great food but awful queue"] * 2 + ["awful food but great queue"] * 2
    inputs = posts(texts, [Target("food", 6, 10), Target("queue", 21, 26)] * 2)
    labels = ["positive", "negative", "negative", "positive"]
    stage = plugin(**quick | {"epochs": 25})
    fitted = stage.fit(lesson(inputs, labels), 0)
    assert fitted.apply(inputs).labels == labels
    fitted.save(tmp_path)
    loaded = plugin(encoder="./gone").load(tmp_path)
    assert np.array_equal(loaded.apply(inputs).probabilities, fitted.apply(inputs).probabilities)


def test_an_encoder_outside_the_bert_family_learns_too(quick, tmp_path):
    options = quick | {"encoder": str(tiny_encoder(tmp_path, family="electra"))}
    taught = lesson(posts(TEXTS), LABELS)
    fitted = Transformer(**options, device="cpu").fit(taught, 0)
    assert fitted.apply(posts(TEXTS)).labels == LABELS
    assert "float32" in notes(fitted)
    with pytest.raises(EngineError, match="frozen_layers"):
        Transformer(**options, frozen_layers=1).fit(taught, 0)


def test_several_labels_a_post(quick):
    labels = [["negative", "positive"], [], ["positive"]] * 2
    fitted = Transformer(**quick).fit(lesson(posts(TEXTS), labels, multi=True), 0)
    assert fitted.apply(posts(TEXTS)).labels == labels


def test_frozen_layers_stay_and_keeping_their_outputs_changes_nothing(quick, monkeypatch):
    stage, taught = Transformer(**quick, frozen_layers=1), lesson(posts(TEXTS), LABELS)
    kept = stage.fit(taught, 0)
    assert "lower" in kept.network.rehearse(posts(TEXTS)).columns
    before = load_pretrained(stage.encoder)[0].state_dict()
    after = kept.network.model.state_dict()
    changed = {name for name in before if not torch.equal(before[name], after[name].cpu())}
    assert changed == {name for name in before if name.startswith("encoder.layer.1.")}
    monkeypatch.setattr(tuning, "KEPT_BYTES", 0)
    expected = stage.fit(taught, 0).apply(posts(TEXTS)).probabilities
    assert kept.apply(posts(TEXTS)).probabilities == pytest.approx(expected, abs=0.01)


def test_weak_labels_are_sampled_with_a_note_and_gold_ones_never(quick):
    stage = Transformer(**quick | {"epochs": 1}, weak_rows=20)
    gold = lesson(posts(TEXTS), LABELS)
    assert "random" not in notes(stage.fit(gold, 0))
    weak, warm = {"gold": False}, {"warm_up": gold.train}
    for more in weak, warm:
        fitted = stage.fit(lesson(posts(TEXTS), LABELS, **more), 0)
        assert "a random 20 of the 60 posts" in notes(fitted)


def test_keaht_learns_from_the_topic_and_the_lexicon(quick):
    tones = Answers.from_polarity([-0.5, 0.5, 0.5])
    inputs = posts(["the food"] * 3, topics=["vaccine", "vaccine", "lockdown"], tones=tones)
    fitted = Keaht(**quick | {"epochs": 15}).fit(lesson(inputs, SENTIMENTS), 0)
    assert fitted.apply(inputs).labels == list(SENTIMENTS)


def test_keaht_writes_its_knowledge_after_the_post(quick):
    network = Keaht(**quick).tunable(quick["encoder"], 3)
    tones = Answers.from_polarity([0.5, np.nan], subjectivity=[0.9, np.nan])
    inputs = posts(["good food"] * 2, [None, Target("food", 5, 9)], ["vaccine, queue"] * 2, tones)
    assert [network.tokenizer.decode(ids) for ids in network.encode(inputs).columns["ids"]] == [
        "[CLS] good food [SEP] vaccine queue doctors positive subjective [SEP]",
        "[CLS] good food [SEP] food vaccine queue doctors [SEP]",
    ]
