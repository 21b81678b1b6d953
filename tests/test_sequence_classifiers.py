import numpy as np
import pytest
import torch
from torch import nn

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
from engine.training.network import Network
from engine_plugins.models.bigru import BiGru
from engine_plugins.models.bilstm import BiLstm
from engine_plugins.models.bilstm_cnn import BiLstmCnn
from engine_plugins.models.cnn import Cnn
from engine_plugins.models.cnn_bilstm import CnnBiLstm
from engine_plugins.models.gru import Gru
from engine_plugins.models.lstm import Lstm
from engine_plugins.models.rnn import Rnn
from engine_plugins.networks.layers import CELLS, Convolutions, Recurrent
from engine_plugins.networks.sequence_network import pool
from engine_plugins.word_vectors import WordTable, padded

WORDS = ["", "good", "bad", "not", "tram", "bus", "the", "was", "today", "but", "spare"]
TABLE = WordTable(WORDS, padded(np.random.default_rng(0).normal(size=(10, 8)).astype("f4")), {})
QUICK = {"epochs": 8, "learning_rate": 0.02, "dropout": 0.0, "dimensions": 8}
SMALL = {"filters": (16, 16), "dense": (16,), **QUICK}
STAGES = [
    *(plugin(hidden=16, **QUICK) for plugin in (Rnn, Gru, BiGru, Lstm, BiLstm)),
    Cnn(**SMALL),
    BiLstmCnn(hidden=8, **SMALL),
    CnnBiLstm(hidden=8, **SMALL),
]


def posts(texts, targets=None, vectors=True):
    values = {TEXT: texts, TARGET: targets or [None] * len(texts)}
    if vectors:
        words = [text.split() for text in texts]
        values[EMBEDDINGS], _ = TABLE.apply(Inputs.of(len(texts), {TOKENS: Tokens(words, words)}))
    return Inputs.of(len(texts), values)


def lesson(inputs, labels):
    examples = Examples(inputs, Answers.from_labels(labels, ("negative", "positive")))
    return Lesson(examples, examples.take(np.arange(0)))


def negations(count, seed):
    """Posts whose label depends on the order of their words."""
    random = np.random.default_rng(seed)
    kinds = {
        "not good but bad": "negative",
        "bad but not good": "negative",
        "not bad but good": "positive",
        "good but not bad": "positive",
    }
    cores = random.choice(list(kinds), count)
    filler = [" ".join(random.choice(WORDS[4:9], random.integers(4))) for _ in range(2 * count)]
    texts = [f"{filler[i]} {core} {filler[~i]}" for i, core in enumerate(cores)]
    return texts, [kinds[core] for core in cores]


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.name)
def test_it_learns_word_order_and_ignores_padding(stage):
    texts, labels = negations(320, 0)
    fitted = stage.fit(lesson(posts(texts), labels), 0)
    texts, labels = negations(50, 1)
    assert np.mean(np.array(fitted.apply(posts(texts)).labels) == labels) > 0.9
    mixed = ["bus", "", "unheard", "the tram was good today " * 9, texts[0]]
    alone = [fitted.apply(posts([text])).probabilities[0] for text in mixed]
    np.testing.assert_allclose(fitted.apply(posts(mixed)).probabilities, alone, atol=1e-5)


@pytest.mark.parametrize("cell", CELLS)
def test_both_directions_equal_torchs_packed_bidirectional_layer(cell):
    torch.manual_seed(0)
    block = Recurrent(5, cell, 4, 2)
    peer = CELLS[cell](5, 4, batch_first=True, bidirectional=True)
    for layer, ending in zip(block.directions, ["", "_reverse"], strict=True):
        peer.load_state_dict({k + ending: v for k, v in layer.state_dict().items()}, strict=False)
    vectors, lengths = torch.randn(4, 7, 5), torch.tensor([3, 7, 1, 5])
    packed = nn.utils.rnn.pack_padded_sequence(vectors, lengths, True, enforce_sorted=False)
    expected = nn.utils.rnn.unpack_sequence(peer(packed)[0])
    for found, post in zip(block(vectors, lengths), expected, strict=True):
        torch.testing.assert_close(found[: len(post)], post)


@pytest.mark.parametrize("kernel", [1, 2, 3, 4, 5])
def test_convolutions_do_not_see_padding(kernel):
    torch.manual_seed(0)
    block, vectors = Convolutions(5, (6, 7), kernel), torch.randn(1, 9, 5)
    for length in range(1, 9):
        lengths = torch.tensor([length])
        alone = block(vectors[:, :length], lengths)
        torch.testing.assert_close(block(vectors, lengths)[:, :length], alone)


def test_it_learns_its_own_vectors_from_text_alone():
    texts, labels = negations(320, 0)
    fitted = BiGru(hidden=16, **QUICK).fit(lesson(posts(texts, vectors=False), labels), 0)
    answers = fitted.apply(posts(["Not GOOD but bad", "not bad but good", "zzz"], vectors=False))
    assert answers.labels[:2] == ["negative", "positive"]
    assert answers.details["no_known_word"].tolist() == [False, False, True]


@pytest.mark.parametrize("tune", [False, True])
def test_given_vectors_move_only_if_tuned_and_seen(tune, tmp_path):
    texts, labels = negations(64, 0)
    stage = Gru(hidden=4, tune_vectors=tune, **QUICK)
    original = TABLE.table.matrix.copy()
    stage.fit(lesson(posts(texts), labels), 0).save(tmp_path)
    network = stage.load(tmp_path).network
    moved = (network.look_up(torch.arange(len(WORDS))) != network.vectors).any(1)
    assert moved.tolist() == [False, *[tune] * 9, False]
    np.testing.assert_array_equal(TABLE.table.matrix, original)


def test_a_long_post_is_cut_and_counted():
    texts, labels = negations(64, 0)
    fitted = Gru(hidden=4, max_length=4, **QUICK).fit(lesson(posts(texts), labels), 0)
    answers = fitted.apply(posts(["the tram was good", "the tram was good" + " bad" * 8000]))
    assert answers.details["cut"].tolist() == [False, True]
    np.testing.assert_allclose(*answers.probabilities, atol=1e-6)


def contrasts(count, seed, spans):
    random = np.random.default_rng(seed)
    texts, targets, labels = [], [], []
    for _ in range(count):
        things, opinions = random.permutation(["tram", "bus"]), random.permutation(["good", "bad"])
        text = "the {0} was {2} but the {1} was {3}".format(*things, *opinions)
        for thing, opinion in zip(things, opinions, strict=True):
            span = (text.index(thing), text.index(thing) + len(thing)) if spans else ()
            texts.append(text)
            targets.append(Target(str(thing), *span))
            labels.append("positive" if opinion == "good" else "negative")
    return texts, targets, labels


@pytest.mark.parametrize(("vectors", "spans"), [(True, True), (False, True), (True, False)])
def test_two_aspects_of_a_post_get_their_own_answers(vectors, spans):
    texts, targets, labels = contrasts(160 if spans else 480, 0, spans)
    fitted = BiGru(hidden=24, **QUICK).fit(lesson(posts(texts, targets, vectors), labels), 0)
    texts, targets, labels = contrasts(20, 1, spans)
    assert fitted.apply(posts(texts, targets, vectors)).labels == labels


@pytest.mark.parametrize(
    ("text", "target", "words", "inside"),
    [
        ("bus good bus bad", Target("bus", 9, 12), "bus good bus bad", [0, 0, 1, 0]),
        ("odd the tram was", Target("transit", 4, 12), "the tram was", [1, 1, 0]),
        ("good metro today", Target("metro", 5, 10), "good today", [0, 0]),
        ("was good", Target("tram"), "tram was good", [1, 0, 0]),
        ("was good", None, "was good", [0, 0]),
        ("odd", Target("odd", 0, 3), "", []),
        ("the " * 50 + "bus was bad", Target("bus", 200, 203), "the the bus was", [0, 0, 1, 0]),
    ],
)
def test_the_aspects_tokens_are_marked_and_survive_the_cut(text, target, words, inside):
    inputs, stage = posts([text], [target]), Gru(max_length=4)
    blueprint = {"aspects": True, "vectors": TABLE.table.matrix}
    columns = stage.network(2, blueprint).encode(inputs).columns
    assert [WORDS[row] for row in columns["ids"][0]] == words.split()
    assert columns["marks"][0][:, 0].tolist() == inside


def test_pooling_has_the_value_and_gradient_of_a_plain_maximum():
    torch.manual_seed(0)
    states, lengths = torch.randn(3, 6, 40).round().requires_grad_(), torch.tensor([4, 0, 6])
    plain = torch.stack([states[0, :4].amax(0), torch.zeros(40), states[2].amax(0)])
    pooled, outer = pool(states, lengths), torch.randn(3, 40)
    torch.testing.assert_close(pooled, plain)
    torch.testing.assert_close(*(torch.autograd.grad(y, states, outer) for y in (pooled, plain)))


@pytest.mark.parametrize("plugin", [Gru, BiGru])
@pytest.mark.parametrize("vectors", [True, False])
def test_scoring_by_projected_words_equals_torchs_gru(plugin, vectors):
    texts, labels = negations(600, 0)
    stage = plugin(hidden=7, epochs=1, tune_vectors=True)
    network = stage.fit(lesson(posts(texts[:64], None, vectors), labels[:64]), 0).network
    encoded = network.encode(posts(["", "spare", *texts, "unheard", ""], None, vectors))
    torch.testing.assert_close(network.logits(encoded, 2), Network.logits(network, encoded, 2))
