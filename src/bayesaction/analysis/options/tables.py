"""What the results that are one plain table have in common."""

from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.decisions import display
from bayesaction.decisions.digits import spell
from bayesaction.errors import InputError


class Tabular(ABC):
    @abstractmethod
    def columns(self) -> dict[str, Array]:
        """The columns of `table`. The first names the rows."""

    @abstractmethod
    def summary(self) -> str:
        """A sentence or two to go above the table."""

    def table(self, library: Literal["pandas", "polars"] = "pandas") -> Any:
        """The result as a frame."""
        columns = self.columns()
        return display.frame(columns, library, list(columns)[:1])

    def plot(self, ax: Any = None) -> Any:
        """Draw the result on new Matplotlib axes or on `ax`, and return the axes."""
        from bayesaction.plots.results import plot_result

        return plot_result(self, ax)

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *spelt_lines(self.columns())])


def spelt_lines(columns: dict[str, Array]) -> list[str]:
    (key, names), *others = columns.items()
    rows = display.spelt_rows({"name": np.array([spell(name) for name in names.tolist()]), **dict(others)})
    rows[0][0] = key
    return display.aligned(rows)


def finite_numbers(given: Any, name: str) -> Floats:
    """The values that a table runs over, as the user listed them."""
    try:
        numbers = np.array(given, np.float64, ndmin=1)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.ndim > 1 or not len(numbers) or not np.isfinite(numbers).all():
        raise InputError(f"{name} must be a finite number or a list of them, not {given!r}.")
    return numbers
