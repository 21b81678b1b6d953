"""Words, hashtags and phrases, counted in a bounded random sample of distinct posts."""

from pathlib import Path

import polars as pl

from .privacy import EMAIL, LINK, MENTION, scrub
from .study import Study, remembered

SAMPLE = 10_000
LONGEST = 2_000
"""Only this many characters of a post are read for its words."""


@remembered
def sample(study: Study) -> pl.DataFrame:
    """One post of each sampled group: `label`, `period`, `length` in words, and its `tokens`."""
    posts = study.posts
    frame = study.query(f"""
        with drawn as (select min(row) as row from posts group by copies
            order by hash(copies), copies limit {SAMPLE})
        select label, period::varchar as period,
            coalesce({posts["repaired"]}, {posts["text"]}) as text
        from {posts.sql} join (from posts semi join drawn using (row)) posts
            on posts.row = {posts["row"]}
        order by posts.row""")
    texts = pl.Series([scrub(text[:LONGEST]) for text in frame["text"]], dtype=pl.String)
    # Punctuation stays as a token, so that no phrase reaches across it, and a word keeps
    # an ellipsis, which marks it as perhaps cut off.
    tokens = (
        texts.str.replace_many([MENTION, EMAIL, LINK], ["."])
        .str.to_lowercase()
        .str.replace_all(r"'s\b", "")
        .str.extract_all(r"#?\w+(?:['-]\w+)*(?:\.\.\.)?|[^\w\s#]+")
    )
    length = pl.col("text").str.count_matches(r"\S+")
    return frame.select("label", "period", length=length, tokens=tokens)


@remembered
def terms(study: Study) -> pl.DataFrame:
    """Each sampled `post`'s distinct terms, with their `kind`: word, hashtag, bigram or trigram."""
    stop = Path(__file__).with_name("stop_words.txt").read_text(encoding="utf-8").split()
    token = pl.col("token")
    tokens = (
        sample(study)
        .with_row_index("post")
        .select("post", token="tokens")
        .explode("token")
        .with_columns(plain=token.str.contains(r"^[\w'-]{1,30}$"))
        .with_columns(word=pl.col("plain") & token.str.contains(r"^\p{L}.") & ~token.is_in(stop))
    )

    def phrase(size: int) -> tuple[pl.Expr, pl.Expr]:
        """Words in a row, of which only the middle one may be a stop word."""
        ends = pl.col("word") & pl.col("word").shift(1 - size) & pl.col("plain").shift(-1)
        text = pl.concat_str([token.shift(-step) for step in range(size)], separator=" ")
        return text, ends & (pl.col("post") == pl.col("post").shift(1 - size))

    kinds = {
        "word": (token, pl.col("word")),
        "hashtag": (token, token.str.contains(r"^#\w{2,40}$")),
        "bigram": phrase(2),
        "trigram": phrase(3),
    }
    return pl.concat(
        tokens.select("post", kind=pl.lit(kind), term=text, kept=kept).filter("kept").unique()
        for kind, (text, kept) in kinds.items()
    ).drop("kept")


def with_column(study: Study, frame: pl.DataFrame, column: str) -> pl.DataFrame:
    """Terms beside their post's `label` (a row for each, if it has several) or `period`."""
    values = sample(study).select(column).with_row_index("post")
    if values.schema[column] == pl.List:
        values = values.explode(column)
    return frame.join(values.drop_nulls(), on="post")


def distinctive_words(study: Study, most: int = 8) -> dict[str, list[str]]:
    """For each period, the words most clearly commoner than in the others, by log odds ratio."""
    words = with_column(study, terms(study).filter(pl.col("kind") == "word"), "period")
    inside = pl.col("len").cast(pl.Float64)
    outside = inside.sum().over("term") - inside
    size = inside.sum().over("period")
    odds = ((inside + 1) / (size - inside + 1)).log() - (
        (outside + 1) / (inside.sum() - size - outside + 1)
    ).log()
    ranked = (
        words.group_by("period", "term")
        .len()
        .with_columns(z=odds / (1 / (inside + 1) + 1 / (outside + 1)).sqrt())
        .filter(pl.col("z") > 2, pl.col("len") >= 3)
        .sort("z", "term", descending=[True, False])
        .group_by("period")
        .agg(pl.col("term").head(most))
    )
    return dict(ranked.iter_rows())
