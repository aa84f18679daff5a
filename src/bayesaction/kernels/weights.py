"""Lets one kernel serve weighted and unweighted draws: Numba compiles the `None` branch away.

Other kernels inline these two. After a change here, delete the ``__pycache__`` folders.
"""

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.kernels.compile import kernel


@kernel
def weights_of(weights: Floats | None, cell: int) -> Floats | None:
    """One cell's row of a (1 or cells, draws) array of weights."""
    if weights is None:
        return None
    row: Floats = weights[min(cell, len(weights) - 1)]
    return row


@kernel
def weight_at(weights: Floats | None, draw: int | np.uintp) -> float:
    if weights is None:
        return 1.0
    weight: float = weights[draw]
    return weight
