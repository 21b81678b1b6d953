"""Repair, and telling English from other languages."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.reading.language import is_english
from engine.reading.repair import repair


@pytest.mark.parametrize(
    ("found", "repaired"),
    [
        ("I don’t like it", "I don't like it"),
        ("don´t, don`t", "don't, don't"),
        ("“great” terrible…", '"great" terrible...'),
        ("new tram &lt;3", "new tram <3"),
        ("rain &amp;amp; delays &#128545; &eacute;", "rain & delays 😡 é"),
        ("I don<U+2019>t <U+0001F60D>", "I don't 😍"),
        ("<ed><U+00A0><U+00BD><ed><U+00B8><U+008D>", "😍"),
        ("ok<ed><a0><bd><ed><b8><8d> <f0><U+009F><U+0098><U+008D> caf<e9>", "ok😍 😍 café"),
        ("donâ€™t ðŸ˜¡", "don't 😡"),
        ("don‚Äôt", "don't"),
        (r"b'don\xe2\x80\x99t\nstop'", "don't\nstop"),
        (r"don\u2019t\nstop", "don't\nstop"),
        ("𝗴𝗼𝗼𝗱 ｂａｄ cafe\u0301", "good bad café"),
        (" no\u200bt\xa0good\r\n", "not good"),
        ('<b>bad</b><br /><a href="x">\x1b[31mreally\x1b[0m</a>', "bad\nreally"),
    ],
)
def test_faults_are_repaired(found, repaired):
    assert repair(pl.Series([found])).to_list() == [repaired]


def test_sound_text_is_left_alone():
    texts = [
        "http://a.example/?x=1&copy=2", "R&D; AT&T", r"C:\new\users", "<sigh> a<b and c>d <3",
        "São Tomé, Ångström", "सेवा बहुत खराब है", "❤️ 👩‍🔬 🇮🇳", "5 m² at 20 ℃", None,
    ]  # fmt: skip
    assert repair(pl.Series(texts)).to_list() == texts


PIECES = ["<U+", "D83D>", "<ed>", "<a0>", "&#", "0;", "55357;", "\\u", "\\x", "b'", "'", "Ã", "â€"]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), max_size=8))
def test_a_repair_does_not_depend_on_its_batch(texts):
    column = pl.Series(texts, dtype=pl.String)
    assert repair(column).to_list() == [repair(pl.Series([text]))[0] for text in texts]
    assert column.to_list() == texts


def test_short_or_slangy_english_is_kept():
    texts = [
        "awesome", "lol", "so fed up", "sooo goood", "Headache!", "@tram thanx", "😡", "", "gr8",
        "stay positive.", "omg ur tram is l8 af", "#bahn #schön the tram came", "NA", "null",
        "Narendra Modi visits Ahmedabad today", "it isn't good",
    ]  # fmt: skip
    assert [text for text, kept in zip(texts, is_english(texts), strict=True) if not kept] == []


def test_other_languages_are_caught():
    texts = [
        "die Bahn war schön", "सेवा बहुत खराब है", "el servicio es muy malo", "c'est vraiment nul",
        "yeh sarkar bahut kharab hai", "ужасно", "这个应用真的太难用了 app store",
    ]  # fmt: skip
    assert is_english(texts).tolist() == [False] * len(texts)
    assert is_english([]).shape == (0,)
