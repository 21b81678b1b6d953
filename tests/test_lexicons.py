import numpy as np
import pytest
import textblob
from vaderSentiment import vaderSentiment

from engine import TARGET, TEXT, Inputs
from engine_plugins.labelers.textblob import TextBlob
from engine_plugins.labelers.vader import Vader

both = pytest.mark.parametrize("lexicon", [Vader, TextBlob])
PROSE = """
    the a it is of to I tram 19 queue, good GOOD bad bad! great. awful, happy #sad nice? not NOT no
    never without very VERY really extremely slightly so this least at doubt kind sort or nor yeah
    right bomb die for kiss death bus stop :) :( <3 "fine" (poor) well-made ! ... Mr. city's
"""


def answer(stage, *texts):
    return stage.apply(Inputs.of(len(texts), {TEXT: list(texts), TARGET: [None] * len(texts)}))


def score(stage, text):
    return float(answer(stage, text).score[0])


def random_prose(extra=()):
    random = np.random.default_rng(0)
    words = [*PROSE.split(), *extra]
    return [" ".join(random.choice(words, random.integers(1, 15))) for _ in range(1500)]


def test_vader_equals_its_library_on_prose():
    texts = random_prose(["isn't", "don't"])
    texts += ["good food but awful service", "it was bad, BUT the staff were very kind!"]
    peer = vaderSentiment.SentimentIntensityAnalyzer()
    expected = [peer.polarity_scores(text)["compound"] for text in texts]
    np.testing.assert_allclose(answer(Vader(), *texts).score, expected, atol=1e-6)


def test_textblob_equals_its_library_on_prose():
    texts = random_prose()
    expected = np.array([textblob.TextBlob(text).sentiment for text in texts])
    answers = answer(TextBlob(), *texts)
    np.testing.assert_allclose(answers.score, expected[:, 0], atol=1e-6)
    np.testing.assert_allclose(answers.details["subjectivity"], expected[:, 1], atol=1e-6)


@both
def test_typography_changes_nothing(lexicon):
    fancy = answer(lexicon(), "I don’t like it", "“great”", "terrible…", "bad—it", "bad…it")
    plain = answer(lexicon(), "I don't like it", '"great"', "terrible...", "bad it", "bad...it")
    assert fancy.score.tolist() == plain.score.tolist()
    assert fancy.labels[1:] == ["positive", "negative", "negative", "negative"]


@both
@pytest.mark.parametrize("text", ["it isn't good", "it isnt good", "it Isn't good"])
def test_contractions_negate(lexicon, text):
    assert score(lexicon(), text) == score(lexicon(), "it is not good") < 0


@both
def test_emoji_have_the_sign_that_a_reader_gives(lexicon):
    assert set(answer(lexicon(), "😡", "💔", "😡awful", "👎🏿", "🤦‍♀️").labels) == {"negative"}
    assert set(answer(lexicon(), "👍", "❤️", "👍🏽", "😍😍").labels) == {"positive"}
    assert answer(lexicon(), "🚌 🇮🇳").labels == ["neutral"]


@both
def test_a_negation_does_not_flip_an_emoji(lexicon):
    assert score(lexicon(), "not again 😡") == score(lexicon(), "😡")


@both
def test_mentions_and_links_carry_no_sentiment(lexicon):
    texts = "@happy the tram came", "the tram came https://a.b/great", "RT @good: ok.io/bad tram"
    assert answer(lexicon(), *texts).score.tolist() == [0, 0, 0]
    assert answer(lexicon(), "@happy https://a.b/c", "").labels == [None, None]


@both
def test_own_phrases_are_scored_negated_and_muted(lexicon):
    stage = lexicon(words={"fed up": -0.6, "up": 0.5, "🚌": 0.5}, mute=("tested positive", "😂"))
    expected = {
        "so fed up": "negative",
        "Fed-up!": "negative",
        "not fed up": "positive",
        "prices are up": "positive",
        "upstairs": "neutral",
        "Tested  positive for it 😂": "neutral",
        "a positive step": "positive",
        "🚌": "positive",
    }
    assert dict(zip(expected, answer(stage, *expected).labels, strict=True)) == expected


@both
def test_own_words_override_the_lexicon_for_their_step_alone(lexicon):
    assert score(lexicon(words={"sick": 0.8}), "sick") > 0 > score(lexicon(), "sick")


@pytest.mark.parametrize(
    "options",
    [
        {"words": {"good": 3}},
        {"words": {" ": 1}},
        {"words": {"a": 1}, "mute": ("A",)},
        {"neutral": 1},
    ],
)
def test_senseless_options_are_refused(options):
    with pytest.raises(ValueError, match=r"polarity|empty|both|neutral"):
        Vader(**options)


@both
def test_very_long_posts_are_scored_whole(lexicon):
    texts = "tram " * 20_000 + "awful", "good but " * 10_000, "😂" * 1000, "bad " + "!" * 50_000
    assert answer(lexicon(), *texts).labels == ["negative", "positive", "positive", "negative"]
