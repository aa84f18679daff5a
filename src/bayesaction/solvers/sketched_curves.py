"""Risk curves from a few of the sorted draws, where the risk is a plain mean over one real number."""

import math
from functools import partial

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels import sketch
from bayesaction.losses.base import Loss
from bayesaction.losses.wrapper import Wrapper
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import numbered_among, take_cells
from bayesaction.posteriors.points import Points
from bayesaction.solvers.risk_curves import RiskCurves, by_trial

_FEWEST_DRAWS = 1000
_MERGED_SHARE = 12  # Repeats are merged if that leaves no more points than a sketch would evaluate.
_COARSENING = 4
_CONTENDING = 1.0  # Standard errors, beyond what the coarse rule can be out by.


def can_sketch(posterior: Posterior, loss: Loss) -> bool:
    plain = not isinstance(loss, Wrapper) and type(loss).risk is Loss.risk
    real = not posterior.event_shape and posterior.dtype.kind != "c" and not posterior.indivisible
    return plain and real and isinstance(posterior, Points) and posterior.size >= _FEWEST_DRAWS


def condensed(points: Points) -> Points:
    """The same posterior, sorted, and with repeats merged where they are most of it, as among counts."""
    ordered, weights = points.tile.in_order()
    values, masses = sketch.merge_repeats(ordered, weights, points.size // _MERGED_SHARE)
    return Points.of_rows(values, masses) if len(values) else Points.of_rows(ordered, weights)


class SketchedRiskCurves(RiskCurves):
    """Scans with a coarse rule. Other risks come from a fine one, and from every draw of its rough blocks."""

    def __init__(self, ordered: Points, loss: Loss, stand_in: Floats) -> None:
        super().__init__(ordered, loss, stand_in)
        self.tile, self.totals = ordered.tile, np.broadcast_to(ordered.tile.totals, ordered.cells)
        self.length = math.isqrt(ordered.size)  # Balances the nodes against two rough blocks.
        self.fine = sketch.build(self.tile.values, self.tile.weights, self.length)
        self.negligible = np.full(ordered.cells, np.inf)

    def __call__(self, actions: Floats) -> Floats:
        return by_trial(self._finely, actions, self.fine[0].shape[1])

    def scan(self, actions: Floats) -> Floats:
        nodes, rule = sketch.build(self.tile.values, self.tile.weights, self.length * _COARSENING)
        found = by_trial(partial(self._coarsely, nodes, rule), actions, nodes.shape[1])
        risks, self.doubts = np.moveaxis(found, -1, 0) / self.totals[:, np.newaxis]
        unknown = np.where(np.isfinite(risks), np.nan, actions)  # Infinite terms cancel to NaN in a rule.
        return np.where(np.isfinite(risks), risks, super().__call__(unknown))

    def allow(self, error: Floats) -> None:
        self.negligible = error * self.totals

    def sharpened(self, actions: Floats, risks: Floats, noise: Floats) -> Floats:
        # A rule can miss a narrow feature at one action, but not at all of its neighbours.
        padded = np.pad(np.nan_to_num(self.doubts, posinf=0.0), ((0, 0), (1, 1)))
        doubts = np.maximum.reduce([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]])
        close = risks - doubts <= ((risks + doubts).min(axis=1) + _CONTENDING * noise)[:, np.newaxis]
        close[:, 1:] |= close[:, :-1].copy()
        close[:, :-1] |= close[:, 1:].copy()
        close &= np.isfinite(risks)
        return np.where(close, self(np.where(close, actions, np.nan)), risks)

    def _coarsely(self, nodes: Floats, rule: Floats, cells: Indices, actions: Floats) -> Floats:
        at_nodes, anything = self._terms(nodes[cells], cells, actions), np.full(len(nodes), np.inf)
        return np.stack(sketch.apply_rule(at_nodes, cells, rule, anything)[:2], axis=1)

    def _finely(self, cells: Indices, actions: Floats) -> Floats:
        (nodes, rule), tile = self.fine, self.tile
        sums, _, rough = sketch.apply_rule(self._terms(nodes[cells], cells, actions), cells, rule, self.negligible)
        if len(rough):
            rows, blocks = rough.T.copy()
            draws = sketch.gather_blocks(tile.values, owners := cells[rows], blocks, self.length)
            terms = self._terms(draws, owners, actions[rows])
            in_full = sketch.sum_blocks(terms, tile.weights, tile.values.shape[1], owners, blocks)
            sums += np.bincount(rows, in_full, len(sums))
        risks: Floats = sums / self.totals[cells]
        if not np.isfinite(sums).all():
            unsure = np.flatnonzero(~np.isfinite(sums))
            risks[unsure] = by_trial(
                lambda some, tried: self.of_trials(cells[unsure[some]], tried), actions[unsure], tile.values.shape[1]
            )
        return risks

    def _terms(self, draws: Floats, cells: Indices, actions: Floats) -> Floats:
        with numbered_among(cells):
            return np.ascontiguousarray(take_cells(self.loss, cells)(draws.T, actions).T, np.float64)
