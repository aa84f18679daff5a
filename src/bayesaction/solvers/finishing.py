"""Last touches to an action that a search has found."""

import numpy as np

from bayesaction.arrays import Floats, Mask
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.points import Points
from bayesaction.solvers.risk_curves import RiskCurves

_ROUNDING = 1e-13


def tidy(optimum: Optimum, curves: RiskCurves, span: Floats, low: Floats, high: Floats) -> None:
    """An optimum at a jump or a kink often lies exactly on a draw, or on a round number: try the nearest."""
    best, candidates = optimum.action, []
    if isinstance(curves.posterior, Points):
        values = curves.posterior.tile.values.real.reshape(len(best), -1)
        below = values.max(axis=1, where=values <= best[:, np.newaxis], initial=-np.inf)
        above = values.min(axis=1, where=values >= best[:, np.newaxis], initial=np.inf)
        candidates += [np.where(np.abs(each - best) < span / 50, each, best) for each in (below, above)]
    places = -np.floor(np.log10(span)).astype(int)
    for further in (7, 5, 3):
        candidates.append(np.array(list(map(round, best.tolist(), (places + further).tolist()))))
    for candidate in np.clip(candidates, low, high):
        risk = curves(np.where(candidate == optimum.action, np.nan, candidate))
        _take(optimum, risk <= optimum.risk, candidate, risk)


def note_plateau(
    optimum: Optimum, curves: RiskCurves, start: Floats, stop: Floats, whole: bool, finest: Floats
) -> None:
    """Where the search met a flat stretch, take its middle, if that is as good, and report the tie."""
    flat = stop - start > (0 if whole else np.maximum(finest, 1e-6 * np.abs(optimum.action)))
    middle = np.floor((start + stop) / 2) if whole else (start + stop) / 2
    risk = curves(np.where(flat, middle, np.nan))
    flat &= risk <= optimum.risk + _ROUNDING * np.abs(optimum.risk)
    _take(optimum, flat, middle, risk)
    optimum.low, optimum.high = np.where(flat, [start, stop], np.nan)


def _take(optimum: Optimum, cells: Mask, action: Floats, risk: Floats) -> None:
    optimum.action, optimum.risk = np.where(cells, action, optimum.action), np.where(cells, risk, optimum.risk)
