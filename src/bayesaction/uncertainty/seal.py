"""Notices draws that were changed between the decision and a later use of them.

A large array is not copied, so two checks stand in: a checksum of spaced draws catches a change of order, and
the risk, which is found again on the way to its error, catches a change of values.
"""

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.points import Points

_MOST_WITNESSES = 64


def draws_changed() -> InputError:
    return InputError(
        "The draws were changed after this decision was made, so its errors can no longer be found. "
        "Decide again, or pass a copy of the draws."
    )


def checksum(posterior: Posterior) -> bytes:
    if not isinstance(posterior, Points):
        return b""
    if posterior.sampling is None and posterior.weights is not None:  # Class probabilities are the weights.
        return posterior.weights[:: max(posterior.cells // _MOST_WITNESSES, 1)].tobytes()
    witnesses = min(max(posterior.size // _MOST_WITNESSES, 2), _MOST_WITNESSES)
    rows = np.asarray(posterior.values[:: max(posterior.size // witnesses, 1), :]).real
    bits = rows.view(f"u{rows.itemsize}") if rows.itemsize <= 8 else rows.astype(np.float64).view(np.uint64)
    return bytes(bits.sum(axis=tuple(range(1, bits.ndim)), dtype=np.uint64).tobytes())


def check_risk(points: Points, terms: Array, risk: Floats, optimum: Optimum) -> None:
    differs = ~np.isclose(risk, optimum.risk, rtol=1e-9, atol=0)
    if optimum.density is not None:
        differs &= np.isnan(optimum.density)
    if not differs.any():
        return
    # Rounding alone can do this where terms cancel, or where the draws' spread is at the edge of their precision.
    size = points.tile.average(np.abs(terms))
    low, high = (end.reshape(points.cells, -1) for end in points.support())
    coarseness = (np.spacing(np.maximum(np.abs(low), np.abs(high))) / (high - low)).max(axis=1)
    if (differs & (np.abs(risk - optimum.risk) > size * (1e-7 + 1e3 * coarseness) + 1e-14)).any():
        raise draws_changed()
