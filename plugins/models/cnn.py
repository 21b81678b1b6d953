"""The BiLSTM-CNN paper's network without its BiLSTM layers, which it compares itself with."""

from attrs import frozen

from engine import Classifier, hookimpl

from ..networks.convolutional import ConvolutionalClassifier


@frozen
class Cnn(ConvolutionalClassifier):
    """Convolutions over word vectors."""

    name = "cnn"


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [Cnn]
