"""Aspects that the user names, found by their keywords and, if wanted, by similar words."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from attrs import field, frozen, validators

from engine import (
    ASPECTS,
    EMBEDDINGS,
    TEXT,
    Extractor,
    Fitted,
    Inputs,
    Need,
    Note,
    Piece,
    Target,
    WordVectors,
    hookimpl,
    load_state,
    save_state,
)

from ..cosines import directions
from ..text.keywords import Keywords, pieces
from ..text.word_classes import is_subject, singular

COMMONEST = 10


class KeywordAspects(Fitted):
    def __init__(
        self, keywords: dict[str, list[str]], similarity: float | None, note: str = ""
    ) -> None:
        self.keywords, self.similarity, self.note = keywords, similarity, note
        self.index = Keywords(keywords)

    def apply(self, inputs: Inputs) -> list[list[Target]]:
        texts = inputs[TEXT]
        found = list(map(self.index.targets, texts))
        if self.similarity is None or not self.keywords or not texts:
            return found
        posts = [list(pieces(text)) for text in texts]
        words = {word for post in posts for word, _, _ in post}
        similar = self._similar(sorted(filter(is_subject, words)), inputs[EMBEDDINGS].table)
        for targets, post in zip(found, posts, strict=True):
            for word, start, end in post:
                if word in similar and not any(
                    aspect == similar[word] or (first or 0) <= start < (last or 0)
                    for aspect, first, last in targets
                ):
                    targets.append(Target(similar[word], start, end))
        return found

    def _similar(self, words: list[str], table: WordVectors) -> dict[str, str]:
        """The aspect of the nearest keyword, for each word that is near enough to one."""
        listed = [(word, aspect) for aspect, own in self.keywords.items() for word in own]
        cosines = directions(table, words) @ directions(table, [word for word, _ in listed]).T
        return {
            word: listed[row.argmax()][1]
            for word, row in zip(words, cosines, strict=True)
            if row.max() >= self.similarity
        }

    def save(self, folder: Path) -> None:
        save_state(folder, keywords=self.keywords, similarity=self.similarity)

    def describe(self) -> Iterator[Piece]:
        if self.note:
            yield Note(self.note)


@frozen
class Aspects(Extractor):
    """Finds your own aspects in each post by their keywords."""

    name = "aspects"
    gives = (ASPECTS,)

    keywords: dict[str, tuple[str, ...]] = field(factory=dict)
    """Each aspect and its words or phrases: `{staff: [doctor, nurse], wait: [queue]}`. An aspect's
    name, plurals and hashtags match too. By default the ten commonest nouns are the aspects."""
    similarity: float | None = field(
        default=None, validator=validators.optional([validators.gt(0), validators.le(1)])
    )
    """Also match nouns whose vector has at least this cosine with a keyword's, such as 0.6."""

    def __attrs_post_init__(self) -> None:
        owners: dict[str, str] = {}
        for aspect, words in self.keywords.items():
            if not all(word.strip() for word in (aspect, *words)):
                raise ValueError("keywords cannot hold an empty name or word")
            for word in (aspect, *words):
                if (owner := owners.setdefault(word.lower(), aspect)) != aspect:
                    raise ValueError(f"{word!r} belongs to both {owner} and {aspect}; keep one")

    def inputs(self) -> tuple[Need, ...]:
        return (Need(TEXT),) if self.similarity is None else (Need(TEXT), Need(EMBEDDINGS))

    def fit(self, inputs: Inputs, seed: int) -> KeywordAspects:
        if self.keywords:
            keywords = {aspect: [aspect, *words] for aspect, words in self.keywords.items()}
            return KeywordAspects(keywords, self.similarity)
        posts = Counter(
            word for text in inputs[TEXT] for word in {word for word, _, _ in pieces(text)}
        )
        nouns: Counter[str] = Counter()
        for word in sorted(filter(is_subject, posts)):
            nouns[singular(word)] += posts[word]
        commonest = {noun: [noun] for noun, _ in nouns.most_common(COMMONEST)}
        names = ", ".join(commonest) or "there are none"
        note = f"No keywords were given, so the aspects are the commonest nouns: {names}."
        return KeywordAspects(commonest, self.similarity, note)

    def load(self, folder: Path) -> KeywordAspects:
        return KeywordAspects(**load_state(folder))


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [Aspects]
