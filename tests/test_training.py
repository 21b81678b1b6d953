import subprocess
import sys

import numpy as np
import pytest
import torch
from attrs import frozen
from sklearn.metrics import f1_score, recall_score
from sklearn.utils.class_weight import compute_class_weight
from torch import nn

from engine import TEXT, Answers, EngineError, Examples, Inputs, Lesson, training
from engine.training.loss import class_weights, loss, targets
from engine.training.network import Encoded, Network
from engine.training.schedule import rate_factor, scoring_batches, training_batches
from engine.training.stopping import Stopping

CLASSES = ("a", "b", "c")


class Letters(Network):
    def __init__(self, outputs):
        super().__init__()
        self.table = nn.Embedding(128, outputs, padding_idx=0)
        nn.init.normal_(self.table.weight[1:], std=0.01)

    def encode(self, inputs):
        return Encoded({"ids": [np.array(list(text.encode()), "int32") for text in inputs[TEXT]]})

    def forward(self, ids, lengths):
        return self.table(ids).sum(1)


@frozen
class BagOfLetters(training.Classifier):
    name = "letters"
    learning_rate: float = 0.1

    def network(self, outputs, blueprint):
        return Letters(outputs)


def posts(texts):
    return Inputs.of(len(texts), {TEXT: list(texts)})


def examples(texts, labels, multi=False):
    return Examples(posts(texts), Answers.from_labels(list(labels), CLASSES, multi))


NONE = examples([], [])
PLAIN = examples(["a", "xb", "cxx", ""] * 20, "abca" * 20)


def test_importing_the_package_leaves_torch_alone():
    code = "import sys, engine.training; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_it_learns_without_validation_rows_and_reloads(tmp_path):
    fitted = BagOfLetters().fit(Lesson(PLAIN, NONE), 0)
    fitted.save(tmp_path)
    for model in fitted, BagOfLetters().load(tmp_path):
        assert model.apply(posts(["cc", "a", "bbbb"])).labels == ["c", "a", "b"]
        assert model.apply(posts([])).labels == []


def test_fitting_leaves_the_global_random_state_alone():
    before = torch.get_rng_state()
    BagOfLetters(epochs=1).fit(Lesson(PLAIN, NONE), 5)
    assert torch.equal(before, torch.get_rng_state())


def test_it_stops_early_and_returns_to_the_best_epoch():
    lesson = Lesson(PLAIN, examples("abc", "bca"))
    long = BagOfLetters(epochs=30, patience=2).fit(lesson, 0)
    short = BagOfLetters(epochs=1).fit(lesson, 0)
    assert [row["kept"] for row in long.describe()[0].rows] == [True, False, False]
    assert torch.equal(long.network.table.weight, short.network.table.weight)


def test_weak_labels_teach_what_the_gold_ones_never_show():
    weak = examples(["q", "r"] * 40, "bc" * 40)
    fitted = BagOfLetters().fit(Lesson(PLAIN, NONE, warm_up=weak), 0)
    assert fitted.apply(posts("qra")).labels == ["b", "c", "a"]
    assert [piece.name for piece in fitted.describe()] == ["warm-up", "training"]


def test_a_student_learns_its_teachers_probabilities():
    taught = np.array([[0.6, 0.3, 0.1], [0.2, 0.2, 0.6], [0.5, 0.1, 0.4]])
    labels = Answers.from_probabilities(CLASSES, np.tile(taught, (30, 1)))
    lesson = Lesson(Examples(posts("xyz" * 30), labels), NONE, gold=False)
    fitted = BagOfLetters(epochs=30, schedule="linear").fit(lesson, 0)
    assert fitted.apply(posts("xyz")).probabilities == pytest.approx(taught, abs=0.02)


@pytest.mark.parametrize("validated", [True, False])
def test_several_labels_survive_saving(tmp_path, validated):
    texts = ["ab", "c", "abc", "b", "a"]
    rows = examples(texts * 20, [list(text) for text in texts] * 20, multi=True)
    lesson = Lesson(rows, rows.take(np.arange(100 if validated else 0)))
    BagOfLetters(epochs=30).fit(lesson, 0).save(tmp_path)
    assert BagOfLetters().load(tmp_path).apply(posts(texts)).labels == [list(t) for t in texts]


def test_divergence_names_the_option():
    with pytest.raises(EngineError, match="learning_rate"):
        BagOfLetters(learning_rate=1e30).fit(Lesson(PLAIN, PLAIN), 0)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_missing_device_is_refused():
    with pytest.raises(EngineError, match="no cuda device"):
        BagOfLetters(device="cuda").fit(Lesson(PLAIN, NONE), 0)


@pytest.mark.parametrize("seed", range(5))
def test_batches_hold_each_row_once_and_little_padding(seed):
    lengths = np.random.default_rng(seed).integers(0, 60, 2000 + seed)
    scoring = list(scoring_batches(lengths, 512))
    for batches in training_batches(lengths, 32, seed, 0), scoring:
        assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
        assert sum(len(rows) * lengths[rows].max() for rows in batches) < 1.1 * lengths.sum()
    assert max(len(rows) * lengths[rows].max() for rows in scoring) <= 512


def test_the_linear_rate_peaks_after_a_tenth_and_is_never_zero():
    rates = [rate_factor("linear", step, 100) for step in range(100)]
    assert (np.argmax(rates), max(rates), min(rates)) == (10, 1, 1 / 90)
    assert rate_factor("linear", 0, 1) == 1


def test_weights_and_loss_equal_the_libraries():
    index = np.random.default_rng(0).choice(3, 50, p=[0.7, 0.2, 0.1])
    labels = Answers.from_labels([CLASSES[number] for number in index], CLASSES)
    weights = class_weights(labels, True)
    assert weights == pytest.approx(compute_class_weight("balanced", classes=np.arange(3), y=index))
    logits = torch.randn(4, 50, 3, generator=torch.Generator().manual_seed(0))
    expected = [nn.functional.cross_entropy(one, torch.tensor(index), weights) for one in logits]
    assert torch.allclose(loss(logits, targets(labels), weights, False), torch.stack(expected))


@pytest.mark.parametrize(
    ("name", "oracle"), [("macro_f1", f1_score), ("macro_recall", recall_score)]
)
def test_validation_scores_equal_scikit_learns(name, oracle):
    random = np.random.default_rng(0)
    index, logits = random.integers(3, size=60), random.normal(size=(60, 3))
    truth = Answers.from_labels([CLASSES[number] for number in index], CLASSES)
    stopping = Stopping(BagOfLetters(keep_best=name), truth)
    stopping.record(1.0, 1.0, logits)
    expected = oracle(index, logits.argmax(1), average="macro")
    assert stopping.history[0][name] == pytest.approx(expected, abs=1e-5)
