"""A word's usual part of speech, without a parser, from the Brill lexicon in TextBlob."""

from functools import cache

from .stop_words import is_topic_word

_NO_SUBJECT = """
    love hate thanks gratitude respect hope shame salute kudos congratulations favourite favorite
    pleasure joy anger wish sorry fun problem issue situation matter fact reason question answer
    share show change example kind type sort part end start side point place stuff bit
    number total amount rest people person guy folk life time day night week month year hour minute
    morning evening moment period pm am rs crore lakh million billion percent re ll ve don didn
    january february march april june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
"""
_VAGUE = frozenset(_NO_SUBJECT.split())
"""Nouns that name a feeling or a measure, or are too general to be what a post is about."""


@cache
def _tags() -> dict[str, str]:
    from textblob.en import lexicon

    return dict(lexicon.items())


def usual_tag(word: str) -> str:
    """The Penn tag of a word in lower case. Unknown words are mostly names, so they are nouns."""
    return _tags().get(word) or _tags().get(word.capitalize(), "NN")


def singular(phrase: str) -> str:
    """The phrase with its last word in the singular, if that is a plural noun."""
    before, space, word = phrase.rpartition(" ")
    if usual_tag(word) in ("NNS", "NNPS"):
        for ending, replacement in (("s", ""), ("ies", "y"), ("es", "")):
            stem = word.removesuffix(ending) + replacement
            if word.endswith(ending) and _tags().get(stem) == "NN":
                return before + space + stem
    return phrase


def plural(phrase: str) -> str:
    if phrase.endswith(("s", "x", "z", "ch", "sh")):
        return phrase + "es"
    if phrase.endswith("y") and phrase[-2:-1] not in "aeiou":
        return phrase[:-1] + "ies"
    return phrase + "s"


def is_subject(phrase: str) -> bool:
    """Whether a phrase could name what a post is about: a noun, maybe with modifiers before it."""
    words = phrase.split()
    if not words or not all(map(is_topic_word, words)) or "'" in phrase:
        return False
    if not _VAGUE.isdisjoint((words[-1], singular(words[-1]))):
        return False
    *modifiers, head = map(usual_tag, words)
    heads = ("NN", "VBG") if modifiers else ("NN",)
    return head.startswith(heads) and all(tag.startswith(("NN", "JJ")) for tag in modifiers)
