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


def find_mode(points: "Points", discrete: bool | None) -> Mode:
    """Each cell's mode: of the vector as a whole, if θ is one."""
    exact = points.categories is not None or (discrete is None and points.sampling is None)
    width = _TILE_VALUES // (points.size if exact or discrete else max(points.size, _LEAST_CELL_VALUES))
    return map_tiles(_mode, points, exact or discrete, width=1 if _is_vector(points) else max(width, 1))


def find_density(points: "Points", point: Array) -> Floats:
    """A rough density of the draws at one point for each cell."""
    return map_tiles(_density, points, np.asarray(point), width=1 if _is_vector(points) else None)


def _is_vector(points: "Points") -> bool:
    return bool(points.event_shape) or points.dtype.kind == "c"


def _real_rows(values: Array) -> Floats:
    """(components, draws) values; a complex number is its real and imaginary part."""
    parts = np.stack([values.real, values.imag], axis=-2) if values.dtype.kind == "c" else values
    return parts.reshape(-1, values.shape[-1])


def _mode(points: "Points", discrete: bool | None) -> Mode:
    tile = points.tile
    if points.dtype.kind in "iu":
        refuse_where(
            np.abs(tile.values).reshape(points.cells, -1).max(axis=1) >= 2.0**53,
            "{cell} holds integers beyond 2^53, which cannot all be told apart. Pass them as strings.",
        )
    if not _is_vector(points):
        return marginal_mode(tile.values, tile.weights, points.sampling, discrete)
    mode = joint_mode(_real_rows(tile.values[0]), tile.shares()[0], points.sampling, discrete)
    return _as_complex(mode, points.event_shape) if points.dtype.kind == "c" else mode


def _as_complex(mode: Mode, shape: tuple[int, ...]) -> Mode:
    def paired(rows: Floats) -> Array:
        return (rows[:, ::2] + 1j * rows[:, 1::2]).reshape(-1, *shape)

    if mode.others is not None:
        mode.others[0] = paired(mode.others[0])
    return mode._replace(
        location=paired(mode.location),
        mcse=None if mode.mcse is None else np.abs(paired(mode.mcse)),
        rival=None if mode.rival is None else paired(mode.rival),
        runners_up=None,
    )


def _density(points: "Points", point: Array) -> Floats:
    tile = points.tile
    if _is_vector(points):
        at = _real_rows(point.astype(tile.values.dtype).reshape(-1, 1))[:, 0]
        return np.array([joint_density(_real_rows(tile.values[0]), tile.shares()[0], points.sampling, at)])
    tally = make_tally(tile.values, tile.weights, None)
    return make_histograms(tally, np.arange(points.cells)).density(np.broadcast_to(point, points.cells))
