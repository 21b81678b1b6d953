import numpy as np
import pytest
import torch

from engine import EMBEDDINGS, TARGET, TEXT, TOKENS, Answers, Examples, Inputs, Lesson, Tokens
from engine_plugins.models.d_rnn import DRnn
from engine_plugins.models.hd_rnn import HdRnn
from engine_plugins.networks.word_tree import company_vectors, grow_tree
from engine_plugins.word_vectors import WordTable, padded

WORDS = ["", "glad", "cross", "not", "tram", "bus", "the", "was"]
TABLE = WordTable(WORDS, padded(np.random.default_rng(0).normal(size=(7, 8)).astype("f4")), {})
QUICK = {"epochs": 14, "learning_rate": 0.02, "dropout": 0.0, "dimensions": 8}


def posts(texts, vectors=True):
    values = {TEXT: texts, TARGET: [None] * len(texts)}
    if vectors:
        words = [text.split() for text in texts]
        values[EMBEDDINGS], _ = TABLE.apply(Inputs.of(len(texts), {TOKENS: Tokens(words, words)}))
    return Inputs.of(len(texts), values)


def lesson(texts, labels, vectors=True):
    answers = Answers.from_labels(labels, ("anger", "joy"), multi=True)
    examples = Examples(posts(texts, vectors), answers)
    return Lesson(examples, examples.take(np.arange(0)))


def emotions(count, seed):
    """Posts with none, one or both of two emotions, which a `not` just before them cancels."""
    random = np.random.default_rng(seed)
    texts, labels = [], []
    for felt in random.random((count, 2)) < 0.5:
        parts = [w if on else f"not {w}" for w, on in zip(("cross", "glad"), felt, strict=True)]
        texts.append(" ".join(random.permutation([*parts, *WORDS[4 : random.integers(4, 9)]])))
        labels.append([name for name, on in zip(("anger", "joy"), felt, strict=True) if on])
    return texts, labels


@pytest.mark.parametrize(
    ("stage", "vectors"),
    [
        (DRnn(hidden=16, **QUICK), True),
        (DRnn(hidden=16, cell="gru", layers=2, **QUICK), False),
        (HdRnn(hidden=(16,) * 5, **QUICK), True),
        (HdRnn(hidden=(32, 16), cell="gru", **QUICK), False),
        (HdRnn(hidden=(16, 16), tree=False, delay=0, **QUICK), True),
    ],
)
def test_it_learns_several_emotions_a_post_and_ignores_padding(stage, vectors):
    fitted = stage.fit(lesson(*emotions(320, 0), vectors), 0)
    texts, labels = emotions(50, 1)
    found = fitted.apply(posts(texts, vectors)).labels
    assert np.mean([ours == true for ours, true in zip(found, labels, strict=True)]) > 0.9
    mixed = ["bus", "", "unheard", "the tram was glad " * 9, texts[0]]
    alone = [fitted.apply(posts([text], vectors)).probabilities[0] for text in mixed]
    np.testing.assert_allclose(fitted.apply(posts(mixed, vectors)).probabilities, alone, atol=1e-5)


@pytest.mark.parametrize("layers", [1, 3])
def test_d_rnn_sees_exactly_delay_words_ahead(layers):
    stage = DRnn(hidden=4, layers=layers, delay=2)
    network = stage.network(2, stage.blueprint(lesson(*emotions(9, 0)), 0)).eval()
    ids = torch.tensor([[1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5, 7]])
    one, other = network.states(ids, torch.tensor([6, 6]), None)
    assert ((one - other).abs().amax(1) > 1e-6).tolist() == [False] * 3 + [True] * 3


def test_each_layer_reads_the_words_class_at_its_own_level():
    stage = HdRnn(hidden=(4, 4, 4))
    blueprint = stage.blueprint(lesson(*emotions(40, 0), vectors=False), 0)
    network = stage.network(2, blueprint).eval()
    assert [layer.recurrence.cell for layer in network.layers] == ["tanh", "tanh", "lstm"]
    for word, classes in zip(blueprint["words"], blueprint["tree"], strict=True):
        network.zero_grad()
        network(**network.encode(posts([word], False)).batch([0], "cpu")).sum().backward()
        read = [table.weight.grad.any(1).nonzero().item() for table in network.classes]
        assert read == list(classes + 1)


@pytest.mark.parametrize("seed", range(3))
def test_the_tree_recovers_a_planted_hierarchy_also_for_unseen_words(seed):
    random = np.random.default_rng(seed)
    path = random.integers(2, size=(1200, 3))
    vectors = random.normal(5, 0.1, (1200, 12))
    vectors[:, :3] += (2 * path - 1) * [9, 3, 1]
    tree = grow_tree(vectors.astype("f4"), np.arange(600), 3, seed)
    assert (tree[:, 1:] // 2 == tree[:, :-1]).all()
    for level in range(3):
        pairs = np.unique(np.column_stack([tree[:, level], path[:, : level + 1]]), axis=0)
        assert len(pairs) == len(set(tree[:, level])) == 2 ** (level + 1)


def test_without_vectors_words_are_split_by_the_company_they_keep():
    random = np.random.default_rng(0)
    themes = [["tram", "bus", "late", "fare"], ["rain", "wind", "cold", "storm"]]
    said = [list(random.choice(themes[post % 2], 3)) for post in range(200)]
    vectors = company_vectors(said, [*themes[0], *themes[1]], 0)
    sides = grow_tree(vectors, np.arange(8), 1, 0).reshape(2, 4)
    assert sorted(sides.tolist()) == [[0] * 4, [1] * 4]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("vectors", [True, False])
@pytest.mark.parametrize("texts", [["", ""], ["bus", "bus"], ["glad", "cross"]])
def test_too_few_words_for_a_tree_still_give_answers(texts, vectors):
    fitted = HdRnn(hidden=(4,) * 5, epochs=1).fit(lesson(texts, [["joy"], ["anger"]], vectors), 0)
    assert np.isfinite(fitted.apply(posts(["the bus", ""], vectors)).probabilities).all()


@pytest.mark.parametrize("hidden", [(), (8, 0), (8,) * 13])
def test_impossible_layers_are_refused(hidden):
    with pytest.raises(ValueError, match="hidden"):
        HdRnn(hidden=hidden)
