"""The whale optimization algorithm (Mirjalili and Lewis, 2016)."""

import numpy as np
from attrs import frozen

from engine import Optimizer, hookimpl

from .gwo import encircle, reach
from .swarm import Points, Swarm, SwarmOptimizer


@frozen
class Whale(SwarmOptimizer):
    """Agents encircle the best point or spiral around it."""

    name = "woa"

    def move(self, swarm: Swarm) -> Points:
        stride = reach(swarm) * (2 * swarm.draw_each() - 1)
        prey = np.where(np.abs(stride) < 1, swarm.best, swarm.partners())
        turn = 2 * swarm.draw_each() - 1
        radius = np.abs(swarm.best - swarm.points) * np.exp(turn)
        spiral = swarm.best + radius * np.cos(2 * np.pi * turn)
        return np.where(swarm.draw_each() < 0.5, encircle(swarm, prey, stride), spiral)


@hookimpl
def optimizers() -> list[type[Optimizer]]:
    return [Whale]
