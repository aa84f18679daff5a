"""A log density of several numbers."""

from collections.abc import Iterable
from functools import cached_property, partial

import numpy as np

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.errors import InputError
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.distributions.cubature import (
    FELT,
    FURTHEST,
    TOLERANCE,
    Heights,
    Lattice,
    log_total,
    settle,
    sheared,
    whitening,
)
from bayesaction.posteriors.distributions.joint import Joint, Nodes
from bayesaction.posteriors.distributions.marginal import MarginalShape
from bayesaction.posteriors.distributions.several import side_by_side
from bayesaction.posteriors.distributions.unbounding import Unbounding
from bayesaction.posteriors.distributions.univariate import Univariate
from bayesaction.posteriors.modes.climbing import climb
from bayesaction.posteriors.modes.mode import Mode

MOST_INTEGRATED = 3
_WORST_ERROR = 0.02  # Of a lattice half as fine. Only a density with jumps comes near it.
_CLIMBS = 12


class JointDensity(Joint):
    """Each peak has a lattice of its own, and a smooth share of the density. `budget` is the points in a lattice."""

    def __init__(self, function: Heights, box: Unbounding, starts: Floats, budget: int) -> None:
        self.function, self.box, self.starts, self.budget = function, box, starts, budget
        self.event_shape = box.low.shape
        self._settled: dict[int, list[Lattice]] = {}

    def support(self) -> tuple[Floats, Floats]:
        return self.box.low[np.newaxis], self.box.high[np.newaxis]

    def _free_height(self, free: Floats) -> Floats:
        points = self.box.bounded(free)
        heights = self.box.log_stretch(points)
        inside = np.isfinite(heights)
        heights[inside] += self.function(points if inside.all() else points[inside])
        return np.where(heights < np.inf, heights, -np.inf)

    @cached_property
    def _candidates(self) -> Floats:
        """The user's starts, and points spread over many scales."""
        generator, count = np.random.default_rng(0), min(self.budget // 64, 1 << 13)
        spread = generator.logistic(size=(count, *self.event_shape))
        scales = 10 ** generator.triangular(-2, 0, 4, (count, 1))
        walls = np.isfinite(self.box.low).astype(int) + np.isfinite(self.box.high)
        free = spread * np.choose(walls, [scales, np.minimum(scales, 3), 1.0])
        candidates: Floats = np.r_[self.starts, self.box.bounded(free)]
        return candidates

    @cached_property
    def _hills(self) -> tuple[Floats, Floats, Floats]:
        """In free coordinates: each peak that has any mass, its whitening and its log height."""
        if len(self.box.low) > MOST_INTEGRATED:
            raise InputError(
                f"A joint density is integrated in at most {MOST_INTEGRATED} dimensions, not {len(self.box.low)}. "
                'Only its mode can be found, with "zero_one". For any other loss, sample it and pass the draws.'
            )
        free = self.box.free(self._candidates)
        peaks, heights, _ = climb(self._free_height, free[np.isfinite(free).all(axis=1)], 1.0, starts=_CLIMBS)
        axes = np.array([whitening(self._free_height, peak) for peak in peaks])
        masses = heights + np.linalg.slogdet(axes)[1]
        kept: list[int] = []
        for index in np.flatnonzero(masses > masses.max() - 30):
            if all(np.square(np.linalg.solve(axes[each], peaks[index] - peaks[each])).sum() > 0.01 for each in kept):
                kept.append(int(index))
        return peaks[kept], axes[kept], heights[kept]

    def _share_of(self, hill: int, free: Floats) -> Floats:
        peaks, axes, tops = self._hills
        if len(peaks) == 1:
            return self._free_height(free)
        scores = (free - peaks[:, np.newaxis]) @ np.linalg.inv(axes).transpose(0, 2, 1)
        claims = tops[:, np.newaxis] - 16 * np.log1p(np.einsum("hpd,hpd->hp", scores, scores) / 16)
        claims -= claims.max(axis=0)
        share: Floats = self._free_height(free) + claims[hill] - np.log(np.exp(claims).sum(axis=0))
        return share

    @np.errstate(all="ignore")
    def _lattices(self, component: int) -> list[Lattice]:
        if component not in self._settled:
            hills = enumerate(zip(*self._hills[:2], strict=True))
            found = [settle(partial(self._share_of, hill), *frame, component, self.budget) for hill, frame in hills]
            total = log_total(found)
            shares = np.exp([log_total([each]) - total for each in found])
            rims = [each.log_weights[_rim(each.log_weights, np.ix_(*each.ticks))] for each in found]
            if np.exp(np.concatenate(rims) - total).sum() > 1e-3:
                raise InputError("The log density has an infinite integral. Use a proper prior, or narrower bounds.")
            if not shares @ [each.error for each in found] < _WORST_ERROR:
                raise InputError(
                    "The log density is too rough, or its mass too thin and curved, to integrate. Let it take "
                    "many points at once, reparametrise it, or sample it and pass the draws."
                )
            self._settled[component] = found
        return self._settled[component]

    @np.errstate(all="ignore")
    def make_nodes(self) -> Nodes:
        lattices, parts = self._lattices(0), []
        for hill, lattice in enumerate(lattices):
            needlessly_fine = lattice.log_weights.size > 1 << 20 and lattice.error < TOLERANCE
            ticks, volume = sheared([each[:: 2 if needlessly_fine else 1] for each in lattice.ticks])
            free = lattice.centre + np.sinh(ticks) @ lattice.axes.T
            logs = self._share_of(hill, free) + np.log(np.cosh(ticks)).sum(axis=1)
            kept = logs > logs.max() + FELT
            weights = np.exp(logs[kept] + np.log(volume) + np.linalg.slogdet(lattice.axes)[1] - log_total(lattices))
            parts.append((self.box.bounded(free[kept]), weights, _rim(logs, ticks.T)[kept]))
        return Nodes(*map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def _marginals(self) -> Posterior:
        walls = [Unbounding(low, high) for low, high in zip(self.box.low[:, None], self.box.high[:, None], strict=True)]
        return side_by_side([Univariate(MarginalShape(self._lattices(at), at, box)) for at, box in enumerate(walls)])

    def marginals(self) -> Posterior:
        return self._marginals

    def _normalised(self, log_heights: Floats) -> Floats:
        """NaN where the density cannot be integrated, which does not stand in the way of its mode."""
        try:
            return np.exp(log_heights - log_total(self._lattices(0)))
        except InputError:
            return np.full(1, np.nan)

    def density(self, point: Array) -> Floats:
        inside = ((point >= self.box.low) & (point <= self.box.high)).all()
        return self._normalised(np.fmax(self.function(point), -np.inf) if inside else np.full(1, -np.inf))

    def mode(self, discrete: bool | None, joint: bool | None) -> Mode:
        if discrete:
            raise InputError("A LogDensity is continuous, so ZeroOne(discrete=True) cannot apply. Leave it out.")
        scale = np.ptp(self.starts, axis=0) if len(self.starts) > 1 else np.zeros(self.event_shape)
        scale = np.where(scale > 0, scale, np.minimum(self.box.high - self.box.low, 1.0))
        peaks, heights, tied = climb(self.function, self._candidates, scale, self.box.low, self.box.high, _CLIMBS)
        others = np.full(1, None)
        others[0] = peaks[1:tied] if tied > 1 else None
        return Mode(peaks[:1], np.zeros(1), self._normalised(heights[:1]), others)


def _rim(log_weights: Floats, coordinates: Iterable[Floats]) -> Mask:
    rim: Mask = log_weights < log_weights.max() + FELT + 10
    for ticks in coordinates:
        rim |= np.abs(ticks) > FURTHEST - 4
    return rim
