"""GloVe vectors (Pennington et al., 2014), read from a file and kept with the run."""

from pathlib import Path

from attrs import field, frozen, validators

from engine import EMBEDDINGS, TOKENS, VECTORS, EngineError, Extractor, Inputs, hookimpl

from ..word_vectors import WordTable, read_vectors, require_file


@frozen
class Glove(Extractor):
    """Word vectors read from a GloVe file."""

    name = "glove"
    needs = (TOKENS,)
    gives = (EMBEDDINGS, VECTORS)
    learns_from_posts = False

    path: Path | None = None
    """A text file, which may be gzipped, with a word and its numbers on each line."""
    vocabulary: int = field(default=200_000, validator=validators.ge(1))
    """How many words to keep from the top of the file, where the commonest are."""

    def _file(self) -> Path:
        if self.path is None:
            raise EngineError(
                "glove needs `path`, a file of vectors such as glove.twitter.27B.100d.txt from "
                "https://nlp.stanford.edu/projects/glove/; static-embeddings needs no file"
            )
        return self.path

    def check(self) -> None:
        require_file(self._file())

    def fit(self, inputs: Inputs, seed: int) -> WordTable:
        return read_vectors(self._file(), self.vocabulary, inputs, header=False)

    def load(self, folder: Path) -> WordTable:
        return WordTable.load(folder)


@hookimpl
def extractors() -> list[type[Extractor]]:
    return [Glove]
