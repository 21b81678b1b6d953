"""The error that a user can fix, and the wording of its hints."""

import difflib
from collections.abc import Iterable, Sequence


class EngineError(Exception):
    """A mistake in a pipeline, file or command: shown as one message, with exit status 2."""


def suggest(name: object, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest choice, or else all of them."""
    choices = list(choices)
    if close := difflib.get_close_matches(str(name), choices, n=1):
        return f"did you mean {close[0]!r}?"
    return f"the choices are {', '.join(choices)}" if choices else "there are none"


def some_of(items: Sequence[object], noun: str = "") -> str:
    more = f" and {len(items) - 20:,} more" if len(items) > 20 else ""
    start = f"{noun}{'s' * (len(items) > 1)} " if noun else ""
    return (
        start + ", ".join("with no number" if it is None else str(it) for it in items[:20]) + more
    )
