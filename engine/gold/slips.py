"""Telling a slip of the keyboard from a label of its own."""

from collections import Counter
from collections.abc import Iterable, Set

import duckdb

from ..answers import SENTIMENTS

OFTEN = 5
"""A label that is used this often is no slip."""
_DOUBTS = ("unsure", "not sure", "idk")


def meant_labels(typed: Iterable[str], offered: Set[str]) -> dict[str, str | None]:
    """For each label as typed, the one that was meant, or None if that is unclear."""
    uses = Counter(typed)
    sentiments = 2 * sum(uses[name] for name in SENTIMENTS) > uses.total()
    classes = [name for name, count in uses.most_common(20) if count >= OFTEN]
    classes += sorted(offered - set(classes))
    meanings: dict[str, str | None] = {}
    with duckdb.connect() as database:

        def slips(first: str, second: str) -> int:
            query = database.execute("select damerau_levenshtein(?, ?)", [first[:50], second[:50]])
            return int(query.fetchall()[0][0])

        for label, count in uses.items():
            if sentiments:
                near = [n for n in SENTIMENTS if n.startswith(label) or slips(label, n) <= 2]
            elif count < OFTEN and all(len(w) > 2 and w.isalpha() for w in label.split()):
                near = [name for name in classes if slips(label, name) == 1]
            else:  # `2 stars` and `class b` are no slips for their neighbours.
                near = []
            # Among sentiments, a word that is used again and again, such as `mixed`, is a class.
            doubtful = count < OFTEN and (sentiments or label in _DOUBTS)
            is_class = any(map(str.isalnum, label)) and not doubtful
            if label in (*SENTIMENTS, *offered) or (is_class and not near):
                meanings[label] = label
            else:
                meanings[label] = near[0] if len(near) == 1 else None
    return meanings
