"""Autocorrelation time and split R-hat of a series over several chains.

The estimator is Geyer's initial monotone sequence on the multi-chain autocorrelation, as in Stan and ArviZ
(Vehtari and others, 2021, Bayesian Analysis 16). Lags are summed directly and only as far as needed, which
for a healthy chain is a handful: much less work than a Fourier transform.
"""

import math

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import kernel, summing_kernel
from bayesaction.kernels.weights import weight_at, weights_of

# Past this lag neighbours are averaged and the sum starts again, so that time stays linear in the draws.
_LONGEST_LAG = 512
_COARSENING = 16


@kernel
def describe_series(series: Floats, means: Floats, scales: Floats | None, pieces: Indices) -> Floats:
    """Describe z = scale·(series - mean) for each row. `pieces` holds the start and stop of each half-chain.

    The rows returned are: the root mean square of z, its skewness and kurtosis, its autocorrelation time and
    that estimate's shortfall, split R-hat, and the variance of the pieces' means over what their own autocorrelation
    explains. With no pieces the draws are independent.
    """
    cells, draws = series.shape
    result = np.empty((7, cells))
    centred = np.empty(draws)
    for cell in range(cells):
        unit = _centre(series[cell], weights_of(scales, cell), means[cell], centred)
        second, third, fourth = _standardise(centred, unit)
        time, bias, rhat, excess = 1.0, 0.0, np.nan, np.nan
        if len(pieces) and second > 0:
            time, bias, rhat, excess = _mixing(centred, pieces.copy())
        result[0, cell] = unit * math.sqrt(second)
        result[1, cell], result[2, cell] = third / second**1.5, fourth / second**2
        result[3, cell], result[4, cell], result[5, cell], result[6, cell] = time, bias, rhat, excess
    return result


@summing_kernel
def _centre(series: Floats, scales: Floats | None, mean: float, centred: Floats) -> float:
    first = 0
    while first < len(series) - 1 and not weight_at(scales, first) > 0:
        first += 1
    size = change = 0.0
    anchor = series[first]
    for draw in range(len(series)):
        scale = weight_at(scales, draw)
        centred[draw] = scale * (series[draw] - mean) if scale > 0 else 0.0
        size += abs(centred[draw])
        change += abs(series[draw] - anchor) if scale > 0 else 0.0
    return 0.0 if change == 0 else size / len(series)  # A constant differs from its own mean by rounding.


@summing_kernel
def _standardise(centred: Floats, unit: float) -> tuple[float, float, float]:
    """Divide by a typical size first, so that fourth powers neither overflow nor vanish."""
    inverse = 1 / unit if unit > 1e-300 else 0.0
    second = third = fourth = 0.0
    for draw in range(len(centred)):
        value = centred[draw] * inverse
        centred[draw] = value
        second += value * value
        third += value * value * value
        fourth += value * value * value * value
    return second / len(centred), third / len(centred), fourth / len(centred)


@kernel
def _mixing(series: Floats, pieces: Indices) -> tuple[float, float, float, float]:
    draws = 0
    for piece in range(len(pieces)):
        draws += pieces[piece, 1] - pieces[piece, 0]
    between = _remove_piece_means(series, pieces)
    within = _autocovariance(series, pieces, 0)
    if not within + between > 0:
        return 1.0, 0.0, np.nan, np.nan
    length = draws / len(pieces)
    rhat = math.sqrt((within + between) / (within * length / (length - 1)))

    stride, coarse_within = 1, within
    while True:
        pooled_time, own_time, lags = _geyer_times(series, pieces, coarse_within, between, length / stride)
        if pooled_time == pooled_time or length / stride < _LONGEST_LAG:
            break
        _coarsen(series, pieces)
        stride, coarse_within = stride * _COARSENING, _autocovariance(series, pieces, 0)

    shortest = 1 / math.log10(draws)
    estimate = pooled_time * stride * (coarse_within + between) / (within + between)
    time = max(estimate, shortest)
    own_variance = max(own_time * stride * coarse_within, shortest * within) / length
    # The estimator puts each correlation 1/length too low, which matters where the time is well under 1.
    return time, max(estimate + 2 * lags / length - time, 0.0), rhat, between / own_variance


@kernel
def _geyer_times(
    series: Floats, pieces: Indices, within: float, between: float, length: float
) -> tuple[float, float, int]:
    """Autocorrelation times about the common mean and about each piece's own, or NaN; and the lags summed."""
    unbiased = within * length / (length - 1)
    pooled_sum = own_sum = 0.0
    pooled_cap = own_cap = np.inf
    for lag in range(0, _LONGEST_LAG, 2):
        even = _autocovariance(series, pieces, lag) if lag else unbiased
        pair = even + _autocovariance(series, pieces, lag + 1)
        pooled_pair = 2 - (2 * unbiased - pair) / (within + between)
        if not pooled_pair > 0 or lag + 1 >= length - 3:
            last = max(1 - (unbiased - even) / (within + between), 0.0)
            return 2 * pooled_sum - 1 + last, 2 * own_sum - 1 + last * (own_cap > 0), lag
        pooled_cap = min(pooled_cap, pooled_pair)
        own_cap = min(own_cap, pair / unbiased) if pair > 0 else 0.0
        pooled_sum += pooled_cap
        own_sum += own_cap
    return np.nan, np.nan, 0


@summing_kernel
def _remove_piece_means(series: Floats, pieces: Indices) -> float:
    """Centre each piece on its own mean, and return the variance of those means."""
    draws = first = second = 0.0
    for piece in range(len(pieces)):
        values = series[pieces[piece, 0] : pieces[piece, 1]]
        total = 0.0
        for draw in range(len(values)):
            total += values[draw]
        mean = total / len(values)
        for draw in range(len(values)):
            values[draw] -= mean
        draws, first, second = draws + len(values), first + total, second + total * mean
    return max(second / draws - (first / draws) ** 2, 0.0) * len(pieces) / (len(pieces) - 1)


@summing_kernel
def _autocovariance(series: Floats, pieces: Indices, lag: int) -> float:
    total, draws = 0.0, 0
    for piece in range(len(pieces)):
        start, stop = pieces[piece, 0], pieces[piece, 1]
        early, late = series[start:stop], series[start + lag : stop]
        for draw in range(len(late)):
            total += early[draw] * late[draw]
        draws += stop - start
    return total / draws


@kernel
def _coarsen(series: Floats, pieces: Indices) -> None:
    """Replace each piece by the means of its runs of neighbours, in place."""
    for piece in range(len(pieces)):
        start = pieces[piece, 0]
        runs = (pieces[piece, 1] - start) // _COARSENING
        for run in range(runs):
            total = 0.0
            for offset in range(_COARSENING):
                total += series[start + run * _COARSENING + offset]
            series[start + run] = total / _COARSENING
        pieces[piece, 1] = start + runs
