"""Undoes what exporters and keyboards did to a post, so that every step sees the same text.

Polars mends the common faults and picks out the few posts that need ftfy or Python.
"""

import codecs
import re
import unicodedata

import polars as pl

from .tables import whole_characters

LINK_START = r"(?i:https?://|www\.|pic\.twitter\.com/)"
LINK = rf"{LINK_START}\S+"
HANDLE = r"@\w+(?:[.@-]\w+)*"

_BREAKS = r"<br ?/?>|</?p>"
# Only tags that sites leave in comments, since `<3` and `<sigh>` are text; and terminal colours.
_MARKUP = r"</?(?:[abiu]|em|strong|span|div)>|<(?:a|span|div) [a-z-]+=[^<>]*>|\x1b\[[0-9;]*m"
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&nbsp;": " "}
_MARKS = (
    dict.fromkeys("‘’‚‛ʼ", "'")
    | dict.fromkeys("“”„‟", '"')
    | {"…": "...", "—": " - ", "\r\n": "\n"}
)
# The bytes that continue a UTF-8 character, as Windows-1252 and Latin-1 show them.
_TAIL = "\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"
_GARBLED = f"[Â-ÅÐ-Ù][{_TAIL}]|[à-ô][{_TAIL}]{{2}}|Ã |â€|ðŸ|‚Ä|√[©°≠≥±∫º§∂]|\uf8ffü|[\x80-\x9f]"
_STYLED = "[\U0001d400-\U0001d7ff\uff01-\uff5e\ufb00-\ufb06]+"
_LOOSE_ACCENT = "[\u0300-\u036f]"
_ESCAPED = r"<U\+|<[c-f][0-9a-f]>|&#?\w+;|\\[nux]|^b['\"]"
_INVISIBLE = r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"

_R_BYTES = re.compile(
    r"<[c-f][0-9a-f]>(?:<[89a-f][0-9a-f]>|<U\+00[89AB][0-9A-F]>|(?<=>)[\x80-\xbf]{1,3})*"
)
_R_CHARACTER = re.compile(r"<U\+([0-9A-F]{4}|000[0-9A-F]{5})>|\\u([0-9a-fA-F]{4})")
_PYTHON_BYTES = re.compile(r"""b(['"])((?:[ -\[\]-~]|\\[\\'"nrt]|\\x[0-9a-f]{2})*)\1""")


def repair(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all(_BREAKS, "\n").str.replace_all(_MARKUP, "")
    texts = texts.str.replace_all("&(?:amp;)+", "&").str.replace_many(_ENTITIES)
    hard = texts.str.contains(f"{_ESCAPED}|{_GARBLED}|{_STYLED}|{_LOOSE_ACCENT}").arg_true()
    if len(hard):
        found = texts.gather(hard).to_list()
        mended = {text: _mend(text) for text in set(found)}
        texts = texts.scatter(hard, [mended[text] for text in found])
    return (
        texts.str.replace_many(_MARKS)
        .str.replace_all(r"[´`′]((?:t|s|m|d|re|ve|ll)(?-u:\b))", "'${1}")
        .str.replace_all(_INVISIBLE, "")
        .str.replace_all(r"[\s--[ \n]]", " ")
        .str.strip_chars()
    )


def is_empty(repaired: pl.Series) -> pl.Series:
    """Nothing but links and mentions, or Reddit's mark of a deleted post."""
    nothing = rf"^(?:RT )?(?:\s|{LINK}|{HANDLE}:?|\ufffd)*$|^\[(?:deleted|removed)\]$"
    return repaired.str.contains(nothing).fill_null(True)


def _mend(text: str) -> str:
    from ftfy import fix_encoding, fixes

    if saved := _PYTHON_BYTES.fullmatch(text):  # A script wrote str(tweet.encode()).
        text = codecs.decode(saved[2], "unicode_escape").encode("latin-1").decode(errors="replace")
    if ":\\" not in text:  # In C:\new it is no line break.
        text = text.replace("\\n", "\n")
    text = _R_BYTES.sub(_r_bytes, text)
    text = _R_CHARACTER.sub(lambda found: chr(int(found[1] or found[2], 16)), text)
    text = re.sub(r"<U\+[0-9A-F]*(?=…?$)", "", text)
    text = fixes.unescape_html(whole_characters(text))
    if re.search(_GARBLED, text):
        text = fix_encoding(text)
    text = re.sub(_STYLED, lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", text)


def _r_bytes(found: re.Match[str]) -> str:
    """R writes bytes as `<ed><U+00A0>`, and an emoji as two halves of three bytes each."""
    raw = re.sub(r"<(?:U\+00)?(\w\w)>", lambda byte: chr(int(byte[1], 16)), found[0])
    try:
        return raw.encode("latin-1").decode(errors="surrogatepass")
    except UnicodeDecodeError:
        if len(raw) == 1 and found.string[found.start() - 1 : found.start()].isalpha():
            return raw  # caf<e9>
        return raw.encode("latin-1").decode(errors="replace")
