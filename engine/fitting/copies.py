"""Which posts are copies: the same but for links, mentions, case or a cut-off end."""

import polars as pl

from ..reading.repair import HANDLE, LINK_START

SHORTEST_STEM = 20
"""A shorter text that ends in an ellipsis is not taken for the cut-off start of another."""

_ELLIPSIS = r"\s*(…|\.\.\.)[\s:]*$"
# Sorted by text, the posts that a cut-off one may be the start of come right after it. Each
# cut-off text reaches to itself plus the last code point, and whatever is in reach is one group.
# Only texts that open like a cut-off one are sorted, and each opening apart, to bound the memory.
# A print, by which another file knows a post, is of its start, since copies get cut off.
GROUPS = f"""
CREATE TABLE roots AS
WITH opened AS (
    SELECT _key, _cut, left(_key, {SHORTEST_STEM}) AS opening FROM posts
), texts AS (
    SELECT _key, opening, bool_or(_cut) AS cut FROM opened
    WHERE opening IN (SELECT opening FROM opened WHERE _cut) GROUP BY ALL
), reached AS (
    SELECT _key, max(CASE WHEN cut THEN _key || chr(1114111) END)
        OVER (PARTITION BY opening ORDER BY _key ROWS UNBOUNDED PRECEDING) AS reach
    FROM texts
)
SELECT md5_number(_key) AS whole, md5_number(reach) AS root FROM reached WHERE _key < reach;

CREATE TABLE grouped AS
SELECT row, min(row) OVER (PARTITION BY coalesce(root, whole)) AS grp, print, gold, _split
FROM (
    SELECT row, md5_number(_key) AS whole, gold IS NOT NULL AS gold, _split,
        (md5_number(left(_key, 40)) >> 65)::BIGINT AS print
    FROM posts WHERE _key IS NOT NULL
) LEFT JOIN roots USING (whole)
"""


def copy_keys(posts: pl.DataFrame) -> pl.DataFrame:
    """Add `_key`, a post's text as its copies share it, and `_cut`, whether its end is missing."""
    bare = (
        pl.col("repaired")
        .str.to_lowercase()
        .str.replace(r"^\s*(rt\s*@[\w.@-]+\s*:?\s*)+", "")
        .str.replace_all(rf"({LINK_START}|@)\S*(…|\.\.\.)\s*$", "…")
        .str.replace_all(rf"{LINK_START}\S*|{HANDLE}", " ")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars()
    )
    # The cut may have fallen inside a link's scheme or an entity.
    stem = pl.col("_key").str.replace(r"( h(t(t(ps?(:/?)?)?)?)?|\s*&\w*)?" + _ELLIPSIS, "")
    cut = pl.col("_key").str.contains(_ELLIPSIS) & (stem.str.len_chars() >= SHORTEST_STEM)
    return posts.with_columns(_key=bare).with_columns(
        _cut=cut, _key=pl.when(cut).then(stem).otherwise("_key")
    )
