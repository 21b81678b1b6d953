"""The BiLSTM-CNN paper's network with its convolutions first, which it compares itself with."""

from attrs import frozen

from engine import Classifier, hookimpl

from ..networks.convolutional import HybridClassifier


@frozen
class CnnBiLstm(HybridClassifier):
    """Convolutions over word vectors, then BiLSTM layers."""

    name = "cnn-bilstm"
    convolutions_first = True


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [CnnBiLstm]
