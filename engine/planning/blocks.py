"""The blocks of a pipeline file other than its steps."""

import datetime
import math
import zoneinfo
from pathlib import Path
from typing import Literal

from attrs import field, frozen, validators


@frozen
class Filter:
    """Rows that meet every condition given."""

    columns: dict[str, tuple[str, ...]] = field(factory=dict)
    """For each column, the values of which it must have one, in any letter case."""
    words: tuple[str, ...] = ()
    """Words or phrases of which the text must have one."""
    since: datetime.date | None = None
    """The first day."""
    until: datetime.date | None = None
    """The last day."""


@frozen
class Data:
    """A file of posts. Columns that are left out are found by their usual names."""

    path: tuple[Path, ...] = ()
    """A file, a glob or a list of them, relative to the pipeline file."""
    text: str | None = None
    """The column, or dotted path, that holds the post."""
    label: str | tuple[str, ...] | None = None
    """The column of gold labels, or a list of 0/1 columns for a multi-label task."""
    aspect: str | None = None
    """The column that names the aspect which each row's label is about."""
    date: str | None = None
    """The column of dates."""
    place: str | tuple[str, ...] | None = None
    """The column of places, or a list of the latitude and longitude columns."""
    author: str | None = None
    """The column of authors."""
    id: str | None = None
    """The column of post ids."""
    split: str | None = None
    """The column that puts each row in train, validation or test."""
    label_names: dict[str, str] = field(factory=dict)
    """What the codes in the label column stand for, such as `{0: negative, 4: positive}`."""
    gold: Path | None = None
    """Labels for some posts, as `engine sample` writes them, in place of any label column."""
    gold_is_random: bool = True
    """Set it to false if the posts in `gold` were picked, not drawn: they then correct no share."""
    day_first: bool | None = None
    """Whether 03/04/2024 is in April, for files whose dates do not settle it."""
    keep: Filter | None = None
    """Study only these rows."""
    drop: Filter | None = None
    """Leave these rows out."""


@frozen
class Split:
    """How groups of copies are divided. A split column in the data wins."""

    train: float = field(default=0.8, validator=validators.gt(0))
    """The part that steps learn from."""
    validation: float = field(default=0.1, validator=validators.ge(0))
    """The part for early stopping, thresholds and searches."""
    test: float = field(default=0.1, validator=validators.ge(0))
    """The part that scores are taken on."""
    folds: int | None = field(default=None, validator=validators.optional(validators.ge(2)))
    """Cross-validate over this many folds, in place of one test part."""
    seed: int = field(default=0, validator=validators.ge(0))
    """Apart from the run's seed, so that runs with different seeds share their test rows."""
    sample: int = field(default=200_000, validator=validators.ge(1))
    """The most distinct posts held in memory for fitting; labelled ones come first."""

    def __attrs_post_init__(self) -> None:
        if not math.isclose(self.train + self.validation + self.test, 1, abs_tol=1e-6):
            raise ValueError("train, validation and test must add up to 1")


@frozen
class Period:
    """A named run of days, in the report's time zone."""

    name: str
    start: datetime.date
    end: datetime.date
    """The last day."""

    def __attrs_post_init__(self) -> None:
        if self.end < self.start:
            raise ValueError(f"{self.name} ends before it starts")


@frozen
class Report:
    """What the report counts and how it breaks the counts down."""

    by: tuple[str, ...] = ()
    """Columns of the data to break the shares down by."""
    every: Literal["day", "week", "month"] | None = None
    """The unit of time; by default it follows the span of the dates."""
    timezone: str = "UTC"
    """The zone in which days begin, such as `Asia/Kolkata`."""
    periods: tuple[Period, ...] = ()
    """Named periods, each with a `name`, `start` and `end`."""
    count: Literal["posts", "distinct", "authors"] = "posts"
    """What a share counts."""
    examples: int = field(default=3, validator=validators.ge(0))
    """How many posts to quote for each aspect and sentiment."""
    labels: str | None = None
    """Whose labels the shares count: a step or `gold`. By default gold when every post has it."""

    def __attrs_post_init__(self) -> None:
        try:
            zoneinfo.ZoneInfo(self.timezone)
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(
                f"{self.timezone!r} is no time zone; write it like Asia/Kolkata"
            ) from None
        if len({period.name for period in self.periods}) < len(self.periods):
            raise ValueError("two periods have the same name")
