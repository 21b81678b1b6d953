"""Which column plays which role, and what the user's columns are called in the output."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import polars as pl

from ..errors import EngineError, suggest
from ..planning.blocks import Data
from .labels import EMOTIONS, holds_flags, holds_labels, split_names
from .tables import as_text, present

# For each role, ranks of names without case or punctuation. Two columns of one rank are a tie.
_USUAL = {
    "text": (
        "fulltext tweetfulltext",
        "text tweet tweets tweettext originaltweet originaltext rawtext body content rawcontent "
        "tweetcontent post posttext comment commenttext commentbody message review reviewtext "
        "sentence sentimenttext",
        "textoriginal", "textdisplay renderedcontent", "cleantext cleanedtext cleantweet",
        "selftext title caption headline",
    ),
    "label": (
        "gold goldlabel", "label labels sentiment sentimentlabel airlinesentiment stance",
        "polarity emotion", "class target",
    ),
    "aspect": ("aspect", "aspectterm", "aspectcategory"),
    "date": (
        "createdat tweetcreatedat createdutc tweetcreated", "datetime", "date", "timestamp",
        "created", "tweetat tweetdate postdate postedat publishedat datecreated createddate",
        "posted published", "time", "day",
    ),
    "place": (
        "location", "userlocation authorlocation", "place placefullname placename",
        "tweetlocation", "city", "district", "state", "region", "country",
    ),
    "author": (
        "author", "screenname userscreenname handle authorusername", "username userusername",
        "user", "authorid userid", "authorname",
    ),
    "id": ("idstr", "tweetid statusid postid commentid", "id", "textid"),
    "split": ("split", "partition subset set"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon lng long"),
    "start": ("start aspectstart", "from"),
    "end": ("end aspectend", "to"),
    "time": ("time",),
}  # fmt: skip
_RANKS = {
    role: {name: rank for rank, names in enumerate(ranks) for name in names.split()}
    for role, ranks in _USUAL.items()
}
ROLES = ("text", "label", "aspect", "date", "place", "author", "id", "split")

_OUTPUT = {
    "row", "text", "repaired", "status", "gold", "date", "sentiment", "labels", "split", "group",
    "region", "latitude", "longitude", "fold",
    "_aspect", "_start", "_end", "_place", "_latitude", "_longitude", "_split",
    "_key", "_cut", "_part", "_print", "_drawn", "_gold_only", "_mine", "_status",
}  # fmt: skip

Roles = dict[str, tuple[str, ...]]
"""The columns of each role that has any. Only `label` can have several."""


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def names_text(names: Iterable[str], text: str | None) -> bool:
    """Whether one of these is the text column that the user named, or else a usual one."""
    wanted = {_key(text)} if text else _RANKS["text"]
    return any(len(name) < 200 and _key(name) in wanted for name in names)


def usual_names(names: Iterable[str], text: str | None) -> int:
    """How many roles these names could fill."""
    keys = {_key(name) for name in names if len(name) < 200}
    usual = sum(not keys.isdisjoint(_RANKS[role]) for role in ROLES if role != "text" or not text)
    return usual + bool(text and _key(text) in keys)


def is_annotation(name: str) -> bool:
    """Whether a field is of those that people add to an export."""
    roles = ("label", "aspect", "split", "start", "end")
    known = _key(name) in EMOTIONS or any(_key(name) in _RANKS[role] for role in roles)
    return known and name != "labels"  # Bluesky's moderation marks.


def named_columns(data: Data) -> Roles:
    """The roles that the data block fills."""
    named: Roles = {
        role: (value,) if isinstance(value, str) else value
        for role in ROLES
        if (value := getattr(data, role))
    }
    if len(place := named.get("place", ())) == 2:
        del named["place"]
        first, second = place[::-1] if _key(place[0]) in _RANKS["longitude"] else place
        named |= {"latitude": (first,), "longitude": (second,)}
    elif len(place) > 2:
        raise EngineError("data.place is one column, or a list of latitude and longitude")
    return named


def match(name: str, columns: Iterable[str]) -> str | None:
    """The column of that name, or the only one that differs in no more than case or spacing."""
    close = [column for column in columns if _key(column) == _key(name)]
    return name if name in close else close[0] if len(close) == 1 else None


class UnknownColumn(EngineError):
    def __init__(self, option: str, name: str, where: str, columns: Iterable[str]) -> None:
        hint = suggest(name, map(_shown, columns))
        super().__init__(f"data.{option}: {where} has no column {name!r}; {hint}")
        self.option = option


def find_roles(head: pl.DataFrame, named: Roles, file: str) -> Roles:
    """The roles in one file, from its names and first rows. A named column may be absent."""
    roles: Roles = {}
    for role, names in named.items():
        found = [column for name in names if (column := match(name, head.columns))]
        if len(found) == len(names):
            roles[role] = tuple(found)
    settled = set(named)
    if settled & {"place", "latitude"}:
        settled |= {"place", "latitude", "longitude"}
    for role in _USUAL:
        if role not in settled and ("aspect" in roles or role not in ("start", "end")):
            taken = {column for columns in roles.values() for column in columns}
            if column := _usual(role, [c for c in head if c.name not in taken], head, file):
                roles[role] = (column,)
    if "text" not in roles:
        if "text" in named:
            raise UnknownColumn("text", named["text"][0], file, head.columns)
        raise EngineError(
            f"{file}: no column has a usual name for the posts; set data.text to one of "
            f"{_listed(head.columns)} (with no header row, to column_1, column_2, ...)"
        )
    if "label" not in roles and "label" not in named:
        flags = [c.name for c in head if _key(c.name) in EMOTIONS and holds_flags(c)]
        if len(flags) >= 3:
            roles["label"] = tuple(flags)
    for pair in ({"latitude", "longitude"}, {"start", "end"}):
        if not pair <= roles.keys():
            roles = {role: columns for role, columns in roles.items() if role not in pair}
    return roles


def _usual(role: str, free: list[pl.Series], head: pl.DataFrame, file: str) -> str | None:
    ranks = _RANKS[role]
    fitting = {
        c.name: ranks[_key(c.name)] for c in free if _key(c.name) in ranks and _fits(role, c)
    }
    if not fitting and role in ("text", "date"):  # A nested field, by its last name.
        last = {c.name: _key(c.name.rpartition(".")[2]) for c in free if _fits(role, c)}
        mine = {n: key for n, key in last.items() if not re.search(r"user|author|account", n)}
        fitting = {name: ranks[key] for name, key in mine.items() if key in ranks}
    # A header given twice gets a number, and is no less of a tie for it.
    for number, name in enumerate(head.columns, 1):
        if (first := name.removesuffix(f"_{number}")) in fitting and role in ("text", "label"):
            fitting[name] = fitting[first]
    filled = [name for name in fitting if present(head.get_column(name)).count()] or list(fitting)
    best = [name for name in filled if fitting[name] == min(fitting[each] for each in filled)]
    if len({tuple(as_text(head.get_column(name))) for name in best}) > 1:
        if role not in ROLES:
            return None
        raise EngineError(
            f"{file}: {' and '.join(map(_shown, best))} could each be the {role}; "
            f"set data.{role} to one of them (the columns are {_listed(head.columns)})"
        )
    return best[0] if best else None


def _fits(role: str, column: pl.Series) -> bool:
    """Whether the first values allow it: `polarity` may hold scores, and `time` only hours."""
    values = present(column).drop_nulls()
    if values.is_empty():
        return True
    if role == "label":
        return holds_labels(values)
    if role == "split":
        return split_names(values).count() > 0
    if role == "date":
        return values.str.contains(r"\d{4}|\d[-/. ]\w+[-/. ]\d").any()
    if role == "place":
        return not values.str.contains(r"^\{|^Place\(").all()
    return True


def output_names(columns: Sequence[str]) -> dict[str, str]:
    """New names for the columns that clash with the output's, in any case as in SQL."""
    steps = {m[1] for c in columns if (m := re.fullmatch(r"(.+?)\.(label|score|p\..+)", c))}
    taken = {column.casefold() for column in columns}
    renamed = {}
    for column in columns:
        step, dot, _ = column.partition(".")
        # Polars would take the last two for patterns.
        if column.casefold() in _OUTPUT or (dot and step in steps) or re.match(r"\*$|\^", column):
            name = f"{column.replace('.', '_').lstrip('_')}_original"
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            renamed[column] = name
    return renamed


def _shown(name: str) -> str:
    return name if name.isprintable() and len(name) <= 40 else repr(name[:40])


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(map(_shown, columns[:60])) + (", ..." if len(columns) > 60 else "")
