"""Functions of one input, from the plainest to the most wiggly, and a curve fitted with them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.regression import interpolate_into, knot_sums, locate, select_forward

MOST_LEVELS = 64  # An input with no more values than this gets a knot at each, so their order does not matter.
_KNOTS = 48
_MOST_FEATURES = 200

Located = tuple[Indices, Floats]


@dataclass(frozen=True, eq=False)
class Splines:
    """Functions that are straight between `knots`, and level beyond them. `heights` is (functions, knots)."""

    knots: Floats
    heights: Floats

    @classmethod
    def of(cls, values: Floats, count: int = _KNOTS) -> Self:
        """A basis, roughly orthonormal over the values. The constant is first, then the line and the parabola."""
        ordered = np.sort(values)
        knots = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
        if len(knots) == 1:
            return cls(np.array([0.0, 1.0]), np.ones((1, 2)))
        if len(knots) > MOST_LEVELS:
            # Closer in the tails, which is where a decision that is nearly settled changes.
            levels = (1 - np.cos(np.linspace(0, np.pi, count))) / 2
            knots = np.unique(ordered[np.rint(levels * (len(ordered) - 1)).astype(np.intp)])
        edges = np.searchsorted(ordered, knots[:-1] + np.diff(knots) / 2)
        root_mass = np.sqrt(np.maximum(np.diff(edges, prepend=0, append=len(ordered)), 1) / len(ordered))
        # Powers of the input come first, since models are built of sums and products. Waves in its rank
        # follow, which no skew or heavy tail can distort.
        line = (knots - knots[len(knots) // 2]) / (knots[-1] - knots[0])
        waves = np.cos(np.outer(np.arange(1, len(knots) - 2), np.linspace(0, np.pi, len(knots))))
        shapes = np.vstack([np.ones(len(knots)), line, line**2, waves])[: len(knots)]
        heights = np.ascontiguousarray(np.linalg.qr((shapes * root_mass).T)[0].T / root_mass)
        heights[0] = 1.0
        return cls(knots, heights)

    def locate(self, values: Floats) -> Located:
        return locate(np.ascontiguousarray(values), self.knots)

    def at(self, located: Located) -> Floats:
        """Every function at the located values, shaped (functions, values)."""
        functions = np.empty((len(self.heights), len(located[0])))
        interpolate_into(self.heights, *located, functions)
        return functions

    def fitted(self, located: Located, target: Floats, weights: Floats, draws: float) -> Self:
        """The one function that fits the target. The weights sum to 1, and are worth so many `draws`."""
        mean, basis = weights @ target, self.heights
        gram, moments, total = knot_sums(*located, target - mean, weights, len(self.knots))
        prices = 2 + price_of(np.arange(len(basis)), inputs=1)
        chosen, coefficients = select(basis @ gram @ basis.T, basis @ moments, total, prices, draws)
        return type(self)(self.knots, mean + coefficients[np.newaxis] @ basis[chosen])


def price_of(orders: Indices, inputs: int) -> Floats:
    """What a function costs beyond Akaike's 2 for a coefficient: twice the log of how many are as plain as it."""
    prices: Floats = 2 * np.log(inputs * np.maximum(orders, 1))
    return prices


def select(gram: Floats, moments: Floats, total: float, prices: Floats, draws: float) -> tuple[Indices, Floats]:
    """The features that repay their prices, and their coefficients."""
    chosen = select_forward(gram, moments, total, prices, draws, int(min(_MOST_FEATURES, draws / 4 + 1)))
    return chosen, np.asarray(np.linalg.solve(gram[chosen][:, chosen], moments[chosen]), np.float64)
