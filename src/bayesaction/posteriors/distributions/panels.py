"""Stretches of the number line, each with a quadrature rule: integrals for a density, sums for whole numbers."""

from functools import cache
from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.kernels.panels import place, weigh
from bayesaction.posteriors.distributions.shape import Shape

NODES = 17
LONGEST_POWER = 50
# Nodes at the very ends notice a jump anywhere in a panel. Just inside, they ignore one between panels.
_FRACTIONS = np.clip((1 - np.cos(np.linspace(0, np.pi, NODES))) / 2, 1e-12, 1 - 1e-12)


def _rule(fractions: Floats, count: float) -> Floats:
    """The mean, and the three highest coefficients, in polynomials orthonormal over `count` even steps."""
    degrees = np.arange(NODES)
    steps = degrees / 2 * np.sqrt((1 - (degrees / count) ** 2) / np.abs(4 * degrees**2 - 1))
    basis = [np.zeros(NODES), np.ones(NODES)]
    for degree in range(1, NODES):
        basis.append(((fractions - 0.5) * basis[-1] - steps[degree - 1] * basis[-2]) / steps[degree])
    rule: Array = np.linalg.inv(np.array(basis[1:]).T)[[0, -3, -2, -1]]
    return rule


@cache
def _rules() -> tuple[Floats, Floats]:
    """Rule 0 is for a density. Rule k + 1 is for 2**k whole numbers, and comes with its nodes' offsets."""
    rules, offsets = np.zeros((LONGEST_POWER + 2, 4, NODES)), np.zeros((LONGEST_POWER + 2, NODES))
    rules[0], order = _rule(_FRACTIONS, np.inf), np.arange(NODES)
    for power in range(LONGEST_POWER + 1):
        count = 2.0**power
        if count < NODES:
            offsets[power + 1], rules[power + 1, 0] = np.minimum(order, count - 1), (order < count) / count
        else:
            offsets[power + 1] = order + np.round(_FRACTIONS * (count - NODES))
            rules[power + 1] = _rule((offsets[power + 1] + 0.5) / count, count)
    return rules, offsets


class Panels(NamedTuple):
    """`nodes` and `weights` are shaped (panels, nodes, cells), and the rest (panels, cells)."""

    left: Floats
    right: Floats
    rule: Indices
    nodes: Floats
    weights: Floats
    """The density times the panel's local length; or the log of that, until it is known what is large."""

    def sums(self, values: Floats | None = None, grain: Floats | None = None) -> Floats:
        """See `kernels.panels.weigh`. Without values, the probabilities."""
        values = np.ones((*self.weights.shape, 1)) if values is None else values
        grain = np.zeros(1) if grain is None else grain
        return weigh(values, self.weights, self.left, self.right, self.rule, _rules()[0], grain)

    def node_weights(self) -> Floats:
        weights: Floats = self.weights * _rules()[0][self.rule, 0].transpose(0, 2, 1)
        return weights

    def joined(self, other: "Panels") -> "Panels":
        return Panels._make(map(np.concatenate, zip(self, other, strict=True)))

    def taken(self, order: Indices) -> "Panels":
        """Each cell's own choice of panels."""
        indices = [order if each.ndim == 2 else order[:, np.newaxis] for each in self]
        return Panels._make(np.take_along_axis(each, at, 0).copy() for each, at in zip(self, indices, strict=True))


def lay_panels(shape: Shape, frame: Floats, left: Floats, right: Floats) -> Panels:
    """Panels with log weights. One of whole numbers leaves out its right end, and holds a power of two of them."""
    if shape.discrete:
        counts = np.ceil(right) - np.ceil(left)
        rule = np.frexp(np.maximum(counts, 1))[1].astype(np.intp)
        nodes = np.ceil(left)[:, np.newaxis] + _rules()[1][rule].transpose(0, 2, 1)
        nodes, lengths = np.ascontiguousarray(nodes), counts[:, np.newaxis]
    else:
        rule = np.zeros(left.shape, np.intp)
        nodes, lengths = place(left, right, frame, _FRACTIONS)
    weights = log_heights(shape, nodes) + np.log(lengths)
    weights[~(weights < np.inf)] = -np.inf  # A node on a pole has no width.
    return Panels(left, right, rule, nodes, weights)


def log_heights(shape: Shape, points: Floats) -> Floats:
    """The log density at points shaped (..., cells), never NaN."""
    heights = shape.log_density(points.reshape(-1, points.shape[-1]))
    return np.fmax(heights, -np.inf).reshape(points.shape)


def split(shape: Shape, frame: Floats, left: Floats, right: Floats, pieces: int) -> tuple[Floats, Floats]:
    """The ends of each panel's pieces, in order."""
    fractions = np.arange(pieces + 1) / pieces
    if shape.discrete:
        edges = left[:, np.newaxis] + (right - left)[:, np.newaxis] * fractions[:, np.newaxis]
    else:
        edges = place(left, right, frame, fractions)[0]
    cells = left.shape[1]
    return edges[:, :-1].copy().reshape(-1, cells), edges[:, 1:].copy().reshape(-1, cells)


def retire(left: Floats, right: Floats, chosen: Indices) -> tuple[Floats, Floats, tuple[Indices, Indices]]:
    """The ends of the chosen panels, with no width where the choice is -1; and where those panels are."""
    cells, real = np.arange(chosen.shape[1]), chosen >= 0
    start = left[chosen, cells]
    return start, np.where(real, right[chosen, cells], start), (chosen[real], real.nonzero()[1])
