"""The part of a post that speaks of one aspect, found without a parser."""

import re

from engine import Target

_BREAK = re.compile(
    r"(?<![.!?;,])[.!?;,]++(?=\s|$)|\n|\s[-–]+\s|—"
    r"|\b(?:but|however|although|though|whereas|while|yet|except)\b",
    re.IGNORECASE,
)
_REACH = 400
"""Characters to look at on each side, so that a long post with many aspects stays linear."""


def clause(text: str, target: Target) -> str:
    """The text around a target, up to punctuation or a contrast; all of it if there is no span."""
    if target.start is None or target.end is None:
        return text
    start, end = max(target.start - _REACH, 0), target.end + _REACH
    for found in _BREAK.finditer(text, start, end):
        if found.end() <= target.start:
            start = found.end()
        elif found.start() >= target.end:
            end = found.start()
            break
    return text[start:end].strip()
