"""The kinds of thing that steps hand to each other. A plugin may define more."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from .answers import Answers

T = TypeVar("T")


@frozen
class Kind(Generic[T]):
    """A named type of value.

    A value with an entry for each row is a list, a numpy array, a sparse matrix, or an attrs class
    whose fields of those types (and dicts of them) have an entry for each row; its other fields
    are shared by all rows. A value that is not `per_row` describes the whole corpus.
    """

    name: str
    per_row: bool = True
    columns: Callable[[T], Mapping[str, Any]] | None = field(default=None, eq=False, repr=False)
    """What of the value is written to `posts.parquet`, as `<step>.<key>`."""


class Target(NamedTuple):
    """An aspect of a post. Without a span in the text, the post as a whole is about it."""

    aspect: str
    start: int | None = None
    end: int | None = None


class Phrase(NamedTuple):
    """Words that carry an opinion, negation included, and the aspect that they are about."""

    text: str
    aspect: str | None = None


@frozen(eq=False)
class Tokens:
    words: list[list[str]]
    written: list[list[str]]
    """The same tokens before stemming, for names that people will read."""


@frozen(eq=False)
class WordVectors:
    """A vector for each word. Row 0 is padding and all zeros."""

    words: Sequence[str]
    matrix: NDArray[np.float32]
    encode: Callable[[Sequence[str]], list[NDArray[np.int32]]]
    """The rows of `matrix` for any words or phrases, such as an aspect or a seed word."""


@frozen(eq=False)
class Embedded:
    """Posts as sequences of rows of a table of word vectors."""

    ids: list[NDArray[np.int32]]
    table: WordVectors


@frozen(eq=False)
class Topics:
    name: list[str | None]
    neighbours: list[tuple[str, ...]]
    """The words next to each post's topic in the topic-word graph."""


@frozen(eq=False)
class Locations:
    """Where posts say they are from: free text, coordinates (else NaN), or both."""

    text: list[str | None]
    latitude: NDArray[np.float64]
    longitude: NDArray[np.float64]


@frozen(eq=False)
class Places:
    region: list[str | None]
    latitude: NDArray[np.float64]
    longitude: NDArray[np.float64]


TEXT: Kind[list[str]] = Kind("text")
"""Repaired text, from the data."""
LOCATIONS: Kind[Locations] = Kind("locations")
"""From the data."""
TARGET: Kind[list[Target | None]] = Kind("target")
"""The aspect that each row asks about, or None for the whole post.

A step that needs this sees a post once more for each of its aspects that has a span, with its
other inputs repeated. Any other step's answer for a post stands for the post's aspects too.
"""
TOKENS: Kind[Tokens] = Kind("tokens")
VECTORS: Kind[Any] = Kind("vectors")
"""A float32 array or CSR matrix with a row for each post."""
EMBEDDINGS: Kind[Embedded] = Kind("embeddings")
TOPICS: Kind[Topics] = Kind("topics", columns=lambda topics: {"topic": topics.name})
CLUSTERS: Kind[NDArray[np.int64]] = Kind("clusters", columns=lambda found: {"cluster": found})
"""Each post's cluster, from 0, or -1 for none."""
PHRASE_SCORES: Kind[Mapping[int, Mapping[str, float]]] = Kind("phrase-scores", per_row=False)
"""For each cluster, how well each phrase would name it; higher is better."""
ASPECTS: Kind[list[list[Target]]] = Kind("aspects")
"""Each post's aspects; a repeated one counts once. The data's aspect column overrides these."""
PHRASES: Kind[list[list[Phrase]]] = Kind("phrases")
PLACES: Kind[Places] = Kind(
    "places",
    columns=lambda places: {
        "region": places.region,
        "latitude": places.latitude,
        "longitude": places.longitude,
    },
)
SENTIMENT: Kind[Answers] = Kind("sentiment")
