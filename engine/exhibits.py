"""What a fitted stage offers to the report. All of it must be plain JSON data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from attrs import asdict, frozen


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

    def __attrs_post_init__(self) -> None:
        if not all(isinstance(row, Mapping) for row in self.rows):
            raise TypeError("an Exhibit's rows must be a list with a dict for each row")


@frozen
class Outlines:
    """GeoJSON features, each with a `region` property, on which the report draws its maps."""

    features: Sequence[Mapping[str, Any]]


Piece = Note | Exhibit | Outlines
_PIECES: dict[str, Callable[..., Piece]] = {"Note": Note, "Exhibit": Exhibit, "Outlines": Outlines}


def spell_pieces(pieces: Iterable[Piece]) -> list[dict[str, Any]]:
    return [{"type": type(piece).__name__, **asdict(piece, recurse=False)} for piece in pieces]


def read_pieces(spelled: Iterable[Mapping[str, Any]]) -> tuple[Piece, ...]:
    return tuple(
        _PIECES[piece["type"]](**{key: value for key, value in piece.items() if key != "type"})
        for piece in spelled
    )
