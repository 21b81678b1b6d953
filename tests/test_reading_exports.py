"""The JSON of networks and scrapers, and JSON of any other layout."""

import json
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest

from engine.planning.blocks import Data
from engine.reading import open_posts, records

FULL = "the plan looked great but the result is awful"
CUT = "RT @city: the plan looked great bu…"
ISO = "2024-06-04T23:30:00.000Z"

V1 = {
    "id": 7, "id_str": "7", "created_at": "Tue Jun 04 23:30:00 +0000 2024", "text": CUT,
    "user": {"screen_name": "ann", "location": "Pune", "created_at": "2011-01-01"}, "place": None,
    "retweeted_status": {"text": "cut", "extended_tweet": {"full_text": FULL}},
    "coordinates": {"coordinates": [73.85, 18.52]},
}  # fmt: skip
V2 = {"id": "7", "created_at": ISO, "text": CUT, "author_id": "1"}
REFERENCES = [{"type": "quoted", "id": "5"}, {"type": "retweeted", "id": "6"}]
V2_PAGE = {
    "data": [V2 | {"referenced_tweets": REFERENCES, "geo": {"place_id": "p"}}],
    "includes": {
        "users": [{"id": "1", "username": "ann", "location": "Earth"}],
        "tweets": [{"id": "5", "text": "other"}, {"id": "6", "text": FULL}],
        "places": [{"id": "p", "full_name": "Pune"}],
    },
}
V2_FLAT = V2 | {
    "author": {"username": "ann", "location": "Pune"},
    "referenced_tweets": [REFERENCES[1] | {"text": FULL}],
}
SNSCRAPE = {
    "id": 7, "date": ISO, "rawContent": CUT, "retweetedTweet": {"rawContent": FULL},
    "user": {"username": "ann", "location": "Pune"},
}  # fmt: skip
BLUESKY = {"uri": "7", "author": {"handle": "ann"}, "record": {"text": FULL, "createdAt": ISO}}
MASTODON = {
    "id": "7", "created_at": ISO, "account": {"acct": "ann"}, "content": "",
    "reblog": {"content": '<p>the <a href="x">pl<span>an</span></a>' + FULL[8:] + "</p>"},
}  # fmt: skip
REDDIT = {"id": "7", "author": "ann", "subreddit": "x", "created_utc": 1717543800.0, "body": FULL}


@pytest.fixture
def read(tmp_path):
    def read(*values, indent=None, start="", **options):
        path = tmp_path / "posts.json"
        path.write_text(start + "\n".join(json.dumps(value, indent=indent) for value in values))
        posts = open_posts(Data(path=(path,), **options))
        return pl.concat(posts.batches()), posts.facts

    return read


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("export", "place"),
    [
        (V1, "Pune"),
        ({"statuses": [V1], "search_metadata": {}}, "Pune"),
        (V2_PAGE, "Pune"),
        (V2_FLAT, "Pune"),
        (SNSCRAPE, "Pune"),
        ([BLUESKY], None),
        ({"feed": [{"post": BLUESKY}]}, None),
        ([MASTODON], None),
        (REDDIT, None),
        ({"data": {"children": [{"kind": "t1", "data": REDDIT}]}}, None),
    ],
)
def test_exports_need_no_options(read, export, place, indent):
    posts, facts = read(export, export, indent=indent)
    found = posts.select("repaired", "date", facts.columns["author"], facts.columns["id"], "_place")
    assert found.rows() == [(FULL, datetime(2024, 6, 4, 23, 30, tzinfo=UTC), "ann", "7", place)] * 2


def test_a_twitter_archive_is_read(read):
    posts, _ = read([{"tweet": V1}], indent=2, start="window.YTD.tweets.part0 = ")
    assert posts.select("text", "_latitude", "_longitude").rows() == [(FULL, 18.52, 73.85)]


def test_an_empty_page_holds_no_post(read):
    assert len(read({"meta": {"result_count": 0}}, V2_PAGE)[0]) == 1


def test_a_reddit_submission_is_its_title_and_body(read):
    post = {"subreddit": "x", "created_utc": 1, "title": "Trams", "selftext": "Late."}
    posts, _ = read(post | {"author": "[deleted]"})
    assert posts.select("text", "author").rows() == [("Trams\n\nLate.", None)]


def test_full_text_that_first_appears_late_is_read(read):
    posts, _ = read(
        *[{"text": "short"}] * 150, {"text": CUT, "extended_tweet": {"full_text": FULL}}
    )
    assert posts["text"].to_list() == ["short"] * 150 + [FULL]


def test_labels_added_to_an_export_are_kept(read):
    posts, _ = read(V1 | {"sentiment": "NEG"}, place="user.created_at")
    assert posts.select("gold", "_place").row(0) == ("negative", "2011-01-01")


def test_a_late_field_is_read_if_named_and_reported_if_not(read, monkeypatch):
    monkeypatch.setattr(records, "SURVEYED_RECORDS", 5)
    lines = [{"text": "a"}] * 9 + [{"text": "b", "mood": "pos"}]
    assert "'mood'" in read(*lines)[1].notes[0]
    assert read(*lines, label="mood")[0]["gold"][-1] == "positive"


@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ([{"item": {"words": "a"}}, {"item": {"words": "b"}}], "item.words"),
        ([{"parts": [{"words": "a"}]}, {"parts": [{"words": "b"}]}], "parts.0.words"),
        ({"hits": {"hits": [{"words": "a"}, {"words": "b"}]}}, "hits.hits.words"),
        ({"results": [{"words": "a"}, {"words": "b"}]}, "words"),
        ({"results": [{"body": "a"}, {"body": "b"}]}, None),
        ([{"post": {"text": "a"}}, {"post": {"text": "b"}}], None),
        (["a", "b"], None),
        *(
            (json.loads(pd.DataFrame({"text": ["a", "b"], "n": 1}).to_json(orient=orient)), None)
            for orient in ("columns", "split", "table", "records")
        ),
    ],
)
def test_any_other_layout_is_reached(read, layout, text):
    assert read(layout, indent=1, text=text)[0]["text"].to_list() == ["a", "b"]
