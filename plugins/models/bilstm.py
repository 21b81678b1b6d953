"""Long short-term memory in both directions (Graves and Schmidhuber, 2005), with max pooling."""

from attrs import frozen

from engine import Classifier, hookimpl

from ..networks.recurrent import RecurrentClassifier


@frozen
class BiLstm(RecurrentClassifier):
    """An LSTM that reads word vectors in both directions."""

    name = "bilstm"
    cell = "lstm"
    directions = 2


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [BiLstm]
