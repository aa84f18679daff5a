"""How a set of draws came about, which is all that its Monte Carlo error depends on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesaction.arrays import Floats, Indices

_SHORTEST_HALF_CHAIN = 4


@dataclass(frozen=True, eq=False)
class Sampling:
    """Chains lie end to end. `counts` are repeats of each draw; the posterior's weights include them."""

    chain_lengths: tuple[int, ...]
    independent: bool = False
    counts: Floats | None = None

    @cached_property
    def chain_starts(self) -> Indices:
        """Where each chain starts, and then where the last one stops."""
        return np.cumsum((0, *self.chain_lengths), dtype=np.intp)

    @cached_property
    def half_chains(self) -> Indices:
        """Start and stop of both halves of each chain; none where order says nothing."""
        starts, stops = self.chain_starts[:-1], self.chain_starts[1:]
        half = (stops - starts) // 2
        pieces = np.stack([starts, starts + half, stops - half, stops], axis=1)
        return pieces[(half >= _SHORTEST_HALF_CHAIN) & (not self.independent)].reshape(-1, 2)

    def take_draws(self, draws: slice) -> "Sampling":
        taken = range(self.chain_starts[-1])[draws]
        lengths = np.diff(np.searchsorted(taken, self.chain_starts))
        counts = None if self.counts is None else self.counts[draws]
        return Sampling(tuple(lengths[lengths > 0].tolist()), self.independent, counts)

    def position(self, draw: int) -> str:
        if len(self.chain_lengths) == 1:
            return f"draw {draw} (counting from 0)"
        chain = int(np.searchsorted(self.chain_starts, draw, side="right")) - 1
        return f"chain {chain}, draw {draw - self.chain_starts[chain]} (counting from 0)"
