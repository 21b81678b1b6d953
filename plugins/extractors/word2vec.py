"""Word2Vec (Mikolov et al., 2013), trained on the posts with gensim or read from a file.

Training uses one worker, because several do not repeat by seed.
"""

from itertools import chain
from pathlib import Path
from typing import Literal

from attrs import field, frozen, validators

from engine import EMBEDDINGS, TOKENS, VECTORS, EngineError, Extractor, Inputs, hookimpl

from ..word_vectors import WordTable, padded, read_vectors, require_file


@frozen
class Word2Vec(Extractor):
    """Word vectors learnt from the posts, or read from a word2vec file."""

    name = "word2vec"
    needs = (TOKENS,)
    gives = (EMBEDDINGS, VECTORS)

    path: Path | None = None
    """Vectors to read instead of training, in word2vec's text format, or binary if named `.bin`."""
    method: Literal["skip-gram", "cbow"] = "skip-gram"
    """Predict the context from a word, or the word from its context."""
    dimensions: int = field(default=100, validator=validators.ge(1))
    """The length of a vector."""
    window: int = field(default=5, validator=validators.ge(1))
    """How many words on each side are a word's context."""
    min_count: int = field(default=2, validator=validators.ge(1))
    """Rarer words get no vector and are skipped."""
    epochs: int = field(default=10, validator=validators.ge(1))
    """Passes over the posts."""
    vocabulary: int = field(default=200_000, validator=validators.ge(1))
    """The most words to keep: the commonest, or the first in the file."""

    @property
    def learns_from_posts(self) -> bool:  # type: ignore[override]
        return self.path is None

    def check(self) -> None:
        if self.path:
            require_file(self.path)

    def fit(self, inputs: Inputs, seed: int) -> WordTable:
        if self.path:
            return read_vectors(self.path, self.vocabulary, inputs, header=True)
        from gensim import models

        tokens = inputs[TOKENS]
        model = models.Word2Vec(
            vector_size=self.dimensions,
            window=self.window,
            min_count=self.min_count,
            sg=self.method == "skip-gram",
            seed=seed,
            workers=1,
        )
        model.build_vocab(tokens.words)
        if not len(model.wv):
            raise EngineError(
                f"word2vec found no word that occurs {self.min_count} times or more in "
                f"{len(inputs):,} training posts; lower min_count, or use static-embeddings"
            )
        model.train(tokens.words, total_examples=len(inputs), epochs=self.epochs)
        words = ["", *model.wv.index_to_key[: self.vocabulary]]
        rows = {word: row for row, word in enumerate(words)}
        forms = zip(*map(chain.from_iterable, (tokens.written, tokens.words)), strict=True)
        spellings = {form: rows[word] for form, word in forms if form != word and word in rows}
        return WordTable(words, padded(model.wv.vectors[: self.vocabulary]), spellings)

    def load(self, folder: Path) -> WordTable:
        return WordTable.load(folder)


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [Word2Vec]
