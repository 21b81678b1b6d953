"""Elman's recurrent network (1990), with max pooling over its states."""

from attrs import frozen

from engine import Classifier, hookimpl

from ..networks.recurrent import RecurrentClassifier


@frozen
class Rnn(RecurrentClassifier):
    """A plain recurrent network over word vectors."""

    name = "rnn"
    cell = "rnn"


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Rnn]
