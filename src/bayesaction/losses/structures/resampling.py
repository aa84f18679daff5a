"""Where an action follows from many means at once, its error comes from means that more draws might have given."""

from collections.abc import Iterator

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.posteriors.points import Points

SIMULATIONS = 200


def batch_deviations(points: Points, series: Array) -> Floats:
    """Each batch's pull on the mean of a tile's (draws, cells, ...) series, with the batches on the last axis."""
    tile, batches = points.tile, points.batches()
    parts = np.stack([tile.average(series[draws], draws) for draws in batches], axis=-1)
    shares = np.stack([tile.shares()[:, draws].sum(axis=1) for draws in batches], axis=-1)
    shares = shares.reshape(len(shares), *(1,) * (parts.ndim - 2), -1)
    deviations: Floats = parts - shares * parts.sum(axis=-1, keepdims=True)
    return deviations


def plausible_means(means: Floats, deviations: Floats) -> Iterator[Floats]:
    """Student's t about the means, which keeps their correlations. It takes at least two batches."""
    random, batches = np.random.default_rng(0), deviations.shape[-1]
    for _ in range(SIMULATIONS):
        yield means + deviations @ (random.standard_normal(batches) * np.sqrt(batches / random.chisquare(batches - 1)))
