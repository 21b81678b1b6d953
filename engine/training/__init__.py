"""The one trainer of all torch classifiers. Only `Network` and `Encoded` import torch.

Subclass `Classifier` with a method that builds a `Network`, and fitting, applying, saving and
loading follow. The parts are public too, for those who need their own loop: `schedule` (batches and
rates), `stopping`, and with torch `loss`, `devices` and `trainer`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .classifier import Classifier

if TYPE_CHECKING:
    from .network import Encoded, Network

__all__ = ["Classifier", "Encoded", "Network"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".network", __name__), name)
