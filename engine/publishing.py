"""Writing a corpus's answers, and the report on them, into a run's folder."""

from itertools import chain
from pathlib import Path

import polars as pl

from .corpus import Corpus
from .exhibits import Note
from .facts import RunFacts, StepFacts
from .progress import say
from .scoring import Scorer
from .streaming import score_all
from .workbench import FittedStep, Workbench


def write_answers(corpus: Corpus, scorer: Scorer, bench: Workbench, run: Path) -> dict[str, float]:
    """Write `posts.parquet` and `aspects.parquet`; returns each step's seconds."""
    staging = corpus.folder / "scored"
    posts, aspects, seconds = score_all(corpus.batches(), sum(corpus.sizes), scorer, bench, staging)
    posts.drop(() if corpus.folds else "fold").sink_parquet(run / "posts.parquet")
    aspects.sink_parquet(run / "aspects.parquet")
    return seconds


def write_held_out(corpus: Corpus, scorer: Scorer, bench: Workbench, run: Path) -> None:
    tested = (batch.filter(pl.col("split") == "test") for batch in corpus.batches())
    batches = (batch for batch in tested if len(batch))
    if (first := next(batches, None)) is not None:
        posts, _, _ = score_all(
            chain([first], batches), None, scorer, bench, corpus.folder / "scored"
        )
        posts.sink_parquet(run / "held-out.parquet")


def step_facts(name: str, step: FittedStep, seconds: float) -> StepFacts:
    stage = step.step.stage
    return StepFacts(
        name,
        stage.kind,
        stage.name,
        seconds,
        step.pieces if name == step.step.name else (),
        step.classes,
        step.multi,
        step.step.teacher,
        stage.lexicon,
        step.towards_aspects,
        None if name == step.step.name else step.step.name,
    )


def announce(facts: RunFacts) -> None:
    for step in facts.steps:
        for piece in step.pieces:
            if isinstance(piece, Note):
                say(f"{step.name}: {piece.text}")
