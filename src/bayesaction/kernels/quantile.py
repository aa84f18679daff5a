"""Weighted quantiles by selection, without sorting and without changing the tile.

Each round ranks a small sample to guess two pivots close about the answer, weighs the draws against them in
one vectorised pass, and keeps the draws that may still be the answer.
"""

import math

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.kernels.compile import kernel, summing_kernel
from bayesaction.kernels.weights import weight_at, weights_of

_SAMPLE = 64
_PIVOT_MARGIN = 1.4  # In standard errors of the sample's quantile.
_POOL = 1 << 20  # Longer cells are narrowed where they lie until the candidates fit, which bounds memory.
_EPSILON = 2.0**-52


@kernel
def quantiles(tile: Floats, weights: Floats | None, totals: Floats, levels: Floats) -> Floats:
    """Four rows: the least and greatest quantile, and the mean excess and shortfall of the least.

    Excess is (quantile - draw)⁺ and shortfall (draw - quantile)⁺. The two quantiles differ where the weight
    splits exactly at the level.
    """
    cells, draws = tile.shape
    result = np.empty((4, cells))
    pool = np.empty((2, min(draws, _POOL) + 1))
    sample = np.empty((2, _SAMPLE))
    for cell in range(cells):
        row = weights_of(weights, cell)
        total = totals[min(cell, len(totals) - 1)]
        low, high = _select(tile[cell], row, total, levels[min(cell, len(levels) - 1)], pool, sample)
        excess, shortfall = _one_sided_sums(tile[cell], row, low)
        result[0, cell], result[1, cell] = low, high
        result[2, cell], result[3, cell] = excess / total, shortfall / total
    return result


@kernel
def look_up_quantiles(ordered: Floats, reached: Floats, levels: Floats) -> Floats:
    """Least quantiles of rows that are sorted already. `reached` is their running weight: (1 or cells, draws)."""
    result = np.empty(len(ordered))
    for cell in range(len(ordered)):
        running = reached[min(cell, len(reached) - 1)]
        result[cell] = ordered[cell, np.searchsorted(running, levels[cell] * running[-1])]
    return result


@kernel
def _select(
    values: Floats, weights: Floats | None, total: float, level: float, pool: Floats, sample: Floats
) -> tuple[float, float]:
    # Rounding in the sums must not hide a tie. The slack is relative, so the weights' scale does not matter.
    slack = level * total * _EPSILON * (2 + math.sqrt(len(values)))
    target = max(level * total - slack, 5e-324)
    floor, ceiling = -np.inf, np.inf  # The answer lies strictly between.
    to_floor, under_ceiling, dropped = 0.0, total, 0.0
    while True:
        size = _draw_sample(values, weights, floor, ceiling, sample)
        if size == 0:  # Sums taken in another order put the target a rounding error outside.
            answer = ceiling if ceiling < np.inf else floor
            return answer, answer
        share = (target - to_floor) / (under_ceiling - to_floor)
        low, high = _pivots(sample[0, :size], sample[1, :size], share, size < len(values))
        under_low, to_low, under_high, to_high = _weigh(values, weights, low, high, dropped)
        if target <= under_low:
            ceiling, under_ceiling = low, under_low
        elif target <= to_low:
            answer, reached = low, to_low
            break
        elif target <= under_high:
            floor, to_floor, ceiling, under_ceiling = low, to_low, high, under_high
        elif target <= to_high:
            answer, reached = high, to_high
            break
        else:
            floor, to_floor = high, to_high
        if len(values) <= _POOL or _count_between(values, floor, ceiling) <= _POOL:
            kept = _keep_between(values, weights, floor, ceiling, pool[0], pool[1])
            values, weights, dropped = pool[0, :kept], _kept_weights(weights, pool[1, :kept]), to_floor

    if reached > level * total + slack:
        return answer, answer
    for draw in range(len(values)):
        if answer < values[draw] < ceiling and weight_at(weights, draw) > 0:
            ceiling = values[draw]
    return answer, ceiling if ceiling < np.inf else answer


@kernel
def _draw_sample(values: Floats, weights: Floats | None, floor: float, ceiling: float, sample: Floats) -> int:
    """One candidate from each stretch of the draws; the offsets vary so that a period cannot mislead."""
    stretches = min(len(values), _SAMPLE)
    size = stop = 0
    for stretch in range(stretches):
        start = stop
        stop = start + 1 if stretches < _SAMPLE else (stretch + 1) * len(values) // _SAMPLE
        draw = start + (((stretch * 40503) & 0xFFFF) * (stop - start) >> 16)
        for _ in range(stop - start):
            if floor < values[draw] < ceiling and weight_at(weights, draw) > 0:
                sample[0, size], sample[1, size] = values[draw], weight_at(weights, draw)
                size += 1
                break
            draw = draw + 1 if draw + 1 < stop else start
    return size


@summing_kernel
def _pivots(values: Floats, weights: Floats, share: float, partial: bool) -> tuple[float, float]:
    """The sample's quantiles just under and just over `share`."""
    total = squares = 0.0
    low = -np.inf
    for index in range(len(values)):
        total += weights[index]
        squares += weights[index] * weights[index]
        low = max(low, values[index])
    high = low
    margin = _PIVOT_MARGIN * math.sqrt(abs(share * (1 - share)) * squares) + total / len(values)
    if not partial:
        margin = 0.0
    too_low = -np.inf
    for index in range(len(values)):
        candidate, rank = values[index], 0.0
        if not too_low < candidate < high:
            continue
        for other in range(len(values)):
            rank += weights[other] if values[other] <= candidate else 0.0
        if rank < share * total - margin:
            too_low = candidate
        else:
            low = min(low, candidate)
            high = candidate if rank >= share * total + margin else high
    return low, high


@summing_kernel
def _weigh(
    values: Floats, weights: Floats | None, low: float, high: float, dropped: float
) -> tuple[float, float, float, float]:
    under_low = to_low = under_high = to_high = 0.0
    for draw in range(len(values)):
        value, weight = values[draw], weight_at(weights, draw)
        under_low += weight if value < low else 0.0
        to_low += weight if value <= low else 0.0
        under_high += weight if value < high else 0.0
        to_high += weight if value <= high else 0.0
    return dropped + under_low, dropped + to_low, dropped + under_high, dropped + to_high


@kernel
def _count_between(values: Floats, floor: float, ceiling: float) -> int:
    count = 0
    for draw in range(len(values)):
        count += (values[draw] > floor) & (values[draw] < ceiling)
    return count


@kernel
def _keep_between(
    values: Floats, weights: Floats | None, floor: float, ceiling: float, kept: Floats, kept_weights: Floats
) -> int:
    count = np.uintp(0)
    for draw in range(len(values)):  # Always store, sometimes advance: a branch here would be a coin toss.
        value = values[draw]
        kept[count] = value
        if weights is not None:
            kept_weights[count] = weights[draw]
        count += np.uintp((value > floor) & (value < ceiling))
    return int(np.intp(count))


@kernel
def _kept_weights(weights: Floats | None, kept: Floats) -> Floats | None:
    if weights is None:
        return None
    return kept


@summing_kernel
def _one_sided_sums(values: Floats, weights: Floats | None, point: float) -> tuple[float, float]:
    excess = shortfall = 0.0
    for draw in range(len(values)):
        error = weight_at(weights, draw) * (point - values[draw])
        excess += error if error > 0 else 0.0
        shortfall -= error if error < 0 else 0.0
    return excess, shortfall
