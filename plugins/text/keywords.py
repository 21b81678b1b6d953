"""Finding where in a post an aspect's words occur."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from engine import Target

from .phrase_index import PhraseIndex
from .social import LINK
from .word_classes import plural, singular


@cache
def _patterns() -> tuple[Any, Any]:
    # The `regex` package counts combining marks as word characters, which Indic scripts need.
    import regex

    piece = r"[#＃]\w+|@\w+|[\p{Han}\p{Hiragana}]|[\w--[\p{Han}\p{Hiragana}\ufe0f]]+|[^\s-]"
    hashtag_part = r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\d+"
    return regex.compile(piece, regex.V1), regex.compile(hashtag_part)


def pieces(text: str) -> Iterator[tuple[str, int, int]]:
    """Words and marks in lower case, with their spans. Links are skipped; hyphens are spaces."""
    piece, hashtag_part = _patterns()
    if "/" in text or "www." in text:
        text = LINK.sub(lambda link: "/".ljust(len(link[0])), text)
    for found in piece.finditer(text.replace("’", "'")):
        word, (start, end) = found[0], found.span()
        if word[0] in "#＃":
            # The mark stays, so that a row of hashtags does not read as one phrase.
            yield "#", start, start + 1
            for part in hashtag_part.finditer(word):
                yield part[0].lower(), start + part.start(), start + part.end()
        else:
            yield word.lower(), start, end


def _key(phrase: str) -> tuple[str, ...]:
    return tuple(word for word, _, _ in pieces(phrase))


class Keywords:
    """Matches whole words and phrases in any letter case, singular or plural."""

    def __init__(self, keywords: Mapping[str, Iterable[str]]) -> None:
        listed = [(word.lower(), aspect) for aspect, words in keywords.items() for word in words]
        # Later entries win, so a keyword as it was listed beats another keyword's variant.
        forms = [(form(word), aspect) for form in _FORMS for word, aspect in listed]
        self._index = PhraseIndex({_key(phrase): aspect for phrase, aspect in forms})

    def matches(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Every match as aspect, start and end: from left to right, and longest first."""
        found = list(pieces(text))
        for aspect, first, last in self._index.matches(tuple(word for word, _, _ in found)):
            yield aspect, found[first][1], found[last][2]

    def targets(self, text: str) -> list[Target]:
        """Each aspect at its first mention. Words within a longer match do not count."""
        targets: dict[str, Target] = {}
        taken = 0
        for aspect, start, end in self.matches(text):
            if start >= taken:
                taken = end
                targets.setdefault(aspect, Target(aspect, start, end))
        return list(targets.values())


def _hashtag(phrase: str) -> str:
    return "#" + phrase.replace(" ", "") if " " in phrase else phrase


_FORMS = (_hashtag, plural, singular, str)
