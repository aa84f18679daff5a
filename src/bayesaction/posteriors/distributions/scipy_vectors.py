"""SciPy's Dirichlet and multivariate t distributions."""

from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.distributions.cubature import sheared
from bayesaction.posteriors.distributions.joint import Joint, Nodes
from bayesaction.posteriors.distributions.joint_density import JointDensity
from bayesaction.posteriors.distributions.scipy_shapes import FamilyShape
from bayesaction.posteriors.distributions.unbounding import Unbounding
from bayesaction.posteriors.distributions.univariate import Univariate
from bayesaction.posteriors.modes.mode import Mode

_NODES_POWER = 16


class Dirichlet(Joint):
    def __init__(self, frozen: Any) -> None:
        self.frozen, self.alpha = frozen, np.array(frozen.alpha, np.float64)
        self.event_shape = self.alpha.shape

    def marginals(self) -> Posterior:
        from scipy.stats import beta

        return Univariate(FamilyShape(beta, [self.alpha, self.alpha.sum() - self.alpha]))

    def make_nodes(self) -> Nodes:
        """Breaks a stick, at a lattice of normal scores for a few classes and at Sobol points for more."""
        from scipy.special import betainc, betaincinv, ndtr
        from scipy.stats import qmc

        breaks, rest = len(self.alpha) - 1, self.alpha[::-1].cumsum()[-2::-1]
        if breaks <= 3:
            scores = sheared([np.linspace(-8, 8, round(2 ** (_NODES_POWER / breaks)))] * breaks)[0]
            scores = scores[np.square(scores).sum(axis=1) < 64]
            levels, weights = ndtr(scores), np.exp(-np.square(scores).sum(axis=1) / 2)
        else:
            levels = qmc.Sobol(breaks, seed=0).random_base2(_NODES_POWER) + 2.0**-31
            weights = np.ones(len(levels))
        # Whichever piece is the smaller is found directly, so that it keeps its digits.
        first = levels < betainc(self.alpha[:-1], rest, 0.5)
        own, other = np.where(first, self.alpha[:-1], rest), np.where(first, rest, self.alpha[:-1])
        smaller = betaincinv(own, other, np.where(first, levels, 1 - levels))
        taken, left = np.where(first, smaller, 1 - smaller), np.where(first, 1 - smaller, smaller).cumprod(axis=1)
        points = np.c_[taken, np.ones(len(taken))] * np.c_[np.ones(len(taken)), left]
        return Nodes(np.clip(points, 1e-300, 1 - 2.0**-53), weights, np.zeros(len(weights), bool))

    def density(self, point: Array) -> Floats:
        on_simplex = point.min() >= 0 and abs(point.sum() - 1) < 1e-10
        return np.array([self.frozen.pdf(point[0]) if on_simplex else 0.0])

    def mode(self, discrete: bool | None, joint: bool | None) -> Mode:
        if self.alpha.min() < 1 or self.alpha.max() == 1:
            raise InputError(
                "A Dirichlet has no single peak if a parameter is below 1, or all are 1. "
                "Use squared loss for its mean, or ZeroOne(joint=False) for each component's mode."
            )
        peak = (self.alpha - 1)[np.newaxis] / (self.alpha - 1).sum()
        return Mode(peak, np.zeros(1), self.density(peak))

    def sample(self, draws: int, generator: np.random.Generator) -> Array:
        return generator.dirichlet(self.alpha, (draws, 1))


class MultivariateT(JointDensity):
    def __init__(self, frozen: Any) -> None:
        ends = np.full(frozen.dim, np.inf)
        super().__init__(frozen.logpdf, Unbounding(-ends, ends), frozen.loc[np.newaxis], 1 << 22)
        self.frozen = frozen

    def marginals(self) -> Posterior:
        from scipy.stats import t

        shape = FamilyShape(t, [np.array([self.frozen.df], np.float64)])
        return Univariate(shape, self.frozen.loc, np.sqrt(np.diag(self.frozen.shape)))

    def density(self, point: Array) -> Floats:
        return np.array([self.frozen.pdf(point[0])])

    def mode(self, discrete: bool | None, joint: bool | None) -> Mode:
        return Mode(self.starts, np.zeros(1), self.density(self.starts))

    def sample(self, draws: int, generator: np.random.Generator) -> Array:
        return np.reshape(self.frozen.rvs(draws, generator), (draws, 1, -1))
