"""Particle swarm optimization (Kennedy and Eberhart, 1995), with Clerc's constriction values.

A particle's velocity is its last step, so one that hits a wall loses that part of its speed.
"""

import numpy as np
from attrs import field, frozen, validators

from engine import Optimizer, hookimpl

from .swarm import Points, Swarm, SwarmOptimizer


@frozen
class ParticleSwarm(SwarmOptimizer):
    """Particles drawn to their own best point and to the swarm's."""

    name = "pso"

    inertia: float = field(default=0.7298, validator=validators.ge(0))
    """The part of its speed that a particle keeps."""
    pull: float = field(default=1.49618, validator=validators.ge(0))
    """The strength of each of the two attractions."""
    top_speed: float = field(default=0.2, validator=validators.gt(0))
    """The longest step along an option, as a part of its range."""

    def move(self, swarm: Swarm) -> Points:
        here = swarm.points
        drawn = swarm.draw() * (swarm.own_best - here) + swarm.draw() * (swarm.best - here)
        velocity = self.inertia * (here - swarm.previous) + self.pull * drawn
        return here + np.clip(velocity, -2 * self.top_speed, 2 * self.top_speed)


@hookimpl
def optimizers() -> list[type[Optimizer]]:
    return [ParticleSwarm]
