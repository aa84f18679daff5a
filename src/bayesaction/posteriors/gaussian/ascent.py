"""Climbs many Gaussian mixtures' densities together, by Newton's method on exact derivatives.

A rule's Bayes risk needs the modes of a hundred thousand mixtures. `modes.climbing` knows a density only by its
values, and takes one at a time.
"""

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.posteriors.gaussian.covariance import ROUNDING

_MOST_STEPS = 200


def log_sum(logs: Floats) -> Floats:
    largest = np.nan_to_num(logs.max(axis=1), neginf=0.0)
    with np.errstate(divide="ignore"):
        total: Floats = largest + np.log(np.exp(logs - largest[:, None]).sum(axis=1))
    return total


def ascend(maps: Floats, offsets: Floats, tops: Floats, place: Floats) -> tuple[Floats, Floats]:
    """Maximise the sum of exp(top - |offset + map·place|²/2) by Newton steps within a trusted radius."""

    def survey(rows: Indices, at: Floats) -> tuple[Floats, Floats, Floats]:
        """The log height, the next step, and the narrowest width there."""
        linear = maps[rows]
        scores = offsets[rows] + np.einsum("pkij,pj->pki", linear, at)
        logs = tops[rows] - np.einsum("pki,pki->pk", scores, scores) / 2
        height = log_sum(logs)
        shares, pulls = np.exp(logs - height[:, None]), np.einsum("pkij,pki->pkj", linear, scores)
        slope = -np.einsum("pk,pkj->pj", shares, pulls)
        stacked = (linear * np.sqrt(shares)[..., None, None]).reshape(len(rows), -1, at.shape[1])
        spread = (pulls + slope[:, None]) * np.sqrt(shares)[..., None]
        bends, axes = np.linalg.eigh(stacked.swapaxes(1, 2) @ stacked - spread.swapaxes(1, 2) @ spread)
        # Taking each bend's size alone turns a step towards a trough into one away from it.
        along = np.einsum("pji,pj->pi", axes, slope) / np.maximum(np.abs(bends), 1e-12)
        return height, np.einsum("pij,pj->pi", axes, along), 1 / np.sqrt(np.maximum(bends[:, -1], 1))

    rows, radius = np.arange(len(place)), np.ones(len(place))
    height, step, width = survey(rows, place)
    for _ in range(_MOST_STEPS):
        length = np.linalg.norm(step[rows], axis=1)
        stride = np.minimum(length, radius[rows])
        moving = stride > 1e-12 * width[rows]
        rows, length, stride = rows[moving], length[moving], stride[moving]
        if not len(rows):
            break
        trial = place[rows] + step[rows] * (stride / length)[:, None]
        found = survey(rows, trial)
        better = found[0] >= height[rows] - ROUNDING * (1 + np.abs(height[rows]))
        radius[rows] = np.where(better, np.minimum(2 * stride, 1), stride / 4)
        for kept, new in zip((place, height, step, width), (trial, *found), strict=True):
            kept[rows[better]] = new[better]
    return place, height
