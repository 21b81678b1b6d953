"""Sea lion optimization (Masadeh, Mahafzah and Sharieh, 2019).

The paper picks between its two moves by a ratio of sines of random angles; here the hunt has a
fixed chance of a quarter.
"""

import numpy as np
from attrs import frozen

from engine import Optimizer, hookimpl

from .gwo import encircle, reach
from .swarm import Points, Swarm, SwarmOptimizer


@frozen
class SeaLion(SwarmOptimizer):
    """Agents circle the best point, and now and then hunt."""

    name = "slno"

    def move(self, swarm: Swarm) -> Points:
        prey = swarm.best if reach(swarm) < 1 else swarm.partners()
        turn = 2 * swarm.draw_each() - 1
        circle = swarm.best + np.abs(swarm.best - swarm.points) * np.cos(2 * np.pi * turn)
        return np.where(swarm.draw_each() < 0.25, encircle(swarm, prey, reach(swarm)), circle)


@hookimpl
def optimizers() -> list[type[Optimizer]]:
    return [SeaLion]
