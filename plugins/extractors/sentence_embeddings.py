"""A vector of length 1 for each post, from an encoder such as those of Sentence-BERT."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from attrs import field, frozen, validators

from engine import TARGET, TEXT, VECTORS, Extractor, Fitted, Inputs, ModelName, Need, hookimpl

from ..encoders.options import MINILM, Device, Precision, check_source

if TYPE_CHECKING:
    from ..encoders.ready import Ready


@frozen
class SentenceEmbeddings(Extractor):
    """One vector for each post, from a pretrained sentence encoder."""

    name = "sentence-embeddings"
    gives = (VECTORS,)
    batch_rows = 4096
    learns_from_posts = False

    encoder: ModelName = MINILM
    """A model on the Hugging Face Hub, or a folder that holds one."""
    pooling: Literal["mean", "first"] = "mean"
    """The mean of the token states, or the first token's, as the encoder was trained."""
    clauses: bool = False
    """For a row that asks about an aspect, read only the clause that names it."""
    max_length: int = field(default=256, validator=validators.ge(16))
    """The most tokens read of a post, within the encoder's own limit."""
    precision: Precision = "auto"
    """`auto` is int8 on a CPU and float16 on a GPU, if a check sample agrees with float32."""
    device: Device = "auto"
    """Where it runs; `auto` takes a GPU if there is one."""

    def inputs(self) -> tuple[Need, ...]:
        return (Need(TEXT), Need(TARGET)) if self.clauses else (Need(TEXT),)

    def check(self) -> None:
        check_source(self.encoder)

    def fit(self, inputs: Inputs, seed: int) -> Fitted:
        return self._open(self.encoder).settle(inputs, self.precision, self.device, seed)

    def load(self, folder: Path) -> Fitted:
        return self._open(folder / "encoder").restore(folder, self.device)

    def _open(self, source: str | Path) -> "Ready":
        from ..encoders.ready import Sentences, SentenceVectors

        return SentenceVectors(Sentences(source, self.max_length, self.pooling))


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [SentenceEmbeddings]
