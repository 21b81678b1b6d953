"""The parts of a post that are not prose: links, mentions and emoji."""

import re
from functools import lru_cache
from itertools import groupby

_ENDING = "(?:com|org|net|gov|edu|info|news|social|app|io|co|ly|be|me|tv|gl|in|uk|de)"
# Look-behinds and bounded repeats keep these linear on a long unbroken string. The common forms
# have patterns of their own, since one that starts with a literal is searched many times faster.
_ADDRESS = re.compile(r"https?://\S*")
LINK = re.compile(
    rf"{_ADDRESS.pattern}|\bwww\.\S+|\bh(?:t|tt|ttps?:?/?)?(?:…|\.\.\.)$"
    rf"|(?<![\w.@-])(?:[a-z0-9-]{{1,63}}\.){{1,4}}{_ENDING}/\S*",
    re.IGNORECASE,
)
_HANDLE = re.compile(r"@\w+")
_LONGER_HANDLE = re.compile(r"@\w+[.@-]\w")
MENTION = re.compile(
    rf"(?<![\w.+@-])[\w.+-]{{1,64}}@(?:[\w-]{{1,63}}\.){{1,4}}{_ENDING}\b"
    r"|[@＠]\w+(?:[.-]\w+)*(?:@[\w-]+(?:\.[\w-]+)+)?"
    r"|(?<![\w/])/?u/(?:[\w-]|\\_){3,}"
)
"""Handles of any network, and e-mail addresses."""
RETWEET = re.compile(r"^\s*(?:RT @\w+(?:[.@-]\w+)*:?\s*)+")
PICTURES = re.compile(
    "[©®\u203c\u2049\u20e3\u2122\u2139\u2194-\u2b55\u3030\u303d\u3297\u3299\ufe0f"
    "\U0001f000-\U0001faff]"
    "[\u200d\u20e3\u2194-\u2b55\ufe0f\U0001f000-\U0001faff\U000e0020-\U000e007f]{0,63}"
)
"""Runs of characters that may be emoji; `emoji_names` decides."""
_VARIANTS = dict.fromkeys([0xFE0F, 0x20E3, *range(0x1F3FB, 0x1F400)])


def without_links(text: str) -> str:
    text = _ADDRESS.sub(" ", text)
    if "/" in text or "www." in text or text.endswith(("…", "...")):
        return LINK.sub(" ", text)
    return text


def replace_mentions(text: str, replacement: str = " ") -> str:
    """Text without its retweet marker, and with `replacement` for each handle."""
    if marker := RETWEET.match(text):
        text = text[marker.end() :]
    unusual = "u/" in text or "＠" in text or _LONGER_HANDLE.search(text)
    return (MENTION if unusual else _HANDLE).sub(replacement, text)


@lru_cache(maxsize=1 << 14)
def find_emoji(run: str) -> tuple[str, ...]:
    """The emoji in a match of `PICTURES`, without skin tones or presentation marks."""
    import emoji

    return tuple(found["emoji"] for found in emoji.emoji_list(run.translate(_VARIANTS)))


@lru_cache(maxsize=1 << 14)
def emoji_names(run: str) -> tuple[str, ...]:
    """The names of the emoji in a match of `PICTURES`; one that is repeated is named once."""
    import emoji

    names = (emoji.EMOJI_DATA[picture]["en"] for picture, _ in groupby(find_emoji(run)))
    return tuple(name.strip(":").replace("_", " ").lower() for name in names)


def model_text(text: str) -> str:
    """A post as a model should read it: no links, `@user` for a handle, emoji as their names."""
    text = replace_mentions(without_links(text), " @user")
    if not text.isascii():
        text = PICTURES.sub(lambda run: f" {' '.join(emoji_names(run[0]))} ", text)
    return " ".join(text.split())
