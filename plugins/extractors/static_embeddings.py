"""The vectors that a transformer gives its word pieces before its first layer.

They are pretrained on far more text than a file of posts holds, cover any spelling, and cost only
a look-up. The table and the tokenizer are kept with the run, so `predict` loads no transformer.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from engine import (
    EMBEDDINGS,
    TEXT,
    VECTORS,
    Embedded,
    Extractor,
    Fitted,
    Inputs,
    ModelName,
    WordVectors,
    hookimpl,
    load_state,
    save_state,
)

from ..encoders.options import MINILM, check_source
from ..text.social import model_text
from ..word_vectors import Ids, embed, padded


class PieceTable(Fitted):
    def __init__(self, tokenizer: str, matrix: NDArray[np.float32], special: list[int]) -> None:
        from tokenizers import Tokenizer

        self.state = {"tokenizer": tokenizer, "matrix": matrix, "special": special}
        self.tokenizer = Tokenizer.from_str(tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        pieces = range(len(matrix) - 1)
        self.rows = np.arange(1, len(matrix), dtype=np.int32)
        self.rows[special] = 0
        words = ["", *(self.tokenizer.id_to_token(piece) or "" for piece in pieces)]
        self.table = WordVectors(words, matrix, self.encode)

    def encode(self, phrases: Sequence[str]) -> list[Ids]:
        # Byte-level tokenizers spell a word differently when no space comes before it.
        texts = [text and f" {text}" for text in map(model_text, phrases)]
        encodings = self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [rows[rows > 0] for rows in (self.rows[post.ids] for post in encodings)]

    def apply(self, inputs: Inputs) -> tuple[Embedded, NDArray[np.float32]]:
        return embed(self.encode(inputs[TEXT]), self.table)

    def save(self, folder: Path) -> None:
        save_state(folder, **self.state)


@frozen
class StaticEmbeddings(Extractor):
    """Pretrained word vectors, taken from a transformer's input layer."""

    name = "static-embeddings"
    gives = (EMBEDDINGS, VECTORS)
    learns_from_posts = False

    encoder: ModelName = MINILM
    """A model on the Hugging Face Hub, or a folder that holds one."""

    def check(self) -> None:
        check_source(self.encoder)

    def fit(self, inputs: Inputs, seed: int) -> PieceTable:
        from ..encoders.loading import load_pretrained

        model, tokenizer = load_pretrained(self.encoder)
        vectors = model.get_input_embeddings().weight.detach().float().numpy()
        pieces = tokenizer.backend_tokenizer.to_str()
        return PieceTable(pieces, padded(vectors), tokenizer.all_special_ids)

    def load(self, folder: Path) -> PieceTable:
        return PieceTable(**load_state(folder))


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [StaticEmbeddings]
