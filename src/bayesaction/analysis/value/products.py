"""Regression on several inputs: a sparse sum of products of splines, grown for as long as the draws pay for it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from bayesaction.analysis.value.splines import Splines, price_of, select
from bayesaction.arrays import Array, Floats, Indices

Product = tuple[int, ...]
"""Positions of functions in a basis, sorted. The empty product is the constant."""

_MOST_KNOTS = 32
_FEWEST_KNOTS = 6
_KNOTS_IN_ALL = 1024
_NEW_EACH_ROUND = 96
_MOST_ROUNDS = 10
_LEAST_PROGRESS = 0.01  # Of the unexplained variance, in a round.
_CLOSE_ENOUGH = 1e-4  # Of the variance. The value lost to a poor fit is of the order of this share.
_MULTIPLIERS = 128
_MOST_INPUTS_IN_TRIPLES = 20


@dataclass(frozen=True, eq=False)
class Basis:
    """The splines of every input, after one constant for them all."""

    splines: list[Splines]
    orders: Indices
    """Each function's place among its own input's: 1 is the straight line, 2 the parabola."""

    @classmethod
    def of(cls, inputs: Floats) -> Self:
        count = min(max(_KNOTS_IN_ALL // len(inputs), _FEWEST_KNOTS), _MOST_KNOTS)
        splines = [Splines.of(values, count) for values in inputs]
        return cls(splines, np.concatenate([[0], *(np.arange(1, len(each.heights)) for each in splines)]))

    def __call__(self, inputs: Floats) -> Floats:
        """Every function at (inputs, draws) values, shaped (functions, draws)."""
        parts = [each.at(each.locate(values))[1:] for each, values in zip(self.splines, inputs, strict=True)]
        return np.vstack([np.ones(inputs.shape[1]), *parts])


@dataclass(frozen=True, eq=False)
class Fit:
    """Called with a basis's (functions, draws) values, it predicts the target."""

    products: list[Product]
    coefficients: Floats
    link: Splines | None = None
    """A correction as a curve in the prediction itself, for targets such as exp(sum) that no few products match."""

    def __call__(self, functions: Floats) -> Floats:
        prediction: Floats = self.coefficients @ _multiply(functions, self.products)
        return prediction if self.link is None else prediction + self.link.at(self.link.locate(prediction))[0]


@dataclass(frozen=True, eq=False)
class Regression:
    """What the fits of all targets on one set of draws share."""

    basis: Basis
    functions: Floats
    weights: Floats
    """They sum to one."""
    draws: float
    """How many independent draws these are worth."""

    @cached_property
    def prices(self) -> Floats:
        return price_of(self.basis.orders, len(self.basis.splines))

    def fit(self, target: Floats) -> Fit:
        fit = self._grow(target)
        if len(fit.products) < 3:
            return fit
        prediction = fit(self.functions)
        splines = Splines.of(prediction)
        link = splines.fitted(splines.locate(prediction), target - prediction, self.weights, self.draws)
        return Fit(fit.products, fit.coefficients, link)

    def _grow(self, target: Floats) -> Fit:
        fit = Fit([()], np.array([self.weights @ target]))
        residual = target - fit.coefficients[0]
        variance = unexplained = self.weights @ residual**2
        lines = [(each,) for each in np.flatnonzero(self.basis.orders == 1).tolist()]
        for _ in range(_MOST_ROUNDS):
            if unexplained <= _CLOSE_ENOUGH * variance:
                break
            pool = list(dict.fromkeys([*fit.products, *lines, *self._promising(fit, residual / unexplained**0.5)]))
            fit = self._select(pool, target)
            residual = target - fit(self.functions)
            before, unexplained = unexplained, self.weights @ residual**2
            if unexplained > (1 - _LEAST_PROGRESS) * before:
                break
        return fit

    def _select(self, pool: list[Product], target: Floats) -> Fit:
        mean, root, features = self.weights @ target, np.sqrt(self.weights), _multiply(self.functions, pool)
        features *= root
        centred = (target - mean) * root
        sums = features @ features.T, features @ centred, float(centred @ centred)
        chosen, coefficients = select(*sums, self._prices_of(pool), self.draws)
        coefficients[0] += mean
        return Fit([pool[each] for each in chosen], coefficients)

    def _promising(self, fit: Fit, residual: Floats) -> list[Product]:
        """The products, one factor longer than a parent, that best match a residual of unit variance."""
        orders, inputs = self.basis.orders, len(self.basis.splines)
        plain = np.flatnonzero((orders > 0) & (orders <= max(_MULTIPLIERS // inputs, 3)))
        # An interaction may show in neither of its inputs alone, so some parents need not be in the fit.
        parents: list[Product] = [(each,) for each in plain[orders[plain] <= max(24 // inputs, 2)].tolist()]
        if inputs <= _MOST_INPUTS_IN_TRIPLES:
            parents += combinations(np.flatnonzero(orders == 1).tolist(), 2)
        parents = list(dict.fromkeys(parents + fit.products[1:]))
        ranked = self._matches([()], np.arange(1, len(orders)), residual) + self._matches(parents, plain, residual)
        fresh = dict.fromkeys(product for _, product in sorted(ranked, reverse=True) if product not in fit.products)
        return list(fresh)[:_NEW_EACH_ROUND]

    def _matches(self, parents: list[Product], factors: Indices, residual: Floats) -> list[tuple[float, Product]]:
        if not parents or not len(factors):
            return []
        # Single precision is enough for a shortlist, and twice as fast.
        left, right = _multiply(self.functions, parents, np.float32), self.functions[factors].astype(np.float32)
        overlap = left @ (right * (self.weights * residual).astype(np.float32)).T
        size = np.square(left, out=left) @ (np.square(right) * self.weights.astype(np.float32)).T
        gain = self.draws * overlap**2 / (size + 1e-12)
        worth = np.nan_to_num(gain / (self._prices_of(parents)[:, np.newaxis] + self.prices[factors]), posinf=0)
        best = np.unravel_index(np.argsort(-worth, axis=None)[: 3 * _NEW_EACH_ROUND], worth.shape)
        return [
            (worth[parent, factor], tuple(sorted((*parents[parent], int(factors[factor])))))
            for parent, factor in zip(*best, strict=True)
        ]

    def _prices_of(self, products: list[Product]) -> Floats:
        prices = self.prices.tolist()
        return np.array([2 + sum(prices[each] for each in product) for product in products], np.float64)


def _multiply(functions: Floats, products: list[Product], dtype: type = np.float64) -> Array:
    features: Array = np.empty((len(products), functions.shape[1]), dtype)
    for feature, product in zip(features, products, strict=True):
        feature[:] = functions[product[0] if product else 0]
        for each in product[1:]:
            feature *= functions[each]
    return features
