"""Numbers and lists as a reader would say them."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any

from ..answers import SENTIMENTS

UNITS = {"posts": "posts", "distinct": "distinct texts", "authors": "authors"}
COUNTED = {
    "posts": "Shares count posts, retweets and other copies included.",
    "distinct": "Shares count distinct texts: retweets and other copies of a post count once.",
    "authors": "Shares count authors, each divided evenly among their posts.",
}


def percent(share: float) -> str:
    """Whole percents, but for shares that would round to none or all."""
    return f"{share:.1%}" if 0 < share < 0.0095 or 0.9905 < share < 1 else f"{share:.0%}"


def span(low: float, high: float) -> str:
    digits = 1 if high - low < 0.02 else 0
    return f"{low * 100:.{digits}f}–{high:.{digits}%}"


def estimate(share: float, low: float, high: float) -> str:
    """A share and its interval, like `31% (29–33%)`."""
    return f"{f'{share:.1%}' if high - low < 0.02 else percent(share)} ({span(low, high)})"


def share_of(cell: Mapping[str, Any]) -> str:
    return estimate(cell["share"], cell["low"], cell["high"])


def amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def described(label: str) -> str:
    """A label as the end of `posts are ...`."""
    return label if label in SENTIMENTS else f"labelled “{label}”"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def long_date(day: datetime.date) -> str:
    return f"{day.day} {day:%B} {day.year}"
