"""Where a network runs, and its random numbers there."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ..errors import EngineError


def choose_device(name: str) -> torch.device:
    found = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    if name == "auto":
        return found
    if name not in ("cpu", found.type):
        raise EngineError(f"torch finds no {name} device on this machine; set device to auto")
    return torch.device(name)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch within the block, and leave the caller's random state as it was."""
    with torch.random.fork_rng(range(torch.accelerator.device_count())):
        torch.manual_seed(seed)
        yield
