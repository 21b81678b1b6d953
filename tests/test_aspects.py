import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from engine import (
    CLUSTERS,
    EMBEDDINGS,
    PHRASE_SCORES,
    TEXT,
    VECTORS,
    Embedded,
    EngineError,
    Exhibit,
    Inputs,
    Note,
    Target,
)
from engine_plugins.extractors.aspects import Aspects
from engine_plugins.extractors.bwm import BestWorst
from engine_plugins.extractors.kmeans import KMeans
from engine_plugins.word_vectors import WordTable, padded


def exhibits(fitted):
    return {piece.name: piece for piece in fitted.describe() if isinstance(piece, Exhibit)}


def notes(fitted):
    return " ".join(piece.text for piece in fitted.describe() if isinstance(piece, Note))


def vectors(rows):
    return Inputs.of(rows.shape[0], {VECTORS: rows})


@pytest.mark.parametrize(("k", "form"), [(3, np.asarray), (6, sparse.csr_matrix)])
def test_the_elbow_finds_planted_clusters_and_both_curves_are_plotted(k, form):
    random = np.random.default_rng(k)
    planted = np.arange(k).repeat(30)
    points = (np.eye(12)[planted] + random.normal(0, 0.05, (len(planted), 12))).astype("float32")
    fitted = KMeans().fit(vectors(form(points)), 0)
    assert adjusted_rand_score(planted, fitted.apply(vectors(form(points)))) == 1
    shown = exhibits(fitted)
    assert [row["k"] for row in shown["elbow"].rows if row["chosen"]] == [k]
    assert max(shown["silhouette"].rows, key=lambda row: row["silhouette"])["k"] == k
    assert not notes(fitted)


def test_clusters_of_noise_are_said_to_overlap():
    points = np.random.default_rng(0).normal(size=(100, 30)).astype("float32")
    assert "overlap" in notes(KMeans(clusters=4).fit(vectors(points), 0))


def test_three_posts_make_one_cluster_and_a_post_without_words_is_in_none():
    points = np.array([[1, 0], [0, 0], [0, 1]], "float32")
    assert KMeans().fit(vectors(points), 0).apply(vectors(points)).tolist() == [0, -1, 0]
    with pytest.raises(EngineError, match="cannot make 3 clusters of 2"):
        KMeans(clusters=3).fit(vectors(points), 0)
    with pytest.raises(EngineError, match="nothing to cluster"):
        KMeans().fit(vectors(points[1:2]), 0)


OPENINGS = ["I think", "Frankly", "We all saw that", "Once more", "Today", "Sadly enough"]
POSTS = [
    f"{opening} the doctors, nurses and ward staff were great, {opening}" for opening in OPENINGS
] + [f"{opening} the queue at a ration shop was great, {opening}" for opening in OPENINGS]
SCORES = {
    "first": {
        0: {"doctors": 3, "nurses": 1, "ward staff": 2, "great": 9, "doctors nurses": 9},
        1: {"queue": 3, "ration shop": 1},
    },
    "second": {0: {"doctors": 0, "nurses": 50, "ward staff": 1}, 1: {"queue": 0, "ration shop": 7}},
}


def named(stage, posts=POSTS, scores=SCORES):
    given = {TEXT: {"data": posts}, PHRASE_SCORES: scores}
    given[CLUSTERS] = {"kmeans": np.arange(2).repeat(len(posts) // 2)}
    return stage.fit(Inputs(len(posts), given), 0)


def trusting(best, worst, **options):
    return BestWorst(best_over={best: 1, worst: 8}, over_worst={best: 8, worst: 1}, **options)


@pytest.mark.parametrize("model", ["linear", "non-linear"])
def test_the_best_criterion_decides_the_names_whatever_its_scale(model):
    first = named(trusting("first", "second", model=model))
    assert first.names == {0: "doctors", 1: "queue"}
    weights = [row["weight"] for row in exhibits(first)["weights"].rows]
    assert weights == pytest.approx([8 / 9, 1 / 9], abs=1e-6)
    assert named(trusting("second", "first", model=model)).names == {0: "nurses", 1: "ration shop"}


def test_the_papers_scorers_get_its_weights_and_others_weigh_the_same():
    papers = dict.fromkeys(["tfidf", "pmi", "jaccard", "dice"], SCORES["first"])
    rows = exhibits(named(BestWorst(), scores=papers))["weights"].rows
    assert [row["weight"] for row in rows] == pytest.approx(np.array([2, 18, 5, 4]) / 29)
    assert "weigh the same" in notes(named(BestWorst()))


def test_a_post_has_each_aspect_whose_terms_it_uses_and_its_clusters():
    texts = ["Great nurse, awful queues", "Nothing to add", "Nothing to add"]
    inputs = Inputs.of(3, {TEXT: texts, CLUSTERS: np.array([0, 1, -1])})
    assert named(trusting("first", "second")).apply(inputs) == [
        [Target("doctors", 6, 11), Target("queue", 19, 25)],
        [Target("queue")],
        [],
    ]


def test_a_line_that_one_account_repeats_names_no_aspect():
    spam = [f"Day {day}. Download the yoga app from our own site now" for day in range(20)]
    scores = {"first": {0: {"yoga app": 9, "doctors": 1}, 1: {"queue": 1}}}
    posts = POSTS[:6] + spam + POSTS[6:] + ["Nothing to add"] * 20
    assert named(BestWorst(), posts, scores).names[0] == "doctors"


def test_a_cluster_without_a_typical_noun_gets_no_aspect():
    fitted = named(BestWorst(), scores={"first": {0: {"doctors": 1}, 1: {"great": 1}}})
    assert fitted.names == {0: "doctors"}
    assert "1 of 2 clusters" in notes(fitted)


def test_contradictory_comparisons_are_refused_before_the_run():
    stage = BestWorst(best_over={"a": 1, "b": 8, "c": 8}, over_worst={"a": 8, "b": 8, "c": 1})
    with pytest.raises(EngineError, match="consistency ratio"):
        stage.check()


def found(stage, *texts, **given):
    inputs = Inputs.of(len(texts), {TEXT: list(texts), **given.get("more", {})})
    targets = stage.fit(inputs, 0).apply(inputs)
    return [
        [(aspect, text[start:end]) for aspect, start, end in own]
        for text, own in zip(texts, targets, strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Great DOCTORS, awful queue", [("staff", "DOCTORS"), ("wait", "queue")]),
        ("the doctor's aide and the staff", [("staff", "doctor")]),
        ("a long Waiting-Room", [("rooms", "Waiting-Room")]),
        ("#waitingroom #ThankYouDoctors", [("rooms", "#waitingroom"), ("staff", "Doctors")]),
        ("doctored @doctor https://a.org/queue waiting, room",
         [("wait", "waiting"), ("rooms", "room")]),
        ("İİ 😀 टीका लगा", [("vaccine", "टीका")]),
        ("टीकाकरण", []),
    ],
)  # fmt: skip
def test_keywords_match_whole_words_in_any_case_number_or_hashtag(text, expected):
    keywords = {
        "staff": ("doctor",),
        "wait": ("queue", "waiting"),
        "rooms": ("waiting room",),
        "vaccine": ("टीका",),
    }
    assert found(Aspects(keywords=keywords), text) == [expected]


def test_similarity_adds_nouns_near_a_keyword():
    matrix = padded(np.array([[1, 0], [0.9, 0.3], [0, 1]], "float32"))
    table = WordTable(["", "doctor", "surgeon", "bus"], matrix, {}).table
    more = {EMBEDDINGS: Embedded([], table)}
    for similarity, expected in [(0.9, [("staff", "surgeon")]), (0.99, [])]:
        stage = Aspects(keywords={"staff": ("doctor",)}, similarity=similarity)
        assert found(stage, "a bus, a surgeon, a surgeon", more=more) == [expected]


def test_without_keywords_the_commonest_nouns_are_the_aspects():
    assert found(Aspects(), "the buses are slow", "my bus")[0] == [("bus", "buses")]


def test_a_keyword_cannot_belong_to_two_aspects():
    with pytest.raises(ValueError, match="both staff and care"):
        Aspects(keywords={"staff": ("nurse",), "care": ("Nurse",)})
