"""A posterior's queries, answered about an unshifted shape: in closed form if it has one, or else by quadrature.

Each parameter is shaped (cells,), and has as many cells as the answer.
"""

from collections.abc import Callable

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import refuse_where
from bayesaction.kernels.exponential import above_tangent
from bayesaction.posteriors.base import Expectile, Moments, Quantile
from bayesaction.posteriors.distributions.integration import integrate, invert
from bayesaction.posteriors.distributions.mesh import Mesh, normalised_log_density
from bayesaction.posteriors.distributions.panels import log_heights
from bayesaction.posteriors.distributions.peaks import find_modes
from bayesaction.posteriors.distributions.shape import Shape, Tilted
from bayesaction.posteriors.modes.mode import Mode

_MOST_ATOMS = 1 << 22  # For a tile.


def proper_mesh(shape: Shape) -> Mesh:
    refuse_where(
        shape.mesh.log_total == np.inf,
        "The density of {cell} has an infinite integral. Use a proper prior, or narrower bounds.",
    )
    return shape.mesh


def _expect(shape: Shape, function: Callable[[Floats], Array], kink: Floats) -> Array:
    return integrate(proper_mesh(shape), function, len(kink), kink[np.newaxis], np.zeros(1))


def moments(shape: Shape) -> Moments:
    if known := shape.moments():
        return known
    centre = shape.mesh.frame[1]
    mean = centre + _expect(shape, lambda points: points - centre, centre)
    about = np.where(np.isfinite(mean), mean, centre)
    return Moments(mean, _expect(shape, lambda points: (points - about) ** 2, centre))


def cdf(shape: Shape, point: Floats) -> Floats:
    if (known := shape.log_tail(point[np.newaxis], upper=False)) is not None:
        probability: Floats = np.exp(known[0])
        return probability
    return np.minimum(_expect(shape, lambda points: points <= point, point), 1.0)


def density(shape: Shape, point: Floats) -> Floats:
    low, high = shape.support()
    heights = normalised_log_density(shape, np.clip(point, low, high)[np.newaxis])[0]
    return np.where((point < low) | (point > high), 0.0, np.exp(heights))


def mode(shape: Shape) -> Mode:
    """Its `density` is the normalised height, also of an atom."""
    others = np.full(shape.cells, None)
    if (peak := shape.peak()) is None:
        found = find_modes(shape)
        assert found.density is not None
        return found._replace(density=np.exp(found.density - (0 if shape.normalised else proper_mesh(shape).log_total)))
    if shape.discrete:
        whole = np.round(peak)
        tied = (np.abs(peak - whole) <= 8 * np.spacing(whole)) & (whole > shape.support()[0])
        for cell in np.flatnonzero(tied):
            others[cell] = whole[cell : cell + 1]
        peak = np.where(tied, whole - 1, np.floor(peak))
    return Mode(peak, np.zeros(shape.cells), density(shape, peak), others)


def quantile_ends(shape: Shape, level: Floats) -> tuple[Floats, Floats]:
    # A level that falls between two atoms, or in a gap, shows in a leap of the quantile as the level is nudged.
    mesh, upper = proper_mesh(shape), level > 0.5
    nudges = np.array([[-1.0], [1.0], [0.0]]) * (1e-12 if shape.discrete else 10 * mesh.tolerance)
    tail = np.where(upper, 1 - level, level)
    if (found := shape.quantile(level + tail * nudges)) is None:
        found = invert(mesh, tail * (1 + np.where(upper, -nudges, nudges)), np.tile(upper, (3, 1)))
    low, high, middle = found
    if not shape.discrete:
        leap = high - low > np.maximum(1e-4, 1e3 * mesh.tolerance) * (
            mesh.frame[3:].min(axis=0) + np.abs(middle - mesh.frame[1])
        )
        low, high = np.where(leap, low, middle), np.where(leap, high, middle)
    low, high = (np.where(tail > 0, each, np.where(upper, mesh.frame[2], mesh.frame[0])) for each in (low, high))
    return low, high


def quantile(shape: Shape, level: Floats) -> Quantile:
    low, high = quantile_ends(shape, level)
    excess, shortfall = _expect(shape, lambda points: np.maximum(np.stack([low - points, points - low], -1), 0), low).T
    return Quantile(low, high, excess, shortfall)


def expectile(shape: Shape, ratio: Floats) -> Expectile:
    """Newton's method, which closes in from one side because the slope is convex or concave."""

    def sides(points: Floats) -> Floats:
        excess, shortfall = np.maximum(value - points, 0), np.maximum(points - value, 0)
        return np.stack([points <= value, points > value, excess, shortfall, excess**2, shortfall**2], axis=-1)

    value = shape.mesh.frame[1] + np.zeros_like(ratio)
    for _ in range(200):
        below, above, excess, shortfall, *squares = _expect(shape, sides, value).T
        curvature = ratio * below + above
        step = np.nan_to_num((shortfall - ratio * excess) / curvature, posinf=0, neginf=0)
        settled = np.abs(step) <= 100 * shape.mesh.tolerance * shortfall / curvature + 4 * np.spacing(np.abs(value))
        value = value + step
        if settled.all():
            break
    return Expectile(value, *squares)


def cumulant(shape: Shape, rate: Floats) -> Floats:
    """The log normaliser of the tilted density, whose mass may lie where the plain one underflows."""
    if (known := shape.cumulant(rate)) is not None:
        return known
    mean = moments(shape).mean + np.zeros_like(rate)
    about = np.where(np.isfinite(mean), mean, 0.0)
    tilted = Tilted(shape, len(rate), lambda points: rate * (points - about)).mesh
    found = tilted.log_total - proper_mesh(shape).log_total
    # A density that was not computed as a log underflows to nothing, which would pass for the end of its tail.
    further = tilted.heaviest + np.trunc((tilted.heaviest - about) / 5)
    here, further = log_heights(shape, np.stack([tilted.heaviest, further]))
    unbounded = np.isinf(np.where(rate > 0, tilted.frame[2], tilted.frame[0]))
    cut_short = unbounded & (here - shape.mesh.log_total < -600) & (further == -np.inf)
    found = np.where(cut_short | ~np.isfinite(mean), np.inf, found)
    if (small := found < 0.1).any():  # The log of a total near 1 has few digits.
        gentle = np.where(small, rate, 0.0)
        rise = _expect(shape, lambda points: above_tangent(gentle * (points - about)), about)
        found = np.where(small & np.isfinite(rise), np.log1p(rise), found)
    return found


def rough_quantiles(shape: Shape, levels: Floats) -> Floats:
    """The quantiles at many levels, shaped (draws, cells), as closely as draws need."""
    if (known := shape.quantile(levels)) is not None:
        return known
    mesh = proper_mesh(shape)
    fine = mesh.split(mesh.panels.left, mesh.panels.right, 32)
    mass, drawn = fine.sums()[0, ..., 0], np.empty_like(levels)
    left, right = (np.ceil(each) if shape.discrete else each for each in (fine.left, fine.right))
    for cell in range(levels.shape[1]):
        own = min(cell, shape.cells - 1)
        reached = mesh.tails.masses()[0, own] + np.r_[0.0, mass[:, own].cumsum()]
        ends = np.stack([left[:, own], right[:, own]], axis=1).ravel()
        drawn[:, cell] = np.interp(levels[:, cell], reached.repeat(2)[1:-1], ends)
    return np.floor(drawn) if shape.discrete else drawn


def points(shape: Shape) -> tuple[Floats, Floats]:
    """Atoms or nodes, and their weights, shaped (points, cells). The ends of a long run of atoms take its tails."""
    mesh = proper_mesh(shape)
    if not shape.discrete:
        return mesh.panels.nodes.reshape(-1, shape.cells), mesh.panels.node_weights().reshape(-1, shape.cells)
    low, high = invert(mesh, np.full((2, shape.cells), 1e-17), np.array([[False], [True]]).repeat(shape.cells, axis=1))
    low = np.maximum(low, mesh.frame[1] - _MOST_ATOMS // shape.cells // 2)
    atoms = low + np.arange(min((high - low).max() + 1, _MOST_ATOMS // shape.cells))[:, np.newaxis]
    weights = np.exp(normalised_log_density(shape, atoms))
    missing = np.maximum(1 - weights.sum(axis=0), 0)
    refuse_where(missing > 1e-3, "{cell} has too many possible values to list for this loss. Pass draws from it.")
    weights[-1] += np.where(atoms[-1] < high, missing, 0.0)
    return np.minimum(atoms, mesh.frame[2]), weights
