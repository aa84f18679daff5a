"""One component's density, from lattices whose first coordinate follows that component."""

import math

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.posteriors.distributions.cubature import FELT, FURTHEST, TOLERANCE, Lattice, log_total
from bayesaction.posteriors.distributions.shape import Shape
from bayesaction.posteriors.distributions.unbounding import Unbounding

_FLANKS = np.array([-0.7, 0, 0.7, -3, 3, -10, 10])


class _Profile:
    """One lattice's part of the log density in free coordinates, as far out as its other axes were long enough."""

    def __init__(self, lattice: Lattice, component: int, log_unit: float) -> None:
        from scipy.interpolate import PchipInterpolator, make_interp_spline

        self.centre, self.width = lattice.centre[component], lattice.axes[component, 0]
        ticks, top = lattice.ticks[0], lattice.log_weights.max()
        step, sums = ticks[1] - ticks[0], np.exp(lattice.log_weights - top).reshape(len(ticks), -1).sum(axis=1)
        logs = np.log(np.maximum(sums, 1e-30))
        first, last = np.flatnonzero((logs > FELT + 20) & (np.abs(ticks) <= FURTHEST - 8))[[0, -1]]
        # A density that fades goes on; one that stops dead does so halfway to the next tick.
        self.fades = logs[[first, last]] < -15
        kept = slice(min(first, last - 1), last + 1)
        ticks, logs = ticks[kept], logs[kept] + (top - log_unit - math.log(step))
        smooth = len(ticks) > 6 and lattice.error < 10 * TOLERANCE and logs.min() > logs.max() + 1.3 * FELT
        self.curve = make_interp_spline(ticks, logs, 5) if smooth else PchipInterpolator(ticks, logs)
        self.span = ticks[[0, -1]]
        self.ends = self.centre + self.width * np.sinh(self.span + np.where(self.fades, 0, [-step / 2, step / 2]))

    def __call__(self, free: Floats) -> Floats:
        logs = self.curve(np.clip(np.arcsinh((free - self.centre) / self.width), *self.span))
        logs -= np.log(np.hypot(free - self.centre, self.width))
        return np.where((free >= self.ends[0]) & (free <= self.ends[1]), logs, -np.inf)


class MarginalShape(Shape):
    normalised = False

    def __init__(self, lattices: list[Lattice], component: int, box: Unbounding) -> None:
        total, self.box = log_total(lattices), box
        self.profiles = [_Profile(each, component, total) for each in lattices]
        self.outermost = (
            min(self.profiles, key=lambda each: each.ends[0]),
            max(self.profiles, key=lambda each: each.ends[1]),
        )

    def support(self) -> tuple[Floats, Floats]:
        return self.box

    def landmarks(self) -> Floats:
        return self.box.bounded(np.concatenate([each.centre + each.width * _FLANKS for each in self.profiles])[:, None])

    def log_density(self, points: Floats) -> Floats:
        free = self.box.free(points[..., np.newaxis])[..., 0]
        logs = np.logaddexp.reduce([profile(free) for profile in self.profiles])
        for side, profile in enumerate(self.outermost):
            beyond = (free > profile.ends[1]) if side else (free < profile.ends[0])
            if profile.fades[side] and beyond.any():
                logs[beyond] = self._continued(profile, profile.ends[side], free[beyond])
        heights: Floats = logs - self.box.log_stretch(points[..., np.newaxis])
        return heights

    def _continued(self, profile: _Profile, end: float, free: Floats) -> Floats:
        """Fits a - b·rᵏ in the distance r to the last stretch: k is 2 for a normal tail, and 0 for a power law."""
        away = end - profile.centre
        if np.isfinite(self.box).any():  # The free coordinate is a log distance already.
            stride, beyond = abs(away) / 10, np.abs(free - end)
            last = end - away * np.arange(3) / 10
        else:
            stride, beyond = max(math.log(abs(away) / profile.width) / 10, 0.1), np.log((free - profile.centre) / away)
            last = end + away * np.expm1(-stride * np.arange(3))
        logs = profile(last)
        outer, inner = np.maximum(np.diff(logs), 1e-9)
        power = math.log(outer / inner) / stride
        power = 1.0 if 0.8 < power < 1 else power  # A polynomial factor must not turn an exponential tail heavy.
        steps = np.expm1(power * beyond) / -math.expm1(-power * stride) if power * stride > 0.01 else beyond / stride
        continued: Floats = logs[0] - outer * steps
        return continued
