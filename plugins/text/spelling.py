"""Turning the spellings of posts into dictionary words, by the counts that symspellpy ships."""

import math
import re
from functools import cache
from importlib.resources import files
from itertools import groupby, product
from typing import Any

_PAIRS = """
    u=you; ur=your; r=are; n=and; b4=before; bc=because; bcoz=because; bcz=because; coz=because;
    cuz=because; pls=please; plz=please; plss=please; ppl=people; govt=government; gr8=great;
    gud=good; luv=love; thx=thanks; thnx=thanks; thanx=thanks; ty=thank you; tysm=thank you so much;
    idk=i do not know; idc=i do not care; imo=in my opinion; imho=in my opinion; tbh=to be honest;
    btw=by the way; fyi=for your information; smh=shaking my head; asap=as soon as possible;
    wfh=work from home; rn=right now; abt=about; wat=what; wht=what; shud=should; shld=should;
    wud=would; cud=could; hv=have; frm=from; tmrw=tomorrow; 2day=today; 2moro=tomorrow;
    2nite=tonight; tonite=tonight; bday=birthday; msg=message; pic=picture; pics=pictures;
    srsly=seriously; rly=really; tho=though; thru=through; ppls=people; yrs=years; hrs=hours;
    gonna=going to; wanna=want to; gotta=got to; dunno=do not know; kinda=kind of; im=i am;
    ive=i have; youre=you are; theyre=they are; thats=that is; it's=it is; that's=that is;
    he's=he is; she's=she is; there's=there is; here's=here is; what's=what is; who's=who is;
    let's=let us; can't=can not; cant=can not; cannot=can not; won't=will not; wont=will not;
    shan't=shall not; ain't=is not; aint=is not; dont=do not; doesnt=does not; didnt=did not;
    isnt=is not; arent=are not; wasnt=was not; werent=were not; hasnt=has not; havent=have not;
    hadnt=had not; couldnt=could not; shouldnt=should not; wouldnt=would not; w/o=without
"""
_ABBREVIATIONS = dict(pair.strip().split("=") for pair in _PAIRS.split(";"))
_ENDINGS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}
_NEWER_WORDS = """
    covid coronavirus lockdown lockdowns vax vaxx vaxxer antivax covaxin covishield moderna pfizer
    astrazeneca biontech mrna omicron sanitizer sanitiser frontline healthcare demonetization
    demonetisation brexit twitter tweet tweets retweet hashtag facebook instagram whatsapp youtube
    tiktok netflix iphone bitcoin selfie emoji app apps wifi online lol lmao omg wtf haha meh ugh
    yay aww ok lakh lakhs crore crores modi biden obama
"""
"""Common in posts, but missing from a dictionary that was counted on books."""
_SHORT_WORDS = "a i am an as at be by do go he if in is it me my no of ok on or so to up us we"
_DICTIONARY = "frequency_dictionary_en_82_765.txt"
_LONGEST = 60
_STRETCH = re.compile(r"([a-z])\1{2,}", re.IGNORECASE)


@cache
def _counts() -> dict[str, int]:
    fields = (files("symspellpy") / _DICTIONARY).read_text("utf-8-sig").split()
    counts = dict(zip(fields[::2], map(int, fields[1::2]), strict=True))
    return counts | dict.fromkeys(_NEWER_WORDS.split(), 20_000_000)


@cache
def _costs() -> dict[str, float]:
    """Surprisal of the words that a hashtag may be made of. Short rare ones would shred names."""
    least = {3: 8_000_000, 4: 1_000_000}
    total = sum(_counts().values())
    short = _SHORT_WORDS.split()
    return {
        word: math.log(total / count)
        for word, count in _counts().items()
        if (count >= least.get(len(word), 0) if len(word) > 2 else word in short)
    }


def expand(word: str) -> list[str]:
    """An abbreviation or a contraction in full; a possessive loses its ending."""
    lower = word.lower()
    if lower in _ABBREVIATIONS:
        return _ABBREVIATIONS[lower].split()
    if "'" in word:
        for ending, full in _ENDINGS.items():
            if lower.endswith(ending) and lower != ending:
                return [word[: -len(ending)], full]
        if lower.endswith("'s"):
            return [word[:-2]]
    return [word]


def unstretch(word: str) -> str:
    """`soooo` as `so` and `goooood` as `good`: the commonest word with runs cut to two or one."""
    if not _STRETCH.search(word) or word.lower() in _counts() or (word.isupper() and len(word) < 5):
        return word
    parts = _STRETCH.split(word)
    if len(parts) > 9:
        return _STRETCH.sub(r"\1\1", word)
    choices = [(part * 2, part) if at % 2 else (part,) for at, part in enumerate(parts)]
    return max(map("".join, product(*choices)), key=lambda short: _counts().get(short.lower(), 0))


def segment(letters: str) -> list[str]:
    """`stayhome` as its likeliest words, or whole unless dictionary words make up all of it."""
    lower = letters.lower()
    if not (5 < len(lower) <= _LONGEST and letters.isascii()) or lower in _counts():
        return [letters]
    costs = _costs()
    best: dict[int, tuple[float, list[str]]] = {0: (0.0, [])}
    for end in range(1, len(lower) + 1):
        ways = [
            (cost + costs[lower[start:end]], [*words, letters[start:end]])
            for start, (cost, words) in best.items()
            # Past the start, `a` and `i` are more often the end of a name than a word.
            if lower[start:end] in costs and (end - start > 1 or start == 0)
        ]
        if ways:
            best[end] = min(ways)
    words = best.get(len(lower), (0.0, [letters]))[1]
    return words if len(lower) >= 3 * len(words) else [letters]


def hashtag_words(parts: list[str]) -> list[str]:
    """The words of a hashtag, from the parts that its capitals and digits mark off.

    Capitals mislead in `#YouTube` and `#COVIDvaccine`, so the dictionary has the last word.
    """
    words: list[str] = []
    for digits, run in groupby(parts, str.isdigit):
        marked = list(run)
        whole = "".join(marked)
        found = [word for part in marked for word in segment(part)]
        if digits or whole.lower() in _counts():
            found = [whole]
        elif any(word.lower() not in _counts() for word in found):
            found = again if len(again := segment(whole)) > 1 else found
        words += found
    return words


@cache
def _speller() -> Any:
    from symspellpy import SymSpell

    speller = SymSpell(max_dictionary_edit_distance=2)
    for word, count in _counts().items():
        speller.create_dictionary_entry(word, count)
    return speller


def correct(word: str) -> str:
    """The nearest dictionary word. Capitalised words are left alone, as they may be names."""
    plain = word.isascii() and word.isalpha() and word.islower()
    if not plain or not 3 < len(word) <= _LONGEST or word in _counts():
        return word
    from symspellpy import Verbosity

    found = _speller().lookup(word, Verbosity.TOP, max_edit_distance=1 if len(word) < 8 else 2)
    return str(found[0].term) if found else word
