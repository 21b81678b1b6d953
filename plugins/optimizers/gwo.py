"""The grey wolf optimizer (Mirjalili, Mirjalili and Lewis, 2014).

Its steps grow with the leaders' distance from the middle of the box, so it finds an optimum there
far better than one elsewhere.
"""

import numpy as np
from attrs import frozen

from engine import Optimizer, hookimpl

from .swarm import Points, Swarm, SwarmOptimizer


def reach(swarm: Swarm) -> float:
    """The papers' a, which falls from 2 to 0."""
    return 2 - 2 * swarm.elapsed


def encircle(swarm: Swarm, prey: Points, stride: Points | float) -> Points:
    """The step around a point that WOA and SLnO take too."""
    return prey - stride * np.abs(2 * swarm.draw() * prey - swarm.points)


@frozen
class GreyWolf(SwarmOptimizer):
    """Agents close in on the three best points."""

    name = "gwo"

    def move(self, swarm: Swarm) -> Points:
        steps = [
            encircle(swarm, leader, reach(swarm) * (2 * swarm.draw() - 1))
            for leader in swarm.leaders
        ]
        return np.asarray(np.mean(steps, axis=0))


@hookimpl
def optimizers() -> list[type[Optimizer]]:
    return [GreyWolf]
