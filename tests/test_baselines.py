import importlib
import warnings

import numpy as np
import pytest
import skops.io
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.neighbors import KNeighborsClassifier

from engine import SENTIMENTS, VECTORS, Answers, EngineError, Examples, Inputs, Lesson

SMALL = {
    "logistic_regression": {},
    "svm": {},
    "naive_bayes": {},
    "knn": {"neighbours": 7},
    "decision_tree": {"features": 8},
    "random_forest": {"trees": 8},
    "extra_trees": {"trees": 8},
    "adaboost": {"rounds": 5},
    "gradient_boosting": {"rounds": 8, "features": 8},
    "mlp": {"learning_rate": 0.05, "epochs": 40},
}
every = pytest.mark.parametrize("name", SMALL)


def stage(name, **options):
    (plugin,) = importlib.import_module(f"engine_plugins.models.{name}").classifiers()
    return plugin(**SMALL[name] | options)


def examples(chosen, seed=0, dense=False, multi=False, strength=3.0):
    """Noise, with a column that tells of each class."""
    random = np.random.default_rng(seed)
    vectors = random.random((len(chosen), 20)) * (random.random((len(chosen), 20)) < 0.3)
    vectors[:, 10 : 10 + chosen.shape[1]] += strength * chosen
    vectors = vectors.astype(np.float32)
    classes = tuple("abcde"[: chosen.shape[1]]) if multi else SENTIMENTS
    labels = Answers(classes, chosen, np.ones(len(chosen), bool), multi=multi)
    given = vectors - 1 if dense else sparse.csr_matrix(vectors)
    return Examples(Inputs.of(len(chosen), {VECTORS: given}), labels)


def classes(*index):
    return np.eye(3, dtype=bool)[list(index)]


def fit(plugin, train, validation=None):
    return plugin.fit(Lesson(train, validation or train.take(np.arange(0))), 0)


def reloaded(plugin, model, folder):
    model.save(folder)
    return plugin.load(folder)


@every
@pytest.mark.parametrize("dense", [False, True])
def test_classes_are_learnt_from_sparse_and_dense_vectors(name, dense, tmp_path):
    chosen = classes(*[0, 1, 2] * 40)
    model = reloaded(stage(name), fit(stage(name), examples(chosen, dense=dense)), tmp_path)
    unseen = examples(chosen, seed=1, dense=dense)
    assert np.mean(model.apply(unseen.inputs).index == unseen.labels.index) > 0.95


@every
@pytest.mark.parametrize("present", [(0, 2), (1, 2)])
def test_a_class_missing_from_training_is_never_given(name, present):
    model = fit(stage(name), examples(classes(*present * 30)))
    answers = model.apply(examples(classes(*present, 3 - sum(present)), seed=1).inputs)
    assert answers.classes == SENTIMENTS
    assert answers.index[:2].tolist() == list(present)
    assert answers.index[2] in present


@every
def test_three_posts_are_enough(name):
    train = examples(classes(0, 2, 2))
    with warnings.catch_warnings(action="error"):
        assert fit(stage(name), train).apply(train.inputs).answered.all()


@every
def test_several_labels_are_learnt_even_with_constant_ones(name, tmp_path):
    chosen = np.random.default_rng(0).random((200, 4)) < [0.4, 0, 0.3, 1]
    train, validation, unseen = (examples(chosen, seed, multi=True) for seed in range(3))
    model = reloaded(stage(name), fit(stage(name), train, validation), tmp_path)
    answers = model.apply(unseen.inputs)
    assert answers.multi
    assert (answers.chosen == chosen).mean(0).min() > 0.9


def test_thresholds_come_from_the_validation_rows():
    chosen = np.random.default_rng(0).random((600, 2)) < 0.1
    train, validation = (examples(chosen, seed, multi=True, strength=0.3) for seed in range(2))
    plugin = stage("logistic_regression", class_weights=False)
    given = [
        fit(plugin, train, rows).apply(train.inputs).chosen.sum() for rows in (None, validation)
    ]
    assert given[0] < chosen.sum() / 2 < given[1]


@pytest.mark.parametrize("index", [[0, 0, 0, 1, 2], [0, 0, 2]])
def test_linear_models_equal_scikit_learns(index):
    train = examples(classes(*index * 40), strength=0.3)
    vectors, truth = train.inputs[VECTORS], train.labels.index
    peer = linear_model.LogisticRegression(C=3, class_weight="balanced", tol=1e-8, max_iter=500)
    chance = fit(stage("logistic_regression"), train).apply(train.inputs).probabilities
    expected = peer.fit(vectors, truth).predict_proba(vectors)
    np.testing.assert_allclose(chance[:, np.unique(index)], expected, atol=0.01)
    margins = fit(stage("svm", class_weights=False), train).apply(train.inputs)
    assert (
        margins.index.tolist() == svm.LinearSVC(C=0.2).fit(vectors, truth).predict(vectors).tolist()
    )
    assert margins.probabilities is None


def test_neighbours_equal_scikit_learns_across_chunks():
    train, unseen = (examples(classes(*[0, 1, 2] * 200), seed, strength=0.2) for seed in range(2))
    peer = KNeighborsClassifier(7, weights="distance", metric="cosine")
    expected = peer.fit(train.inputs[VECTORS], train.labels.index).predict_proba(
        unseen.inputs[VECTORS]
    )
    found = fit(stage("knn"), train).apply(unseen.inputs).probabilities
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("name", ["logistic_regression", "svm", "naive_bayes", "gradient_boosting"])
def test_class_weights_help_a_rare_class(name):
    train, unseen = (examples(classes(*[0] * 380, *[2] * 20), s, strength=0.1) for s in range(2))
    given = [
        (fit(stage(name, class_weights=weights), train).apply(unseen.inputs).index == 2).sum()
        for weights in (False, True)
    ]
    assert given[0] < given[1]


def break_tree(field, value):
    def damage(estimator):
        tree = getattr(estimator, "estimators_", [estimator])[-1].tree_
        state = tree.__getstate__()
        state["nodes"] = state["nodes"].copy()
        state["nodes"][field][0] = value
        tree.__setstate__(state)

    return damage


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("decision_tree", break_tree("left_child", 10**6)),
        ("decision_tree", break_tree("feature", 8)),
        ("random_forest", break_tree("right_child", 0)),
        ("adaboost", break_tree("feature", -5)),
        ("gradient_boosting", lambda found: found._predictors[0][0].nodes["left"].fill(999)),
        ("knn", lambda found: found._fit_X.indices.fill(10**6)),
        ("naive_bayes", lambda found: setattr(found, "extra", svm.SVC())),
        ("naive_bayes", lambda found: setattr(found, "extra", warnings.catch_warnings)),
    ],
)
def test_a_damaged_or_foreign_model_file_is_refused(name, damage, tmp_path):
    model = fit(stage(name), examples(classes(*[0, 1, 2] * 20)))
    model.save(tmp_path)
    damage(model.estimators[0])
    skops.io.dump(model.estimators, tmp_path / "estimators.skops")
    with pytest.raises(EngineError, match="damaged"):
        stage(name).load(tmp_path)


def test_knn_keeps_a_bounded_sample_and_says_so():
    chosen = classes(*[0, 1, 2] * 100)
    model = fit(stage("knn", sample=60), examples(chosen))
    assert model.estimators[0].n_samples_fit_ == 60 and "60 of 300" in next(model.describe()).text
    assert np.mean(model.apply(examples(chosen, seed=1).inputs).index == chosen.argmax(1)) > 0.95
