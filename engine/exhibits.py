"""What a fitted stage offers to the report. All of it must be plain JSON data."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen


@frozen
class Note:
    """A sentence that the user should read, on the terminal and in the report."""

    text: str


@frozen
class Exhibit:
    """A table, written to `tables/<step>-<name>.csv` and shown as a chart if it has one."""

    name: str
    title: str
    rows: Sequence[Mapping[str, Any]]
    chart: Mapping[str, Any] | None = None
    """A Vega-Lite specification without `data`; the report adds the rows."""
    caption: str = ""


@frozen
class Outlines:
    """GeoJSON features, each with a `region` property, on which the report draws its maps."""

    features: Sequence[Mapping[str, Any]]


Piece = Note | Exhibit | Outlines
