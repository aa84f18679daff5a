"""Every option's mean, its regret and its chance of being best, from draws."""

from functools import partial
from typing import NamedTuple

import numpy as np

from bayesaction.analysis.options.payoff import Payoff
from bayesaction.arrays import Array, Floats
from bayesaction.kernels.threads import map_threads
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points
from bayesaction.uncertainty.mean_error import mean_error

_VALUES_AT_ONCE = 1 << 19  # A tile of many cells goes whole; the options of one long cell are shared among threads.


class Comparison(NamedTuple):
    """Each is shaped (cells, options)."""

    mean: Floats
    mean_mcse: Floats
    expected_regret: Floats
    expected_regret_mcse: Floats
    p_best: Floats
    p_best_mcse: Floats


def compare_draws(points: Points, payoff: Payoff) -> Comparison:
    return map_tiles(_compare_tile, points, payoff)


def _compare_tile(points: Points, payoff: Payoff) -> Comparison:
    values = points.tile.values
    cells, options, draws = values.shape
    best = values.max(axis=1, keepdims=True) if payoff.is_utility else values.min(axis=1, keepdims=True)
    winners = values == best
    tied = np.count_nonzero(winners) > cells * draws
    shares = 1 / winners.sum(axis=1, keepdims=True) if tied else None
    step = max(_VALUES_AT_ONCE // (cells * draws), 1)
    groups = [slice(start, start + step) for start in range(0, options, step)]
    parts = map_threads(partial(_compare_some, points, payoff, best, winners, shares), groups)
    return Comparison(*np.concatenate(parts, axis=2))


def _compare_some(
    points: Points, payoff: Payoff, best: Floats, winners: Array, shares: Floats | None, some: slice
) -> Floats:
    values = points.tile.values[:, some]
    found = [mean_error(points, values.transpose(2, 0, 1))]
    series = best - values if payoff.is_utility else values - best
    found.append(mean_error(points, series.transpose(2, 0, 1)))
    series[:] = winners[:, some] if shares is None else winners[:, some] * shares
    found.append(mean_error(points, series.transpose(2, 0, 1)))
    return np.array([column for each in found for column in (each.mean, each.mcse)])
