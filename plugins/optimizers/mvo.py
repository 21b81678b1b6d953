"""The multi-verse optimizer (Mirjalili, Mirjalili and Hatamlou, 2016).

Costs are scaled from the population's best to its worst, and donors are drawn by rank, because the
paper's norm and roulette wheel fail on costs that are negative or infinite.
"""

import numpy as np
from attrs import frozen

from engine import Optimizer, hookimpl

from .swarm import Points, Swarm, SwarmOptimizer


def wormhole_chance(elapsed: float) -> float:
    """The paper's WEP."""
    return 0.2 + 0.8 * elapsed


def travel_distance(elapsed: float) -> float:
    """The paper's TDR."""
    return float(1 - elapsed ** (1 / 6))


def exchange(swarm: Swarm) -> Points:
    """The worse an agent, the more of its coordinates it takes from good ones."""
    size, dimensions = swarm.points.shape
    finite = swarm.costs[np.isfinite(swarm.costs)]
    low, spread = (finite.min(), np.ptp(finite)) if len(finite) else (0.0, 0.0)
    badness = np.minimum((swarm.costs - low) / (spread or 1), 1)[:, None]
    merit = np.arange(size, 0, -1)
    order = np.argsort(swarm.costs, kind="stable")
    donors = swarm.random.choice(order, swarm.points.shape, p=merit / merit.sum())
    given = swarm.points[donors, np.arange(dimensions)]
    return np.where(swarm.followers & (swarm.draw() < badness), given, swarm.points)


def wormholes(swarm: Swarm, otherwise: Points) -> Points:
    """Some coordinates jump to near the best point's."""
    near_best = swarm.best + travel_distance(swarm.elapsed) * (2 * swarm.draw() - 1)
    jumps = swarm.followers & (swarm.draw() < wormhole_chance(swarm.elapsed))
    return np.where(jumps, near_best, otherwise)


@frozen
class MultiVerse(SwarmOptimizer):
    """Agents swap coordinates, and jump ever nearer to the best point."""

    name = "mvo"

    def move(self, swarm: Swarm) -> Points:
        return wormholes(swarm, exchange(swarm))


@hookimpl
def optimizers() -> list[type[Optimizer]]:
    return [MultiVerse]
