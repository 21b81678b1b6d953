"""Whether a post is in English, leaning towards yes: short or slangy English must not be lost.

A post of mostly common English words is English. Only the rest go to py3langid.
"""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .repair import HANDLE, LINK

_DICTIONARY = "symspellpy/frequency_dictionary_en_82_765.txt"
_COMMON_WORDS = 30_000
_CHAT = """
via ha hah hahah hahahah umm ummm um yea yeah yep yup nah
lol lmao lmfao rofl omg wtf smh tbh imo idk btw thx thanx ty pls plz yay yaay
nope ugh meh wow aw aww haha hahaha hehe hmm ok okay u ur r y im ive dont cant didnt doesnt isnt
wont thats gonna wanna gotta ya yo oh ooh soo too xd xx ca wo don didn doesn isn wasn aren couldn
wouldn shouldn haven hasn ain tweet tweets tweeting covid lockdown
"""
# In the dictionary, but far more often another language's.
_FOREIGN = """
de la le les el los las en es un une del des du et est que qui se su por con sin pas mal tout das
der den die ist und het van di da il ne ki ka ko hai mi mas che
"""
# In log odds. Text as short as a post often looks 20 times more like some other language.
_LEAD = 6
_PLAIN = 0.66
_ENOUGH = 1_000
_STRETCHED = re.compile(r"([a-z])\1\1+")


def is_english(texts: list[str]) -> NDArray[np.bool_]:
    """For repaired posts. One with no words, such as an emoji, counts as English."""
    words = (
        pl.Series(texts, dtype=pl.String)
        .str.head(_ENOUGH)
        .str.replace_all(rf"{LINK}|\B{HANDLE}|#\w+|^RT\b|'(?:s|t|m|d|re|ve|ll)(?-u:\b)", " ")
        .str.to_lowercase()
        .str.extract_all(r"[\p{L}\p{M}]+")
    )
    count = words.list.len()
    known = words.list.eval(pl.element().is_in(list(_dictionary()))).list.sum()
    # Scripts without spaces make one word of a whole sentence.
    bare = words.list.join(" ")
    latin = bare.str.count_matches(r"[^\x00-\u024f]") * 2 < bare.str.len_chars()
    english = ((count == 0) | ((known >= _PLAIN * count) & latin)).to_numpy(writable=True)
    doubtful = np.flatnonzero(~english)
    english[doubtful] = [_may_be_english(text) for text in bare.gather(doubtful)]
    return english


def _may_be_english(text: str) -> bool:
    if _STRETCHED.search(text):  # `sooo goood` looks Dutch to the detector.
        single, double = (_STRETCHED.sub(short, text).split() for short in (r"\1", r"\1\1"))
        words = [a if a in _dictionary() else b for a, b in zip(double, single, strict=True)]
        if sum(word in _dictionary() for word in words) >= _PLAIN * len(words) and text.isascii():
            return True
        text = " ".join(words)
    ranking = start_detector().result().rank(text)
    return bool(ranking[0][1] - dict(ranking)["en"] < _LEAD)


@cache
def _dictionary() -> set[str]:
    path = Path(str(distribution("symspellpy").locate_file(_DICTIONARY)))
    with path.open(encoding="utf-8-sig") as lines:
        common = {line.split()[0] for line in islice(lines, _COMMON_WORDS)}
    return (common - set(_FOREIGN.split())) | set(_CHAT.split())


@cache
def start_detector() -> Future[Any]:
    """Unpacking its model takes over half a second, which other work can hide."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return ThreadPoolExecutor(1).submit(LanguageIdentifier.from_model_file, MODEL_FILE)
