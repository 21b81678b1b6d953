"""FF-MVO, the hybrid of the firefly algorithm and the multi-verse optimizer.

The paper's description breaks off. Our reading: wherever MVO's wormhole leaves a coordinate alone,
it takes the firefly move, starting from the position after MVO's exchange.
"""

from attrs import frozen

from engine import Optimizer, hookimpl

from .firefly import Firefly
from .mvo import exchange, wormholes
from .swarm import Points, Swarm


@frozen
class FireflyMultiVerse(Firefly):
    """The multi-verse optimizer, with firefly moves where it would stand still."""

    name = "ff-mvo"

    def move(self, swarm: Swarm) -> Points:
        return wormholes(swarm, self.fly(swarm, exchange(swarm)))


@hookimpl
def optimizers() -> list[type[Optimizer]]:
    return [FireflyMultiVerse]
