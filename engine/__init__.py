"""Aspect sentiment for social-media posts. These are the public names, for users and plugins."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .answers import SENTIMENTS, Answers
from .batches import concatenate, take
from .errors import EngineError, suggest
from .exhibits import Exhibit, Note, Outlines, Piece
from .hookspecs import hookimpl
from .inputs import Examples, Inputs, Lesson, Need
from .kinds import (
    ASPECTS,
    CLUSTERS,
    EMBEDDINGS,
    LOCATIONS,
    PHRASE_SCORES,
    PHRASES,
    PLACES,
    SENTIMENT,
    TARGET,
    TEXT,
    TOKENS,
    TOPICS,
    VECTORS,
    Embedded,
    Kind,
    Locations,
    Phrase,
    Places,
    Target,
    Tokens,
    Topics,
    WordVectors,
)
from .progress import progress, say
from .stages import Classifier, Extractor, Fitted, Labeler, ModelName, Optimizer, Range, Search
from .state import load_state, save_state

if TYPE_CHECKING:
    from .comparing import compare
    from .runner import check, run, run_seeds
    from .runs import Run, load

_ON_DEMAND = {
    **dict.fromkeys(("check", "run", "run_seeds"), "runner"),
    **dict.fromkeys(("Run", "load"), "runs"),
    "compare": "comparing",
}


def __getattr__(name: str) -> Any:
    # These need polars and more, which listing the plugins must not wait for.
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    return getattr(import_module(f".{_ON_DEMAND[name]}", __name__), name)


__all__ = [
    "ASPECTS",
    "CLUSTERS",
    "EMBEDDINGS",
    "LOCATIONS",
    "PHRASES",
    "PHRASE_SCORES",
    "PLACES",
    "SENTIMENT",
    "SENTIMENTS",
    "TARGET",
    "TEXT",
    "TOKENS",
    "TOPICS",
    "VECTORS",
    "Answers",
    "Classifier",
    "Embedded",
    "EngineError",
    "Examples",
    "Exhibit",
    "Extractor",
    "Fitted",
    "Inputs",
    "Kind",
    "Labeler",
    "Lesson",
    "Locations",
    "ModelName",
    "Need",
    "Note",
    "Optimizer",
    "Outlines",
    "Phrase",
    "Piece",
    "Places",
    "Range",
    "Run",
    "Search",
    "Target",
    "Tokens",
    "Topics",
    "WordVectors",
    "check",
    "compare",
    "concatenate",
    "hookimpl",
    "load",
    "load_state",
    "progress",
    "run",
    "run_seeds",
    "save_state",
    "say",
    "suggest",
    "take",
]  # fmt: skip
