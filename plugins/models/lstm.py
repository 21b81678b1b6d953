"""Long short-term memory (Hochreiter and Schmidhuber, 1997), with max pooling over its states."""

from attrs import frozen

from engine import Classifier, hookimpl

from ..networks.recurrent import RecurrentClassifier


@frozen
class Lstm(RecurrentClassifier):
    """An LSTM over word vectors."""

    name = "lstm"
    cell = "lstm"


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Lstm]
