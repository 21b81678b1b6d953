import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer
from sklearn.feature_extraction.text import TfidfVectorizer

from engine import TEXT, TOKENS, EngineError, Inputs, Tokens
from engine_plugins.extractors.ngrams import Ngrams
from engine_plugins.extractors.tokens import Tokenize
from engine_plugins.text.social import model_text
from engine_plugins.text.stop_words import is_topic_word


def tokenize(text, **options):
    return Tokenize(**options).apply(Inputs.of(1, {TEXT: [text]}))


def words(text, **options):
    return " ".join(tokenize(text, **options).words[0])


def posts_of(posts):
    return Inputs.of(len(posts), {TOKENS: Tokens(posts, posts)})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @city: The bus isn't good, see https://t.co/x", "the bus is not good see"),
        ("can't won't dont DON’T", "can not will not do not do not"),
        (
            "#SocialDistancing #stayhome #COVID19 #stay_safe",
            "social distancing stay home covid 19 stay safe",
        ),
        ("#YouTube #COVIDvaccine #kejriwal #moderna", "youtube covid vaccine kejriwal moderna"),
        ("😡awful 👍🏽👍🏽 ❤️", "enraged face awful thumbs up red heart"),
        ("pls u r soooo goooood", "please you are so good"),
        ("Modi's U.S. trip cost 1,000.50 :( really?", "modi u.s. trip cost 1,000.50 :( really ?"),
        ("सेवा बहुत खराब है। #घररहो", "सेवा बहुत खराब है घररहो"),
        ("சேவை மோசம் cafe\u0301 我很好", "சேவை மோசம் cafe\u0301 我 很 好"),
        ("bit.ly/abc www.example.org pic.twitter.com/x and/or", "and or"),
    ],
)
def test_social_text_is_spelt_out(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"lowercase": False}, "Stay Home please ! thumbs up"),
        ({"links": "mark", "mentions": "mark"}, "@user stay home please ! thumbs up <link>"),
        ({"links": "keep", "mentions": "keep"}, "@ann stay home please ! thumbs up http://a.b/C"),
        ({"hashtags": "whole", "emoji": "keep"}, "stayhome please ! 👍"),
        ({"hashtags": "drop", "emoji": "drop", "punctuation": False}, "please"),
        ({"abbreviations": False, "stretched": False}, "stay home pls ! thumbs up"),
    ],
)
def test_each_part_is_optional(options, expected):
    assert words("@Ann #StayHome pls! 👍 http://a.b/C", **options) == expected


@pytest.mark.parametrize("stem", ["none", "porter", "lemma"])
def test_negations_survive_stop_words_and_stemming(stem):
    assert words("the tram is not good", stop_words=True, stem=stem) == "tram not good"
    assert words("it isn't good", stop_words=True, stem=stem, abbreviations=False) == "isn't good"


def test_stems_are_nltks_and_the_written_form_is_kept():
    text = "vaccines running happily"
    tokens = tokenize(text, stem="porter")
    assert tokens.words == [[PorterStemmer().stem(word) for word in text.split()]]
    assert tokens.written == [text.split()]
    assert words("children were queuing", stem="lemma") == "child be queue"


def test_spelling_is_corrected_but_names_and_new_words_are_not():
    corrected = words("teh hospitl in Andheri has covid vacine", spelling=True)
    assert corrected.split()[1:] == ["hospital", "in", "andheri", "has", "covid", "vaccine"]


def test_own_replacements_match_whole_phrases_outside_links():
    own = {"bakwas": "rubbish", "bahut accha": "very good", "खराब": "bad", "rubbish": "junk"}
    text = "BAKWAS! bahut  accha, bakwasi खराब खराबी #TotalBakwas http://a.b/bakwas @bakwas"
    assert words(text, replacements=own) == "rubbish ! very good bakwasi bad खराबी total rubbish"
    assert words("breaking news: news", ignore=("breaking news",)) == "news"


@pytest.mark.parametrize(
    "handle",
    [
        "@secret_1",
        "thanks@secret",
        "@secret.bsky.social",
        "@a@secret.town",
        "u/secret",
        "secret@mail.com",
        "＠secret",
    ],
)
def test_a_handle_is_never_shown(handle):
    text = f"hello ({handle}), bye"
    for mentions in ("drop", "mark", "keep"):
        assert "secret" not in " ".join(tokenize(text, mentions=mentions).written[0])
    assert "secret" not in model_text(text)


def test_models_read_emoji_by_name_and_no_links():
    assert (
        model_text("RT @a: @b 😡😡Awful ❤️ https://t.co/x") == "@user enraged face Awful red heart"
    )


def test_subjects_can_name_topics_and_filler_cannot():
    written = tokenize("RT via amp the bill is not fire, system interest 2020 😂!").written[0]
    assert [word for word in written if is_topic_word(word)] == [
        "bill",
        "fire",
        "system",
        "interest",
    ]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text() | st.text("#@'_ aAé:)/.1😂\ufe0f\u200dि"))
def test_any_text_gives_aligned_tokens_without_spaces(text):
    tokens = tokenize(text, replacements={"a a": "b"})
    assert len(tokens.words[0]) == len(tokens.written[0])
    assert all(token.split() == [token] for token in tokens.words[0] + tokens.written[0])


@pytest.mark.parametrize("longest", [1, 2, 3])
@pytest.mark.parametrize("sublinear", [True, False])
def test_ngram_vectors_equal_scikit_learns(longest, sublinear):
    random = np.random.default_rng(0)
    posts = [[f"w{n:03}" for n in random.zipf(1.5, random.integers(12)) % 200] for _ in range(300)]
    peer = TfidfVectorizer(ngram_range=(1, longest), min_df=2, sublinear_tf=sublinear)
    peer.fit(map(" ".join, posts[:200]))
    order = np.argsort([name.count(" ") for name in peer.get_feature_names_out()], kind="stable")
    expected = peer.transform(map(" ".join, posts))[:, order]
    fitted = Ngrams(longest=longest, sublinear=sublinear).fit(posts_of(posts[:200]), 0)
    vectors = fitted.apply(posts_of(posts))
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors.toarray(), expected.toarray(), atol=1e-6)


def test_the_commonest_ngrams_are_kept():
    fitted = Ngrams(features=1).fit(posts_of([["a", "b"], ["a", "b"], ["b"]]), 0)
    assert fitted.apply(posts_of([["a"], ["b"]])).toarray().tolist() == [[0], [1]]


def test_ngrams_make_do_with_few_posts_and_name_the_cause_with_no_words():
    few = posts_of([["good"], ["bad"]])
    assert Ngrams(longest=4).fit(few, 0).apply(few).nnz == 2
    with pytest.raises(EngineError, match="no words"):
        Ngrams().fit(posts_of([[], []]), 0)
