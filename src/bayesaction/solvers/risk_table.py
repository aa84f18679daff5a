"""Each cell's risk at a growing list of actions, for solvers that trade one cell off against another."""

import numpy as np

from bayesaction.arrays import Floats, Mask
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.solvers.risk_curves import RiskCurves

_FINEST = 1e-8  # Of an action's size: any closer, and a smooth risk differs by rounding alone.


class RiskTable:
    """`actions` and `risks` are (cells, entries), sorted by action. Blanks are NaN and come last."""

    def __init__(self, posterior: Posterior, loss: Loss, cost: Floats, whole: bool) -> None:
        self.posterior, self.loss, self.cost, self.whole = posterior, loss, cost, whole
        self.actions = self.risks = np.empty((posterior.cells, 0))

    def add(self, actions: Floats) -> bool:
        """Evaluate those of the (cells, tries) actions that are new, and say whether any were."""
        actions = np.sort(actions, axis=1)
        actions[:, 1:][actions[:, 1:] == actions[:, :-1]] = np.nan
        for column in actions.T:
            column[(self.actions == column[:, np.newaxis]).any(axis=1)] = np.nan
        if np.isnan(actions).all():
            return False
        risks = map_tiles(_risks, self.posterior, self.loss, actions)
        actions, risks = np.hstack([self.actions, actions]), np.hstack([self.risks, risks])
        order = actions.argsort(axis=1)[:, : (actions == actions).sum(axis=1).max()]
        self.actions, self.risks = np.take_along_axis(actions, order, 1), np.take_along_axis(risks, order, 1)
        return True

    def refine(self, *responses: Floats) -> bool:
        """Halve the gaps on each side of these actions."""
        return self.halve_beside(np.logical_or.reduce([self.actions == each[:, np.newaxis] for each in responses]))

    def halve_beside(self, marked: Mask) -> bool:
        left, right = self.actions[:, :-1], self.actions[:, 1:]
        finest = 1 if self.whole else _FINEST * np.maximum(right, _FINEST * np.nanmax(self.actions))
        wanted = (marked[:, :-1] | marked[:, 1:]) & (right - left > finest)
        middles = np.where(wanted, np.floor((left + right) / 2) if self.whole else (left + right) / 2, np.nan)
        return bool(wanted.any()) and self.add(np.sort(middles, axis=1)[:, : wanted.sum(axis=1).max()])

    def priced(self, price: float) -> Floats:
        """Risk plus the price of what each entry spends; infinite for a blank."""
        priced: Floats = np.fmin(self.risks + (price * self.cost)[:, np.newaxis] * self.actions, np.inf)
        return priced

    def least_priced(self, price: float) -> Floats:
        least: Floats = self.priced(price).min(axis=1)
        return least

    def respond(self, price: float) -> Floats:
        return np.take_along_axis(self.actions, self.priced(price).argmin(axis=1, keepdims=True), 1)[:, 0]


def _risks(posterior: Posterior, loss: Loss, actions: Floats) -> Floats:
    return RiskCurves(posterior, loss, np.nan_to_num(np.fmax.reduce(actions, axis=1)))(actions)
