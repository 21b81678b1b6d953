"""Finding listed phrases among a post's words, in time that does not grow with the list."""

from collections.abc import Iterator, Mapping

Words = tuple[str, ...]


class PhraseIndex:
    def __init__(self, meanings: Mapping[Words, str]) -> None:
        self._meanings = meanings
        self._longest: dict[str, int] = {}
        for phrase in filter(None, meanings):
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def may_match(self, words: Words) -> bool:
        return not self._longest.keys().isdisjoint(words)

    def matches(self, words: Words) -> Iterator[tuple[str, int, int]]:
        """Each match's meaning, first word and last word: from the left, and longest first."""
        for first, word in enumerate(words):
            if word in self._longest:
                for end in range(min(first + self._longest[word], len(words)), first, -1):
                    if (meaning := self._meanings.get(words[first:end])) is not None:
                        yield meaning, first, end - 1
