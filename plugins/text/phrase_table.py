"""Replacing the user's words and phrases, in time that does not grow with their number."""

from collections.abc import Mapping

# The `regex` package counts combining marks as word characters, which Indic scripts need.
_PIECE = r"[^\W\ufe0f]+(?:'(?!s\b)\w+)*|(?<!\w)-|-(?!\w)|[^\s\ufe0f-]"


class PhraseTable:
    """Matches whole words in any letter case, longest phrase first. A hyphen counts as a space."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        import regex

        self._piece = regex.compile(_PIECE, regex.IGNORECASE)
        self._replacements = {self._key(phrase): new for phrase, new in replacements.items()}
        self._longest: dict[str, int] = {}
        for key in filter(None, self._replacements):
            self._longest[key[0]] = max(len(key), self._longest.get(key[0], 0))

    def _key(self, text: str) -> tuple[str, ...]:
        return tuple(self._piece.findall(text.lower().replace("’", "'")))

    def replace(self, text: str) -> str:
        if not self._longest or self._longest.keys().isdisjoint(self._key(text)):
            return text
        pieces = list(self._piece.finditer(text.replace("’", "'")))
        words = tuple(piece[0].lower() for piece in pieces)
        parts, copied = [], 0
        for first, word in enumerate(words):
            if pieces[first].start() < copied:
                continue
            for end in range(min(first + self._longest.get(word, 0), len(words)), first, -1):
                if (new := self._replacements.get(words[first:end])) is not None:
                    parts += [text[copied : pieces[first].start()], new]
                    copied = pieces[end - 1].end()
                    break
        return " ".join([*parts, text[copied:]])
