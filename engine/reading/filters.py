"""Which rows `data.keep` and `data.drop` leave out."""

import re
from collections.abc import Mapping

import polars as pl

from ..planning.blocks import Filter
from .labels import spelling
from .repair import repair
from .tables import as_text


def meets(
    rule: Filter, columns: Mapping[str, pl.Series], repaired: pl.Series, days: pl.Series
) -> pl.Series:
    """Whether each row meets every condition. A row with no date meets none about dates."""
    met = pl.repeat(True, len(repaired), eager=True)
    for name, values in rule.columns.items():
        met &= _plain(columns[name]).is_in(_plain(pl.Series(values, dtype=pl.String)).to_list())
    if rule.words:
        phrases = repair(pl.Series(rule.words, dtype=pl.String))
        met &= repaired.str.contains(f"(?i){'|'.join(map(_whole_words, phrases))}")
    if rule.since:
        met &= days >= rule.since
    if rule.until:
        met &= days <= rule.until
    return met.fill_null(False)


def _plain(column: pl.Series) -> pl.Series:
    return (
        spelling(column)
        .fill_null(as_text(column).str.strip_chars().str.to_lowercase())
        .fill_null("")
    )


def _whole_words(phrase: str) -> str:
    """`tram` finds `#tram` but not `trample`; `#tram` and emoji need no boundary before them."""
    pattern = r"\s+".join(map(pl.escape_regex, phrase.split()))
    left, right = (r"\b" if re.match(r"\w", edge) else "" for edge in (phrase[:1], phrase[-1:]))
    return f"{left}{pattern}{right}"
