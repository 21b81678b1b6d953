"""A plugin file that makes a finished run's answers a labeler, to spare scoring them again."""

from pathlib import Path

import polars as pl
from attrs import frozen

import engine


@frozen
class EarlierRun(engine.Labeler):
    """The probabilities that another run's `transformer` gave to the same posts."""

    name = "earlier-run"

    folder: Path = Path()
    """That run's folder."""

    def apply(self, inputs):
        asked = pl.DataFrame({"repaired": inputs[engine.TEXT]}, {"repaired": pl.String})
        known = engine.load(self.folder).posts.unique("repaired")
        answers = asked.join(known, "repaired", "left", maintain_order="left")
        chances = answers.select(f"transformer.p.{name}" for name in engine.SENTIMENTS)
        return engine.Answers.from_probabilities(engine.SENTIMENTS, chances.to_numpy())


@engine.hookimpl
def labelers():
    return [EarlierRun]
