"""Points that are never in memory all at once. Each chunk becomes ordinary `Points` where Dask runs it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError
from bayesaction.kernels.memory import machine_bytes
from bayesaction.kernels.threads import on_one_thread
from bayesaction.posteriors.chunks import Box, ChunkedDraws, Task, compute, draws_of_chunk, task
from bayesaction.posteriors.driver import join, numbered_among, take_cells
from bayesaction.posteriors.lazy import LazyDraws
from bayesaction.posteriors.points import Points
from bayesaction.posteriors.sampling import Sampling

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Chunk:
    """All that a worker needs of one chunk but its values, from which `as_points` makes a posterior."""

    box: Box
    draws: range
    event_ndim: int
    as_points: Callable[[Array | LazyDraws], Points]

    def run(self, function: Callable[..., Result], arguments: Sequence[Any], block: Array, *inputs: Any) -> Result:
        """function(points, *arguments, *inputs), on one thread: Dask has a task on each of the others."""
        points = self.as_points(draws_of_chunk(self.event_ndim, self.draws, block))
        points.cells_in_all = math.prod(self.box.whole)
        with on_one_thread(), numbered_among(self.box.cells()), np.errstate(all="ignore"):
            return function(points, *arguments, *inputs)


class ChunkedPoints(Points):
    values: ChunkedDraws
    in_chunks = True

    @property
    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("categories", "components", "omit", "indivisible")}

    def _with(self, values: Array | LazyDraws, weights: Floats | None, sampling: Sampling | None) -> Any:
        return points_of(values, weights, sampling, **self._settings)

    def split(self, *per_cell: Any) -> list[tuple[Chunk, Task, list[Any]]]:
        """For each chunk: itself, the task that loads it, and its share of `per_cell`."""
        pieces = []
        for box in self.values.chunks.boxes:
            cells = box.cells()
            maker = partial(Points, weights=take_cells(self.weights, cells), sampling=self.sampling, **self._settings)
            chunk = Chunk(box, self.values.draws, len(self.event_shape), maker)
            pieces.append((chunk, self.values.chunks.load(cells), [take_cells(each, cells) for each in per_cell]))
        return pieces

    def map_chunks(self, function: Callable[..., Result], *per_cell: Any) -> Result:
        tasks = [task(chunk.run, function, shares)(block) for chunk, block, shares in self.split(*per_cell)]
        joined: Result = self.joined(compute(*tasks))
        return joined

    def joined(self, results: Sequence[Any]) -> Any:
        """One result for all the cells, from one for each chunk."""
        cells = [box.cells() for box in self.values.chunks.boxes]
        return join(results, list(map(len, cells)), np.concatenate(cells).argsort(kind="stable"))

    def in_memory(self, reason: str, remedy: str) -> Points:
        """For a problem that needs all the cells at once, and a working copy or two of them."""
        if (size := 8 * math.prod(self.values.shape)) > machine_bytes() / 4:
            raise InputError(
                f"{reason}, so their draws must be in memory together, but {size / 1e6:,.0f} MB is over a quarter of "
                f"this machine's. {remedy}"
            )
        return Points(np.asarray(self.values), self.weights, self.sampling, **self._settings)


def points_of(values: Array | LazyDraws, weights: Floats | None, sampling: Sampling | None, **settings: Any) -> Points:
    return (ChunkedPoints if isinstance(values, ChunkedDraws) else Points)(values, weights, sampling, **settings)
