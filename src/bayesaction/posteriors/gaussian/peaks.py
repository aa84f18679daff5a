"""The modes of a batch of real Gaussian mixtures.

The mode is where a shrinking ball holds most probability. So components of the least rank alone compete: an
atom beats any density, and a density on a line beats one on a plane.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesaction.arrays import Array, Floats, Indices, Mask
from bayesaction.posteriors.gaussian.ascent import ascend, log_sum
from bayesaction.posteriors.gaussian.components import Components
from bayesaction.posteriors.gaussian.covariance import ROUNDING
from bayesaction.posteriors.modes.mode import Mode

_BLOCK_VALUES = 1 << 18
_CROSSING_COMPONENTS = 8  # The tallest so many are searched for crossings of their ridges.
_SAME_HEIGHT = 1e-11
_SAME_PEAK = 1e-3  # In standard deviations.
_ON_SUPPORT = 1e-9


@dataclass(eq=False)
class Landscape:
    """The density of the components of least rank, each on its own point, line or plane."""

    mixtures: Components

    @cached_property
    def _factors(self) -> tuple[Floats, Floats, Indices]:
        """Left inverses of the roots, the log height of each component's own peak, and each cell's rank."""
        weights, means, roots = self.mixtures
        used, scales = np.asarray(roots.any(axis=-2)), np.linalg.norm(roots, axis=-1, keepdims=True)
        scales[scales == 0] = 1
        rotation, triangle = np.linalg.qr(roots / scales)
        padding = np.eye(roots.shape[-1]) * ~used[..., None]
        inverses = np.linalg.solve(triangle + padding, (rotation / scales).swapaxes(-1, -2)) * used[..., None]
        ranks = used.sum(axis=-1)
        volumes = np.log(np.abs(np.diagonal(triangle + padding, 0, -2, -1)) * scales[..., 0]).sum(axis=-1)
        if not used.all():
            flat = np.log(np.abs(np.diagonal(np.linalg.qr(roots, "r") + padding, 0, -2, -1))).sum(axis=-1)
            volumes = np.where(used.all(axis=-1), volumes, flat)
        least = np.where(weights > 0, ranks, roots.shape[-1]).min(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            tops = np.log(weights * (ranks == least)) - volumes - ranks * np.log(2 * np.pi) / 2
        return inverses, np.broadcast_to(tops, means.shape[:2]), np.broadcast_to(least[:, 0], len(means))

    def density(self, points: Floats) -> Floats:
        """At one point for each cell."""
        scores, tops = self._seen_from(np.arange(len(points)), points)
        density: Floats = np.exp(log_sum(tops - (scores**2).sum(axis=-1) / 2))
        return density

    def mode(self) -> Mode:
        means, (_, tops, ranks) = self.mixtures.means, self._factors
        atomic = ranks == 0
        if means.shape[1] == 1:
            location, height, others = means[:, 0], tops[:, 0], None
        else:
            found = [self._atoms(np.flatnonzero(atomic)), *self._climbs(np.flatnonzero(~atomic))]
            location, height, others = _highest(*map(np.concatenate, zip(*found, strict=True)))
        height = np.exp(height)
        probability = np.where(atomic, np.minimum(height, 1.0), 0.0)
        return Mode(location, probability, None if atomic.all() else np.where(atomic, np.nan, height), others)

    def _atoms(self, cells: Indices) -> tuple[Array, ...]:
        """Cells, places, log masses and resolutions of the heaviest atoms, once those that coincide are merged."""
        places, masses = self.mixtures.means[cells], np.exp(self._factors[1][cells])
        order = np.argsort(places @ np.random.default_rng(0).random(places.shape[-1]), axis=1)
        places, masses = np.take_along_axis(places, order[..., None], 1), np.take_along_axis(masses, order, 1)
        distinct = np.ones(masses.shape, bool)
        distinct[:, 1:] = np.abs(np.diff(places, axis=1)).max(axis=-1) > 4 * ROUNDING * np.abs(places[:, 1:]).max(-1)
        masses[distinct], masses[~distinct] = np.add.reduceat(masses.ravel(), np.flatnonzero(distinct)), 0
        rows, atoms = np.nonzero(masses >= masses.max(axis=1, keepdims=True) * (1 - _SAME_HEIGHT))
        return cells[rows], places[rows, atoms], np.log(masses[rows, atoms]), np.zeros_like(places[rows, atoms])

    def _climbs(self, cells: Indices) -> list[tuple[Array, ...]]:
        """The like for peaks, climbed from the means and from where two components' ridges cross."""
        count, entries = self.mixtures.means.shape[1:]
        tops = self._factors[1][cells]
        # Even a low component may hold the peak, as a bump on the slope of a broad one.
        felt = tops >= tops.max(axis=1, keepdims=True) + np.log(_SAME_HEIGHT)
        rows, own = np.nonzero(felt)
        other = own
        if entries > 1:
            tallest = np.argsort(-tops, axis=1)[:, :_CROSSING_COMPONENTS]
            first, second = (tallest[:, each] for each in np.triu_indices(tallest.shape[1], 1))
            crossing = np.take_along_axis(felt, second, 1)
            rows = np.r_[rows, np.nonzero(crossing)[0]]
            own, other = np.r_[own, first[crossing]], np.r_[own, second[crossing]]
        stride = max(_BLOCK_VALUES // (count * entries**2), 1)
        blocks = (slice(start, start + stride) for start in range(0, len(rows), stride))
        return [self._climb(cells[rows[block]], own[block], other[block]) for block in blocks]

    def _climb(self, cells: Indices, own: Indices, other: Indices) -> tuple[Array, ...]:
        """Work in the standard coordinates of the `own` component, which also keeps a climb on its support."""
        roots, rows = _of_cells(self.mixtures.roots, cells), np.arange(len(cells))
        origin, root = self.mixtures.means[cells, own], roots[rows, own]
        scores, tops = self._seen_from(cells, origin)
        maps = _of_cells(self._factors[0], cells) @ root[:, None]
        if not root.any(axis=-2).all():
            tops = np.where(_spanned(roots, maps, root[:, None]), tops, -np.inf)
        partner = maps[rows, other]
        pull = partner.swapaxes(1, 2) @ scores[rows, other, :, None]
        start: Array = -np.linalg.solve(partner.swapaxes(1, 2) @ partner + _ridge(partner), pull)[..., 0]
        place, height = ascend(maps, scores, tops, start)
        return cells, origin + (root @ place[..., None])[..., 0], height, _SAME_PEAK * np.linalg.norm(root, axis=-1)

    def _seen_from(self, cells: Indices, points: Floats) -> tuple[Floats, Floats]:
        """Each point's standard scores in each component, and the tops of the components that reach it."""
        means, roots = self.mixtures.means[cells], self.mixtures.roots
        offsets = (points[:, None] - means)[..., None]
        scores, tops = _of_cells(self._factors[0], cells) @ offsets, self._factors[1][cells]
        if not roots.any(axis=-2).all():
            slack = 4 * ROUNDING * np.abs(means[..., None])
            tops = np.where(_spanned(_of_cells(roots, cells), scores, offsets, slack), tops, -np.inf)
        return scores[..., 0], tops


def _of_cells(shared: Floats, cells: Indices) -> Floats:
    return np.broadcast_to(shared, (len(cells), *shared.shape[1:])) if len(shared) == 1 else shared[cells]


def _ridge(partner: Floats) -> Floats:
    """The own component's precision, raised where rounding would lose it beside a far narrower partner's."""
    ridge: Floats = np.eye(partner.shape[-1]) * (1 + ROUNDING * (partner**2).sum(axis=(1, 2), keepdims=True))
    return ridge


def _spanned(roots: Floats, scores: Floats, columns: Floats, slack: Floats | float = 0.0) -> Mask:
    """Whether the columns lie in the span of each root, given their scores in it."""
    reach = np.linalg.norm(roots, axis=-1, keepdims=True) * (1 + np.linalg.norm(scores, axis=-2, keepdims=True))
    return np.asarray((np.abs(roots @ scores - columns) <= _ON_SUPPORT * reach + slack).all(axis=(-2, -1)))


def _highest(cells: Indices, places: Floats, heights: Floats, widths: Floats) -> tuple[Floats, Floats, Array | None]:
    """Each cell's highest place and its log height; where places tie, the first in sorted order, and the others."""
    order = np.lexsort((-heights, cells))
    cells, places, heights, widths = cells[order], places[order], heights[order], widths[order]
    best = np.flatnonzero(np.diff(cells, prepend=-1))
    level = heights >= heights[best][cells] - _SAME_HEIGHT
    rivals = level & (np.abs(places - places[best][cells]) > widths).any(axis=1)
    location, others = places[best], np.full(len(best), None)
    for cell in np.unique(cells[rivals]):
        left, distinct = np.arange(*np.searchsorted(cells, [cell, cell + 1])), []
        left = left[level[left]]
        # Whole steps of the resolution, so that rounding in the first entry cannot settle the order.
        steps = widths[left].min(axis=0)
        while len(left):
            distinct.append(places[left[0]])
            left = left[(np.abs(places[left] - distinct[-1]) > widths[left]).any(axis=1)]
        distinct.sort(key=lambda place: np.where(steps > 0, np.round(place / (steps + (steps == 0))), place).tolist())
        location[cell], others[cell] = distinct[0], np.array(distinct[1:])
    return location, heights[best], others if rivals.any() else None
