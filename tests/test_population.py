import numpy as np
import pytest
from attrs import evolve

from engine import (
    EMBEDDINGS,
    TARGET,
    TEXT,
    TOKENS,
    Answers,
    Examples,
    Inputs,
    Lesson,
    Target,
    Tokens,
)
from engine_plugins.models.bigru import BiGru
from engine_plugins.models.bilstm import BiLstm
from engine_plugins.models.gru import Gru
from engine_plugins.models.lstm import Lstm
from engine_plugins.models.rnn import Rnn
from engine_plugins.networks import population
from engine_plugins.word_vectors import WordTable, padded

WORDS = ["", *"abcdefghijkl"]
CLASSES = ("x", "y", "z")


def lesson(table, posts=0, task="plain", validation=30):
    """Noisy labels on posts of 0 to 8 words, so that candidates stop early at different epochs."""
    vectors = np.random.default_rng(table).normal(size=(12, 6)).astype("f4")
    random = np.random.default_rng(posts)
    words = [list(random.choice(WORDS[1:], random.integers(9))) for _ in range(70 + validation)]
    size = len(words)
    tokens = Inputs.of(size, {TOKENS: Tokens(words, words)})
    embedded, _ = WordTable(WORDS, padded(vectors), {}).apply(tokens)
    targets = [None] * size
    if task == "aspects":
        targets = [Target(post[1], 2, 3) if len(post) > 3 else Target("a") for post in words]
    counts = np.array([[post.count(word) for word in "abc"] for post in words])
    odds = np.exp(counts + random.normal(size=counts.shape))
    if task == "soft":
        labels = Answers.from_probabilities(CLASSES, odds / odds.sum(1, keepdims=True))
    else:
        chosen = odds > 2 if task == "multi" else odds == odds.max(1, keepdims=True)
        labels = Answers(CLASSES, chosen, np.ones(size, bool), multi=task == "multi")
    values = {TEXT: [" ".join(post) for post in words], TARGET: targets, EMBEDDINGS: embedded}
    examples = Examples(Inputs.of(size, values), labels)
    return Lesson(examples.take(np.arange(70)), examples.take(np.arange(70, size)))


@pytest.fixture
def stacks(monkeypatch):
    """The widths in each stack that was trained."""
    seen, fit_together = [], population.fit_together

    def noting(candidates, seed):
        seen.append([stage.hidden for stage, _ in candidates])
        return fit_together(candidates, seed)

    monkeypatch.setattr(population, "fit_together", noting)
    return seen


def assert_as_if_alone(candidates):
    """Returns each candidate's training curve."""
    curves = []
    together = type(candidates[0][0]).fit_many(candidates, 5)
    for (stage, own), stacked in zip(candidates, together, strict=True):
        alone = stage.fit(own, 5)
        ours, theirs = (fitted.apply(own.train.inputs) for fitted in (stacked, alone))
        np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=1e-4)
        assert ours.labels == theirs.labels
        (curve,), (expected,) = stacked.describe(), alone.describe()
        assert curve.rows == [pytest.approx(row, abs=1e-4) for row in expected.rows]
        curves.append(curve.rows)
    return curves


@pytest.mark.parametrize(
    ("plugin", "task"),
    [
        *((plugin, "plain") for plugin in (Rnn, Gru, BiGru, Lstm, BiLstm)),
        *((BiGru, task) for task in ("aspects", "multi", "soft")),
    ],
)
def test_a_stacked_candidate_gets_the_result_it_would_get_alone(plugin, task, stacks):
    stage = plugin(epochs=3, batch_size=16, learning_rate=0.02, clip=0.4, schedule="linear")
    widths = [1, 11, 4]
    assert_as_if_alone([(evolve(stage, hidden=n), lesson(n, task=task)) for n in widths])
    assert stacks == [widths]


def test_each_candidate_stops_at_its_own_epoch():
    stage = Gru(epochs=15, batch_size=16, learning_rate=0.03, patience=2, weight_decay=0.1)
    curves = assert_as_if_alone([(evolve(stage, hidden=n), lesson(n)) for n in (2, 5, 9, 20)])
    assert len({len(curve) for curve in curves}) > 1


def test_a_stack_needs_no_validation_rows():
    assert_as_if_alone([(Gru(hidden=n, epochs=2), lesson(0, validation=0)) for n in (3, 4)])


def test_candidates_that_differ_otherwise_are_trained_apart_and_stay_in_order(stacks):
    stage = Gru(epochs=1)
    assert_as_if_alone(
        [
            (evolve(stage, hidden=2), lesson(0)),
            (evolve(stage, hidden=3, dropout=0.1), lesson(0)),
            (evolve(stage, hidden=4), lesson(0, posts=1)),
            (evolve(stage, hidden=5), lesson(1)),
            (evolve(stage, hidden=6), lesson(0, task="soft")),
            (evolve(stage, hidden=7, dropout=0.1), lesson(2)),
            *((evolve(stage, hidden=n, layers=2), lesson(0)) for n in (8, 9)),
            *((evolve(stage, hidden=n, tune_vectors=True), lesson(0)) for n in (10, 11)),
        ]
    )
    assert stacks == [[2, 5], [3, 7]]
