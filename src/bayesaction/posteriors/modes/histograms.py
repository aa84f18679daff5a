"""Histograms of a tile's cells, with the noise of each bin."""

from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.peak_bins import CENTRE, MASS, VARIANCE, WIDTH, fill_histograms, most_bins
from bayesaction.kernels.peak_noise import BLOCKS, clumping
from bayesaction.posteriors.modes.tallies import Tally

_BATCHES = 32
# More than a chain with autocorrelation 0.98 shows. Draws that were sorted would otherwise be blurred flat.
_MOST_CLUMPING = 6.0


class Histograms(NamedTuple):
    counts: Indices
    bins: Floats
    batches: Floats
    """Each bin's mass in each batch of the draws; no batches where their order says nothing."""
    ends: Floats

    def density(self, point: Floats) -> Floats:
        """A rough height at one point for each histogram, from the sixth of the bins nearest to it."""
        positions = np.arange(self.bins.shape[2])
        position = [
            np.interp(at, bins[CENTRE, :count], positions[:count])
            for at, bins, count in zip(point, self.bins, self.counts, strict=True)
        ]
        distance = np.subtract.outer(position, positions) / np.maximum(self.counts / 12, 1.5)[:, np.newaxis]
        weight = np.maximum(1 - distance**2, 0) ** 2 * self.bins[:, MASS]
        heights = np.divide(self.bins[:, MASS], self.bins[:, WIDTH], out=np.ones(weight.shape), where=weight > 0)
        height = np.exp((weight * np.log(heights)).sum(axis=1) / weight.sum(axis=1))
        # A gap is a bin or two, which its neighbours would fill in.
        height = np.minimum(height, 2 * heights[np.arange(len(point)), np.round(position).astype(np.intp)])
        return np.where((self.ends[:, 0] <= point) & (point <= self.ends[:, 1]), height, 0.0)


def make_histograms(tally: Tally, cells: Indices) -> Histograms:
    draws = tally.places.shape[1]
    batch_count = _BATCHES if tally.ordered and draws >= 4 * _BATCHES else 0
    bins, ends = np.zeros((len(cells), 4, most_bins(float(draws)))), np.empty((len(cells), 2))
    batches = np.zeros((len(cells), batch_count, bins.shape[2]))
    counts = fill_histograms(cells, tally.sizes, tally.table, tally.places, tally.weights, bins, batches, ends)
    if batch_count:
        batches /= batches.sum(axis=(1, 2), keepdims=True)
        ratios = np.ones((len(cells), BLOCKS - 1))
        clumping(counts, bins, batches, ratios)
        # The median ignores the seams of draws that were stacked from several sources.
        bins[:, VARIANCE] *= np.clip(np.sort(ratios)[:, BLOCKS // 2 - 1, np.newaxis], 1, _MOST_CLUMPING)
    return Histograms(counts, bins, batches, ends)
