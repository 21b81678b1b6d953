"""A labeler that learns nothing: smiles against frowns."""

from attrs import frozen

from engine import TEXT, Answers, Inputs, Labeler, hookimpl


@frozen
class Smileys(Labeler):
    """Counts smiles against frowns."""

    name = "smileys"

    smiles: tuple[str, ...] = (":)", "🙂", "😊")
    """What counts for a post."""
    frowns: tuple[str, ...] = (":(", "🙁", "😡")
    """What counts against it."""

    def apply(self, inputs: Inputs) -> Answers:
        return Answers.from_polarity([self._polarity(text) for text in inputs[TEXT]])

    def _polarity(self, text: str) -> float:
        smiles, frowns = (sum(map(text.count, faces)) for faces in (self.smiles, self.frowns))
        return (smiles - frowns) / max(smiles + frowns, 1)


@hookimpl
def labelers() -> list[type[Labeler]]:
    return [Smileys]
