"""A decision on draws held by Dask, made chunk by chunk when a result is computed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Style
from bayesaction.arrays import Array
from bayesaction.decisions import display
from bayesaction.decisions.decision import Decision
from bayesaction.decisions.posed import Posed, decoded
from bayesaction.decisions.solved import Solved
from bayesaction.errors import CellError
from bayesaction.posteriors.chunked_points import Chunk, ChunkedPoints
from bayesaction.posteriors.chunks import Task, compute, import_dask, task
from bayesaction.solvers.problem import on_problem
from bayesaction.solvers.table import solve
from bayesaction.uncertainty.assess import assess


class _Plan:
    """One variable's tasks. A chunk is loaded once for both its optimum and its errors."""

    def __init__(self, posed: Posed, points: ChunkedPoints) -> None:
        self.posed, self.points = posed, points
        labels = import_dask().delayed(replace(posed.prepared.cells, other_coords={}), traverse=False)
        self.optima: list[Task] = []
        self.errors: list[Task] = []
        for chunk, block, shares in points.split(posed.problem.loss, posed.problem.actions):
            self.optima.append(task(_run, chunk, solve, shares)(labels, block))
            self.errors.append(task(_run, chunk, assess, shares)(labels, block, self.optima[-1]))

    def array(self, name: str) -> tuple[Labels, Any]:
        """A field of the optima or of the errors, as a Dask array shaped like the cells."""
        arrays, posed = import_dask("dask.array"), self.posed
        shape = posed.action_shape if name.startswith("action") else ()
        labels, dtype = (posed.action_labels, self._action_dtype) if name == "action" else (None, np.dtype(float))
        chunks = self.points.values.chunks
        blocks = np.empty(len(chunks.boxes), object)
        for place, (box, found) in enumerate(zip(chunks.boxes, self._tasks_for(name), strict=True)):
            block = task(_field, attrgetter(name), labels, box.shape + shape, dtype)(found)
            blocks[place] = arrays.from_delayed(block, box.shape + shape, dtype)
        nested = blocks.reshape([*map(len, chunks.grid), *(1,) * len(shape)])
        return posed.labels_for(np.empty((0, *shape))), arrays.block(nested.tolist())

    def _tasks_for(self, name: str) -> list[Task]:
        return self.errors if name.endswith("_mcse") else self.optima

    @property
    def _action_dtype(self) -> np.dtype[Any]:
        space, labels = self.posed.problem.actions, self.posed.action_labels
        if labels is not None:
            return labels.dtype
        return np.dtype(np.int64 if space and space.integer else complex if self.points.dtype.kind == "c" else float)

    def solved(self, optima: Sequence[Any], errors: Sequence[Any]) -> Solved:
        part = Solved(self.posed.prepared, self.posed.problem, self.posed.aligner, self.points.joined(optima))
        part.errors = self.points.joined(errors)
        return part


def _run(chunk: Chunk, function: Callable[..., Any], shares: list[Any], labels: Labels, *inputs: Any) -> Any:
    try:
        return chunk.run(partial(on_problem, function), shares, *inputs)
    except CellError as error:
        raise error.named(labels.element_name(error.cell)) from None


def _field(get: Callable[[Any], Array], labels: Array | None, shape: tuple[int, ...], dtype: Any, found: Any) -> Array:
    return decoded(labels, get(found)).astype(dtype).reshape(shape)


class LazyDecision(Decision):
    """`action`, `risk` and their errors are Dask arrays. Anything else first computes them all, in one pass."""

    def __init__(self, posed: Sequence[Posed], style: Style, bare: bool) -> None:
        self._start(posed, style, bare, ())
        self._plans = [
            _Plan(each, points) if isinstance(points := each.problem.posterior, ChunkedPoints) else Solved.solving(each)
            for each in posed
        ]

    @cached_property
    def parts(self) -> Sequence[Solved]:  # type: ignore[override]
        lazy = [each for each in self._plans if isinstance(each, _Plan)]
        found = dict(zip(lazy, compute(*((each.optima, each.errors) for each in lazy)), strict=True))
        return [each.solved(*found[each]) if isinstance(each, _Plan) else each for each in self._plans]

    def compute(self) -> Decision:
        self._warn(self.warnings)
        return Decision(self.parts, self.style, self._bare, self._warned)

    def _headline(self, name: str) -> list[tuple[Labels, Any]]:
        if "parts" in vars(self):
            return super()._headline(name)
        return [each.array(name) if isinstance(each, _Plan) else each.headline(name) for each in self._plans]

    def _repr_html_(self) -> str | None:  # type: ignore[override]
        return super()._repr_html_() if "parts" in vars(self) else None

    def __repr__(self) -> str:
        if "parts" in vars(self):
            return super().__repr__()
        return f"{display.title(self._posed)}\nNot computed yet: call compute(), or compute its Dask arrays."
