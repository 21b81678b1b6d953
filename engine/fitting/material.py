"""The rows that steps are fitted on. Test rows never get here."""

from functools import cached_property
from typing import Self

import polars as pl
from attrs import define, evolve

from ..answers import SENTIMENTS, Answers
from ..facts import SourceFacts
from ..planning.wiring import Supply
from .rows import COLUMNS, Rows, frame_digest

ENOUGH_GOLD = 30
"""With fewer distinct labelled training posts, a classifier learns from a labeler by default."""
IS_VALIDATION = pl.col("_part") == "validation"


@define(eq=False, slots=False)
class Sample:
    """One file's training and validation rows."""

    posts: pl.DataFrame
    facts: SourceFacts

    def where(self, condition: pl.Expr) -> Self:
        return evolve(self, posts=self.posts.filter(condition))

    @cached_property
    def train(self) -> Self:
        return self.where(~IS_VALIDATION)

    @cached_property
    def validation(self) -> Self:
        return self.where(IS_VALIDATION)

    @cached_property
    def labelled(self) -> Self:
        return self.where(pl.col("gold").is_not_null())

    @cached_property
    def open(self) -> Self:
        """The rows that may be learnt from without their gold labels."""
        return self.where(~pl.col("_gold_only"))

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.posts, "aspect" in self.facts.columns)

    @cached_property
    def text_digest(self) -> str:
        return frame_digest(self.open.posts.select(*COLUMNS, "_part"))

    @cached_property
    def gold_digest(self) -> str:
        return frame_digest(self.labelled.posts.select(*COLUMNS, "_part", "gold"))

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The gold labels that occur here: one seen only in test rows must not shape a model."""
        if self.facts.multi:
            return self.facts.classes
        present = set(self.posts["gold"])
        return tuple(name for name in self.facts.classes if name in present)

    def gold(self, classes: tuple[str, ...]) -> Answers:
        return Answers.from_labels(self.posts["gold"].to_list(), classes, self.facts.multi)

    def supply(self) -> Supply:
        labelled = self.train.labelled
        enough = len(labelled.posts) >= ENOUGH_GOLD and len(labelled.classes) > 1
        aspects = "aspect" in self.facts.columns
        few = bool(self.facts.gold_file) and set(self.classes) <= set(SENTIMENTS)
        return Supply(bool(self.facts.classes), enough, self.facts.multi, aspects, few)


@define(eq=False)
class Material:
    data: Sample
    train: Sample | None = None
    """Another file, for the classifiers and what they need."""

    @property
    def teaching(self) -> Sample:
        return self.train or self.data

    def teaching_on(self, condition: pl.Expr) -> "Material":
        kept = self.teaching.where(condition)
        return Material(self.data, kept) if self.train else Material(kept)
