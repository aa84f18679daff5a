"""The draws of whatever might be learnt: a model's inputs, or a study's data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesaction.adapters.convert import to_samples
from bayesaction.adapters.prepare import Prepared, prepare
from bayesaction.adapters.samples import Samples
from bayesaction.analysis.options.rows import Rows, row_labels, shared_sampling
from bayesaction.analysis.options.stacking import points_of, split_columns
from bayesaction.analysis.value.splines import MOST_LEVELS
from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError
from bayesaction.losses.squared import Squared
from bayesaction.posteriors.points import Points


@dataclass(frozen=True, eq=False)
class Inputs:
    names: list[str]
    rows: Rows
    """A label is its position among the sorted labels."""
    samples: Samples
    parts: list[Prepared]

    @classmethod
    def of(cls, source: Any, called: str, var: str | Iterable[str] | None = None) -> Self:
        samples, labels = to_samples(source), row_labels(source, called)
        parts = [prepare(each, Squared()) for variable in samples.select(var) for _, each in split_columns(variable)]
        points = {repr(part.cells.name): points_of(part) for part in parts}
        weights, sampling = shared_sampling(points)
        if weights is not None and len(weights) > 1:
            raise InputError(f"The weights of {called} differ by column. Give one weight for each draw.")
        columns = {
            name: _checked(name, column, points_of(part))
            for part in parts
            for name, column in zip(part.cells.element_names(), np.asarray(points_of(part).values).T, strict=True)
        }
        values = np.array(list(columns.values()), np.float64)
        rows = Rows(values, Points(values.T, weights, sampling), labels, samples.source_rows)
        return cls(list(columns), rows, samples, parts)

    def positions(self, var: str | Iterable[str]) -> list[int]:
        """Where these variables, or elements of them, lie among the inputs."""
        place = {name: position for position, name in enumerate(self.names)}
        return [place[name] for variable in self.samples.select(var) for name in variable.labels.element_names()]

    def as_given(self, values: Floats) -> Any:
        """The paired values under the user's names, with their own shapes and types and the draws first."""
        place, arrays = {name: position for position, name in enumerate(self.names)}, {}
        for part in self.parts:
            block = values[[place[name] for name in part.cells.element_names()]].T.reshape(-1, *part.cells.shape)
            labels, dtype = part.posterior.categories, part.posterior.dtype
            arrays[part.cells.name] = block.astype(dtype) if labels is None else labels[block.astype(np.intp)]
        return next(iter(arrays.values())) if self.samples.bare else arrays


def _checked(name: str, column: Array, points: Points) -> Array:
    if column.dtype.kind == "c":
        raise InputError(f"{name!r} is complex. Pass its real and imaginary parts as two inputs.")
    if points.categories is not None and len(points.categories) > MOST_LEVELS:
        raise InputError(
            f"{name!r} holds {len(points.categories):,} different labels, and at most {MOST_LEVELS} can be told apart. "
            "Merge some, or leave it out by naming the inputs with var= (--input)."
        )
    if not (finite := np.isfinite(column)).all():
        assert points.sampling is not None
        raise InputError(
            f"{name!r} is missing or not finite at {points.sampling.position(int(finite.argmin()))}. "
            "Fix it, or drop that row from the utilities and the inputs alike."
        )
    return column
