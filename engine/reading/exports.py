"""The JSON of social networks and their scrapers, as a table of field paths."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from attrs import frozen

Record = dict[str, Any]


@frozen
class Export:
    name: str
    marks: tuple[str, ...]
    """Each a list of paths: a record that has all those of one list is of this export."""
    fields: Mapping[str, str]
    """For each column, paths from the best to the last resort; `a+b` joins two fields."""
    clean: Callable[[str], str] = str

    def fits(self, record: Record) -> bool:
        return any(
            all(reach(record, path) is not None for path in mark.split()) for mark in self.marks
        )

    def value(self, record: Record, column: str) -> Any:
        for paths in _choices(self.fields[column]):
            if len(paths) == 1:
                found = reach(record, paths[0])
            else:
                found = "\n\n".join(str(part) for p in paths if (part := reach(record, p)))
            if found is not None and found != "":
                if column == "author" and found == "[deleted]":
                    return None
                return self.clean(found) if column == "text" else found
        return None


@cache
def _choices(paths: str) -> list[list[str]]:
    return [choice.split("+") for choice in paths.split()]


def reach(value: Any, path: str) -> Any:
    """The value at a dotted path, in which a number picks from a list; None if there is none."""
    while isinstance(value, dict | list):
        if isinstance(value, dict) and path in value:
            return value[path]
        key, dot, path = path.partition(".")
        if isinstance(value, dict):
            value = value.get(key)
        else:
            value = value[int(key)] if key.isdecimal() and int(key) < len(value) else None
        if not dot:
            return value
    return None


def _without_html(body: object) -> str:
    """Mastodon's servers allow only a few plain tags, and split links and tags across them."""
    lines = re.sub(r"<br\s*/?>|</(?:p|li|blockquote)>", "\n", str(body))
    return html.unescape(re.sub(r"<[^<>]*>", "", lines)).strip()


# A repost's own text is cut short, so the original's comes first.
EXPORTS = (
    Export(
        "Twitter API v1.1",
        ("id_str user", "id_str entities", "extended_tweet", "retweeted_status"),
        {
            "id": "id_str id",
            "created_at": "created_at",
            "author": "user.screen_name user.id_str",
            "text": "retweeted_status.extended_tweet.full_text retweeted_status.full_text "
            "retweeted_status.text extended_tweet.full_text full_text text",
            "place": "place.full_name user.location",
            "lat": "coordinates.coordinates.1",
            "lon": "coordinates.coordinates.0",
            "language": "lang",
            "likes": "favorite_count",
            "repost_of": "retweeted_status.id_str",
        },
    ),
    Export(
        "Twitter API v2",
        ("__twarc", "edit_history_tweet_ids", "referenced_tweets", "note_tweet", "public_metrics"),
        {
            "id": "id",
            "created_at": "created_at",
            "author": "author.username author_id",
            "text": "retweeted.note_tweet.text retweeted.text note_tweet.text text",
            "place": "geo.full_name author.location",
            "lat": "geo.coordinates.coordinates.1",
            "lon": "geo.coordinates.coordinates.0",
            "language": "lang",
            "likes": "public_metrics.like_count",
            "repost_of": "retweeted.id",
        },
    ),
    Export(
        "snscrape",
        ("rawContent user", "renderedContent user", "content user.username url"),
        {
            "id": "id",
            "created_at": "date",
            "author": "user.username",
            "text": "retweetedTweet.rawContent retweetedTweet.content rawContent content",
            "place": "place.fullName user.location",
            "lat": "coordinates.latitude",
            "lon": "coordinates.longitude",
            "language": "lang",
            "likes": "likeCount",
            "repost_of": "retweetedTweet.id",
        },
    ),
    Export(
        "Bluesky",
        ("uri record.text", "post.uri post.record.text", "did commit.record.text"),
        {
            "id": "uri post.uri commit.cid",
            "created_at": "record.createdAt record.created_at post.record.createdAt "
            "commit.record.createdAt",
            "author": "author.handle post.author.handle did",
            "text": "record.text post.record.text commit.record.text",
            "language": "record.langs.0 post.record.langs.0 commit.record.langs.0",
            "likes": "likeCount post.likeCount",
        },
    ),
    Export(
        "Mastodon",
        ("account.acct content",),
        {
            "id": "id",
            "created_at": "created_at",
            "author": "account.acct",
            "text": "reblog.content content",
            "language": "reblog.language language",
            "likes": "favourites_count",
            "repost_of": "reblog.id",
        },
        _without_html,
    ),
    Export(
        "Reddit",
        ("subreddit created_utc body", "subreddit created_utc title"),
        {
            "id": "id",
            "created_at": "created_utc",
            "author": "author",
            "text": "body title+selftext",
            "subreddit": "subreddit",
            "likes": "score",
        },
    ),
)


def is_twitter_page(record: Record) -> bool:
    """Whether this is an API v2 response, which may hold no tweet at all."""
    wrapped = isinstance(record.get("data"), dict | list) or "meta" in record
    marks = ("__twarc", "includes.users", "includes.tweets", "includes.places", "meta.result_count")
    return wrapped and "text" not in record and any(reach(record, m) is not None for m in marks)


def twitter_page(page: Record) -> Iterator[Record]:
    """A response's tweets, joined to their authors, places and originals as twarc2 does."""
    users, places, tweets = (
        {str(each.get("id")): each for each in objects(reach(page, f"includes.{kind}"))}
        for kind in ("users", "places", "tweets")
    )
    for tweet in objects(page.get("data")):
        geo = next(iter(objects(tweet.get("geo"))), {})
        yield with_original(
            tweet
            | {
                "__twarc": True,
                "author": users.get(str(tweet.get("author_id"))),
                "geo": places.get(str(geo.get("place_id")), {}) | geo,
                "referenced_tweets": [
                    tweets.get(str(each.get("id")), {}) | each
                    for each in objects(tweet.get("referenced_tweets"))
                ],
            }
        )


def with_original(tweet: Record) -> Record:
    """Gives a v2 retweet's original a path of its own: its place in the list varies."""
    for each in objects(tweet.get("referenced_tweets")):
        if each.get("type") == "retweeted":
            return tweet | {"retweeted": each}
    return tweet


def objects(value: Any) -> list[Record]:
    return [each for each in (value if isinstance(value, list) else [value]) if type(each) is dict]
