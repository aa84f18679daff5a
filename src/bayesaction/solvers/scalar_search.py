"""A global search over one number for each cell, for any loss: jumps, plateaus and several wells included."""

from typing import NamedTuple

import numpy as np

from bayesaction.actions.ranges import Interval
from bayesaction.arrays import Floats
from bayesaction.errors import refuse_where
from bayesaction.kernels import search
from bayesaction.losses.base import Loss
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points
from bayesaction.solvers.finishing import note_plateau, tidy
from bayesaction.solvers.risk_curves import RiskCurves, SketchedRiskCurves
from bayesaction.solvers.scan import first_scan


class Stage(NamedTuple):
    """The gains worth a search and worth a parabolic step, in Monte Carlo standard errors of the risk."""

    search: float
    polish: float


class Effort(NamedTuple):
    scan: int
    scan_among_atoms: int
    enumerated: int
    stages: tuple[Stage, ...]


_COARSE, _FINE = Stage(0.02, 1e-4), Stage(1e-3, 1e-10)
# With few cells there is time to go far below the Monte Carlo error.
THOROUGH = Effort(scan=256, scan_among_atoms=2048, enumerated=4096, stages=(_COARSE, _FINE))
ECONOMICAL = Effort(scan=48, scan_among_atoms=512, enumerated=64, stages=(_COARSE,))
_MOST_ROUNDS = 400
_FEW_CELLS = 32
_SKETCHED_FROM = 1 << 16  # Values; below this, calling the loss twice costs more than it saves.
_TILES_SKETCHED_TOGETHER = 4
_RUNAWAY = 1e12  # Times the first scan's range.
_DRAWS_OF_A_CLOSED_FORM = 10**9
_INFEASIBLE = (
    "No feasible action was found for {cell}: the risk is infinite at each one tried. "
    "Change actions= or the limit, or use a loss that grows more slowly."
)
_UNBOUNDED = "The risk of {cell} keeps falling as the action moves away: it has no minimum. Bound it with actions=."


def search_scalar(posterior: Posterior, loss: Loss, space: Interval) -> Optimum:
    cells = posterior.cells_in_all or posterior.cells
    effort = THOROUGH if cells <= _FEW_CELLS else ECONOMICAL
    sketched = SketchedRiskCurves.suits(posterior, loss) and cells * _draws(posterior) > _SKETCHED_FROM
    width = posterior.cells_per_tile()
    width *= _TILES_SKETCHED_TOGETHER if sketched and width > _FEW_CELLS else 1
    optimum = map_tiles(_search_tile, posterior, loss, space, effort, sketched, width=width)
    optimum.optimality = "exact" if optimum.details.pop("_enumerated").all() else "searched"
    return optimum


def _draws(posterior: Posterior) -> int:
    return posterior.size if isinstance(posterior, Points) and posterior.sampling else _DRAWS_OF_A_CLOSED_FORM


def _search_tile(posterior: Posterior, loss: Loss, space: Interval, effort: Effort, sketched: bool) -> Optimum:
    low, high = space.ends(posterior.cells)
    enumerated = space.integer and bool((high - low < effort.enumerated).all())
    if enumerated:
        scan = np.minimum(low[:, np.newaxis] + np.arange((high - low).max() + 1), high[:, np.newaxis])
    else:
        scan = first_scan(
            posterior, low, high, effort.scan, space.integer, 0 if space.integer else effort.scan_among_atoms
        )
    stand_in = scan[:, scan.shape[1] // 2].copy()
    curves = RiskCurves(posterior, loss, stand_in)
    if sketched and isinstance(posterior, Points):
        curves = SketchedRiskCurves(posterior, loss, stand_in)

    risks = curves.scan(scan)
    noise = _risk_noise(posterior, loss, scan[np.arange(len(scan)), risks.argmin(axis=1)], risks.min(axis=1))
    curves.allow(_COARSE.polish * noise, _COARSE.search * noise)
    history = _History(scan, curves.sharpened(scan, risks, noise), space, _draws(posterior), len(effort.stages) + 1)
    best, found_risk, start, stop, rival = history.explore(curves, noise, _COARSE)
    # An optimum far from the scan may have far less noise, and so deserve a closer search.
    if (far := found_risk < risks.min(axis=1) - 100 * noise).any():
        noise = np.where(far, np.minimum(noise, _risk_noise(posterior, loss, best, found_risk)), noise)
    for stage in effort.stages[0 if far.any() else 1 :]:
        best, found_risk, start, stop, rival = history.explore(curves, noise, stage)
    refuse_where(found_risk == np.inf, _INFEASIBLE)

    risk = loss.risk(posterior, best)
    if sketched and (np.abs(risk - found_risk) > 4 * _COARSE.search * noise + 1e-9 * np.abs(risk)).any():
        return _search_tile(posterior, loss, space, effort, sketched=False)  # The sketch missed a narrow feature.
    optimum = Optimum(best, risk, details={"_rival": rival, "_enumerated": np.full(posterior.cells, enumerated)})
    exact = RiskCurves(posterior, loss, best)
    if effort is THOROUGH and not space.integer:
        tidy(optimum, exact, history.span, low, high)
    note_plateau(optimum, exact, start, stop, space.integer, history.spacing)
    return optimum


class _History:
    """Every action tried in each cell, with its risk."""

    def __init__(self, scan: Floats, risks: Floats, space: Interval, draws: int, stages: int) -> None:
        self.space, self.middle = space, scan[:, scan.shape[1] // 2]
        self.span = np.where(scan[:, -1] > scan[:, 0], scan[:, -1] - scan[:, 0], 1.0)
        self.spacing = self.span / (8 * draws)
        self.known = np.empty((len(scan), 3, scan.shape[1] + stages * _MOST_ROUNDS))
        self.counts = np.zeros(len(scan), np.intp)
        search.record(self.known, self.counts, scan, risks)

    def explore(self, curves: RiskCurves, noise: Floats, stage: Stage) -> Floats:
        curves.allow(stage.polish * noise, _COARSE.search * noise)
        low, high = self.space.ends(len(noise))
        settings = np.stack([low, high, stage.search * noise, stage.polish * noise, self.spacing], axis=1)
        trial = self.middle.copy()
        reach = np.where(np.isinf(high - low), _RUNAWAY * np.maximum(self.span, np.abs(self.middle)), np.inf)
        for _ in range(_MOST_ROUNDS):
            search.propose(self.known, self.counts, settings, self.space.integer, trial)
            if (runaway := np.abs(trial - self.middle) > reach).any():
                refuse_where(runaway & (search.conclude(self.known, self.counts, noise)[1] < np.inf), _UNBOUNDED)
                trial[runaway] = np.nan
            if np.isnan(trial).all():
                break
            search.record(self.known, self.counts, trial[:, np.newaxis], curves(trial)[:, np.newaxis])
        return search.conclude(self.known, self.counts, noise)


def _risk_noise(posterior: Posterior, loss: Loss, action: Floats, risk: Floats) -> Floats:
    """Roughly the Monte Carlo error of an action's risk, but never 0."""
    size = np.abs(np.where(np.isfinite(risk), risk, 0.0)) + 1e-290
    if not isinstance(posterior, Points) or posterior.sampling is None:
        return np.divide(size, np.sqrt(_DRAWS_OF_A_CLOSED_FORM))
    few = posterior.take_draws(slice(None, None, max(posterior.size // 256, 1)))
    terms = loss.terms(few, action)
    deviation = few.tile.average(np.abs(terms - few.tile.average(terms)))  # A few wild terms must not set it.
    noise: Floats = np.nan_to_num(deviation, posinf=0.0) / posterior.size**0.5 + 1e-10 * size
    return noise
