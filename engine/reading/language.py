"""Whether a post is in English, leaning towards yes: short or slangy English must not be lost."""

import math
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .repair import LINK, MENTION

# Frequent in English and rare as words of other languages, which rules out `in`, `is` and `was`.
_ENGLISH = """
the and you your that this with have has had not are for from they their them what when which who
why how will would should could been were there about just like but it its it's i'm don't can't
out our we she his him my get got going know think good great love people today tomorrow time day
very really some more than then because only after before into can all of if up one new now see
"""
_LIKELIER = math.log(20)
_ENOUGH = 1_000


def is_english(texts: list[str]) -> NDArray[np.bool_]:
    """For repaired posts. One with no words, such as an emoji, counts as English."""
    bare = (
        pl.Series(texts, dtype=pl.String)
        .str.head(_ENOUGH)
        .str.replace_all(rf"{LINK}|{MENTION}|#\w+|^RT\b", " ")
        .str.replace_all(r"[^\p{L}\p{M}'.,!?]+", " ")
        .str.strip_chars()
    )
    words = bare.str.to_lowercase().str.extract_all(r"[\p{L}\p{M}]+(?:'\p{L}+)?")
    count = words.list.len()
    common = words.list.unique().list.eval(pl.element().is_in(_ENGLISH.split())).list.sum()
    foreign_script = bare.str.count_matches(r"[\p{L}--\p{Latin}]") * 2 > bare.str.len_chars()
    plain = (count == 0) | ((common >= 2) & (common * 8 >= count) & ~foreign_script)
    english = plain.to_numpy(writable=True)
    doubtful = np.flatnonzero(~english)
    if len(doubtful):
        english[doubtful] = [_may_be_english(text) for text in bare.gather(doubtful)]
    return english


def _may_be_english(text: str) -> bool:
    ranking = _detector().rank(text)
    return bool(ranking[0][1] - dict(ranking)["en"] < _LIKELIER)


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
