"""A loss's parameters from a table: one row for each cell, or a cost matrix."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Samples
from bayesaction.arrays import Floats
from bayesaction.errors import InputError, listing
from bayesaction.io.items import combine_codes
from bayesaction.io.options import Layout
from bayesaction.io.source import Source
from bayesaction.io.table import UNNAMED, Table
from bayesaction.io.table_files import read_table

if TYPE_CHECKING:
    from bayesaction.losses.base import Loss

WHOLE_TABLE = "table"
_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.USub: np.negative,
}
_DEEPEST = 100


@dataclass(eq=False)
class Parameters:
    """The table at `path`, if there is one, and the draws whose cells its rows name."""

    path: str | None
    samples: Samples
    var: Sequence[str] | None
    group: str | None
    used: bool = field(default=False, init=False)

    @cached_property
    def table(self) -> Table:
        return read_table(Source.at(str(self.path)), Layout())

    @cached_property
    def labels(self) -> list[str]:
        """Each row's label: its first column of labels, or as many as it takes to tell the rows apart."""
        table = self.table
        widest = max((each.labels for each in self.samples.select(self.var, self.group)), key=_indices)
        # pandas may write its row numbers before the real labels.
        numbered = table.columns[0] == UNNAMED and np.array_equal(table.numbers[0], np.arange(len(table)))
        columns = table.columns[numbered and not table.text_columns.isdisjoint(table.columns[1:2]) :]
        if table.text_columns and table.text(columns[0])[0] not in _label_parts(widest):
            columns = sorted(columns, key=lambda column: column not in table.text_columns)
        for count in range(1, min(_indices(widest), len(columns)) + 1):
            codes, first = combine_codes([table.codes(key)[0] for key in columns[:count]], len(table))
            if len(first) == len(table):
                break
        else:
            row = int((first[codes] != np.arange(len(table))).argmax())
            raise table.fault(columns[0], row, "as an earlier line does. Give each label one row")
        labels = [",".join(row) for row in zip(*map(table.text, columns[:count]), strict=True)]
        return labels if count == 1 else [f"{widest.name}[{label}]" for label in labels]

    def for_catalogued(self, loss: str) -> "Loss":
        from bayesaction.losses.parse import parse_loss

        return parse_loss(loss) if self.path is None else parse_loss(loss, self.argument)

    def for_functions(self, functions: Sequence[Any], action_name: str) -> dict[str, Any]:
        """The columns that expressions and functions take, by the names under which they take them."""
        from bayesaction.adapters.functions import argument_names
        from bayesaction.losses.expression import Expression

        if self.path is None:
            return {}
        callables = [Expression(each, action_name) if isinstance(each, str) else each for each in functions]
        names = [name for each in callables if callable(each) for name in argument_names(each)]
        stems = {name.partition("[")[0] for name in self.samples.names(self.group)}
        if both := [name for name in names if name in stems and name in self.table.columns]:
            raise InputError(f"{both[0]!r} is both a variable and a column of {self.table.name}. Rename the column.")
        self.var = self.var or [name for name in names if name in stems] or None
        columns = [name for name in names if name not in stems and self.table.first_of(name)]
        return {name: self.argument(ast.Name(name)) for name in columns}

    def for_flag(self, text: str, flag: str) -> Any:
        """A number, or arithmetic on columns."""
        with suppress(ValueError):
            return float(text)
        if self.path is None:
            raise InputError(f"{flag} takes a number, or a column of --parameters, not {text!r}.")
        try:
            node = ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            node = ast.Name(text)  # Perhaps a column whose name holds a space.
        return self._by_label(node)

    def refuse_if_unused(self) -> None:
        if self.path is not None and not self.used:
            raise InputError(
                f"The loss uses nothing in {self.table.name}. Put one of its columns in place of a number "
                f"({listing(self.table.columns[1:])}), or leave --parameters out."
            )

    def argument(self, node: ast.expr) -> Any:
        """The value of one of a loss's arguments: a literal, arithmetic on columns, or the whole table."""
        if not any(isinstance(each, ast.Name) for each in ast.walk(node)):
            return ast.literal_eval(node)
        if isinstance(node, ast.Name) and node.id == WHOLE_TABLE and not self.table.first_of(WHOLE_TABLE):
            actions = self.table.columns[1:]
            rows = np.transpose([self._column(action) for action in actions]).tolist()
            return {label: dict(zip(actions, row, strict=True)) for label, row in zip(self.labels, rows, strict=True)}
        return self._by_label(node)

    def _by_label(self, node: ast.expr) -> Any:
        with np.errstate(all="ignore"):  # Whatever takes the values refuses those that are not finite.
            values = self._evaluate(node, 0)
        return dict(zip(self.labels, values.tolist(), strict=True)) if np.ndim(values) else float(values)

    def _evaluate(self, node: ast.expr, depth: int) -> Any:
        match node:
            case _ if depth > _DEEPEST:
                raise InputError(f"An argument has over {_DEEPEST} operations. Add a column instead.")
            case ast.Name(id=name):
                return self._column(self.table.find(name))
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                return float(number)
            case ast.UnaryOp(op=operator, operand=operand) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)](self._evaluate(operand, depth + 1))
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)](self._evaluate(left, depth + 1), self._evaluate(right, depth + 1))
        raise InputError("An argument may hold only columns of --parameters, numbers and + - * /.")

    def _column(self, name: str) -> Floats:
        self.used = True
        numbers = self.table.numeric(name)
        if (missing := np.isnan(numbers)).any():
            raise self.table.fault(name, int(missing.argmax()), "where a number belongs. Fill it in")
        return numbers


def _label_parts(labels: Labels) -> set[str]:
    return set(re.split(r"[][,]", ",".join(labels.element_names())))


def _indices(labels: Labels) -> int:
    """How many labels name one cell."""
    return labels.element_name(0).count(",") + 1 if labels.size else 1
