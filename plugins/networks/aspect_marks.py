"""Where an aspect stands among a post's tokens."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from engine import Target

from ..word_vectors import Ids

Encode = Callable[[Sequence[str]], list[Ids]]

MARKS = 2
"""Columns for each token: whether it is part of the aspect, and how near to the aspect it is."""
REACH = 8
"""Nearness falls by a factor of e over this many tokens."""


def _locate(post: Ids, aspect: Ids, before: int) -> tuple[int, int]:
    """The occurrence nearest to `before` tokens in, or no tokens at that place if there is none.

    Part of a text may not be split just as the whole was, so `before` is only a guide.
    """
    if 0 < len(aspect) <= len(post):
        starts = np.flatnonzero((sliding_window_view(post, len(aspect)) == aspect).all(1))
        if len(starts):
            start = int(starts[np.abs(starts - before).argmin()])
            return start, start + len(aspect)
    return min(before, len(post)), min(before, len(post))


def mark_aspects(
    posts: list[Ids], texts: list[str], targets: list[Target | None], encode: Encode
) -> tuple[list[Ids], list[NDArray[np.float32]]]:
    """The posts and their marks. An aspect that is not in the text is put before it.

    Every token is near to such an aspect, as it is when the row asks about the whole post.
    """
    posts = list(posts)
    marks = [np.tile(np.array([0, 1], np.float32), (len(post), 1)) for post in posts]
    asked = [(row, target) for row, target in enumerate(targets) if target]
    names = encode([t.aspect if t.start is None else texts[r][t.start : t.end] for r, t in asked])
    openings = encode([texts[row][: target.start or 0] for row, target in asked])
    for (row, target), name, opening in zip(asked, names, openings, strict=True):
        if target.start is None:
            posts[row] = np.concatenate([name, posts[row]])
            marks[row] = np.vstack([np.ones((len(name), MARKS), np.float32), marks[row]])
        else:
            start, end = _locate(posts[row], name, len(opening))
            position = np.arange(len(posts[row]))
            distance = np.maximum(np.maximum(start - position, position - end + 1), 0)
            marks[row] = np.stack([distance == 0, np.exp(-distance / REACH)], 1, dtype=np.float32)
    return posts, marks


def window(marks: NDArray[np.float32], length: int) -> slice:
    """The `length` tokens around the aspect, or the first ones if it has no place in the post."""
    if len(marks) <= length:
        return slice(None)
    start = min(max(int(marks[:, 1].argmax()) - length // 2, 0), len(marks) - length)
    return slice(start, start + length)
