"""Finding columns, and reading dates, labels, aspects, splits and filters from them."""

import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from engine import EngineError
from engine.planning.blocks import Data, Filter
from engine.reading import open_posts, source


def read(columns, timezone="UTC", **options):
    posts = open_posts(Data(**options), timezone, pl.DataFrame(columns))
    return pl.concat(posts.batches()), posts.facts


def instants(cells, timezone="UTC", **options):
    posts, _ = read({"text": "a", "when": cells}, timezone, date="when", **options)
    return posts["date"].dt.replace_time_zone(None).to_list()


def test_columns_are_found_by_their_usual_names():
    names = ["UserName", "ScreenName", "user_created", "Location", "TweetAt", "OriginalTweet"]
    _, facts = read(dict.fromkeys([*names, "Sentiment"], "16-03-2020"))
    assert facts.columns == {
        "text": "OriginalTweet", "label": "Sentiment", "date": "TweetAt", "place": "Location",
        "author": "ScreenName",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"n": "1", "blurb": "a"}, {}, r"set data\.text to one of n, blurb"),
        ({"text": "a", "body": "b"}, {}, r"text and body .* set data\.text"),
        ({"text": "a", "label": "1", "sentiment": "pos"}, {}, r"set data\.label"),
        ({"text": "a", "author": "b"}, {"author": "autor"}, r"data\.author.*did you mean 'author'"),
        ({"text": "a", "joy": "2"}, {"label": ("joy",)}, "only 0 and 1"),
        ({"text": "a"}, {"keep": Filter(since=date(2020, 1, 1))}, r"set data\.date"),
        ({"text": "a"}, {"drop": Filter({"lang": ("en",)})}, r"data\.drop.*no column 'lang'"),
    ],
)
def test_a_doubt_about_columns_names_the_option(columns, options, message):
    with pytest.raises(EngineError, match=message):
        read(columns, **options)


def test_a_usual_name_with_other_contents_takes_no_role():
    _, facts = read({"text": "a", "polarity": [0.25, -0.5], "time": "10:30", "set": "tennis"})
    assert facts.columns == {"text": "text"}


def test_clashing_columns_are_kept_under_other_names():
    own = {"Status": "s", "row": "r", "row_original": "o", "vader.label": "l", "text": "t"}
    posts, facts = read(own | {"words": "a"}, text="words")
    assert {name: posts[facts.renamed.get(name, name)][0] for name in own} == own
    assert posts.select("row", "text", "status").row(0) == (0, "a", "ok")


@pytest.mark.parametrize(
    "cell",
    [
        "2024-06-05T06:30:00Z", "2024-06-05 12:00:00+05:30", "2024-06-05 12:00", "20240605120000",
        "Tue Jun 04 23:30:00 PDT 2024", "Wed Jun 05 06:30:00 +0000 2024", "2024/6/5 12:00:00 PM",
        "Wed, 05 Jun 2024 06:30:00 GMT", "Wed Jun 05 2024 08:30:00 GMT+0200 (CEST)",
        "June 5, 2024 at 12:00 pm", "12:00 PM · Jun 5, 2024", "05-Jun-24 12:00", "45448.5",
        "1717569000", "1717569000000", "2024-06-05 06:30:00 UTC", "2024-06-05 12:00:00 IST",
    ],
)  # fmt: skip
def test_each_spelling_gives_the_same_instant(cell):
    assert instants([cell], "Asia/Kolkata") == [datetime(2024, 6, 5, 6, 30)]


def test_mixed_spellings_agree_with_the_standard_library():
    draw, zone = random.Random(0), ZoneInfo("America/New_York")
    forms = ["%d-%m-%Y %H:%M", "%d/%m/%y %I:%M %p", "%Y-%m-%d %H:%M:%S", "%a %b %d %H:%M:%S %Z %Y"]
    start = datetime(2019, 1, 1, tzinfo=UTC)
    times = [start + timedelta(minutes=draw.randrange(10**6)) for _ in range(400)]
    cells = [time.astimezone(zone).strftime(draw.choice(forms)) for time in times]
    assert instants(cells, zone.key) == [time.replace(tzinfo=None) for time in times]


def test_day_or_month_first_is_decided_from_the_whole_column(monkeypatch):
    monkeypatch.setattr(source, "BATCH_ROWS", 2)
    assert instants(["03/04/2024"] * 4 + ["03/25/2024"])[0] == datetime(2024, 3, 4)
    assert instants(["25/03/2024"] + ["03/04/2024"] * 4)[-1] == datetime(2024, 4, 3)
    assert instants(["03/04/2024"], day_first=True) == [datetime(2024, 4, 3)]
    assert instants(["04/04/2024"]) == [datetime(2024, 4, 4)]
    for cells in (["03/04/2024"], ["25/03/2024", "01/01/2024", "03/25/2024"]):
        with pytest.raises(EngineError, match=r"data\.day_first"):
            instants(cells)


def test_a_file_whose_dates_are_in_doubt_follows_the_others(tmp_path):
    (tmp_path / "1.csv").write_text("text,date\na,03/04/2024\n")
    (tmp_path / "2.csv").write_text("text,date\na,25/04/2024\n")
    posts = pl.concat(open_posts(Data(path=(tmp_path / "*.csv",))).batches())
    assert posts["date"].dt.date().to_list() == [date(2024, 4, 3), date(2024, 4, 25)]


def test_what_is_no_date_is_left_out_and_counted():
    cells = ["soon", "June 2024", "2024-02-30", "17", "2024-06-05 12:00 XYZ", "June 5", "NA", ""]
    posts, facts = read({"text": "a", "date": cells})
    assert posts["date"].count() == 0
    assert "6, such as 'soon'" in facts.notes[0]


def test_hours_in_their_own_column_join_the_day_even_when_clocks_change():
    posts, _ = read({"text": "a", "date": "2024-03-31", "time": "02:30"}, "Europe/Berlin")
    assert posts["date"][0] == datetime(2024, 3, 31, 1, 30, tzinfo=UTC)


def test_label_spellings_unite():
    cells = ["Positive", " positive", "POS", "Neg.", "ｎｅｕ", "", "NA"]
    posts, facts = read({"text": "a", "label": cells})
    assert posts["gold"].to_list() == ["positive"] * 3 + ["negative", "neutral", None, None]
    assert facts.classes == ("negative", "neutral", "positive")


def test_codes_stay_codes_unless_named():
    columns = {"text": "a", "label": ["4", "0", "2.0"]}
    assert read(columns)[1].classes == ("0", "2", "4")
    posts, _ = read(columns, label_names={"0": "Negative", "2": "neutral", "4": "pos"})
    assert posts["gold"].to_list() == ["positive", "negative", "neutral"]


def test_emotion_columns_or_lists_are_multi_label():
    flags = {"joy": ["1", "0", ""], "Anger": ["TRUE", "0", ""], "fear": ["0", "0", ""]}
    posts, facts = read({"text": "a"} | flags)
    assert posts["gold"].to_list() == [["anger", "joy"], [], None]
    assert (facts.multi, facts.classes) == (True, ("anger", "fear", "joy"))
    assert not read({"text": "a", "label": "pos"} | flags)[1].multi
    lists, _ = read({"text": "a", "labels": [["Joy", "anger"], [], None]})
    assert lists["gold"].to_list() == posts["gold"].to_list()


def test_split_spellings_unite():
    posts, facts = read({"text": "a", "split": ["Train", "dev", "val", "valid", "Test ", "spare"]})
    assert posts["_split"].to_list() == ["train", *["validation"] * 3, "test", None]
    assert "'spare'" in facts.notes[0]


def test_spans_are_found_again_in_the_repaired_text():
    text = "  tram &amp;amp; bus… the Tram is late"
    at = text.index("Tram")
    marks = {"aspect": ["tram", "delays", "tram"], "start": [at, at + 8, at + 1]}
    posts, _ = read({"text": text, "end": [at + 4, at + 12, at + 5]} | marks)
    repaired = posts["repaired"][0]
    tram, late = repaired.index("Tram"), repaired.index("late")
    spans = [(tram, tram + 4), (late, late + 4), (tram, tram + 4)]
    assert posts.select("_start", "_end").rows() == spans


def test_an_aspect_without_offsets_is_found_as_whole_words():
    posts, _ = read({"text": "busy Bus", "aspect": ["bus", "price", None]})
    assert posts.select("_start", "_end").rows() == [(5, 8), (None, None), (None, None)]


def test_coordinates_must_be_on_earth():
    pairs = {"y": ["18,5", "33.9° S", "0", "95"], "x": ["73.8", "151.2 E", "0", "10"]}
    posts, facts = read({"text": "a"} | pairs, place=("y", "x"))
    expected = [(18.5, 73.8), (-33.9, 151.2), (None, None), (None, None)]
    assert posts.select("_latitude", "_longitude").rows() == expected
    assert facts.columns["place"] == ("y", "x")
    assert "'95'" in facts.notes[0]


@pytest.mark.parametrize(
    ("rule", "met"),
    [
        (Filter(columns={"lang": ("en",)}), [0, 1]),
        (Filter(words=("tram", "don’t care")), [0, 2]),
        (Filter(since=date(2024, 3, 5)), [1]),
        (Filter(until=date(2024, 3, 4)), [0]),
        (Filter(columns={"lang": ("en",)}, words=("tram",)), [0]),
    ],
)
def test_filtered_rows_keep_their_place(rule, met):
    columns = {
        "text": ["the #Tram", "trample", "I don't  care"],
        "lang": ["EN", "en", None],
        "date": ["2024-03-04 23:00", "2024-03-04T19:00Z", None],
    }
    for option, inside, outside in (("keep", "ok", "filtered"), ("drop", "filtered", "ok")):
        posts, _ = read(columns, "Asia/Kolkata", **{option: rule})
        assert posts["status"].to_list() == [inside if row in met else outside for row in range(3)]
