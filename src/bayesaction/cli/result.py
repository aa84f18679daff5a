"""What a subcommand found, and its three spellings."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesaction.arrays import Array
from bayesaction.decisions.digits import printable, spell
from bayesaction.errors import import_extra

_FORMULA = re.compile(r"\s*[-+=@]")
_CONTROL = re.compile("[\\x00-\\x1f\\x7f-\\x9f]")

Columns = Mapping[str, Sequence[Any] | Array]


@dataclass(frozen=True)
class Result:
    """A table, and facts about it as a whole.

    A value is a number, a text, None, or a list of them. In the readable table, a column ``x`` that has a
    column ``x_mcse`` shows only the digits that its error supports. JSON and CSV are never rounded.
    """

    key: str
    """The JSON key of the list of rows."""
    columns: Columns
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Further JSON keys. CSV leaves them out."""
    heading: str = ""
    """Sentences above the readable table."""
    footing: str = ""
    """Sentences below it."""
    warnings: Sequence[str] = ()
    """Any that were not raised as warnings."""
    items: Columns | None = None
    """The rows' vectors again, with a row for each entry. CSV is then this table."""
    dataset: Callable[[], Any] | None = None
    """Makes the result an xarray Dataset, with the input's dimensions, where one row for each entry will not do."""


def as_json(result: Result, warnings: Sequence[str]) -> str:
    tables = {result.key: result.columns} | ({"items": result.items} if result.items else {})
    rows = {key: [dict(zip(table, row, strict=True)) for row in _plain_rows(table)] for key, table in tables.items()}
    return json.dumps({**rows, **_plain(result.facts), "warnings": warnings}, allow_nan=False) + "\n"


def as_dataset(result: Result, warnings: Sequence[str]) -> Any:
    """Facts that are one number or text become attributes, and the others JSON text."""
    xarray = import_extra("xarray", "netcdf", "Writing netCDF or zarr")
    if result.dataset:
        dataset = result.dataset()
    else:
        columns = {name: _stored(values) for name, values in (result.items or result.columns).items()}
        index = next(iter(columns))
        dataset = xarray.Dataset({name: (index, values) for name, values in columns.items()})
    texts = {name: each.astype(str) for name, each in dataset.variables.items() if each.dtype == object}
    facts = {name: each for name, each in _plain(result.facts).items() if each is not None}
    attributes = {name: each if type(each) in (str, int, float) else json.dumps(each) for name, each in facts.items()}
    # netCDF and zarr both take a slash in a name for a group.
    named = dataset.assign(texts).rename({name: name.replace("/", "_") for name in dataset.variables if "/" in name})
    return named.assign_attrs(attributes, warnings="\n".join(warnings))


def _stored(values: Sequence[Any] | Array) -> Array:
    plain = _plain(values)
    if all(isinstance(each, int | float | None) for each in plain):
        return np.array([math.nan if each is None else each for each in plain])
    return np.array([each if isinstance(each, str) else json.dumps(each) for each in plain])


def as_csv(result: Result, warnings: Sequence[str]) -> str:
    import polars as pl

    def column(values: Any) -> pl.Series:
        if isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and values.ndim == 1:
            return pl.Series(values).scatter(np.flatnonzero(~np.isfinite(values)), None)
        return pl.Series(list(map(_csv_cell, _plain(values))), dtype=pl.String)

    table = result.items or result.columns
    return pl.DataFrame({_csv_cell(name) or "": column(values) for name, values in table.items()}).write_csv()


def _csv_cell(value: Any) -> str | None:
    """Text stays text: a terminal finds nothing to obey in it, and a spreadsheet no formula."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return None if value is None else str(value)
    return "'" * bool(_FORMULA.match(value)) + _CONTROL.sub(lambda found: printable(found[0]), value)


def as_table(result: Result, warnings: Sequence[str]) -> str:
    tables = [result.columns]
    if result.items:
        repeated = {*result.items, "ties"} - {"name"}
        tables = [
            {name: values for name, values in result.columns.items() if name not in repeated},
            {name: values for name, values in result.items.items() if name != "action_mcse"},
        ]
    notes = [f"Warning: {each}" for each in warnings]
    aligned = [_aligned(each, result.facts.get("optimality") == "searched") for each in tables]
    parts = [result.heading.splitlines(), *aligned, result.footing.splitlines(), notes]
    return "\n\n".join("\n".join(map(printable, part)) for part in parts if part) + "\n"


def _aligned(columns: Columns, searched: bool) -> list[str]:
    """By hand: Rich's tables cut numbers short in a narrow terminal, and take a millisecond a row."""
    from rich.cells import cell_len

    from bayesaction.decisions.display import spelt_rows

    arrays = {name: np.fromiter(values, object, len(values)) for name, values in columns.items()}
    first = next(iter(arrays))
    header, *rows = spelt_rows({"name": np.array(list(map(spell, arrays.pop(first))), object), **arrays}, searched)
    table = [[printable(name) for name in (first, *header[1:])], *rows]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*table, strict=True)]
    return [
        "".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in table
    ]


def _plain_rows(columns: Columns) -> Iterator[tuple[Any, ...]]:
    return zip(*map(_plain, columns.values()), strict=True)


def _plain(value: Any) -> Any:
    """The value in JSON's types, with None for what is undefined or infinite."""
    if hasattr(value, "data_vars"):
        value = dict(value.data_vars)
    if hasattr(value, "__array__"):
        value = np.asarray(value)
        if value.dtype.kind in "biuf":
            return np.where(np.isfinite(value), value, np.array(None)).tolist()
        value = (value.astype(str) if value.dtype.kind in "mM" else value).tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, complex):
        return _plain({"real": value.real, "imag": value.imag})
    if hasattr(value, "_asdict"):  # An interval of ties, which a list would confuse with two tied actions.
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else str(value)
