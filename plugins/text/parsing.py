"""Tags and dependencies from spaCy, with only the work that they need."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from engine import EngineError

from .social import LINK, PICTURES

MODEL = "en_core_web_sm"
BATCH_CHARACTERS = 12_000
"""Enough to make the matrix products efficient, and little enough for them to stay in the cache."""
_ADDRESSEES = re.compile(r"^\s*(?:(?:RT )?@\w+:?\s+)+")


class Word(NamedTuple):
    text: str
    """In lower case, with contractions spelt out."""
    tag: str
    relation: str
    head: int
    """The position of the word that governs it; a sentence's root governs itself."""
    start: int
    end: int


def require_model() -> None:
    if find_spec(MODEL) is None:
        raise EngineError(
            f"spaCy's English model is not installed. Run `python -m spacy download {MODEL}`, "
            f"or install conda-forge's `spacy-model-{MODEL}`."
        )


@cache
def _parser() -> Any:
    require_model()
    import spacy
    from thinc.api import NumpyOps

    nlp = spacy.load(MODEL, exclude=["senter", "attribute_ruler", "lemmatizer", "ner"])
    # Matrix products are most of the work, and thinc's own BLIS is several times slower at them
    # than numpy's BLAS and uses one thread.
    operations = NumpyOps(use_blis=False)
    for _, component in nlp.pipeline:
        for layer in component.model.walk():  # type: ignore[attr-defined]
            layer.ops = operations
    return nlp


def _prose(text: str) -> str:
    """The text with spaces in place of what a parser trained on news has never seen."""
    for noise in (LINK, PICTURES, _ADDRESSEES):
        text = noise.sub(lambda found: " " * len(found[0]), text)
    return text.replace("#", " ")


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text)
        if size >= BATCH_CHARACTERS or end == len(texts):
            yield texts[start:end]
            start, size = end, 0


def parse(texts: Sequence[str]) -> Iterator[list[Word]]:
    """Each text's words, with their places in that text."""
    for batch in _batches(texts):
        nlp = _parser()
        name = cache(nlp.vocab.strings.__getitem__)
        prose = [_prose(text) for text in batch]
        docs = nlp.pipe([" ".join(text.split()) for text in prose], batch_size=len(batch))
        for doc, text in zip(docs, prose, strict=True):
            yield _words(doc, text, name)


def _words(doc: Any, text: str, name: Callable[[int], str]) -> list[Word]:
    words = []
    end = 0
    columns = doc.to_array(["ORTH", "NORM", "TAG", "DEP"]).tolist()
    heads = doc.to_array("HEAD").astype("int64").tolist()
    for at, ((spelling, norm, tag, relation), head) in enumerate(zip(columns, heads, strict=True)):
        start = text.index(name(spelling), end)
        end = start + len(name(spelling))
        words.append(Word(name(norm), name(tag), name(relation), at + head, start, end))
    return words
