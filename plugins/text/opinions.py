"""From a parse to opinion phrases, and to the part of the post that each is about."""

from collections.abc import Sequence

from engine import Phrase, Target

from .parsing import Word
from .stop_words import NEGATIONS, STOP_WORDS

OPINION_TAGS = ("JJ", "RB", "NN", "VB")
PAIRINGS = ("advmod", "amod", "acomp", "dobj", "nsubj", "relcl", "ccomp")
"""The paper's relations, tightest first. The eighth, `neg`, marks a word and forms no pair."""

_SUBJECTS = {"nsubj", "nsubjpass", "csubj", "expl"}
_JOINED = {"conj", "appos", "advcl", "ccomp", "parataxis", "dep", "npadvmod"}
_NEGATED_WITH_HEAD = {
    "acomp",
    "attr",
    "dobj",
    "xcomp",
    "oprd",
    "advmod",
    "amod",
    "ccomp",
    "pobj",
    "pcomp",
}
_EXCEPTIONS = {"despite", "except", "unlike", "than"}
_BACK_REFERENCES = {"it", "they", "that", "which", "both", "all", "he", "she", "them"}


class Opinions:
    """A parsed post, cut into statements, with the opinion phrases of each."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.children: list[list[int]] = [[] for _ in words]
        downwards: list[int] = []
        for at, word in enumerate(words):
            (downwards if word.head == at else self.children[word.head]).append(at)
        self.statement = list(range(len(words)))
        self.negated = [False] * len(words)
        for at in downwards:
            downwards.extend(self.children[at])
            if not self._opens_statement(at):
                self.statement[at] = self.statement[words[at].head]
            self.negated[at] = self._is_negated(at)
        self.groups = self._pair_up()

    def phrases(self, aspects: Sequence[Target]) -> list[Phrase]:
        """Each phrase once for each aspect that it is about, or once with no aspect."""
        about: dict[int, list[str | None]] = {}
        for target in aspects:
            for statement in self._statements_on(target):
                about.setdefault(statement, []).append(target.aspect)
        phrases = (
            Phrase(self._text(group), aspect)
            for group in self.groups
            for aspect in about.get(self.statement[group[0]], [None])
        )
        return list(dict.fromkeys(phrases))

    def _statements_on(self, target: Target) -> set[int]:
        if target.start is None or target.end is None:
            return set()
        return {
            self.statement[at]
            for at, word in enumerate(self.words)
            if word.start < target.end and word.end > target.start
        }

    def _opens_statement(self, at: int) -> bool:
        """Whether the word heads a clause of its own, or a noun with its own adjective."""
        word = self.words[at]
        if word.head == at or word.text in _EXCEPTIONS:
            return True
        if word.relation not in _JOINED:
            return False
        children = [self.words[child] for child in self.children[at]]
        subjects = {child.text for child in children if child.relation in _SUBJECTS}
        if subjects:
            # "I tried the soup and it was cold" is one statement about the soup.
            return not subjects <= _BACK_REFERENCES
        if word.tag.startswith("NN"):
            return any(child.relation == "amod" for child in children)
        return word.relation == "conj" and any(child.relation == "dobj" for child in children)

    def _is_negated(self, at: int) -> bool:
        word = self.words[at]
        # "Without" negates what follows it, not the word that it hangs from.
        children = (c for c in self.children[at] if self.words[c].relation != "prep")
        if any(map(self._negates, children)):
            return True
        if word.head == at or word.relation not in _NEGATED_WITH_HEAD:
            return False
        if word.relation == "ccomp" and at < word.head:
            return False  # The parser's name for the first half of a comma splice.
        return self.negated[word.head] or self._negates(word.head)

    def _negates(self, at: int) -> bool:
        word = self.words[at]
        if word.text not in NEGATIONS or word.relation == "intj":
            return False
        return not any(after.text in ("only", "just") for after in self.words[at + 1 : at + 2])

    def _pair_up(self) -> list[tuple[int, ...]]:
        """The opinion words, singly or in related pairs. No word is used twice."""
        words = self.words
        free = {
            at
            for at, word in enumerate(words)
            if word.tag.startswith(OPINION_TAGS)
            and word.text.isalpha()
            and word.text not in STOP_WORDS
            and word.text not in NEGATIONS
        }
        links = []
        for at in free:
            relation, partner = words[at].relation, words[at].head
            if relation == "acomp" and partner not in free:
                # In "the food was good", the verb is only the link between the two.
                subjects = (c for c in self.children[partner] if words[c].relation == "nsubj")
                partner = next(subjects, partner)
            if relation in PAIRINGS and self.statement[at] == self.statement[partner]:
                links.append((PAIRINGS.index(relation), abs(at - partner), at, partner))
        groups: list[tuple[int, ...]] = []
        for _, _, at, partner in sorted(links):
            first, second = sorted((at, partner))
            # A negation covers the rest of its phrase, so it must not come before a plain word.
            if {first, second} <= free and self.negated[first] <= self.negated[second]:
                free -= {first, second}
                groups.append((first, second))
        return sorted([*groups, *((at,) for at in free)])

    def _text(self, group: tuple[int, ...]) -> str:
        texts = [self.words[at].text for at in group]
        negated = [self.negated[at] for at in group]
        if any(negated):
            texts.insert(negated.index(True), "not")
        return " ".join(texts)
