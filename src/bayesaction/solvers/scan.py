"""Where a search over one number looks first."""

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.posteriors.base import Posterior

_MARGIN = 0.25


def first_scan(
    posterior: Posterior, low: Floats, high: Floats, count: int, whole: bool, among_atoms: int = 0
) -> Floats:
    """Sorted actions, `count` for each cell of a tile: half at θ's landmarks, and half spread evenly.

    A side with no bound reaches a little beyond θ's range, but not across zero, where many losses are undefined.
    """
    landmarks = posterior.landmarks(count // 2)
    if among_atoms and (np.diff(landmarks, axis=1) == 0).sum() > 0.2 * landmarks.size:
        # Atoms make narrow wells, with no slope to follow. A window that just spans two has its well midway.
        count, middles = among_atoms, landmarks[:, :-1] + np.diff(landmarks, axis=1) / 2
        landmarks = np.sort(np.concatenate([landmarks, middles], axis=1), axis=1)
    repeated = np.diff(landmarks, axis=1, prepend=-np.inf) == 0
    least, greatest = landmarks[:, 0], landmarks[:, -1]
    span = np.where(greatest > least, greatest - least, np.maximum(np.abs(least), 1.0))
    below = np.where(least > 0, np.maximum(least - _MARGIN * span, least / 2), least - _MARGIN * span * (least < 0))
    above = np.where(greatest < 0, np.minimum(greatest + _MARGIN * span, greatest / 2), greatest + _MARGIN * span)
    start = np.where(np.isfinite(low), low, np.where(below < high, below, high - span))
    stop = np.where(np.isfinite(high), high, np.where(above > start, above, start + span))

    # A landmark that is outside the range, or repeats the last, gives its place to an even point.
    spare = np.linspace(start, stop, landmarks.shape[1] + 3, axis=1)[:, 1:-2]
    inside = (landmarks >= start[:, np.newaxis]) & (landmarks <= stop[:, np.newaxis])
    inside &= ~repeated
    even = np.linspace(start, stop, count - landmarks.shape[1], axis=1)
    scan = np.concatenate([np.where(inside, landmarks, spare), even], axis=1)
    order = scan.argsort(axis=1)
    scan = np.take_along_axis(scan, order, 1)
    # Two actions that differ by rounding would give a false slope. The landmark stays: it may be an atom.
    twins = np.diff(scan, axis=1) < 1e-9 * np.minimum(span, stop - start)[:, np.newaxis]
    kept = np.where(order[:, :-1] < order[:, 1:], scan[:, :-1], scan[:, 1:])
    scan[:, :-1][twins] = scan[:, 1:][twins] = kept[twins]
    feasible: Floats = np.clip(np.round(scan) if whole else scan, low[:, np.newaxis], high[:, np.newaxis])
    return feasible
