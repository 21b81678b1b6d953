import itertools
import math
from collections import defaultdict

import numpy as np
import pytest

from engine import SENTIMENT, SENTIMENTS, Answers, EngineError, Inputs
from engine_plugins.evidence import PHRASE_POLARITIES, combine
from engine_plugins.labelers.dempster_shafer import DempsterShafer


def from_phrases(*rows, **options):
    return DempsterShafer(**options).apply(Inputs.of(len(rows), {PHRASE_POLARITIES: list(rows)}))


def from_labelers(reliability, **answers):
    size = len(next(iter(answers.values())))
    return DempsterShafer(reliability=reliability).apply(Inputs(size, {SENTIMENT: answers}))


def brute_force(sources):
    """The mass on each set of classes, the empty one included, over every choice of focal sets."""
    frame = frozenset(range(3))
    focal = [
        [*((frozenset([c]), mass) for c, mass in enumerate(source)), (frame, 1 - sum(source))]
        for source in sources
    ]
    joint = defaultdict(float)
    for choice in itertools.product(*focal):
        joint[frame.intersection(*(s for s, _ in choice))] += math.prod(m for _, m in choice)
    conflict = joint[frozenset()]
    masses = [joint[frozenset([c])] / (1 - conflict) for c in range(3)]
    return masses, joint[frame] / (1 - conflict), conflict


@pytest.mark.parametrize("seed", range(5))
def test_the_rule_equals_a_brute_force_combination_of_sets(seed):
    random = np.random.default_rng(seed)
    row = random.permutation(np.arange(6).repeat(np.arange(6)))
    masses = random.dirichlet(np.ones(4), len(row))[:, :3]
    belief = combine(masses, row, 6)
    for at in range(6):
        mass, ignorance, conflict = brute_force(masses[row == at])
        assert belief.mass[at] == pytest.approx(mass)
        assert (belief.ignorance[at], belief.conflict[at]) == pytest.approx((ignorance, conflict))


@pytest.mark.parametrize(
    ("scores", "positive", "negative", "either", "conflict"),
    [
        ([0.6, 0.5], 0.8, 0, 0.2, 0),
        ([0.6, 0.5, -0.7], 6 / 11, 7 / 22, 3 / 22, 0.56),
        ([0.3, 0.3, 0.3, -0.8], 0.276981, 0.578415, 0.144604, 0.5256),
        ([0.99, -0.99], 0.497487, 0.497487, 0.005025, 0.9801),
    ],
)
def test_phrase_scores_combine_as_worked_out(scores, positive, negative, either, conflict):
    answers = from_phrases(scores)
    found = answers.score[0], answers.details["ignorance"][0], answers.details["conflict"][0]
    assert found == pytest.approx((positive - negative, either, conflict), abs=2e-6)


def test_ignorance_and_conflict_tell_silence_from_a_tie():
    answers = from_phrases([], [0.9, -0.9])
    assert answers.labels == ["neutral", "neutral"]
    assert answers.details["ignorance"][0] == 1
    assert answers.details["conflict"].tolist() == pytest.approx([0, 0.81])


def test_scale_is_the_score_that_stands_for_certainty():
    assert from_phrases([0.15], scale=0.3).score[0] == pytest.approx(0.5)


def test_thousands_of_certain_phrases_still_give_an_answer():
    assert from_phrases([1.0] * 3001 + [-5.0] * 3000).labels == ["positive"]


def test_the_more_reliable_labeler_wins():
    said = {"a": Answers.from_polarity([0.8]), "b": Answers.from_polarity([-0.8])}
    assert from_labelers({"a": 0.9, "b": 0.4}, **said).labels == ["positive"]
    assert from_labelers({"a": 0.4, "b": 0.9}, **said).labels == ["negative"]


def test_probabilities_scores_and_bare_labels_combine_like_their_masses():
    answers = from_labelers(
        {"model": 0.9, "lexicon": 0.5, "rule": 0.6},
        model=Answers.from_probabilities(("positive", "negative"), [[0.7, 0.3]]),
        lexicon=Answers.from_polarity([-0.4]),
        rule=Answers.from_labels(["neutral"]),
    )
    mass, ignorance, _ = brute_force([(0.27, 0, 0.63), (0.2, 0, 0), (0, 0.6, 0)])
    assert answers.labels == [SENTIMENTS[np.argmax(mass)]]
    assert answers.score[0] == pytest.approx(mass[2] - mass[0])
    assert answers.details["ignorance"][0] == pytest.approx(ignorance)


def test_a_post_has_no_answer_only_if_no_labeler_has_one():
    said = {"a": Answers.from_polarity([np.nan, np.nan]), "b": Answers.from_polarity([0.5, np.nan])}
    assert from_labelers({"a": 1, "b": 1}, **said).labels == ["positive", None]


def test_classes_that_are_no_sentiments_are_refused():
    stance = Answers.from_labels(["for"], ("for", "against"))
    with pytest.raises(EngineError, match="stance answers with for, against"):
        from_labelers({"stance": 0.5}, stance=stance)
