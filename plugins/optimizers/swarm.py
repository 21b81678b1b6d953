"""The loop that the population methods share, so that each one's file holds only its move."""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from engine import Optimizer, Search

Points = NDArray[np.float64]
"""Agents by coordinates."""
LEADERS = 3


@frozen(eq=False)
class Swarm:
    """A population that has just been scored, and what it remembers."""

    points: Points
    costs: NDArray[np.float64]
    """A failed candidate's is infinite."""
    previous: Points
    own_best: Points
    leaders: Points
    """The best few points so far, the best first."""
    elapsed: float
    """The papers' t/T."""
    random: np.random.Generator

    @property
    def best(self) -> Points:
        return self.leaders[:1]

    @property
    def followers(self) -> NDArray[np.bool_]:
        """A column that is true for every agent but the best."""
        return np.asarray(np.arange(len(self.costs)) != self.costs.argmin())[:, None]

    def draw(self) -> Points:
        """A uniform number for each agent and coordinate."""
        return self.random.random(self.points.shape)

    def draw_each(self) -> Points:
        """A uniform number for each agent, as a column."""
        return self.random.random((len(self.points), 1))

    def partners(self) -> Points:
        """A random agent for each agent."""
        return self.points[self.random.integers(len(self.points), size=len(self.points))]


@frozen
class SwarmOptimizer(Optimizer):
    def move(self, swarm: Swarm) -> Points:
        """The next population, which is then clipped to the box."""
        raise NotImplementedError

    def search(self, dimensions: int, random: np.random.Generator) -> Search:
        points = previous = own_best = random.uniform(-1, 1, (self.population, dimensions))
        own_costs = np.full(self.population, np.inf)
        leaders, leader_costs = points[:0], own_costs[:0]
        for iteration in range(1, self.iterations + 1):
            costs = yield points
            own_best = np.where((costs < own_costs)[:, None], points, own_best)
            own_costs = np.minimum(costs, own_costs)
            rivals, rival_costs = np.vstack([leaders, points]), np.hstack([leader_costs, costs])
            kept = np.argsort(rival_costs, kind="stable")[:LEADERS]
            leaders, leader_costs = rivals[kept], rival_costs[kept]
            elapsed = iteration / self.iterations
            swarm = Swarm(points, costs, previous, own_best, leaders, elapsed, random)
            previous, points = points, np.clip(self.move(swarm), -1, 1)
