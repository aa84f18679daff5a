"""Expectations and quantiles on a mesh, whose panels are split wherever the integrand needs it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.errors import refuse_where
from bayesaction.kernels.panels import worst_panels
from bayesaction.posteriors.distributions.mesh import MOST_AT_ONCE, MOST_PANELS, Mesh
from bayesaction.posteriors.distributions.panels import NODES, Panels, retire

_DEEPEST = 1e30
_POLE_DEPTH = 1e9
_FINEST = ContextVar("finest tolerance", default=0.0)


@contextmanager
def integrating_within(tolerance: float) -> Iterator[None]:
    """Split no panel whose error is under this share of the integral: for an integrand that is costly and rough."""
    token = _FINEST.set(tolerance)
    try:
        yield
    finally:
        _FINEST.reset(token)


@np.errstate(all="ignore")
def integrate(mesh: Mesh, function: Callable[[Floats], Array], cells: int, kinks: Floats, grain: Floats) -> Array:
    """E[function], which takes (points, cells). `kinks` is shaped (kinks, cells).

    `grain` is how finely the function can tell its points apart. An integral that diverges is infinite.
    """
    base, tails = mesh.panels, mesh.tails
    left, right = base.left + np.zeros(cells), base.right + np.zeros(cells)
    groups, holds_kink = [base], None
    if len(kinks) and not mesh.shape.discrete:
        pieces, holds_kink = _cut_at_kinks(mesh, left, right, kinks)
        groups.append(pieces)

    # One call serves the mesh, the pieces about the kinks and the tails.
    blocks = [each.reshape(-1, each.shape[-1]) for each in (*(group.nodes for group in groups), tails.probes)]
    points, stops = np.empty((sum(map(len, blocks)), cells)), [0]
    for block in blocks:
        stops.append(stops[-1] + len(block))
        points[stops[-2] : stops[-1]] = block
    first = np.asarray(function(points))
    values = _as_columns(first, points.shape)
    parts = [_sums(group, values[start:], grain) for group, start in zip(groups, stops, strict=False)]
    if holds_kink is not None:
        parts[0][:, holds_kink] = 0.0
        left, right = np.concatenate([left, groups[1].left]), np.concatenate([right, groups[1].right])
    sums = np.concatenate(parts, axis=1)

    depth, fresh, pole = 1.0, 0, np.zeros(sums.shape[2:], bool)
    tolerance = np.maximum(mesh.tolerance, _FINEST.get())
    while True:
        if len(kinks) and mesh.shape.discrete:
            _insist_near(kinks, left[fresh:], right[fresh:], sums[:, fresh:])
        chosen = worst_panels(sums, tolerance, MOST_AT_ONCE)
        if not len(chosen) or len(left) > 2 * MOST_PANELS + len(base.left) or depth > _DEEPEST:
            break
        # A round costs much the same up to some hundreds of nodes.
        count = 32 if chosen.size <= 2 else 8 if chosen.size <= 32 else 4
        start, stop, (rows, columns) = retire(left, right, chosen)
        sums[:, rows, columns] = 0.0
        finer = mesh.split(start, stop, count)
        points = finer.nodes.reshape(-1, cells)
        added = _sums(finer, _as_columns(np.asarray(function(points)), points.shape), grain)
        fresh, depth = len(left), depth * (count if len(chosen) < MOST_AT_ONCE else 1)
        left, right = np.concatenate([left, finer.left]), np.concatenate([right, finer.right])
        sums = np.concatenate([sums, added], axis=1)
        if depth > _POLE_DEPTH and not mesh.shape.discrete:  # A sliver that still holds much of the integral.
            pole[columns] = (added[1].sum(axis=0) > 0.01 * sums[1].sum(axis=0))[columns]

    total, size, error = sums.sum(axis=1)
    if len(chosen):
        refuse_where(
            ((error > 1e-3 * size) & ~pole).any(axis=1),
            "The loss jumps or swings too often to integrate over {cell}. Smooth it, or pass draws.",
        )
    if depth > _POLE_DEPTH:
        total[pole] *= np.inf
    total += tails.integral(values[stops[-2] :].reshape(3, 2, *values.shape[1:]), size)
    result: Array = (total.view(np.complex128) if first.dtype.kind == "c" else total).reshape(cells, *first.shape[2:])
    return result


def _as_columns(values: Array, shape: tuple[int, ...]) -> Floats:
    """Shaped (points, cells, outputs), with a complex number as two outputs."""
    if values.shape[:2] != shape:
        values = np.broadcast_to(values, (*shape, *values.shape[2:])).copy()
    kind = np.complex128 if values.dtype.kind == "c" else np.float64
    return np.ascontiguousarray(values, kind).reshape(*shape, -1).view(np.float64)


def _sums(panels: Panels, values: Floats, grain: Floats) -> Floats:
    count = len(panels.left)
    return panels.sums(values[: count * NODES].reshape(count, NODES, *values.shape[1:]), grain)


def _cut_at_kinks(mesh: Mesh, left: Floats, right: Floats, kinks: Floats) -> tuple[Panels, Mask]:
    """For each kink, the stretch before it and, unless another kink ends it, the one after; and what they replace."""
    kinks = np.sort(kinks, axis=0)
    inside = (left < kinks[:, np.newaxis]) & (kinks[:, np.newaxis] < right)
    held, row, cells = inside.any(axis=1), inside.argmax(axis=1), np.arange(kinks.shape[1])
    start, stop = left[row, cells], right[row, cells]
    start[1:] = np.maximum(start[1:], kinks[:-1])
    stop[:-1] = np.where(kinks[1:] < stop[:-1], kinks[:-1], stop[:-1])
    start, middle, stop = np.where(held, [start, kinks, stop], mesh.frame[1])
    return mesh.lay(np.concatenate([start, middle]), np.concatenate([middle, stop])), np.asarray(inside.any(axis=0))


def _insist_near(kinks: Floats, left: Floats, right: Floats, sums: Floats) -> None:
    """Have every whole number beside a kink summed."""
    near = ((left - 1 <= kinks[:, np.newaxis]) & (kinks[:, np.newaxis] <= right)).any(axis=0)
    sums[2, near & (right - left >= NODES)] = 1e300


@np.errstate(all="ignore")
def invert(mesh: Mesh, tail: Floats, upper: Array) -> Floats:
    """The points with probability `tail` below them or, where `upper`, above. Both are shaped (rows, cells).

    It descends through ever smaller panels, counting from the nearer end so that a small tail keeps its digits.
    """
    base, outside = mesh.panels, mesh.tails.masses()
    remaining = tail - np.where(upper, outside[1], outside[0])
    candidates = [each[np.newaxis] for each in (base.left, base.right, base.sums()[0, ..., 0])]
    for _ in range(40):
        left, right, mass = (np.where(upper[:, np.newaxis], each[:, ::-1], each) for each in candidates)
        reached = mass.cumsum(axis=1)
        # Rounding may leave the pieces a hair short of their panel's mass.
        target = np.clip(remaining, 5e-324, reached[:, -1])[:, np.newaxis]
        found = (reached >= target).argmax(axis=1, keepdims=True)
        before = np.where(found > 0, np.take_along_axis(reached, found - 1, 1), 0.0)
        left, right, mass = (np.take_along_axis(each, found, 1)[:, 0] for each in (left, right, mass))
        remaining = (target - before)[:, 0]
        if mesh.shape.discrete and (right - left <= 1).all():
            return np.ceil(left)
        finer = mesh.split(left, right, 8)
        candidates = [each.reshape(len(tail), 8, -1) for each in (finer.left, finer.right, finer.sums()[0, ..., 0])]
        heights = candidates[2] / (candidates[1] - candidates[0])
        # A straight line errs by the tilt times the width, which must be small beside the scale and the point itself.
        tilt, share = np.ptp(heights, axis=1) / heights.max(axis=1), np.minimum((right - left) / np.abs(left), 1)
        if not mesh.shape.discrete and ((tilt < 1e-5) & (tilt * share < 1e-10) | ~(share > 1e-14)).all():
            break
    way = (right - left) * np.clip(np.nan_to_num(remaining / mass), 0, 1)
    points: Floats = np.where(upper, right - way, left + way)
    return points
