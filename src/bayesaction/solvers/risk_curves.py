"""Evaluates the risks of a tile's cells at many trial actions, as cheaply as the problem allows."""

import math

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels import sketch
from bayesaction.losses.base import Loss
from bayesaction.losses.wrapper import Wrapper
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import numbered_among, take_cells
from bayesaction.posteriors.points import Points

_ROUGH_BLOCKS = 3
_FEWEST_SKETCHED_DRAWS = 1000
_CONTENDING = 3  # Standard errors: well over what the nodes alone can be out by.


class RiskCurves:
    """Evaluates on the whole posterior."""

    def __init__(self, posterior: Posterior, loss: Loss, stand_in: Floats) -> None:
        """`stand_in` is a harmless action for each cell, used where the cells cannot be evaluated apart."""
        self.posterior, self.loss, self.stand_in = posterior, loss, stand_in

    def __call__(self, actions: Floats) -> Floats:
        """The risk of one action for each cell. A NaN action is skipped."""
        cells = np.flatnonzero(actions == actions)
        if len(cells) == len(actions):
            return self._of_cells(cells, actions)
        risks = np.full(len(actions), np.nan)
        if len(cells):
            risks[cells] = self._of_cells(cells, actions[cells])
        return risks

    def scan(self, actions: Floats) -> Floats:
        """The risks of sorted (cells, tries) actions. A repeat is not evaluated again, and counts as infinite."""
        fresh = np.where(np.diff(actions, axis=1, prepend=-np.inf) > 0, actions, np.nan)
        if (copies := self.posterior.repeated(actions.shape[1])) is not None:
            with numbered_among(np.zeros(copies.cells, np.intp)):
                return np.where(np.isnan(fresh), np.inf, self.loss.risk(copies, actions[0]))
        risks: Floats = np.fmin(np.stack([self(column) for column in fresh.T.copy()], axis=1), np.inf)
        return risks

    def allow(self, negligible: Floats, tolerance: Floats) -> None:
        """Say what error in a risk is not worth any work, and what error is too much."""

    def sharpened(self, actions: Floats, risks: Floats, noise: Floats) -> Floats:
        """A scan's risks, the contenders among them as accurate as is now allowed."""
        return risks

    def _of_cells(self, cells: Indices, actions: Floats) -> Floats:
        posterior = self.posterior
        if len(cells) == posterior.cells:
            return self.loss.risk(posterior, actions)
        if isinstance(posterior, Points) and not posterior.indivisible:
            with numbered_among(cells):
                loss: Loss = take_cells(self.loss, cells)
                return loss.risk(posterior.pick_cells(cells), actions)
        every = self.stand_in.copy()
        every[cells] = actions
        return self.loss.risk(posterior, every)[cells]


class SketchedRiskCurves(RiskCurves):
    """Evaluates on about a tenth of the sorted draws, and on them all where that leaves too much in doubt."""

    def __init__(self, points: Points, loss: Loss, stand_in: Floats) -> None:
        super().__init__(points, loss, stand_in)
        self.ordered, self.weights = points.tile.in_order()
        self.totals = np.broadcast_to(points.tile.totals, points.cells)
        self.length = math.isqrt(points.size * 2 // _ROUGH_BLOCKS)  # Balances the two evaluations.
        self.nodes, self.rule = sketch.build(self.ordered, self.weights, self.length)
        self.allow(np.full(points.cells, np.inf), np.full(points.cells, np.inf))

    @staticmethod
    def suits(posterior: Posterior, loss: Loss) -> bool:
        """The risk must be a plain mean over one real number."""
        plain = not isinstance(loss, Wrapper) and type(loss).risk is Loss.risk
        real = not posterior.event_shape and posterior.dtype.kind != "c" and not posterior.indivisible
        return plain and real and isinstance(posterior, Points) and posterior.size >= _FEWEST_SKETCHED_DRAWS

    def allow(self, negligible: Floats, tolerance: Floats) -> None:
        self.negligible, self.tolerance = negligible * self.totals, tolerance * self.totals

    def sharpened(self, actions: Floats, risks: Floats, noise: Floats) -> Floats:
        close = risks <= risks.min(axis=1, keepdims=True) + _CONTENDING * noise[:, np.newaxis]
        close[:, 1:] |= close[:, :-1].copy()
        close[:, :-1] |= close[:, 1:].copy()
        close &= np.isfinite(risks)
        cells, sharper = np.arange(len(actions)), risks.copy()
        for column in np.argsort(~close, axis=1, kind="stable")[:, : close.sum(axis=1).max()].T:
            found = self(np.where(close[cells, column], actions[cells, column], np.nan))
            sharper[cells, column] = np.where(close[cells, column], found, risks[cells, column])
        return sharper

    def _of_cells(self, cells: Indices, actions: Floats) -> Floats:
        every = len(cells) == len(self.nodes)
        rough = np.empty((len(cells), _ROUGH_BLOCKS), np.intp)
        at_nodes = self._terms(self.nodes if every else self.nodes[cells], cells, actions)
        sums, errors = sketch.apply_rule(at_nodes, cells, self.rule, self.negligible, rough)
        if len(some := np.flatnonzero(rough[:, 0] >= 0)):
            owners, blocks = cells[some], rough[some]
            terms = self._terms(sketch.gather_blocks(self.ordered, owners, blocks, self.length), owners, actions[some])
            sums[some] += sketch.sum_blocks(terms, self.weights, self.ordered.shape[1], owners, blocks)
        risks: Floats = sums / self.totals[cells]
        if len(unsure := np.flatnonzero(~(errors <= self.tolerance[cells]) | ~np.isfinite(sums))):
            risks[unsure] = super()._of_cells(cells[unsure], actions[unsure])
        return risks

    def _terms(self, draws: Floats, cells: Indices, actions: Floats) -> Floats:
        with numbered_among(cells):
            return np.ascontiguousarray(take_cells(self.loss, cells)(draws.T, actions).T, np.float64)
