"""The Monte Carlo error of a weighted mean over chains. Every other error is built from this one."""

from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.autocorrelation import describe_series
from bayesaction.posteriors.points import Points
from bayesaction.posteriors.weights import effective_size
from bayesaction.uncertainty.tails import tail_indices

# A tail is fitted only where about this few draws make up the variance.
_FEW_DRAWS = 15
_MOST_WIDENING = 1.3


class MeanError(NamedTuple):
    """One entry for each series."""

    mean: Array
    variance: Floats
    mcse: Floats
    ess: Floats
    rhat: Floats
    """Split R-hat; NaN for independent draws and for a constant series."""
    disagreement: Floats
    """How far the half-chains' means differ beyond their own noise, as a standard normal score."""
    tail_index: Floats
    """The Pareto index where a few draws dominate, else 0. From 1/2 the variance is infinite, from 1 the mean."""
    tail_draws: Floats
    """The effective number of draws behind `tail_index`."""


def mean_error(points: Points, terms: Array) -> MeanError:
    """The mean of (draws, cells, ...) terms on a tile of draws, and its error.

    A weighted mean is a ratio, so its error is that of the plain mean of weight·(term - mean). The
    autocorrelation of that series covers importance weights and Metropolis repeats alike.
    """
    if terms.dtype.kind == "c":
        real, imaginary = mean_error(points, terms.real), mean_error(points, terms.imag)
        noisier = MeanError(*np.where(real.mcse >= imaginary.mcse, real, imaginary))
        return noisier._replace(mean=real.mean + 1j * imaginary.mean, mcse=np.hypot(real.mcse, imaginary.mcse))

    sampling = points.sampling
    assert sampling is not None
    mean = points.tile.average(terms)
    series = np.ascontiguousarray(np.moveaxis(terms, 0, -1), np.float64).reshape(-1, points.size)
    scales, draws, size = _weighting(points, len(series) // points.cells)
    spread, skewness, kurtosis, time, bias, rhat, excess = describe_series(
        series, mean.reshape(-1), scales, sampling.half_chains
    )
    ess = size / time
    mcse = spread * np.sqrt((time + bias) / points.size * draws / np.float64(draws - 1))
    mcse *= _widening(skewness, kurtosis, points.size / time)

    tail_index, tail_size = np.zeros((2, len(series)))
    if len(rows := np.flatnonzero(points.size / np.maximum(time, 1) < _FEW_DRAWS * kurtosis)):
        deviations = series[rows] - mean.reshape(-1, 1)[rows]
        deviations = deviations if scales is None else np.nan_to_num(deviations * scales[rows % len(scales)])
        tail_index[rows], tail_size[rows] = tail_indices(deviations)

    disagreement = _normal_score(excess, max(len(sampling.half_chains) - 1, 1))
    variance = spread**2 if scales is None else points.tile.average((terms - mean) ** 2)
    columns = (variance, mcse, ess, rhat, disagreement, tail_index, tail_size / np.maximum(time, 1))
    return MeanError(mean, *(column.reshape(mean.shape) for column in columns))


def _weighting(points: Points, series_per_cell: int) -> tuple[Floats | None, float, Floats | float]:
    """Weights scaled to average one, the number of draws, and that number as the weights reduce it."""
    assert points.sampling is not None
    if points.tile.weights is None:
        return None, points.size, points.size
    scales, counts = points.tile.shares() * points.size, points.sampling.counts
    if len(scales) > 1:
        scales = scales.repeat(series_per_cell, axis=0)
    if counts is None or not points.sampling.independent:
        return scales, points.size, effective_size(scales)
    # A count of independent draws stands for so many separate ones, not for one heavy one.
    return scales / np.sqrt(np.maximum(counts, 1)), float(counts.sum()), effective_size(scales, counts)


def _widening(skewness: Floats, kurtosis: Floats, ess: Floats) -> Floats:
    """Makes up the coverage that a 95% normal interval loses to skewness and to estimating the variance.

    This is the 1/n term of the Edgeworth expansion of a studentised mean, at 1.96.
    """
    lost = 1.71 + 1.08 * skewness**2 - 0.07 * (kurtosis - 3)
    return np.clip(1 + np.nan_to_num(lost / ess), 1, _MOST_WIDENING)


def _normal_score(variance_ratio: Floats, degrees: int) -> Floats:
    """Wilson and Hilferty's cube root takes a chi-square over its degrees of freedom to a normal."""
    variance = 2 / (9 * degrees)
    score: Floats = (np.cbrt(variance_ratio) - 1 + variance) / variance**0.5
    return score
