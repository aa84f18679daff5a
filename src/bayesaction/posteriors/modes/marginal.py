"""The mode of each cell's draws: counted where values recur, else the peak of their density."""

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.posteriors.modes.histograms import make_histograms
from bayesaction.posteriors.modes.mode import Mode
from bayesaction.posteriors.modes.peaks import find_peaks
from bayesaction.posteriors.modes.tallies import Tally, count, make_tally
from bayesaction.posteriors.sampling import Sampling


def marginal_mode(values: Floats, weights: Floats | None, sampling: Sampling | None, discrete: bool | None) -> Mode:
    """The mode of each row of (cells, draws) values."""
    tally = make_tally(values, weights, sampling)
    frequent = count(tally, always=bool(discrete))
    leaders, probability, others, whole, _ = frequent
    mcse = frequent.mcse(leaders)
    # Even when told that θ is continuous, a single value leaves nothing to smooth.
    smoothed = tally.sizes > 1 if discrete is False else np.isnan(leaders[:, 0])
    counted = Mode(leaders[:, 0], probability, others=others, mcse=mcse, runners_up=leaders[:, 1:])
    if not smoothed.any():
        return counted

    cells = np.flatnonzero(smoothed)
    peaks = find_peaks(make_histograms(tally, cells))
    density, rival = np.full((2, len(values)), np.nan)
    unresolved = np.zeros(len(values), bool)
    leaders[cells], probability[cells] = np.nan, 0.0
    leaders[cells, 0], density[cells], mcse[cells], rival[cells], unresolved[cells] = peaks
    if discrete is None:
        _keep_whole(tally, cells[whole[cells]], leaders[:, 0], probability, rival, mcse)
    others = None if discrete is False else others
    return counted._replace(density=density, others=others, rival=rival, unresolved=unresolved)


def _keep_whole(tally: Tally, cells: Indices, peak: Floats, probability: Floats, rival: Floats, mcse: Floats) -> None:
    """Move these cells' peaks to the nearest number that the draws could take, such as a multiple of 10."""
    for cell in cells:
        values, masses = tally.table[cell, :2, : tally.sizes[cell]]
        step = np.gcd.reduce(np.diff(values).astype(np.int64))
        peak[cell], rival[cell] = values[0] + step * np.round((np.array([peak[cell], rival[cell]]) - values[0]) / step)
        probability[cell] = masses[values == peak[cell]].sum()
        mcse[cell] = np.hypot(mcse[cell], step / np.sqrt(12))
