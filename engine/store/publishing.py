"""Writing a corpus's answers, and the report on them, into a run's folder."""

from itertools import chain
from pathlib import Path

import polars as pl

from ..errors import some_of
from ..exhibits import Note
from ..facts import RunFacts, StepFacts
from ..fitting.corpus import Corpus
from ..fitting.workbench import FittedStep
from ..progress import say
from ..scoring.crews import Crew
from ..scoring.streaming import Shift, score_all


def write_answers(
    corpus: Corpus, shift: Shift, run: Path, cluster: Crew | None
) -> dict[str, float]:
    """Write `posts.parquet` and `aspects.parquet`; returns each step's seconds."""
    staging = corpus.folder / "scored"
    posts, aspects, seconds = score_all(
        corpus.batches(), sum(corpus.sizes), shift, staging, cluster
    )
    posts.drop(() if corpus.folds else "fold").sink_parquet(run / "posts.parquet")
    gold, file = corpus.gold, run / "aspects.parquet"
    (gold.label_aspects(aspects) if gold else aspects).sink_parquet(file)
    if gold and (lost := gold.lost_aspects(pl.scan_parquet(file, glob=False))):
        corpus.note(
            f"{gold.file}: this run does not find the labelled aspect in {some_of(lost, 'row')}, "
            "so those labels test and correct nothing. Keep the steps and seed of the sampled run."
        )
    return seconds


def write_held_out(corpus: Corpus, shift: Shift, run: Path, cluster: Crew | None) -> None:
    tested = (batch.filter(pl.col("split") == "test") for batch in corpus.batches())
    batches = (batch for batch in tested if len(batch))
    if (first := next(batches, None)) is not None:
        posts, _, _ = score_all(
            chain([first], batches), None, shift, corpus.folder / "scored", cluster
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
        step.step.only_teaches,
        None if name == step.step.name else step.step.name,
    )


def announce(facts: RunFacts) -> None:
    for step in facts.steps:
        for piece in step.pieces:
            if isinstance(piece, Note):
                say(f"{step.name}: {piece.text}")
