"""A plugin file that makes a finished run's model a labeler."""

from pathlib import Path

from attrs import frozen

import engine


@frozen
class EarlierRun(engine.Labeler):
    """Answers with the probabilities of another run's `transformer`."""

    name = "earlier-run"

    folder: Path = Path()
    """That run's folder."""

    def apply(self, inputs):
        answers = engine.load(self.folder).predict(inputs[engine.TEXT])
        chances = answers.select(f"transformer.p.{name}" for name in engine.SENTIMENTS)
        return engine.Answers.from_probabilities(engine.SENTIMENTS, chances.to_numpy())


@engine.hookimpl
def labelers():
    return [EarlierRun]
