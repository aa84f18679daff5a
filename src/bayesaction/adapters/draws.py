"""Draws with more to say than a bare array can."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False, repr=False)
class Draws:
    """Draws, with their weights and the meaning of their axes.

    `values` is an array, or any labelled draws that `decide` accepts.

    `weights` or `log_weights` are importance weights at any scale: one for each draw, or one for each value.
    `counts` are how many times a Metropolis sampler stayed at each draw. Each may also be the name of a
    variable or column of `values`. Weights given here replace any stored in the data.

    `chain_axis` and `draw_axis` are positions, or the names of labelled dimensions. `draw_axis` defaults to the
    first axis that is not the chain's.

    `independent` says that the order of the draws means nothing, as in an ensemble or a nested sample.
    """

    values: Any
    weights: Any = None
    log_weights: Any = None
    counts: Any = None
    draw_axis: int | str | None = None
    chain_axis: int | str | None = None
    independent: bool = False
