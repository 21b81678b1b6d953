import copy
import math

import numpy as np
import pytest
from nltk.collocations import BigramCollocationFinder, TrigramCollocationFinder
from nltk.metrics import BigramAssocMeasures, TrigramAssocMeasures

from engine import CLUSTERS, TOKENS, Inputs, Tokens
from engine_plugins.extractors.dice import Dice
from engine_plugins.extractors.jaccard import Jaccard
from engine_plugins.extractors.pmi import Pmi
from engine_plugins.extractors.tfidf import TfIdf
from engine_plugins.themes import phrase_counts


def scores(stage, posts, clusters=None, written=None):
    given = {TOKENS: Tokens(posts, written or posts)}
    if clusters is not None:
        given[CLUSTERS] = np.array(clusters, np.int64)
    return stage.fit(Inputs.of(len(posts), given), 0).apply(Inputs.of(0, {}))


def trigram_dice(joint, pairs, words, total):
    return 3 * joint / sum(words)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("scorer", "bigram", "trigram"),
    [
        (Pmi, BigramAssocMeasures.pmi, lambda *counts: TrigramAssocMeasures.pmi(*counts) / 2),
        (Jaccard, BigramAssocMeasures.jaccard, TrigramAssocMeasures.jaccard),
        (Dice, BigramAssocMeasures.dice, trigram_dice),
    ],
)
def test_each_clusters_scores_equal_nltks(scorer, bigram, trigram, seed):
    random = np.random.default_rng(seed)
    posts = [random.choice(list("abcdefg"), random.integers(9)).tolist() for _ in range(150)]
    clusters = random.integers(-1, 3, len(posts))
    found = scores(scorer(min_posts=1), posts, clusters)
    assert set(found) == {0, 1, 2}
    for cluster, own in found.items():
        members = [post for post, at in zip(posts, clusters, strict=True) if at == cluster]
        expected = BigramCollocationFinder.from_documents(members).score_ngrams(bigram)
        expected += TrigramCollocationFinder.from_documents(members).score_ngrams(trigram)
        longer = {phrase: score for phrase, score in own.items() if " " in phrase}
        assert longer == pytest.approx({" ".join(words): score for words, score in expected})


@pytest.mark.parametrize(
    ("scorer", "value"), [(Jaccard, 0.384615), (Dice, 0.555556), (Pmi, 3.988504)]
)
def test_a_bigram_has_the_score_worked_out_from_its_counts(scorer, value):
    posts = [["a", "b"]] * 20 + [["a"]] * 22 + [["b"]] * 10 + [["x"] * 928]
    assert scores(scorer(), posts)[0]["a b"] == pytest.approx(value, abs=1e-6)


def test_a_word_is_scored_by_its_association_with_the_cluster():
    posts = [["bed", "bed"]] * 3 + [["bus"]] + [["bed"]] + [["bus"]] * 5
    clusters = [0] * 4 + [1] * 6
    expected = {
        Pmi: math.log2(3 * 10 / (4 * 4)),
        Jaccard: 3 / 5,
        Dice: 6 / 8,
        TfIdf: 6 / 7 * math.log(10 / 4),
    }
    for scorer, value in expected.items():
        assert scores(scorer(), posts, clusters)[0]["bed"] == pytest.approx(value)


@pytest.mark.parametrize("scorer", [TfIdf, Pmi, Jaccard])
def test_the_minimum_drops_phrases_and_changes_no_score(scorer):
    random = np.random.default_rng(0)
    posts = [random.zipf(1.4, 12).astype(str).tolist() for _ in range(600)]
    clusters = random.integers(2, size=len(posts))
    everything = scores(scorer(min_posts=1), posts, clusters)[0]
    members = [f" {' '.join(post)} " for post, at in zip(posts, clusters, strict=True) if at == 0]
    assert scores(scorer(min_posts=3), posts, clusters)[0] == {
        phrase: score
        for phrase, score in everything.items()
        if sum(f" {phrase} " in post for post in members) >= 3
    }


def test_repeats_within_one_post_do_not_meet_the_minimum():
    posts = [["spam", "ham"] * 9, ["tea"], ["tea"], ["tea"]]
    assert list(scores(Pmi(), posts)[0]) == ["tea"]


def test_stems_are_counted_together_and_shown_as_most_often_written():
    written = [["vaccines"], ["vaccine"], ["vaccines"]]
    assert list(scores(Dice(), [["vaccin"]] * 3, written=written)[0]) == ["vaccines"]


@pytest.mark.parametrize("posts", [[], [[]], [["a"]], [[], ["a", "b"]]])
def test_too_few_words_give_no_phrases(posts):
    assert not any(scores(TfIdf(), posts).values())


def test_equal_inputs_are_counted_once_and_other_inputs_afresh(monkeypatch):
    calls = []
    count = phrase_counts.count_phrases
    monkeypatch.setattr(phrase_counts, "count_phrases", lambda *a: calls.append(a) or count(*a))
    posts = [["shared", "count"] for _ in range(4)]
    for scorer in (TfIdf, Pmi, Jaccard, Dice):
        scores(scorer(), copy.deepcopy(posts))
    assert len(calls) == 1
    assert list(scores(Pmi(), posts, [1] * 4)) == [1]
    assert "other" in scores(Pmi(), [["other"]] * 4, [1] * 4)[1]
