"""What a subcommand found, and its three spellings."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesaction.cli.text import inert, printable


@dataclass(frozen=True)
class Result:
    """A table, and facts about it as a whole.

    A value is a number, a text, None, or a list of them. In the readable table, a column ``x`` that has a
    column ``x_mcse`` shows only the digits that its error supports. JSON and CSV are never rounded.
    """

    key: str
    """The JSON key of the list of rows."""
    columns: Mapping[str, Sequence[Any]]
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Further JSON keys. CSV leaves them out."""
    heading: str = ""
    """Sentences above the readable table."""
    footing: str = ""
    """Sentences below it."""


def as_json(result: Result, warnings: Sequence[str]) -> str:
    rows = [dict(zip(result.columns, row, strict=True)) for row in zip(*_plain_columns(result), strict=True)]
    return (
        json.dumps({result.key: rows, **_plain(result.facts), "warnings": warnings}, allow_nan=False) + "\n"
    )


def as_csv(result: Result, warnings: Sequence[str]) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, list | dict):
            return printable(json.dumps(value, ensure_ascii=False))
        return inert(value) if isinstance(value, str) else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(inert, result.columns))
    writer.writerows(zip(*(map(cell, column) for column in _plain_columns(result)), strict=True))
    return text.getvalue()


def as_table(result: Result, warnings: Sequence[str]) -> str:
    """Aligned by hand: Rich's tables cut numbers short in a narrow terminal, and take a millisecond a row."""
    from rich.cells import cell_len

    columns = []
    for name, values in result.columns.items():
        errors = result.columns.get(f"{name}_mcse", [None] * len(values))
        cells = [_shown(name, value, error) for value, error in zip(values, errors, strict=True)]
        cells = [printable(each) for each in (name.replace("_mcse", " MCSE").replace("_", " "), *cells)]
        lengths = [cell_len(cell) for cell in cells]
        pads = [" " * (width - length) for width in [max(lengths)] for length in lengths]
        left = any(isinstance(value, str | list | np.ndarray) for value in values)
        columns.append([cell + pad if left else pad + cell for cell, pad in zip(cells, pads, strict=True)])
    table = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    parts = [
        result.heading.splitlines(),
        table,
        result.footing.splitlines(),
        [f"Warning: {each}" for each in warnings],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts if lines) + "\n"


def _shown(column: str, value: Any, error: Any) -> str:
    if isinstance(value, list | np.ndarray):
        errors = error if np.shape(error) == np.shape(value) else [error] * len(value)
        return f"[{', '.join(_shown(column, *each) for each in zip(value, errors, strict=True))}]"
    if value is None or value != value:
        return "-"
    if not isinstance(value, float | np.floating):
        return str(value)
    return f"{value:.2g}" if column.endswith("_mcse") else f"{value:.6g}"


def _plain_columns(result: Result) -> list[Any]:
    return [_plain(column) for column in result.columns.values()]


def _plain(value: Any) -> Any:
    """The value in JSON's types, with None for what is undefined or infinite."""
    if isinstance(value, np.ndarray | np.generic):
        value = (value.astype(str) if value.dtype.kind in "mM" else value).tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, complex):
        return _plain({"real": value.real, "imag": value.imag})
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else str(value)
