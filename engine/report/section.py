"""What a section of the report is made of. A section is a function from a `Study` to this."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from attrs import define, field, frozen

Rows = Sequence[Mapping[str, Any]]


@frozen
class Figure:
    """Rows that are written to `tables/<name>.csv`, and how the page shows them."""

    name: str
    title: str
    rows: Rows
    chart: Mapping[str, Any] | None = None
    """A Vega-Lite specification without `data`."""
    caption: str = ""
    shown: Rows | None = None
    """What the page shows, if not `rows`: fewer of them, or the same ones worded for reading."""
    form: Literal["table", "cloud", "quotes"] = "table"
    """How rows without a chart are laid out."""


@define
class Section:
    """A section with no `content` is left out of the page; its findings are still given."""

    title: str
    content: list[str | Figure] = field(factory=list)
    """Paragraphs and figures."""
    findings: list[str] = field(factory=list)
    """Sentences for the top of the page."""
    cautions: list[str] = field(factory=list)
    """What a reader must know before any finding."""
    metrics: dict[str, Any] = field(factory=dict)
    """Entries of `metrics.json`."""
    files: dict[str, str] = field(factory=dict)
    """More files for `tables/`: their names and their text, which is written as it is."""
