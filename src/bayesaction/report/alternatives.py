"""What someone might do instead, and what that would cost."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bayesaction.actions.ranges import Interval
from bayesaction.actions.shared import Budget
from bayesaction.arrays import Array, Floats
from bayesaction.decisions.solved import Solved
from bayesaction.errors import InputTypeError
from bayesaction.losses.base import Loss
from bayesaction.plots.cell import Cell
from bayesaction.plots.forest import is_shortlist
from bayesaction.plots.risk import action_window
from bayesaction.plots.vectors import entries_track_theta
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points
from bayesaction.posteriors.sampling import Sampling
from bayesaction.report import structures
from bayesaction.uncertainty.mean_error import mean_error

_MOST_CHOICES = 8
_SUMMARIES = ("mean", "median")
_STEPS = {"Somewhat less": -1, "Somewhat more": 1}
_ROUNDING = 1e-9
_MOST_INTEGRATED_CELLS = 5_000  # Each takes a quadrature for every policy.
_UNDEFINED = (ValueError, ArithmeticError, InputTypeError)


class Alternative(NamedTuple):
    name: str
    action: str
    regret: float
    mcse: float


def of_cell(cell: Cell) -> list[Alternative]:
    """Cheapest first. One that the loss rules out has an infinite regret."""
    names, actions = [], list[Array]()
    for name, action in _candidates(cell):
        if name not in _STEPS or not any(np.array_equal(action, each) for each in [cell.action, *actions]):
            names.append(name)
            actions.append(action)
    found = [
        Alternative(name, _spelt(cell, action), _beyond_rounding(regret, cell.risk), float(mcse))
        for name, action, regret, mcse in zip(names, actions, *cell.regrets(actions), strict=True)
        if np.isfinite(regret) or (regret == np.inf and name not in _STEPS)
    ]
    return sorted(found, key=lambda each: each.regret)


def _spelt(cell: Cell, action: Array) -> str:
    return structures.change(cell, action) if cell.has_items else cell.spelt(action, rough=True)


def _beyond_rounding(regret: float, risk: float) -> float:
    return float(regret) if abs(regret) > _ROUNDING * abs(risk) else 0.0


def _candidates(cell: Cell) -> Iterator[tuple[str, Array]]:
    part, contest, space = cell.part, cell.part.errors.contest, cell.part.problem.actions
    if cell.choices is not None:
        for rank, choice in enumerate(cell.best_choices(1 + _MOST_CHOICES)[1:]):
            yield "Another choice" if rank else "The runner-up", choice
    elif contest is not None and not np.isnan(contest.margin[cell.index]):
        yield "The runner-up", contest.runner_up[cell.index]
    for name in _SUMMARIES if cell.tracks_theta or (cell.action.ndim and entries_track_theta(cell)) else ():
        if (summary := _summary(cell.posterior, name)) is None:
            continue
        if not cell.action.ndim:
            nearest = cell.nearest(summary)
            moved = part.decoded(nearest)[0] != summary[0]
            yield f"The posterior {name}" + ", or nearest allowed" * bool(moved), nearest[0]
        elif space is None or space.polytope(summary.size).holds(summary[0]):
            yield f"Each entry's posterior {name}", summary[0]
    if cell.on_a_line and cell.choices is None:
        step = float(np.ptp(action_window(cell))) / 10
        for name, side in _STEPS.items():
            yield name, cell.nearest([round(cell.place + side * step, -math.floor(math.log10(step)))])[0]


def _summary(posterior: Posterior, name: str) -> Floats | None:
    with suppress(*_UNDEFINED):
        found = posterior.moments().mean if name == "mean" else np.mean(posterior.quantile(0.5)[:2], axis=0)
        if np.isfinite(found).all():
            return found
    return None


def of_all_cells(parts: Sequence[Solved]) -> list[Alternative]:
    """Simple policies for every cell, each with its total regret."""
    integrated = sum(len(each.optimum.risk) for each in parts if not isinstance(each.problem.posterior, Points))
    at_peaks = any(part.optimum.density is not None for part in parts)  # Heights of densities do not add up.
    if at_peaks or integrated > _MOST_INTEGRATED_CELLS:
        return []
    found = []
    scale = sum(np.abs(part.optimum.risk).sum() for part in parts)
    policies = [dict(_policies(part)) for part in parts]
    for name in (name for name in policies[0] if all(name in each for each in policies)):
        actions = [each[name] for each in policies]
        with suppress(*_UNDEFINED):
            regret = sum(
                part.revisit(part.problem.loss.regret, part.problem.posterior, action, part.optimum).sum()
                for part, action in zip(parts, actions, strict=True)
            )
            mcse = total_mcse(parts, actions) if np.isfinite(regret) else 0.0
            if not np.isnan(regret):
                found.append(Alternative(name, "", _beyond_rounding(regret, scale), mcse))
    return sorted(found, key=lambda each: each.regret)


def _policies(part: Solved) -> Iterator[tuple[str, Array]]:
    posterior, space = part.problem.posterior, part.problem.actions
    some = [Cell(part, index) for index in range(0, posterior.cells, max(posterior.cells // 8, 1))]
    if is_shortlist([part]):
        yield from {
            "List none": np.zeros(posterior.cells, np.intp),
            "List all": np.ones(posterior.cells, np.intp),
        }.items()
        return
    if (choices := some[0].choices) is not None:
        commonest = np.argsort(-np.bincount(part.optimum.action.astype(np.intp), minlength=len(choices)), kind="stable")
        for choice in commonest[:_MOST_CHOICES]:
            yield f"{some[0].spelt(choice)} throughout", np.full(posterior.cells, choice)
        return
    for name in _SUMMARIES if any(cell.tracks_theta for cell in some) else ():
        if (summary := _summary(posterior, name)) is None:
            continue
        action, note = summary, ""
        if isinstance(space, Interval):
            action = np.clip(summary.round() if space.integer else summary, *space.ends(posterior.cells))
            note = ", or nearest allowed" * bool((action != summary).any())
        elif isinstance(space, Budget):
            spent = float((space.cost * summary.clip(0)).sum())
            action = summary.clip(0) * (space.total / spent if spent > space.total else 1)
            action = np.floor(action) if space.integer else action
            note = ", scaled down to the budget" * (spent > space.total) + ", rounded down" * space.integer
        if space is None or space.polytope(posterior.cells).holds(action):
            yield f"Each posterior {name}{note}", action


def total_mcse(parts: Sequence[Solved], others: Sequence[Array | None]) -> float:
    """The error of the total regret of other actions or, given `None` for each part, of the total risk.

    Cells share their draws, so their errors do not add in squares: their influences are summed draw by draw.
    """
    sums: dict[tuple[tuple[int, ...], bool], Floats] = {}
    for part, other in zip(parts, others, strict=True):
        posterior, sampling = part.problem.posterior, part.problem.posterior.sampling
        if sampling is not None:
            by_tile = part.revisit(map_tiles, _influence, posterior, part.problem.loss, part.optimum.action, other)
            key = sampling.chain_lengths, sampling.independent
            sums[key] = by_tile.sum(axis=0) + sums.get(key, 0.0)
    series = [Points(each[:, np.newaxis], None, Sampling(*key)) for key, each in sums.items()]
    with np.errstate(all="ignore"):
        return float(sum(mean_error(each, each.tile.theta).mcse[0] for each in series))


def _influence(points: Points, loss: Loss, best: Array, other: Array | None) -> Floats:
    terms = loss.terms(points, best)
    terms = terms if other is None else loss.terms(points, other) - terms
    scales, sampling = points.tile.shares() * points.size, points.sampling
    if sampling and sampling.independent and sampling.counts is not None:
        scales = scales / np.sqrt(np.maximum(sampling.counts, 1))
    influences = np.where(scales > 0, scales * (terms - points.tile.average(terms)).T, 0.0)
    return np.asarray(influences.sum(axis=0, keepdims=True))
