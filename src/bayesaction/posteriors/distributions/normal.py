"""The normal distribution."""

import math

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.posteriors.base import Moments, PerCell
from bayesaction.posteriors.distributions.shape import Shape
from bayesaction.posteriors.distributions.univariate import Univariate

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


class _StandardNormal(Shape):
    def support(self) -> tuple[Floats, Floats]:
        return np.array([-np.inf]), np.array([np.inf])

    def log_density(self, points: Floats) -> Floats:
        return -0.5 * points * points - _LOG_ROOT_TWO_PI

    def landmarks(self) -> Floats:
        return np.array([[-0.6745], [0.0], [0.6745]])

    def moments(self) -> Moments:
        return Moments(np.zeros(1), np.ones(1))

    def quantile(self, level: Floats) -> Floats:
        from scipy.special import ndtri

        return ndtri(level)

    def log_tail(self, points: Floats, upper: bool) -> Floats:
        from scipy.special import log_ndtr

        return log_ndtr(-points if upper else points)

    def cumulant(self, rate: Floats) -> Floats:
        return rate * rate / 2

    def peak(self) -> Floats:
        return np.zeros(1)


STANDARD_NORMAL = _StandardNormal()


def normal(mean: PerCell, sd: PerCell) -> Univariate:
    return Univariate(STANDARD_NORMAL, mean, sd)
