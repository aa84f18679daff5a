"""Tables with one draw a row and one column a variable."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Samples, Style, Variable
from bayesaction.arrays import Array, Indices
from bayesaction.errors import InputError

# As R's posterior package and ArviZ spell them, in any letter case.
CHAIN_COLUMNS = (".chain", "chain", "chain__")
ORDER_COLUMNS = (".iteration", "iteration", "iter__", ".draw", "draw", "draw__")
LOG_WEIGHT_COLUMN = ".log_weight"


def samples_from_table(blocks: Sequence[tuple[Sequence[object], Array]], style: Style = "dict") -> Samples:
    """Make samples of a table, given as blocks of adjacent columns: their names and a (rows, columns) array.

    Columns that say which chain and draw a row is, or give its weight, are used and not decided.
    """
    names = [str(name) for block_names, _ in blocks for name in block_names]
    if not names or len(blocks[0][1]) == 0:
        raise InputError("The table is empty. Pass one row for each draw and one column for each variable.")
    if len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise InputError(f"The table has more than one column {repeated!r}. Give each its own name.")

    reserved = {
        str(name).casefold(): values[:, column]
        for block_names, values in blocks
        for column, name in enumerate(block_names)
        if _is_bookkeeping(str(name).casefold(), values, column)
    }
    rows, chain_lengths = chain_order(reserved)
    log_weights = reserved.get(LOG_WEIGHT_COLUMN)

    variables = []
    for block_names, values in blocks:
        start = 0
        for role, run in groupby(block_names, lambda name: _role(str(name).casefold(), reserved)):
            columns = list(run)
            if role != "reserved":
                variables.append(
                    Variable(
                        values[np.newaxis, rows, start : start + len(columns)],
                        Labels.of_columns(columns),
                        log_weights=None if log_weights is None else log_weights[np.newaxis, rows],
                        chain_lengths=chain_lengths,
                        auxiliary=role == "sampler",
                    )
                )
            start += len(columns)
    return Samples(tuple(variables), style, source_rows=None if isinstance(rows, slice) else rows)


def as_one_table(variables: Sequence[Variable]) -> Variable:
    """Single numbers and columns, side by side as the columns of one table."""
    if arrays := [each.labels.name for each in variables if each.labels.shape and not each.labels.are_columns]:
        raise InputError(
            f"These actions are decided together, but {arrays[0]!r} is an array among other variables. "
            "Choose one variable with var= (--var)."
        )
    values = np.concatenate([np.atleast_3d(np.asarray(each.values)) for each in variables], axis=2)
    names = [name for each in variables for name in each.labels.element_names()]
    return replace(variables[0], values=values, labels=Labels.of_columns(names))


def _is_bookkeeping(name: str, values: Array, column: int) -> bool:
    """A column "draw" of fractions or negative numbers is a variable: the pay-off of a drawn match, say."""
    if name not in CHAIN_COLUMNS + ORDER_COLUMNS:
        return name == LOG_WEIGHT_COLUMN
    entries = values[:, column]
    if entries.dtype.kind not in "iuf":
        return name in CHAIN_COLUMNS
    return bool((entries % 1 == 0).all()) and (name in CHAIN_COLUMNS or entries.min() >= 0)


def _role(name: str, reserved: dict[str, Array]) -> str:
    return "reserved" if name in reserved else "sampler" if name.endswith("__") else "model"


def chain_order(reserved: dict[str, Array]) -> tuple[Indices | slice, tuple[int, ...] | None]:
    """The rows sorted by chain and then by draw, and the length of each chain."""
    chain = next((reserved[name] for name in CHAIN_COLUMNS if name in reserved), None)
    draw = next((reserved[name] for name in ORDER_COLUMNS if name in reserved), None)
    if chain is None:
        # A draw number that starts again may mean a new chain, so the rows keep their order.
        return slice(None), None
    _, chain_codes, lengths = np.unique(
        chain.astype(str) if chain.dtype == object else chain, return_inverse=True, return_counts=True
    )
    numbered = draw is not None and draw.dtype.kind in "iuf"
    rows = np.lexsort((draw, chain_codes) if draw is not None and numbered else (chain_codes,))
    in_order = bool((rows[1:] > rows[:-1]).all())
    return slice(None) if in_order else rows, tuple(lengths.tolist())
