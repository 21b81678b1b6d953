from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from scipy import sparse

from engine import TEXT, TOKENS, Exhibit, Inputs, Note, Target
from engine_plugins.extractors.lda import Lda
from engine_plugins.extractors.tokens import Tokenize
from engine_plugins.themes.topic_graph import topic_graph
from engine_plugins.themes.topic_words import coherence, distinct_forms, name_topics

SUBJECTS = [
    "hospitals doctors nurses oxygen beds ambulance ward patients medicine surgery",
    "trains stations tickets platform luggage railway coaches journey berth passengers",
    "schools teachers exams classes students homework marks lessons syllabus college",
]


def tokens(texts, **options):
    found = Tokenize(**options).apply(Inputs.of(len(texts), {TEXT: texts}))
    return Inputs.of(len(texts), {TOKENS: found})


@pytest.fixture(scope="module")
def posts():
    random = np.random.default_rng(0)
    drawn = (random.choice(SUBJECTS[row % 3].split(), 5, replace=False) for row in range(300))
    return [f"RT @ann: the #covid {' '.join(words)} is not 2020" for words in drawn]


def exhibit(model, name):
    return next(p for p in model.describe() if isinstance(p, Exhibit) and p.name == name)


def test_planted_topics_are_found_and_named_by_their_written_words(posts):
    inputs = tokens(posts, stem="porter")
    topics, aspects = Lda(topics=3).fit(inputs, 0).apply(inputs)
    for number, subject in enumerate(SUBJECTS):
        (name,) = set(topics.name[number::3])
        assert set(name.split(", ")) | set(topics.neighbours[number]) <= set(subject.split())
    assert aspects == [[Target(name)] for name in topics.name]


def test_the_most_coherent_number_of_topics_is_chosen(posts):
    model = Lda(candidates=(1, 3, 9)).fit(tokens(posts), 0)
    assert len(exhibit(model, "topics").rows) == 3
    assert [row["topics"] for row in exhibit(model, "coherence").rows] == [1, 3, 9]


def test_a_post_with_no_known_word_has_no_topic(posts):
    model = Lda(topics=3).fit(tokens(posts), 0)
    topics, aspects = model.apply(tokens(["the zebra", "", "🏥 🚑"]))
    assert (topics.name, aspects) == ([None] * 3, [[]] * 3)


def test_a_plural_counts_with_its_singular():
    words, forms = Lda().vocabulary(tokens(["train trains trains", "new news"])[TOKENS])
    assert forms[words["train"]] == forms[words["trains"]] == "trains"
    assert words["new"] != words["news"]


def test_a_large_file_is_sampled_and_says_so(posts):
    model = Lda(topics=3, sample=90).fit(tokens(posts), 0)
    assert sum(row["training posts"] for row in exhibit(model, "topics").rows) == 90
    assert Note("Topics were learnt from 90 of 300 posts.") in model.describe()


@pytest.mark.parametrize(
    ("texts", "named"),
    [
        (["late bus", "rude driver", "cold soup"], True),
        (["queue"] * 60, True),
        (["it is not", "2020 !"], False),
        ([], False),
    ],
)
def test_too_little_text_gives_what_is_possible_and_a_note(texts, named, tmp_path):
    stage = Lda(topics=10)
    model = stage.fit(tokens(texts), 0)
    model.save(tmp_path)
    topics, _ = stage.load(tmp_path).apply(tokens(texts))
    assert [name is not None for name in topics.name] == [named] * len(texts)
    assert any(isinstance(piece, Note) for piece in model.describe())


def test_coherence_equals_gensims_npmi():
    presence = np.random.default_rng(0).random((200, 8)) < 0.5
    presence = presence[presence.any(1)]
    texts = [[f"w{word}" for word in np.flatnonzero(row)] for row in presence]
    tops = np.arange(8).reshape(2, 4)
    peer = CoherenceModel(
        topics=[[f"w{word}" for word in top] for top in tops],
        texts=texts,
        dictionary=Dictionary(texts),
        coherence="c_npmi",
        processes=1,
    )
    expected = peer.get_coherence_per_topic()
    np.testing.assert_allclose(
        coherence(tops, sparse.csc_matrix(presence * 1.0)), expected, atol=1e-6
    )


def test_coherence_is_finite_for_words_that_are_nowhere_or_everywhere():
    presence = sparse.csc_matrix([[1.0, 1, 0], [1, 1, 0]])
    assert coherence(np.array([[0, 1], [0, 2]]), presence).tolist() == [0, -1]


def test_names_are_distinct_and_repeat_no_word():
    names = name_topics([["a", "b", "c"], ["c", "b", "a", "d"], ["a", "b", "c"]])
    assert names == ["a, b, c", "c, b, a, d", "a, b, c (3)"]
    assert distinct_forms(["vaccine", "vaccines", "car", "care"]) == ["vaccine", "car", "care"]


@pytest.mark.parametrize("size", [1, 7, 40])
def test_no_two_labels_of_the_graph_share_a_line(size):
    random = np.random.default_rng(size)
    topics = {
        f"topic {number}": [(f"w{word}", 0.1) for word in random.choice(50, 6, replace=False)]
        for number in range(size)
    }
    graph = topic_graph(topics)
    columns = defaultdict(set)
    for row in graph.rows:
        columns[row["word_x"]].add((row["word_y"], row["word"]))
        columns[0].add((row["topic_y"], row["topic"]))
    assert len(graph.rows) == 6 * size
    for labels in columns.values():
        heights = sorted(height for height, _ in labels)
        assert all(below - above >= 14 for above, below in pairwise(heights))
        assert heights[-1] < graph.chart["height"]


def test_on_many_posts_the_number_is_chosen_on_some_and_the_topics_learnt_on_all(
    posts, monkeypatch
):
    monkeypatch.setattr("engine_plugins.extractors.lda.TRIAL_POSTS", 60)
    rows = exhibit(Lda(candidates=(1, 3, 9)).fit(tokens(posts), 0), "topics").rows
    assert [row["training posts"] for row in rows] == [100] * 3
