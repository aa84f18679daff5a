"""The highest point of each cell's density, and how well the draws place it."""

from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Floats, Indices, Mask
from bayesaction.kernels import peak_fits as fits
from bayesaction.kernels.peak_bins import CENTRE, MASS, VARIANCE, WIDTH
from bayesaction.kernels.peak_hills import find_hills
from bayesaction.kernels.peak_noise import drifting
from bayesaction.posteriors.modes.histograms import Histograms

# A model's weight is exp(-(a·misfit + b·terms + c·handicap)). The estimate favours simple models, which have
# little variance. Their bias is what their own errors leave out, so the error listens to all that fit.
_FOR_ESTIMATE = np.array([0.27, 1.4, 1.0])
_FOR_ERROR = np.array([0.25, 0.5, 0.5])
_ERROR_MARGIN = 1.35  # The least that covers a lopsided triangle and a shoulder, the hardest of the tuning shapes.
RIVAL_WITHIN = 2.5  # Standard errors of the difference in height.
_FEWEST_BINS = 8
_ON_BOUND = 0.65  # The weight of models that puts the peak exactly on the least or greatest draw.


class Peaks(NamedTuple):
    location: Floats
    height: Floats
    mcse: Floats
    rival: Floats
    unresolved: Mask


def find_peaks(histograms: Histograms) -> Peaks:
    counts, bins, _, ends = histograms
    hills = np.empty((counts.sum(), 6), np.intp)
    hills = hills[: find_hills(counts, bins, hills)]
    location, mcse, log_height, height_variance = _tops(histograms, hills)

    order = np.lexsort((-log_height, hills[:, 0]))
    first = np.searchsorted(hills[:, 0], np.arange(len(counts)))
    best, second = order[first], order[np.minimum(first + 1, len(hills) - 1)]
    lead = (log_height[best] - log_height[second]) / np.sqrt(height_variance[best] + height_variance[second])
    rivalled = (second != best) & (hills[second, 0] == hills[best, 0]) & (lead < RIVAL_WITHIN)
    # At a dead heat, the other peak lies just inside the 95% interval.
    jump = np.abs(location[second] - location[best]) * np.exp(-(lead**2) / 8) / 1.96
    return Peaks(
        np.clip(location[best], ends[:, 0], ends[:, 1]),
        np.exp(log_height[best]),
        np.where(rivalled, np.hypot(mcse[best], jump), mcse[best]),
        np.where(rivalled & (hills[second, 5] != hills[best, 5]), location[second], np.nan),
        counts < _FEWEST_BINS,
    )


def _tops(histograms: Histograms, hills: Indices) -> tuple[Floats, Floats, Floats, Floats]:
    """Each hill's peak and its error, and the log of its height with that log's variance."""
    counts, bins, batches, ends = histograms
    own, positions = bins[hills[:, 0]], np.arange(bins.shape[2])
    on_hill, on_top = ((hills[:, [side]] <= positions) & (positions < hills[:, [side + 1]]) for side in (1, 3))
    origin = (own[:, CENTRE] * own[:, MASS]).sum(axis=1, where=on_top) / own[:, MASS].sum(axis=1, where=on_top)
    unit = own[:, WIDTH].sum(axis=1, where=on_top)

    models = np.zeros((len(hills), fits.MOST_MODELS, 9))
    models[:, :, fits.MISFIT] = np.inf
    models = models[:, : fits.fit_hills(hills, counts, bins, ends, np.column_stack([origin, unit]), models)]
    bounds = (ends[hills[:, 0]] - origin[:, np.newaxis]) / unit[:, np.newaxis]
    on_bound = np.abs(models[:, :, fits.LOCATION, np.newaxis] - bounds[:, np.newaxis]) < 1e-9
    fitted = models[:, :, [fits.LOCATION, fits.LOG_HEIGHT, fits.SHARE_BELOW]]
    estimates = np.concatenate([fitted, on_bound.astype(np.float64)], axis=2)
    estimates[:, :, 0] = np.arcsinh(estimates[:, :, 0])  # So that a stray model far out in a tail has little pull.
    location, log_height, log_below, at_least, at_greatest = _average(models, _FOR_ESTIMATE, estimates)
    location = np.where(
        at_least > _ON_BOUND, bounds[:, 0], np.where(at_greatest > _ON_BOUND, bounds[:, 1], np.sinh(location))
    )
    misses = [
        models[:, :, fits.SPREAD] + (models[:, :, fits.LOCATION] - location[:, np.newaxis]) ** 2,
        models[:, :, fits.HEIGHT_VARIANCE] + (models[:, :, fits.LOG_HEIGHT] - log_height[:, np.newaxis]) ** 2,
        models[:, :, fits.REACH],
    ]
    variance, height_variance, reach = _average(models, _FOR_ERROR, np.stack(misses, axis=2))

    factors = np.ones((len(hills), 2))
    drifting(hills, bins, batches, np.exp(log_below), np.ascontiguousarray(reach), factors)
    tilt, sway = np.maximum(factors, 1).T
    # Chains that seldom cross between hills leave the hills' masses, and so their heights, uncertain.
    mass = own[:, MASS].sum(axis=1, where=on_hill)
    mass_variance = (own[:, VARIANCE] * own[:, MASS] ** 2).sum(axis=1, where=on_hill) / mass**2
    mcse = _ERROR_MARGIN * unit * np.sqrt(variance * tilt)
    return origin + unit * location, mcse, log_height, height_variance + (sway - 1) * (1 - mass) * mass_variance


def _average(models: Floats, prices: Floats, quantities: Floats) -> Floats:
    """The weighted means of (hills, models, k) quantities, shaped (k, hills)."""
    costs = np.einsum("hmk,k->hm", models[:, :, : len(prices)], prices)
    weights = np.exp(costs.min(axis=1, keepdims=True) - costs)
    means: Floats = np.einsum("hm,hmk->kh", weights, quantities) / weights.sum(axis=1)
    return means
