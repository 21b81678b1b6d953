import numpy as np
import pytest

from engine import (
    ASPECTS,
    EMBEDDINGS,
    PHRASES,
    TARGET,
    TEXT,
    Embedded,
    EngineError,
    Inputs,
    Phrase,
    Target,
)
from engine_plugins.evidence import PHRASE_POLARITIES
from engine_plugins.extractors.opinion_phrases import OpinionPhrases
from engine_plugins.extractors.static_embeddings import StaticEmbeddings
from engine_plugins.labelers.dempster_shafer import DempsterShafer
from engine_plugins.labelers.semantic_orientation import SemanticOrientation
from engine_plugins.labelers.vader import Vader
from engine_plugins.text import parsing
from engine_plugins.word_vectors import WordTable, padded


def at(text, word):
    return Target(word, text.index(word), text.index(word) + len(word))


def phrases(text, *aspects):
    given = {TEXT: [text], ASPECTS: [[at(text, word) for word in aspects]]}
    return OpinionPhrases().apply(Inputs.of(1, given))[0]


@pytest.fixture(scope="module")
def vectors():
    return StaticEmbeddings().fit(Inputs.of(0, {}), 0)


def test_the_fast_parser_agrees_with_spacys_whole_pipeline():
    import spacy

    texts = [
        "The nurses weren't rude, but the queue was long.",
        "Vaccines work",
        "",
        "No beds left!",
    ]
    nlp = spacy.load(parsing.MODEL)
    for text, words in zip(texts, parsing.parse(texts), strict=True):
        expected = [(t.tag_, t.dep_, t.head.i, t.idx, t.idx + len(t)) for t in nlp(text)]
        assert [word[1:] for word in words] == expected


def test_words_keep_their_places_when_links_handles_and_emoji_are_left_out():
    text = "RT @a: @b  good 😀 #news https://t.co/x\n\ntoday"
    (words,) = parsing.parse([text])
    assert [text[word.start : word.end] for word in words] == ["good", "news", "today"]


def test_a_missing_model_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(parsing, "MODEL", "en_core_web_absent")
    with pytest.raises(EngineError, match=r"python -m spacy download .* conda-forge"):
        OpinionPhrases().check()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They sell fresh vegetables", {"sell", "fresh vegetables"}),
        ("The food is good", {"food good"}),
        ("It was very slow", {"very slow"}),
        ("I love the park", {"love park"}),
        ("Prices rose", {"prices rose"}),
        ("The food isn't good", {"food not good"}),
        ("I don't like the park", {"not like park"}),
        ("There is no clean water", {"not clean water"}),
        ("We left without help", {"left", "not help"}),
    ],
)
def test_related_words_pair_up_and_negation_is_kept(text, expected):
    assert {phrase.text for phrase in phrases(text)} == expected


def test_a_phrase_is_tied_to_each_aspect_that_it_is_about():
    assert phrases("great doctors, awful queue", "doctors", "queue") == [
        Phrase("great doctors", "doctors"),
        Phrase("awful queue", "queue"),
    ]
    both = phrases("The food and the service were excellent", "food", "service")
    assert {phrase.aspect for phrase in both if "excellent" in phrase.text} == {"food", "service"}


def test_rows_with_one_text_are_parsed_once_and_keep_their_own_aspects(monkeypatch):
    from engine_plugins.extractors import opinion_phrases

    parsed = []
    monkeypatch.setattr(opinion_phrases, "parse", lambda t: parsed.extend(t) or parsing.parse(t))
    text = "great doctors, awful queue"
    given = {TEXT: [text, text], ASPECTS: [[at(text, "doctors")], [at(text, "queue")]]}
    rows = OpinionPhrases().apply(Inputs.of(2, given))
    assert parsed == [text]
    assert [[phrase.aspect for phrase in row] for row in rows] == [
        ["doctors", None],
        [None, "queue"],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("great doctors, awful queue", {"doctors": "positive", "queue": "negative"}),
        ("We had friendly nurses and a terrible ward", {"nurses": "positive", "ward": "negative"}),
        (
            "The food wasn't good but the staff were lovely",
            {"food": "negative", "staff": "positive"},
        ),
        ("The vaccine. What a wonderful day", {"vaccine": "positive"}),
    ],
)
def test_each_aspect_of_a_post_gets_its_own_sentiment(vectors, text, expected):
    size = len(expected)
    given = {
        TEXT: [text] * size,
        TARGET: [at(text, word) for word in expected],
        PHRASES: [phrases(text, *expected)] * size,
    }
    given[EMBEDDINGS], _ = vectors.apply(Inputs.of(size, given))
    inputs = Inputs.of(size, given)
    answers, scores = SemanticOrientation().fit(inputs, 0).apply(inputs)
    combined = DempsterShafer().apply(Inputs.of(size, {PHRASE_POLARITIES: scores}))
    assert answers.labels == combined.labels == Vader().apply(inputs).labels == [*expected.values()]


def toy_inputs(*texts):
    matrix = np.array([[1, 0], [-1, 0], [0.6, 0.8], [-0.6, 0.8], [0, 1]], "float32")
    table = WordTable(["", "good", "bad", "fine", "grim", "bus"], padded(matrix), {}).table
    given = {TEXT: list(texts), PHRASES: [[Phrase(text)] for text in texts]}
    return Inputs.of(len(texts), given | {EMBEDDINGS: Embedded([], table)})


def test_orientation_is_in_proportion_to_the_papers_difference_of_cosines():
    inputs = toy_inputs("good", "fine", "grim", "bus", "unknown")
    stage = SemanticOrientation(positive=("good",), negative=("bad",), noise=0)
    score = stage.fit(inputs, 0).apply(inputs)[0].score
    assert score[0] > 0
    assert score / score[0] == pytest.approx([1, 0.6, -0.6, 0, 0])


def test_seeds_that_the_vectors_lack_are_refused():
    with pytest.raises(EngineError, match="positive seed words"):
        SemanticOrientation(positive=("splendid",)).fit(toy_inputs("good"), 0)
