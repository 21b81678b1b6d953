"""Gated recurrent units (Cho et al., 2014), with max pooling over their states."""

from attrs import frozen

from engine import Classifier, hookimpl

from ..networks.recurrent import RecurrentClassifier


@frozen
class Gru(RecurrentClassifier):
    """A GRU over word vectors."""

    name = "gru"
    cell = "gru"


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Gru]
