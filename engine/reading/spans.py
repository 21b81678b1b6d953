"""Where a row's aspect stands in its repaired text."""

import re

import polars as pl

from .repair import repair


def find_spans(
    text: pl.Series, repaired: pl.Series, aspect: pl.Series, start: pl.Series, end: pl.Series
) -> tuple[pl.Series, pl.Series]:
    """`start` and `end` count in the text as found; they pick one of several mentions."""
    rows = pl.DataFrame({"text": text, "start": start, "end": end})
    valid = (pl.col("start") >= 0) & (pl.col("start") < pl.col("end"))
    first, last = (pl.when(valid).then(name) for name in ("start", "end"))
    before, marked = rows.select(
        before=pl.when(valid).then(pl.col("text").str.head(first.fill_null(0))),
        marked=pl.when(valid).then(pl.col("text").str.slice(first.fill_null(0), last - first)),
    )
    near = repair(before).str.len_chars().fill_null(0)
    spans = [_span(*row) for row in zip(repaired, aspect, repair(marked), near, strict=True)]
    return (
        pl.Series([span and span[0] for span in spans], dtype=pl.Int64),
        pl.Series([span and span[1] for span in spans], dtype=pl.Int64),
    )


def _span(
    text: str | None, aspect: str | None, marked: str | None, near: int
) -> tuple[int, int] | None:
    if not text or not aspect:
        return None
    # Offsets that count bytes, or from 1, cut words in two; the aspect's own words then win.
    for words, whole in ((marked, True), (aspect, True), (marked, False)):
        if not words:
            continue
        pattern = r"\s+".join(map(re.escape, words.split()))
        found = re.finditer(rf"(?<!\w){pattern}(?!\w)" if whole else pattern, text, re.IGNORECASE)
        spans = [each.span() for each in found]
        if words is marked:
            spans = [span for span in spans if abs(span[0] - near) <= 2]
        if spans:
            return min(spans, key=lambda span: abs(span[0] - near))
    return None
