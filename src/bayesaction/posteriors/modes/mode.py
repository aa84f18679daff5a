"""A posterior's answer to the query for its mode."""

from typing import NamedTuple

from bayesaction.arrays import Array, Floats, Mask


class Mode(NamedTuple):
    """Every array has the cells on its first axis. NaN marks a cell to which a field does not apply."""

    location: Array
    probability: Floats
    """Of `location` exactly, so 0 at a density's peak."""
    density: Floats | None = None
    """The height of a density's peak."""
    others: Array | None = None
    """Objects: `None`, or an array of the other isolated modes."""
    low: Array | None = None
    high: Array | None = None
    """The ends of a flat top, whose midpoint is `location`."""

    # The rest concern draws alone.
    mcse: Floats | None = None
    """The Monte Carlo error of `location`."""
    rival: Floats | None = None
    """A second peak that the draws cannot tell from the highest."""
    runners_up: Floats | None = None
    """The next most frequent values, shaped (cells, values, *event)."""
    unresolved: Mask | None = None
    """Where the draws are too few to show the shape of the peak."""
