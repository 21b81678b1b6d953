"""Delayed recurrence (Turek et al., ICML 2020) as a torch module that can be used by itself."""

from .module import DelayedRNN

__all__ = ["DelayedRNN"]
