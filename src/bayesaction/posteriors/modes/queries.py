"""How weighted points answer the queries for a mode and a density."""

from typing import TYPE_CHECKING

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import refuse_where
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.modes.histograms import make_histograms
from bayesaction.posteriors.modes.joint import joint_density, joint_mode
from bayesaction.posteriors.modes.marginal import marginal_mode
from bayesaction.posteriors.modes.mode import Mode
from bayesaction.posteriors.modes.tallies import make_tally

if TYPE_CHECKING:
    from bayesaction.posteriors.points import Points

# A tally is six times the size of its draws, and a cell's fitted models take as much as this many draws do.
_TILE_VALUES, _LEAST_CELL_VALUES = 1 << 18, 1024


def find_mode(points: "Points", discrete: bool | None, joint: bool | None) -> Mode:
    """Each cell's mode: of the vector as a whole, if θ is one."""
    exact = points.categories is not None or (discrete is None and points.sampling is None)
    width = _TILE_VALUES // (points.size if exact or discrete else max(points.size, _LEAST_CELL_VALUES))
    return map_tiles(_mode, points, exact or discrete, width=1 if points.event_shape else max(width, 1))


def find_density(points: "Points", point: Array) -> Floats:
    """A rough density of the draws at one point for each cell."""
    return map_tiles(_density, points, np.asarray(point, np.float64), width=1 if points.event_shape else None)


def _mode(points: "Points", discrete: bool | None) -> Mode:
    tile = points.tile
    if points.dtype.kind in "iu":
        refuse_where(
            np.abs(tile.values).reshape(points.cells, -1).max(axis=1) >= 2.0**53,
            "{cell} holds integers beyond 2^53, which cannot all be told apart. Pass them as strings.",
        )
    if points.event_shape:
        return joint_mode(tile.values[0], tile.shares()[0], points.sampling, discrete)
    return marginal_mode(tile.values, tile.weights, points.sampling, discrete)


def _density(points: "Points", point: Floats) -> Floats:
    tile = points.tile
    if points.event_shape:
        return np.array([joint_density(tile.values[0], tile.shares()[0], points.sampling, point[0])])
    tally = make_tally(tile.values, tile.weights, None)
    return make_histograms(tally, np.arange(points.cells)).density(np.broadcast_to(point, points.cells))
