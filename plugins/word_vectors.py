"""What the embedding extractors share: a vocabulary, a fitted table, and files of vectors."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine import (
    TOKENS,
    Embedded,
    EngineError,
    Fitted,
    Inputs,
    WordVectors,
    load_state,
    save_state,
)

Ids = NDArray[np.int32]

_WORD = re.compile(r"\w+(?:'\w+)*|[^\w\s]")


def split_words(text: str) -> list[str]:
    """Words and single marks, in lower case."""
    return _WORD.findall(text.lower())


def look_up(rows: Mapping[str, int], posts: Iterable[Iterable[str]]) -> list[Ids]:
    """Each post's rows in a table, without the words that it lacks."""
    return [np.array(list(filter(None, map(rows.get, post))), np.int32) for post in posts]


def padded(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """The vectors below a row of zeros."""
    return np.pad(vectors, ((1, 0), (0, 0)))


def embed(ids: list[Ids], table: WordVectors) -> tuple[Embedded, NDArray[np.float32]]:
    """Posts as sequences, and as the mean of their vectors, which is zero if they have none."""
    from scipy import sparse

    lengths = np.array([len(post) for post in ids], np.int64)
    shares = np.repeat(1 / np.maximum(lengths, 1), lengths).astype(np.float32)
    columns = np.concatenate([np.empty(0, np.int32), *ids])
    starts = np.concatenate([[0], lengths.cumsum()])
    means = sparse.csr_matrix((shares, columns, starts), shape=(len(ids), len(table.words)))
    return Embedded(ids, table), means @ table.matrix


class WordTable(Fitted):
    """Vectors of whole words, looked up by the tokens of an earlier step."""

    def __init__(
        self, words: list[str], matrix: NDArray[np.float32], spellings: dict[str, int]
    ) -> None:
        """`spellings` holds the rows of other forms of the words, such as those before stemming."""
        self.spellings = spellings
        self.rows = {word: row for row, word in enumerate(words)} | spellings
        self.table = WordVectors(words, matrix, self.encode)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**load_state(folder))

    def save(self, folder: Path) -> None:
        table = self.table
        save_state(folder, words=table.words, matrix=table.matrix, spellings=self.spellings)

    def encode(self, phrases: Sequence[str]) -> list[Ids]:
        return look_up(self.rows, map(self._words, phrases))

    def _words(self, phrase: str) -> list[str]:
        return [phrase] if phrase in self.rows else split_words(phrase)

    def apply(self, inputs: Inputs) -> tuple[Embedded, NDArray[np.float32]]:
        tokens = inputs[TOKENS]
        # A file of vectors knows words as written; a table learnt from stems also knows the stems
        # of spellings that it never saw.
        posts = (
            [form if form in self.rows else word for form, word in zip(*post, strict=True)]
            for post in zip(tokens.written, tokens.words, strict=True)
        )
        return embed(look_up(self.rows, posts), self.table)


def require_file(path: Path) -> None:
    if not path.is_file():
        raise EngineError(f"there is no file of word vectors at {path}")


def read_vectors(path: Path, limit: int, inputs: Inputs, header: bool) -> WordTable:
    """The first `limit` vectors of a file in word2vec's format or, without `header`, in GloVe's."""
    from gensim.models import KeyedVectors

    require_file(path)
    try:
        found = KeyedVectors.load_word2vec_format(
            str(path),
            binary=header and ".bin" in path.suffixes,
            no_header=not header,
            limit=limit,
            unicode_errors="replace",
        )
        if found.vector_size < 2 or not np.isfinite(found.vectors).all():
            raise ValueError("its lines are not all a word and its vector")
    except (ValueError, TypeError, EOFError, OSError) as error:
        form = (
            "word2vec's format (text, or binary if named .bin); gensim's own files are pickles, so "
            "export them with save_word2vec_format, and read a file with no header with `glove`"
            if header
            else "GloVe's format, a word and its numbers on each line; read a file that opens with "
            "its size with `word2vec`"
        )
        raise EngineError(
            f"{path.name} cannot be read ({error!s:.80}): it must be in {form}"
        ) from None
    # gensim leaves an empty slot at the end for each repeated word.
    words = ["", *found.index_to_key[: len(found.key_to_index)]]
    known = set(words)
    capitalised = reversed(list(enumerate(words)))
    spellings = {word.lower(): row for row, word in capitalised if word.lower() not in known}
    table = WordTable(words, padded(found.vectors[: len(words) - 1]), spellings)
    tokens = inputs[TOKENS]
    used = set(chain.from_iterable(tokens.written + tokens.words))
    if used and used.isdisjoint(table.rows):
        raise EngineError(f"{path.name} has none of the posts' words; is it for their language?")
    return table
