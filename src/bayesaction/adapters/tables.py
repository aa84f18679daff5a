"""Tables with one draw a row and one column a variable."""

from collections import Counter
from collections.abc import Sequence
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
        if _role(name) == "reserved"
    }
    rows, chain_lengths = chain_order(reserved)
    log_weights = reserved.get(LOG_WEIGHT_COLUMN)

    variables = []
    for block_names, values in blocks:
        start = 0
        for role, run in groupby(block_names, _role):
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


def _role(column: object) -> str:
    name = str(column).casefold()
    if name in CHAIN_COLUMNS or name in ORDER_COLUMNS or name == LOG_WEIGHT_COLUMN:
        return "reserved"
    return "sampler" if name.endswith("__") else "model"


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
