"""The BiLSTM-CNN paper's network: two BiLSTM layers, three convolutions, max pooling, dense layers.

The paper's text gives neither the LSTMs' width nor the kernels'; 64 and 3 are our reading. A
softmax takes the place of its one sigmoid unit, so that it can learn more than two classes.
"""

from attrs import frozen

from engine import Classifier, hookimpl

from ..networks.convolutional import HybridClassifier


@frozen
class BiLstmCnn(HybridClassifier):
    """BiLSTM layers over word vectors, then convolutions."""

    name = "bilstm-cnn"
    convolutions_first = False


@hookimpl
def classifiers() -> list[type[Classifier]]:
    return [BiLstmCnn]
