"""A log density of one number, whose mass must first be found."""

from collections.abc import Callable

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.errors import InputError
from bayesaction.posteriors.distributions.panels import log_heights
from bayesaction.posteriors.distributions.peaks import local_maxima, zoom
from bayesaction.posteriors.distributions.shape import Shape

_MOST_PEAKS = 48
_DISTANCES = 4.0 ** np.arange(-50, 51)[:, np.newaxis]
_FLANKS = np.array([0, -1, 1, -4, 4, -16, 16, -256, 256])[:, np.newaxis]


class LineShape(Shape):
    """`function` takes (points, 1), and is called only strictly between the bounds. `scan` is how many to try."""

    normalised = False

    def __init__(
        self, function: Callable[[Floats], Floats], low: float, high: float, starts: Floats, scan: int
    ) -> None:
        self.function, self.low, self.high, self.starts, self.scan = function, low, high, starts, scan

    def support(self) -> tuple[Floats, Floats]:
        return np.array([self.low]), np.array([self.high])

    def log_density(self, points: Floats) -> Floats:
        heights, inside = np.full(points.shape, -np.inf), (points > self.low) & (points < self.high)
        heights[inside] = self.function(points[inside][:, np.newaxis])
        return heights

    def _heights(self, points: Floats) -> Floats:
        heights = log_heights(self, points)
        return np.where(heights < np.inf, heights, -np.inf)

    def _scanned(self) -> Floats:
        """Even steps between finite bounds, and even ratios away from zero and from each bound."""
        distances = np.r_[np.geomspace(1e-30, 1e30, self.scan // 16), np.geomspace(1e-2, 1e6, self.scan // 2)]
        origins = {0.0, *(end for end in (self.low, self.high) if np.isfinite(end))}
        points = [origin + sign * distances for origin in origins for sign in (-1, 1)]
        span = (self.low, self.high) if np.isfinite(self.high - self.low) else (-100.0, 100.0)
        scanned = np.unique(np.concatenate([*points, np.linspace(*span, self.scan // 2 + 1), self.starts]))
        return scanned[(scanned > self.low) & (scanned < self.high)]

    def landmarks(self) -> Floats:
        points = self._scanned()
        heights = self._heights(points[:, np.newaxis])[:, 0]
        if not (heights > -np.inf).any():
            raise InputError(
                "The log density is minus infinity or NaN at every point tried. Add up logs, and do not take the "
                "log of a product, which underflows; or narrow the bounds, or give starts= near the mass."
            )
        # Rounding makes ripples on a level stretch, and they must not pass for peaks.
        ripple = max(1e-7, 1e3 * np.spacing(abs(heights.max())))
        changes = np.flatnonzero(np.diff(np.round(heights / ripple), prepend=np.nan) != 0)
        tops = local_maxima(heights[changes, np.newaxis], _MOST_PEAKS, within=np.inf)[:, 0]
        before, after = np.maximum(changes[tops] - 1, 0), np.append(changes, len(points) - 1)[tops + 1]
        peaks, levels = (each[:, 0] for each in zoom(self._heights, points[before, None], points[after, None]))
        missed = levels < heights[changes[tops]]
        peaks, levels = np.where(missed, points[changes[tops]], peaks), np.maximum(levels, heights[changes[tops]])

        around = peaks + np.stack([-_DISTANCES, _DISTANCES])
        fall = self._heights(around[..., np.newaxis])[..., 0]
        widths = _DISTANCES[np.logical_and.accumulate(fall > levels - 2, axis=1).sum(axis=1).max(axis=0) - 1, 0]
        masses = levels + np.log(widths)
        marks = (peaks + widths * _FLANKS)[:, masses > masses.max() - 200]
        quartiles = _quartiles(np.r_[points, around.ravel()], np.r_[heights, fall.ravel()])
        column: Floats = np.r_[quartiles, marks.ravel()][:, np.newaxis]
        return column


def _quartiles(points: Floats, heights: Floats) -> Floats:
    order = np.argsort(points)
    points, density = points[order], np.exp(heights[order] - heights.max())
    mass = np.r_[0.0, (np.diff(points) * np.minimum(density[1:], density[:-1])).cumsum()]
    quartiles: Floats = np.interp(mass[-1] * np.array([0.25, 0.5, 0.75]), mass, points)
    return quartiles
