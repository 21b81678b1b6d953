"""Uniform random search (Bergstra and Bengio, 2012): what any other optimizer has to beat."""

from attrs import frozen

from engine import Optimizer, hookimpl

from .swarm import Points, Swarm, SwarmOptimizer


@frozen
class RandomSearch(SwarmOptimizer):
    """Draws every candidate at random: the yardstick."""

    name = "random-search"

    def move(self, swarm: Swarm) -> Points:
        return 2 * swarm.draw() - 1


@hookimpl
def optimizers() -> list[type[Optimizer]]:
    return [RandomSearch]
