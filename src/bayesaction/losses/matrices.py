"""A loss's matrix, such as its costs, and how its labels meet the posterior's."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.errors import InputError, InputTypeError, listing, suggestion
from bayesaction.losses.parameters import as_floats


class Matrix(NamedTuple):
    """Finite numbers, and the labels of each axis that has any."""

    numbers: Floats
    rows: Array | None = None
    columns: Array | None = None

    def rows_for(self, labels: Array | None, count: int, name: str, things: str) -> Indices:
        """The row of each of the posterior's `count` things: by label if the rows have labels, else in order."""
        if self.rows is None:
            if count != len(self.numbers):
                known = "" if labels is None else f" ({listing(labels)})"
                raise InputError(
                    f"{name} has {len(self.numbers)} rows, but there are {count} {things}{known}. "
                    "Give a row for each, or label the rows."
                )
            return np.arange(count)
        if labels is None and not spelling(self.rows[0]).isdecimal():
            raise InputError(f"{name} has labels, but the {things} have none. Label them, or pass a plain array.")
        wanted = np.arange(count) if labels is None else labels
        return positions_of(wanted, self.rows, f"{name} has no row for {{label}}.")


def checked_matrix(given: Any, name: str) -> Matrix:
    """From an array, a pandas frame, a DataArray, or a dict of rows, each a list or a dict."""
    if isinstance(given, Matrix):
        return given
    values, rows, columns = _taken_apart(given, name)
    if (numbers := as_floats(values, kinds="biufO")) is None:
        raise InputTypeError(f"{name} must be a matrix of numbers, with rows of one length.")
    if numbers.ndim != 2 or not numbers.size:
        raise InputError(f"{name} must be a matrix, but its shape is {numbers.shape}. Give rows and columns.")
    if not (finite := np.isfinite(numbers)).all():
        raise InputError(f"{name} holds {numbers[~finite][0]}. Give a finite number for every entry.")
    return Matrix(numbers, _labels(rows, name), _labels(columns, name))


def _taken_apart(given: Any, name: str) -> tuple[Any, Any, Any]:
    if hasattr(given, "iloc") and given.ndim == 2:
        return given.to_numpy(), given.index, given.columns
    if hasattr(given, "dims") and given.ndim == 2:
        rows, columns = (given.coords[dim].values if dim in given.coords else None for dim in given.dims)
        return given.values, rows, columns
    if not isinstance(given, Mapping):
        return given, None, getattr(given, "columns", None)
    if not all(isinstance(row, Mapping) for row in given.values()):
        return list(given.values()), given, None
    columns = dict.fromkeys(column for row in given.values() for column in row)
    for label, row in given.items():
        if absent := [column for column in columns if column not in row]:
            raise InputError(f"{name} has no entry for {absent[0]!r} in the row {label!r}. Give every row one.")
    return [[row[column] for column in columns] for row in given.values()], given, columns


def _labels(given: Any, name: str) -> Array | None:
    if given is None or type(given).__name__ == "RangeIndex":  # What pandas supplies where there are no labels.
        return None
    labels = given.tolist() if hasattr(given, "tolist") else list(given)
    if len(set(map(spelling, labels))) < len(labels):
        raise InputError(f"{name} has a label more than once. Give each row and each column its own.")
    return label_array(labels)


def label_array(labels: list[Any]) -> Array:
    """An array that keeps each label's own type."""
    alike = len(set(map(type, labels))) == 1 and np.isscalar(labels[0])
    return np.array(labels) if alike else np.fromiter(labels, object, len(labels))


def spelling(label: Any) -> str:
    """Labels match as text, so that 1, 1.0 and "1" agree."""
    whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if whole else label)


def positions_of(wanted: Array, given: Array, fault: str) -> Indices:
    """Where each wanted label stands among those given. `fault` says that one is missing, and holds ``{label}``."""
    by_value = {label: place for place, label in enumerate(given.tolist())}
    by_text = {spelling(label): place for label, place in by_value.items()}
    positions = []
    for label in wanted.tolist():
        text = spelling(label)
        inner = text.partition("[")[2].removesuffix("]")  # The column p[bagel] goes by "bagel".
        place = by_value.get(label, by_text.get(text, by_text.get(inner)))
        if place is None:
            raise InputError(f"{fault.replace('{label}', repr(text))} {suggestion(inner or text, by_text)}")
        positions.append(place)
    return np.array(positions, np.intp)
