"""What a subcommand found, and its three spellings."""

import csv
import io
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesaction.arrays import Array
from bayesaction.decisions.digits import printable, spell

_FORMULA = re.compile(r"\s*[-+=@]")
_CONTROL = re.compile("[\\x00-\\x1f\\x7f-\\x9f]")


@dataclass(frozen=True)
class Result:
    """A table, and facts about it as a whole.

    A value is a number, a text, None, or a list of them. In the readable table, a column ``x`` that has a
    column ``x_mcse`` shows only the digits that its error supports. JSON and CSV are never rounded.
    """

    key: str
    """The JSON key of the list of rows."""
    columns: Mapping[str, Sequence[Any] | Array]
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Further JSON keys. CSV leaves them out."""
    heading: str = ""
    """Sentences above the readable table."""
    footing: str = ""
    """Sentences below it."""
    warnings: Sequence[str] = ()
    """Any that were not raised as warnings."""


def as_json(result: Result, warnings: Sequence[str]) -> str:
    rows = [dict(zip(result.columns, row, strict=True)) for row in zip(*_plain_columns(result), strict=True)]
    return json.dumps({result.key: rows, **_plain(result.facts), "warnings": warnings}, allow_nan=False) + "\n"


def as_csv(result: Result, warnings: Sequence[str]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_csv_cell, result.columns))
    writer.writerows(zip(*(map(_csv_cell, column) for column in _plain_columns(result)), strict=True))
    return text.getvalue()


def _csv_cell(value: Any) -> Any:
    """Text stays text: a terminal finds nothing to obey in it, and a spreadsheet no formula."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    return "'" * bool(_FORMULA.match(value)) + _CONTROL.sub(lambda found: printable(found[0]), value)


def as_table(result: Result, warnings: Sequence[str]) -> str:
    """Aligned by hand: Rich's tables cut numbers short in a narrow terminal, and take a millisecond a row."""
    from rich.cells import cell_len

    from bayesaction.decisions.display import spelt_rows

    arrays = {name: np.fromiter(values, object, len(values)) for name, values in result.columns.items()}
    first = next(iter(arrays))
    header, *rows = spelt_rows({"name": np.array(list(map(spell, arrays.pop(first))), object), **arrays})
    table = [[printable(name) for name in (first, *header[1:])], *rows]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*table, strict=True)]
    lines = [
        "".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in table
    ]
    notes = [f"Warning: {each}" for each in warnings]
    parts = [result.heading.splitlines(), lines, result.footing.splitlines(), notes]
    return "\n\n".join("\n".join(map(printable, part)) for part in parts if part) + "\n"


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
    if hasattr(value, "_asdict"):  # An interval of ties, which a list would confuse with two tied actions.
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else str(value)
