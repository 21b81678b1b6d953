"""Weights of criteria by the Best-Worst Method (Rezaei, 2015 and 2016)."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The largest acceptable consistency ratio, as tabled in the aspect paper: a row for each
# best-over-worst comparison from 3 to 9, a column for each number of criteria from 3 to 9.
_THRESHOLDS = (
    (0.2087, 0.2087, 0.2087, 0.2087, 0.2087, 0.2087, 0.2087),
    (0.1581, 0.2352, 0.2738, 0.2928, 0.3102, 0.3154, 0.3273),
    (0.2111, 0.2848, 0.3019, 0.3309, 0.3479, 0.3611, 0.3741),
    (0.2164, 0.2922, 0.3565, 0.3924, 0.4061, 0.4168, 0.4225),
    (0.2090, 0.3313, 0.3734, 0.3931, 0.4035, 0.4108, 0.4298),
    (0.2267, 0.3409, 0.4029, 0.4230, 0.4379, 0.4543, 0.4599),
    (0.2122, 0.3653, 0.4055, 0.4225, 0.4445, 0.4587, 0.4747),
)


@frozen(eq=False)
class Weights:
    """The interval of each criterion's optimal weights, and the deviation xi that they reach."""

    low: Floats
    high: Floats
    xi: float

    @property
    def middle(self) -> Floats:
        return (self.low + self.high) / 2


class Comparisons:
    """How many times the best criterion outweighs each, and each outweighs the worst."""

    def __init__(self, best_over: Sequence[float], over_worst: Sequence[float]) -> None:
        if not all(1 <= value <= 9 for value in (*best_over, *over_worst)):
            raise ValueError("every comparison must be between 1 and 9")
        pairs = list(zip(best_over, over_worst, strict=True))
        self.size = len(pairs)
        self.extreme = max(*best_over, *over_worst)
        if (1, self.extreme) not in pairs or (self.extreme, 1) not in pairs:
            raise ValueError(
                f"the best criterion needs 1 in best_over and the largest comparison "
                f"({self.extreme:g}) in over_worst, and the worst criterion the reverse"
            )
        unit = np.eye(self.size)
        best, worst = unit[pairs.index((1, self.extreme))], unit[pairs.index((self.extreme, 1))]
        # Each comparison says that one weight is a multiple of another, its denominator.
        numerators = np.vstack([np.tile(best, (self.size, 1)), unit])
        denominators = np.vstack([unit, np.tile(worst, (self.size, 1))])
        gaps = numerators - np.array([*best_over, *over_worst])[:, None] * denominators
        self._gaps = np.vstack([gaps, -gaps])
        self._denominators = np.vstack([denominators, denominators])

    def linear(self) -> Weights:
        """The one set of weights with the smallest |w_B - b w| and |w - o w_W|."""
        solution = self._least_excess(self._gaps)
        return Weights(solution[:-1], solution[:-1], float(solution[-1]))

    def non_linear(self) -> Weights:
        """All weights with the smallest |w_B / w - b| and |w / w_W - o|."""
        from scipy.optimize import linprog

        xi = self._non_linear_xi()
        # A hair of room, or rounding could leave the solver with no feasible point.
        limits = self._gaps - (xi + 1e-7) * self._denominators
        ends = [
            sign * linprog(sign * unit, limits, 0 * limits[:, 0], [[1] * self.size], [1]).fun
            for sign in (1, -1)
            for unit in np.eye(self.size)
        ]
        return Weights(np.array(ends[: self.size]), np.array(ends[self.size :]), xi)

    def consistency_ratio(self) -> float:
        index = (1 + 2 * self.extreme - math.sqrt(1 + 8 * self.extreme)) / 2
        return self._non_linear_xi() / index if index else 0.0

    def threshold(self) -> float:
        """The largest acceptable consistency ratio; outside the table, that of the nearest cell."""
        return _THRESHOLDS[max(round(self.extreme), 3) - 3][min(max(self.size, 3), 9) - 3]

    def _non_linear_xi(self) -> float:
        # For a fixed xi the constraints are linear, and a larger xi only loosens them.
        low, high = 0.0, float(self.extreme)
        while high - low > 1e-8:
            xi = (low + high) / 2
            feasible = self._least_excess(self._gaps - xi * self._denominators)[-1] <= 1e-10
            low, high = (low, xi) if feasible else (xi, high)
        return high

    def _least_excess(self, limits: Floats) -> Floats:
        """The weights that make the largest of `limits @ weights` smallest, then that value."""
        from scipy.optimize import linprog

        excess = np.eye(self.size + 1)[-1]
        limits = np.column_stack([limits, -np.ones(len(limits))])
        tight = {"primal_feasibility_tolerance": 1e-10}
        return np.asarray(
            linprog(excess, limits, 0 * limits[:, 0], [1 - excess], [1], options=tight).x
        )
