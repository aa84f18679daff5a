"""A loss's parameters from a table: one row for each cell, or a cost matrix."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bayesaction.adapters.samples import Variable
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
class ParameterTable:
    """`labels` has each row's cell, as the draws spell it."""

    table: Table
    labels: list[str]
    used: bool = field(default=False, init=False)

    @classmethod
    def at(cls, path: str, variables: Sequence[Variable]) -> Self:
        """A row's label is in the first column, or in as many as it takes to tell the rows apart."""
        table = read_table(Source.at(path), Layout())
        # pandas may write its row numbers before the real labels.
        numbered = table.columns[0] == UNNAMED and np.array_equal(table.numbers[0], np.arange(len(table)))
        columns = table.columns[numbered and not table.text_columns.isdisjoint(table.columns[1:2]) :]
        most = max(len(variable.labels.element_name(0).split(",")) for variable in variables)
        for count in range(1, min(most, len(columns)) + 1):
            codes, first = combine_codes([table.codes(key)[0] for key in columns[:count]], len(table))
            if len(first) == len(table):
                break
        else:
            row = int((first[codes] != np.arange(len(table))).argmax())
            raise table.fault(columns[0], row, "as an earlier line does. Give each label one row")
        labels = [",".join(row) for row in zip(*map(table.text, columns[:count]), strict=True)]
        stem = variables[0].labels.name
        return cls(table, labels if count == 1 else [f"{stem}[{label}]" for label in labels])

    def parse(self, loss: str) -> "Loss":
        from bayesaction.losses.parse import parse_loss

        parsed = parse_loss(loss, self.argument)
        if not self.used:
            raise InputError(
                f"The loss uses nothing in {self.table.name}. Put one of its columns in place of a number "
                f"({listing(self.table.columns[1:])}), or leave --parameters out."
            )
        return parsed

    def argument(self, node: ast.expr) -> Any:
        """The value of one of a loss's arguments: a literal, arithmetic on columns, or the whole table."""
        if not any(isinstance(each, ast.Name) for each in ast.walk(node)):
            return ast.literal_eval(node)
        self.used = True
        if isinstance(node, ast.Name) and node.id == WHOLE_TABLE and not self.table.first_of(WHOLE_TABLE):
            actions = self.table.columns[1:]
            rows = np.transpose([self._column(action) for action in actions]).tolist()
            return {label: dict(zip(actions, row, strict=True)) for label, row in zip(self.labels, rows, strict=True)}
        with np.errstate(all="ignore"):  # The loss refuses what is not finite.
            return dict(zip(self.labels, self._evaluate(node, 0).tolist(), strict=True))

    def _evaluate(self, node: ast.expr, depth: int) -> Any:
        match node:
            case _ if depth > _DEEPEST:
                raise InputError(f"The loss has over {_DEEPEST} operations in one argument. Add a column instead.")
            case ast.Name(id=name):
                return self._column(self.table.find(name))
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                return float(number)
            case ast.UnaryOp(op=operator, operand=operand) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)](self._evaluate(operand, depth + 1))
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)](self._evaluate(left, depth + 1), self._evaluate(right, depth + 1))
        raise InputError("A loss's argument may hold only columns of --parameters, numbers and + - * /.")

    def _column(self, name: str) -> Floats:
        numbers = self.table.numeric(name)
        if (missing := np.isnan(numbers)).any():
            raise self.table.fault(name, int(missing.argmax()), "where a number belongs. Fill it in")
        return numbers
