"""How heavy the tail of a series is."""

import numpy as np

from bayesaction.arrays import Floats, Indices

_FEWEST_IN_TAIL = 5
_CLEARLY_LIGHT = 0.25


@np.errstate(all="ignore")
def tail_indices(series: Floats) -> tuple[Floats, Indices]:
    """The Pareto index of each row, or 0 where it has no heavy tail; and the number of draws behind it."""
    draws = series.shape[1]
    most = min(int(min(draws / 5, 3 * draws**0.5)) + 1, draws)
    # From the median, since the heaviest tails drag the mean away from every ordinary draw.
    sizes = np.abs(series - np.partition(series, draws // 2)[:, draws // 2, np.newaxis])
    tail = np.sort(np.partition(sizes, -most)[:, -most:])[:, ::-1]
    count = np.minimum(most - 1, np.count_nonzero(sizes, axis=1) // 2)  # Most of CVaR's terms are equal.
    threshold, shoulder = np.take_along_axis(tail, np.stack([count, np.minimum(1 + count // 10, count)], 1), 1).T
    beyond = np.maximum(tail / threshold[:, np.newaxis], 1)

    logs = np.log(beyond)
    first, second = logs.sum(axis=1) / count, np.square(logs).sum(axis=1) / count
    # Hill's estimate alone is far too high where the threshold lies near the centre; Dekkers's moment one is less so.
    index = np.minimum(first, first + 1 - 0.5 / (1 - first**2 / second))
    # That from L-moments is noisier, but no shift can mislead it.
    contrast = 1 - 2 * np.arange(most) / (count[:, np.newaxis] - 1)
    light = 2 - (beyond - 1).sum(axis=1) / ((beyond - 1) * contrast).sum(axis=1) < _CLEARLY_LIGHT
    # A rare event of one size is far from the rest, but has no tail beyond it.
    has_tail = (count >= _FEWEST_IN_TAIL) & (tail[:, 0] >= 1.5 * shoulder) & ~light
    return np.where(has_tail, index, 0.0), count
