"""Replacing the user's words and phrases."""

from collections.abc import Mapping

from .phrase_index import PhraseIndex

# The `regex` package counts combining marks as word characters, which Indic scripts need.
_PIECE = r"[^\W\ufe0f]+(?:'(?!s\b)\w+)*|(?<!\w)-|-(?!\w)|[^\s\ufe0f-]"


class PhraseTable:
    """Matches whole words in any letter case, longest phrase first. A hyphen counts as a space."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        import regex

        self._piece = regex.compile(_PIECE, regex.IGNORECASE)
        self._index = PhraseIndex({self._key(old): new for old, new in replacements.items()})

    def _key(self, text: str) -> tuple[str, ...]:
        return tuple(self._piece.findall(text.lower().replace("’", "'")))

    def replace(self, text: str) -> str:
        if not self._index.may_match(self._key(text)):
            return text
        pieces = list(self._piece.finditer(text.replace("’", "'")))
        words = tuple(piece[0].lower() for piece in pieces)
        parts, copied = [], 0
        for new, first, last in self._index.matches(words):
            if pieces[first].start() >= copied:
                parts += [text[copied : pieces[first].start()], new]
                copied = pieces[last].end()
        return " ".join([*parts, text[copied:]])
