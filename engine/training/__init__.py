"""The one trainer of all torch classifiers. Importing this package does not import torch.

Subclass `Classifier` with a method that builds an `engine.training.network.Network`, and fitting,
applying, saving and loading follow. The parts are public too, for those who need their own loop:
`schedule` (batches and rates), `stopping`, and with torch `loss`, `devices` and `trainer`.
"""

from .classifier import Classifier

__all__ = ["Classifier"]
