"""The firefly algorithm (Yang, 2009). Distances are in units of the box's side."""

import numpy as np
from attrs import field, frozen, validators

from engine import Optimizer, hookimpl

from .swarm import Points, Swarm, SwarmOptimizer


@frozen
class Firefly(SwarmOptimizer):
    """Each agent moves towards every better one, with a shrinking random step."""

    name = "firefly"

    absorption: float = field(default=1.0, validator=validators.ge(0))
    """Gamma: how fast attraction fades with distance."""
    first_step: float = field(default=0.5, validator=validators.gt(0))
    """Alpha, the width of the random step, at the start, as a part of an option's range."""
    last_step: float = field(default=3e-4, validator=validators.gt(0))
    """Alpha at the end; it falls geometrically."""

    def fly(self, swarm: Swarm, start: Points) -> Points:
        step = 2 * self.first_step * (self.last_step / self.first_step) ** swarm.elapsed
        points = start
        for other in np.argsort(-swarm.costs, kind="stable"):
            towards = swarm.points[other] - points
            pull = np.exp(-self.absorption * ((towards / 2) ** 2).sum(1, keepdims=True))
            moved = points + pull * towards + step * (swarm.draw() - 0.5)
            points = np.where((swarm.costs[other] < swarm.costs)[:, None], moved, points)
        # Scores tie often, and agents with none above them would otherwise never move again.
        tied = (swarm.costs == swarm.costs.min())[:, None] & swarm.followers
        return np.where(tied, start + step * (swarm.draw() - 0.5), points)

    def move(self, swarm: Swarm) -> Points:
        return self.fly(swarm, swarm.points)


@hookimpl
def optimizers() -> list[type[Optimizer]]:
    return [Firefly]
