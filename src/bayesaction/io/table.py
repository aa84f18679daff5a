"""A table from any kind of file, whose columns can be had as numbers or as text."""

import unicodedata
from collections import Counter
from collections.abc import Callable, KeysView, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from bayesaction.arrays import Array, Floats, Indices, Mask
from bayesaction.errors import InputError, suggestion
from bayesaction.io.cells import parse_numbers

if TYPE_CHECKING:
    import polars as pl

UNNAMED = ""


@dataclass(frozen=True, eq=False)
class Table:
    """`numbers` and `words` are shaped (column, row).

    `cells` gives a column as the file has it, empty rows included. `rows` are the positions in that of the
    rows that count, and position 0 is the file's line `first_line`.
    """

    name: str
    columns: list[str]
    numbers: Floats
    words: Mask
    cells: Callable[[int], "pl.Series"]
    rows: Indices
    first_line: int

    def __post_init__(self) -> None:
        if not self.numbers.size:
            raise InputError(f"{self.name} has no rows of values. Check that the program that wrote it finished.")
        names = self.columns
        names[:] = map(_composed, names)
        if len(set(names)) < len(names) or UNNAMED in names[1:]:
            worst = UNNAMED if UNNAMED in names[1:] else Counter(names).most_common(1)[0][0]
            fault = f"more than one column {worst!r}" if worst else "a column without a name"
            raise InputError(f"{self.name} has {fault}. Give each column its own name.")

    def __len__(self) -> int:
        return len(self.rows)

    def line(self, row: int) -> int:
        return self.first_line + int(self.rows[row])

    @classmethod
    def of_frame(
        cls,
        name: str,
        columns: Sequence[str],
        frame: "pl.DataFrame",
        first_line: int,
        decimal: str | None,
        separator: str = ",",
    ) -> Self:
        """Parse the cells, leaving out empty rows, and empty columns that have no name."""
        import polars as pl

        typed = np.array([dtype.is_numeric() or dtype == pl.Boolean for dtype in frame.dtypes], bool)
        numbers, words = np.empty(frame.shape[::-1]), np.zeros(frame.shape[::-1], bool)
        blank = np.zeros_like(words)
        if typed.any():
            numbers[typed] = frame[:, np.flatnonzero(typed)].cast(pl.Float64).to_numpy().T
        if not typed.all():
            # One long series: Polars pays for each column of a wide table.
            texts = [column for column, skip in zip(frame.get_columns(), typed, strict=True) if not skip]
            cells = pl.concat([each if each.dtype == pl.String else each.cast(pl.String) for each in texts])
            parsed = parse_numbers(cells, name, decimal, separator)
            numbers[~typed], words[~typed] = (each.reshape(len(texts), frame.height) for each in parsed)
            if not typed.any() and np.isnan(parsed[0]).any():
                # A lone column's missing value is written "", to tell it from an empty line.
                empty = cells.str.contains(r"^\s+$" if frame.width == 1 else r"^\s*$").fill_null(True)
                blank = empty.to_numpy().reshape(blank.shape)

        kept = [index for index, column in enumerate(columns) if column or not blank[index].all()]
        if len(kept) < frame.width:
            frame, numbers, words = frame[:, kept], numbers[kept], words[kept]
        names = [columns[index] for index in kept]
        table = cls(name, names, numbers, words, frame.to_series, np.arange(blank.shape[1]), first_line)
        return table.take(np.logical_not(blank.all(axis=0)))

    def take(self, rows: Mask) -> Self:
        if rows.all():
            return self
        return replace(self, numbers=self.numbers[:, rows], words=self.words[:, rows], rows=self.rows[rows])

    @cached_property
    def position(self) -> dict[str, int]:
        return {column: index for index, column in enumerate(self.columns)}

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {_folded(column): column for column in reversed(self.columns)}

    def first_of(self, *names: str) -> str | None:
        """The first of these columns that the table has, in any letter case, and with spaces for underscores."""
        found = (name if name in self.position else self._by_folded.get(_folded(name)) for name in names)
        return next((name for name in found if name is not None), None)

    def find(self, name: str) -> str:
        found = self.first_of(_composed(name))
        if found is None:
            raise InputError(f"{self.name} has no column {name!r}. {suggestion(name, self.columns)}")
        return found

    @cached_property
    def text_columns(self) -> KeysView[str]:
        """Those with more words than numbers."""
        mostly = self.words.sum(axis=1) > (~np.isnan(self.numbers)).sum(axis=1)
        return dict.fromkeys(self.columns[index] for index in np.flatnonzero(mostly)).keys()

    def is_empty(self, column: str) -> bool:
        index = self.position[column]
        return bool(np.isnan(self.numbers[index]).all() and not self.words[index].any())

    def numeric(self, column: str) -> Floats:
        """A column's numbers, with NaN where one is missing."""
        index = self.position[column]
        if self.words[index].any():
            raise self.fault(column, int(self.words[index].argmax()), "which is not a number. Correct the cell")
        numbers: Floats = self.numbers[index]
        return numbers

    def codes(self, column: str) -> tuple[Indices, Array]:
        """Each row's position among the column's distinct texts, and those in order of appearance."""
        import polars as pl

        cells = self.cells(self.position[column]).gather(self.rows).cast(pl.String).fill_null("")
        cells = cells.str.strip_chars().str.normalize("NFC").str.replace(r"^(-?[0-9]+)\.0+$", "${1}")
        distinct = cells.unique(maintain_order=True)
        codes = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return codes.astype(np.intp), np.array(distinct.to_list(), object)

    def text(self, column: str) -> Array:
        codes, distinct = self.codes(column)
        return distinct[codes]

    def fault(self, column: str, row: int, trouble: str) -> InputError:
        cell = self.text(column)[row][:40]
        place = f"column {column!r}" if column else "the first column"
        return InputError(f"In {self.name}, line {self.line(row)} has {cell!r} in {place}, {trouble}.")


def _folded(name: str) -> str:
    return name.casefold().replace(" ", "_")


def _composed(text: str) -> str:
    """macOS stores an accent apart from its letter; people type them as one."""
    return unicodedata.normalize("NFC", text)
