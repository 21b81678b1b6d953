"""Aspect sentiment for social-media posts. These are the public names, for users and plugins."""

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
from .progress import progress
from .stages import Classifier, Extractor, Fitted, Labeler, Optimizer, Range, Search
from .state import load_state, save_state

__all__ = [
    "ASPECTS", "CLUSTERS", "EMBEDDINGS", "LOCATIONS", "PHRASES", "PHRASE_SCORES", "PLACES",
    "SENTIMENT", "SENTIMENTS", "TARGET", "TEXT", "TOKENS", "TOPICS", "VECTORS",
    "Answers", "Classifier", "Embedded", "EngineError", "Examples", "Exhibit", "Extractor",
    "Fitted", "Inputs", "Kind", "Labeler", "Lesson", "Locations", "Need", "Note", "Optimizer",
    "Outlines", "Phrase", "Piece", "Places", "Range", "Search", "Target", "Tokens", "Topics",
    "WordVectors", "concatenate", "hookimpl", "load_state", "progress", "save_state", "suggest",
    "take",
]  # fmt: skip
