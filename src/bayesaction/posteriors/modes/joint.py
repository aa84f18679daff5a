"""The most probable vector among draws, which need not be the vector of marginal modes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Floats, Indices, Mask
from bayesaction.errors import CellError
from bayesaction.posteriors.modes.clouds import Cloud, share_below
from bayesaction.posteriors.modes.marginal import marginal_mode
from bayesaction.posteriors.modes.mode import Mode
from bayesaction.posteriors.modes.peaks import RIVAL_WITHIN
from bayesaction.posteriors.modes.tallies import count, make_tally
from bayesaction.posteriors.sampling import Sampling

MOST_SMOOTHED = 6
_MOST_GROUPS, _MOST_HILLS = 16, 4
_FEWEST_IN_PART, _FEWEST_IN_TUBE = 40, 300
_TUBES = 5


class _Peak(NamedTuple):
    log_height: float
    height_variance: float
    location: Floats
    mcse: Floats
    unresolved: bool


def joint_mode(values: Floats, shares: Floats, sampling: Sampling | None, discrete: bool | None) -> Mode:
    """The mode of one cell's (components, draws) values."""
    smoothed, whole = _smoothed_components(values, shares, sampling, discrete)
    if not smoothed.any():
        return _most_frequent_row(values, shares, sampling)
    if smoothed.sum() > MOST_SMOOTHED:
        raise CellError(
            f"{{cell}} has {smoothed.sum()} continuous components, and draws show a joint peak in {MOST_SMOOTHED} at "
            "most. Pass the log density itself, as LogDensity(function, bounds), or leave out joint=True to get "
            "each component's own mode.",
            0,
        )
    peaks = sorted(_peaks(values, shares, sampling, smoothed), key=lambda peak: -peak.log_height)
    best, rival = peaks[0], np.full(len(values), np.nan)
    for other in peaks[1:2]:
        if best.log_height - other.log_height < RIVAL_WITHIN * np.sqrt(best.height_variance + other.height_variance):
            rival = other.location
    location, rival = (np.where(whole, np.round(each), each) for each in (best.location, rival))
    probability = shares[(location == values.T).all(axis=1)].sum() if whole.all() else 0.0
    return Mode(
        location[np.newaxis],
        np.array([probability]),
        np.exp([best.log_height]),
        mcse=np.fmax(best.mcse, np.abs(rival - location) / 1.96)[np.newaxis],
        rival=rival[np.newaxis],
        unresolved=np.array([best.unresolved]),
    )


def joint_density(values: Floats, shares: Floats, sampling: Sampling | None, point: Floats) -> float:
    smoothed, _ = _smoothed_components(values, shares, sampling, None)
    if not smoothed.any():  # A density is wanted of values that could have been counted.
        smoothed, _ = _smoothed_components(values, shares, sampling, False)
    shares = shares * (point[~smoothed] == values[~smoothed].T).all(axis=1)
    held = values[:, shares > 0]
    if not (smoothed.any() and held.size and (held.min(axis=1) <= point).all() and (point <= held.max(axis=1)).all()):
        return 0.0
    cloud = Cloud.of(values[smoothed], shares)
    return float(np.exp(cloud.log_density(cloud.place(point[smoothed]))[0])) if len(cloud.u) else 0.0


def _smoothed_components(
    values: Floats, shares: Floats, sampling: Sampling | None, discrete: bool | None
) -> tuple[Mask, Mask]:
    """Which components call for smoothing, and which must stay whole."""
    tally = make_tally(values, shares[np.newaxis], sampling)
    counted = count(tally, always=bool(discrete))
    if discrete is False:
        return tally.sizes > 1, np.zeros(len(values), bool)
    smoothed = np.isnan(counted.leaders[:, 0])
    return smoothed & ~counted.whole if smoothed.sum() > MOST_SMOOTHED else smoothed, counted.whole


def _distinct_rows(values: Floats) -> tuple[Floats, Indices]:
    """The distinct vectors in sorted order, and each draw's place among them."""
    order = np.lexsort(values[::-1]) if len(values) else np.arange(values.shape[1])
    first = np.r_[True, (np.diff(values[:, order]) != 0).any(axis=0)]
    places = np.empty_like(order)
    places[order] = np.cumsum(first) - 1
    return values[:, order[first]].T, places


def _most_frequent_row(values: Floats, shares: Floats, sampling: Sampling | None) -> Mode:
    rows, places = _distinct_rows(values)
    counted = count(make_tally(places[np.newaxis].astype(np.float64), shares[np.newaxis], sampling), always=True)
    leaders = np.vstack([rows, np.full(len(values), np.nan)])[np.nan_to_num(counted.leaders, nan=-1).astype(np.intp)]
    if counted.others is not None:
        counted.others[0] = rows[counted.others[0].astype(np.intp)]
    # Among very many possible vectors, the most frequent may be any that came up a few times.
    scarce = sampling is not None and len(rows) > 50 and np.sum(places == counted.leaders[0, 0]) < 5
    return Mode(
        leaders[:, 0],
        counted.probability,
        others=counted.others,
        mcse=counted.mcse(leaders),
        runners_up=leaders[:, 1:],
        unresolved=np.array([scarce]),
    )


def _peaks(values: Floats, shares: Floats, sampling: Sampling | None, smoothed: Mask) -> Iterator[_Peak]:
    """The top of each hill, within each frequent combination of the counted components."""
    rows, groups = _distinct_rows(values[~smoothed])
    for group in _large_parts(groups, shares, _MOST_GROUPS):
        in_group = shares * (groups == group)
        cloud = Cloud.of(values[smoothed], in_group)
        hills = cloud.hills() if len(cloud.u) else np.zeros_like(groups)
        for hill in _large_parts(hills, in_group, _MOST_HILLS):
            part = Cloud.of(values[smoothed], in_group * (hills == hill)) if hills.any() else cloud
            place, error, unresolved = _top(part, sampling)
            held = values[smoothed][:, part.shares > 0]
            location, mcse = np.zeros((2, len(values)))
            location[~smoothed] = rows[group]
            location[smoothed] = np.clip(part.centre + part.axes @ place, held.min(axis=1), held.max(axis=1))
            mcse[smoothed] = np.hypot.reduce(part.axes * error, axis=1, initial=0.0)
            yield _Peak(*part.log_density(place), location, mcse, unresolved)


def _large_parts(parts: Indices, shares: Floats, most: int) -> Indices:
    """The parts with most mass, leaving out any but the first that have too few draws to show a peak."""
    order = np.argsort(-np.bincount(parts, shares), kind="stable")[:most]
    large: Mask = (np.bincount(parts, shares > 0)[order] >= _FEWEST_IN_PART) | (order == order[0])
    return order[large]


def _top(cloud: Cloud, sampling: Sampling | None) -> tuple[Floats, Floats, bool]:
    """Move along each axis in turn to the peak of the draws in a tube around it, for ever narrower tubes.

    A wide tube has little noise and is right for elliptical or independent components. A narrow one is right
    for any shape. The widest that agrees with all narrower ones is taken (Lepski's rule).
    """
    rank, size = len(cloud.u), cloud.effective_size()
    narrow = rank > 1 and size > 2 * _FEWEST_IN_TUBE
    levels = np.geomspace(1, max(_FEWEST_IN_TUBE / size, size**-0.4), _TUBES) if narrow else np.ones(1)
    places, errors = np.zeros((2, len(levels), rank))
    place, unresolved = np.zeros(rank), rank == 0 or (rank > 1 and not narrow)
    for tube, level in enumerate(levels):
        for axis in list(range(rank)) * (2 if tube else 1):
            weights = cloud.shares
            if tube:
                distances = (np.delete(cloud.u - place[:, np.newaxis], axis, axis=0) ** 2).sum(axis=0)
                radius = 1.5 * share_below(distances, weights, level) + 1e-300
                weights = weights * np.maximum(1 - distances / radius, 0)
            found = marginal_mode(cloud.u[axis : axis + 1], weights[np.newaxis], sampling, discrete=False)
            place[axis], errors[tube, axis] = found.location[0], 0.0 if found.mcse is None else found.mcse[0]
            unresolved |= not tube and (found.unresolved is None or bool(found.unresolved[0]))
        places[tube] = place
    agrees = [(np.abs(places[tube:] - places[tube]) <= 0.85 * errors[tube:]).all() for tube in range(len(levels))]
    chosen = agrees.index(True)
    # Bias that is left shows in the moves to the next tube and from the last.
    moves = np.abs(places[max(chosen - 1, 0) : chosen + 3] - places[chosen]).max(axis=0)
    return places[chosen], np.hypot(errors[chosen], moves), unresolved
