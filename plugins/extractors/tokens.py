"""Posts as lists of words: the clean-up that all five papers begin with.

Departures: negations are never stop words, and by default nothing is stemmed or dropped but links,
mentions and plain punctuation, because sentiment needs the rest. Steps that name topics drop stop
words themselves.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import Literal

from attrs import field, frozen

from engine import TEXT, TOKENS, Extractor, Inputs, Tokens, hookimpl

from ..text import spelling
from ..text.phrase_table import PhraseTable
from ..text.social import LINK, MENTION, PICTURES, emoji_names, find_emoji
from ..text.stop_words import NEGATIONS, STOP_WORDS

Pair = tuple[str, str]
"""A token, and how it is shown to people."""

# Scripts without spaces give a token for each character. Marks and joiners belong to their word.
_UNSPACED = r"[\p{Han}\p{Hiragana}]"
_LETTERS = rf"[\p{{L}}\p{{N}}--{_UNSPACED}][\p{{L}}\p{{N}}\p{{M}}\u200c\u200d--{_UNSPACED}]*"
_TOKEN = rf"""(?xV1)
    (?P<sign> (?<!\w)[:;=]['\-]?[DPpO](?!\w) | [:;=]['\-]?[()] | ^:-?/$ | </?3(?!\d)
      | \^_\^ | -_- | [!?] )
  | [\#＃](?P<hashtag> \w+ )
  | (?P<word> (?:\p{{L}}\.){{2,}} | [wW]/[oO]\b | \d+(?:[.,:]\d+)+(?:{_LETTERS})?
      | {_LETTERS}(?:'{_LETTERS})* | {_UNSPACED} )
"""
_HASHTAG_PART = r"""(?x)
    \p{Lu}{2,}s(?!\p{Ll}) | \p{Lu}+(?![\p{Ll}\p{M}]) | \p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+ | \d+
"""
_LONGEST_STEM = 60


@frozen
class Tokenize(Extractor):
    """Words of each post, with hashtags, emoji, abbreviations and stretched words spelt out."""

    name = "tokens"
    gives = (TOKENS,)

    lowercase: bool = True
    """Put every token in lower case."""
    links: Literal["drop", "mark", "keep"] = "drop"
    """Drop links, mark each as `<link>`, or keep them."""
    mentions: Literal["drop", "mark", "keep"] = "drop"
    """Drop handles, mark each as `@user`, or keep them for models (they are never shown)."""
    hashtags: Literal["split", "whole", "drop"] = "split"
    """Split `#StayHome` and `#stayhome` into words, keep each as one word, or drop them."""
    emoji: Literal["words", "keep", "drop"] = "words"
    """Give the words of each emoji's name, the emoji itself, or nothing."""
    punctuation: bool = True
    """Keep `!`, `?` and emoticons. Other punctuation is always dropped."""
    abbreviations: bool = True
    """Spell out abbreviations and contractions: `pls` as `please`, `isn't` as `is not`."""
    stretched: bool = True
    """Shorten stretched words: `soooo` as `so`."""
    spelling: bool = False
    """Correct lower-case words that are not in an English dictionary."""
    replacements: dict[str, str] = field(factory=dict)
    """Your own words and phrases, and what to read in their place: `{bakwas: rubbish}`."""
    stop_words: bool = False
    """Drop English stop words. Negations, contrasts and intensifiers stay."""
    ignore: tuple[str, ...] = ()
    """More words and phrases to drop."""
    stem: Literal["none", "porter", "lemma"] = "none"
    """Reduce words to Porter stems or to English lemmas."""

    def __attrs_post_init__(self) -> None:
        if not all(phrase.strip() for phrase in (*self.replacements, *self.ignore)):
            raise ValueError("replacements and ignore cannot hold an empty phrase")

    def __hash__(self) -> int:
        # The default cannot hash `replacements`, and tokenizers are remembered by their options.
        return hash(repr(self))

    def apply(self, inputs: Inputs) -> Tokens:
        read = _tokenizer(self).read
        words, written = [], []
        for text in inputs[TEXT]:
            pairs = read(text)
            words.append(pairs[::2])
            written.append(pairs[1::2])
        return Tokens(words, written)


def _stemmer(stem: str) -> Callable[[str], str]:
    if stem == "porter":
        from nltk.stem.porter import PorterStemmer

        return partial(PorterStemmer().stem, to_lowercase=False)
    if stem == "lemma":
        import simplemma

        return partial(simplemma.lemmatize, lang="en")
    return str


class Tokenizer:
    """Works out the text between two spaces once, and remembers it."""

    def __init__(self, options: Tokenize) -> None:
        import regex

        self._options = options
        self._token = regex.compile(_TOKEN)
        self._hashtag_part = regex.compile(_HASHTAG_PART)
        self._stem = _stemmer(options.stem)
        own = dict.fromkeys(options.ignore, "") | options.replacements
        self._own = PhraseTable(own) if own else None
        self._chunk = lru_cache(1 << 17)(self._read_chunk)
        self._word = lru_cache(1 << 17)(self._read_word)

    def read(self, text: str) -> list[str]:
        """Each token followed by its written form, in one flat list."""
        if text.startswith("RT @"):
            text = text[3:]
        if self._own:
            text = "".join(
                f"{self._own.replace(prose)} {handle}{link} "
                for prose, handle, link in _around_addresses(text)
            )
        return list(chain.from_iterable(map(self._chunk, text.split())))

    def _read_chunk(self, chunk: str) -> tuple[str, ...]:
        plain = chunk.isascii() and chunk.isalpha()
        return tuple(chain.from_iterable(self._word(chunk) if plain else self._pieces(chunk)))

    def _pieces(self, chunk: str) -> Iterator[Pair]:
        options = self._options
        for prose, handle, link in _around_addresses(chunk):
            yield from self._prose(prose)
            if handle and options.mentions != "drop":
                yield self._cased(handle) if options.mentions == "keep" else "@user", "@user"
            if link and options.links != "drop":
                yield link if options.links == "keep" else "<link>", "<link>"

    def _prose(self, text: str) -> Iterator[Pair]:
        for plain, run in _split(PICTURES, text.replace("’", "'")):
            for found in self._token.finditer(plain):
                if found["word"]:
                    yield from self._word(found["word"])
                elif found["hashtag"]:
                    yield from self._hashtag(found["hashtag"])
                elif self._options.punctuation:
                    yield self._cased(found[0]), found[0]
            if run and self._options.emoji == "keep":
                yield from ((picture, picture) for picture in find_emoji(run))
            elif run and self._options.emoji == "words":
                # Written between colons, so that `face` and `tears` never name a topic.
                for name in emoji_names(run):
                    for found in self._token.finditer(name):
                        yield from ((word, f":{word}:") for word, _ in self._reduce(found[0]))

    def _hashtag(self, tag: str) -> Iterator[Pair]:
        if self._options.hashtags == "whole":
            yield from self._reduce(tag)
        elif self._options.hashtags == "split":
            pieces = map(self._hashtag_part.findall, tag.split("_"))
            words = " ".join(chain.from_iterable(map(spelling.hashtag_words, pieces)))
            if self._own and words != tag:
                words = self._own.replace(words)
            for word in words.split():
                yield from self._word(word)

    def _read_word(self, word: str) -> tuple[Pair, ...]:
        options = self._options
        if options.stretched:
            word = spelling.unstretch(word)
        words = spelling.expand(word) if options.abbreviations else [word]
        if options.spelling:
            words = [word if word in NEGATIONS else spelling.correct(word) for word in words]
        return tuple(chain.from_iterable(map(self._reduce, words)))

    def _reduce(self, word: str) -> Iterator[Pair]:
        if not (self._options.stop_words and word.lower() in STOP_WORDS):
            written = self._cased(word)
            whole = word.lower() in NEGATIONS or len(word) > _LONGEST_STEM
            yield written if whole else self._cased(self._stem(written)), written

    def _cased(self, word: str) -> str:
        return word.lower() if self._options.lowercase else word


def _split(pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
    """Each match with the text before it, and then the rest with an empty match."""
    copied = 0
    for found in pattern.finditer(text):
        yield text[copied : found.start()], found[0]
        copied = found.end()
    yield text[copied:], ""


def _around_addresses(text: str) -> Iterator[tuple[str, str, str]]:
    """Each stretch of prose with the handle or the link, if any, that ends it."""
    for outside, link in _split(LINK, text):
        for prose, handle in _split(MENTION, outside):
            yield prose, handle, "" if handle else link


_tokenizer = lru_cache(maxsize=8)(Tokenizer)


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [Tokenize]
