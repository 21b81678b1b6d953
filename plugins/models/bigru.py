"""Gated recurrent units (Cho et al., 2014) in both directions, with max pooling over states."""

from attrs import frozen

from engine import Classifier, hookimpl

from ..networks.recurrent import RecurrentClassifier


@frozen
class BiGru(RecurrentClassifier):
    """A GRU that reads word vectors in both directions."""

    name = "bigru"
    cell = "gru"
    directions = 2


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [BiGru]
