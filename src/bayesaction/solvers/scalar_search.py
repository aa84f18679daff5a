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
from bayesaction.posteriors.driver import map_tiles, numbered_among, take_cells
from bayesaction.posteriors.points import Points
from bayesaction.solvers.finishing import note_plateau, tidy
from bayesaction.solvers.risk_curves import RiskCurves
from bayesaction.solvers.scan import first_scan
from bayesaction.solvers.sketched_curves import SketchedRiskCurves, can_sketch, condensed


class Stage(NamedTuple):
    """The gains worth a search and worth a parabolic step, in Monte Carlo standard errors of the risk."""

    search: float
    polish: float
    grain: float
    """The finest parabolic step, as a share of the range in which the scan is dense."""


class Effort(NamedTuple):
    scan: int
    scan_among_atoms: int
    enumerated: int
    stages: tuple[Stage, ...]


_COARSE, _FINE = Stage(0.02, 1e-4, 3e-5), Stage(1e-3, 1e-10, 1e-12)
# With few cells there is time to go far below the Monte Carlo error.
THOROUGH = Effort(scan=256, scan_among_atoms=2048, enumerated=4096, stages=(_COARSE, _FINE))
THOROUGH_ON_DENSITY = THOROUGH._replace(scan=128)  # Its risk is smoother than a mean over draws.
ECONOMICAL = Effort(scan=48, scan_among_atoms=512, enumerated=64, stages=(_COARSE,))
_MOST_TRIED = 400  # In a stage.
_TRIED_TOGETHER = 6
_FAR = 1.0  # Standard errors.
_MOST_RESCALINGS = 40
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
    effort = ECONOMICAL if cells > _FEW_CELLS else THOROUGH if isinstance(posterior, Points) else THOROUGH_ON_DENSITY
    sketched = can_sketch(posterior, loss) and cells * _draws(posterior) > _SKETCHED_FROM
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
    evaluated = condensed(posterior) if isinstance(posterior, Points) and can_sketch(posterior, loss) else posterior
    exact = curves = RiskCurves(evaluated, loss, scan[:, scan.shape[1] // 2].copy())
    if sketched and isinstance(evaluated, Points) and can_sketch(evaluated, loss):
        curves = SketchedRiskCurves(evaluated, loss, exact.stand_in)

    found, noise = _locate(posterior, curves, space, scan, effort)
    best, found_risk, start, stop, rival = found  # Views, which see a second search's results.
    risk = exact(best)
    missed = np.flatnonzero(np.abs(risk - found_risk) > _COARSE.search * noise + 1e-9 * np.abs(risk))
    if len(missed) and isinstance(posterior, Points) and curves is not exact:  # A feature too narrow for the sketch.
        with numbered_among(missed):
            some = posterior.pick_cells(missed)
            again = RiskCurves(some, take_cells(loss, missed), exact.stand_in[missed])
            found[:, missed] = _locate(some, again, take_cells(space, missed), scan[missed], effort)[0]
        risk[missed] = found_risk[missed]

    optimum = Optimum(best, risk, details={"_rival": rival, "_enumerated": np.full(posterior.cells, enumerated)})
    exact.stand_in = best
    if _FINE in effort.stages and not space.integer:
        tidy(optimum, exact, _span(scan), low, high)
    note_plateau(optimum, exact, start, stop, space.integer, _dense_span(scan) / (8 * _draws(posterior)))
    return optimum


def _locate(
    posterior: Posterior, curves: RiskCurves, space: Interval, scan: Floats, effort: Effort
) -> tuple[Floats, Floats]:
    """The rows of `search.conclude`, and the noise in each cell's risk."""
    fresh = np.where(np.diff(scan, axis=1, prepend=-np.inf) > 0, scan, np.nan)
    risks = np.fmin(curves.scan(fresh), np.inf)
    noise = _risk_noise(posterior, curves.loss, scan[np.arange(len(scan)), risks.argmin(axis=1)], risks.min(axis=1))
    curves.allow(_COARSE.polish * noise)
    risks = curves.sharpened(fresh, risks, noise)
    history = _History(scan, risks, space, _draws(posterior), effort)
    found = history.explore(curves, noise, _COARSE)
    # An optimum far below the risk at which the noise was measured may have far less, and deserve a closer search.
    measured_at = risks.min(axis=1)
    for _ in range(_MOST_RESCALINGS):
        if not (far := found[1] < measured_at - _FAR * noise).any():
            break
        noise = np.where(far, np.minimum(noise, _risk_noise(posterior, curves.loss, *found[:2])), noise)
        measured_at, found = found[1], history.explore(curves, noise, _COARSE)
    for stage in effort.stages[1:]:
        found = history.explore(curves, noise, stage)
    refuse_where(found[1] == np.inf, _INFEASIBLE)
    return found, noise


def _span(scan: Floats) -> Floats:
    return np.where(scan[:, -1] > scan[:, 0], scan[:, -1] - scan[:, 0], 1.0)


def _dense_span(scan: Floats) -> Floats:
    """Roughly the range of the draws, among which the scan is dense however wide its bounds."""
    gaps = np.diff(scan, axis=1, append=np.inf)
    gaps = np.sort(np.where(gaps > 0, gaps, np.inf), axis=1)
    # Few distinct draws make few small gaps.
    dense = np.minimum(gaps[:, scan.shape[1] // 4], 30 * gaps[:, min(1, scan.shape[1] - 1)]) * scan.shape[1] * 4
    span: Floats = np.minimum(_span(scan), dense)
    return span


class _History:
    """Every action tried in each cell, with its risk."""

    def __init__(self, scan: Floats, risks: Floats, space: Interval, draws: int, effort: Effort) -> None:
        self.space, self.middle, self.span = space, scan[:, [scan.shape[1] // 2]], _span(scan)
        self.dense = _dense_span(scan)
        self.spacing = self.dense / (8 * draws)  # Roughly the least gap between draws.
        self.known = np.empty((len(scan), 3, scan.shape[1] + (len(effort.stages) + 1) * _MOST_TRIED))
        self.counts = np.zeros(len(scan), np.intp)
        search.record(self.known, self.counts, scan, risks)

    def explore(self, curves: RiskCurves, noise: Floats, stage: Stage) -> Floats:
        curves.allow(stage.polish * noise)
        low, high = self.space.ends(len(noise))
        settings = np.stack(
            [low, high, stage.search * noise, stage.polish * noise, self.spacing, stage.grain * self.dense], axis=1
        )
        trials = self.middle.repeat(_TRIED_TOGETHER, axis=1)
        reach = np.where(np.isinf(high - low), _RUNAWAY * np.maximum(self.span, np.abs(self.middle[:, 0])), np.inf)
        for _ in range(_MOST_TRIED):
            search.propose(self.known, self.counts, settings, self.space.integer, trials)
            if (runaway := np.abs(trials[:, 0] - self.middle[:, 0]) > reach).any():
                refuse_where(runaway & (search.conclude(self.known, self.counts, noise)[1] < np.inf), _UNBOUNDED)
                trials[runaway] = np.nan
            if np.isnan(trials[:, 0]).all():
                break
            search.record(self.known, self.counts, trials, curves(trials))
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
