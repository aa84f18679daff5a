"""Tables with one row for each draw and item, as forecast hubs, tidybayes and xarray write."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Samples, Variable
from bayesaction.adapters.tables import samples_from_table
from bayesaction.arrays import Floats, Indices
from bayesaction.errors import InputError, listing
from bayesaction.io.items import combine_codes, label_items
from bayesaction.io.source import check_size
from bayesaction.io.table import Table
from bayesaction.io.wide_tables import Block

HUB_COLUMNS = ("output_type", "output_type_id", "value")
_OUTPUT_TYPES = ("sample", "quantile", "mean", "median", "cdf", "pmf")
_VARIABLE_COLUMNS = (".variable", "variable", "parameter")


def read_hub(table: Table) -> Samples:
    """A hubverse table's samples. Its quantiles, means and other summaries are not draws."""
    kind, sample_id, value = map(table.find, HUB_COLUMNS)
    codes, kinds = table.codes(kind)
    folded = np.array([each.casefold() for each in kinds], object)
    if (unknown := ~np.isin(folded, _OUTPUT_TYPES)[codes]).any():
        raise table.fault(kind, int(unknown.argmax()), f"which is no output type. Use {listing(_OUTPUT_TYPES)}")
    is_sample = (folded == "sample")[codes]
    if not is_sample.any():
        raise InputError(
            f"{table.name} has rows of output type {listing(kinds)}, which are summaries. A decision needs rows "
            "of type 'sample'."
        )
    table = table.take(is_sample)
    keys = [column for column in table.columns if column not in ("", kind, sample_id, value)]
    return read_unnumbered(table, keys, [value], table.codes(sample_id)[0])


def read_unnumbered(table: Table, keys: Sequence[str], columns: Sequence[str], ids: Indices) -> Samples:
    """Items whose draws are independent and need not be equally many. Each item's are put in order of `ids`."""
    items, labels = label_items(table, keys, "")
    _refuse_repeats(table, ids, items)
    counts = np.bincount(items)
    check_size(table.name, 8 * int(counts.max()) * len(counts), table.numbers.nbytes)
    # Shorter items repeat their last draw with no weight.
    ranks = np.arange(counts.max())[:, np.newaxis]
    rows = np.lexsort((ids, items))[np.cumsum(counts) - counts + np.minimum(ranks, counts - 1)]
    shape = (1, len(rows), *labels.shape)
    weights = None if counts.min() == counts.max() else (ranks < counts).astype(float).reshape(shape)
    return Samples(
        tuple(
            Variable(
                table.numeric(each)[rows].reshape(shape),
                replace(labels, name=each),
                weights,
                independent=True,
            )
            for each in columns
        )
    )


def find_keys(table: Table, columns: Sequence[str], draws: Indices) -> list[str]:
    """The columns that say which item a row is: text, and numbers that are the same for every draw."""

    def same_in_each_draw(numbers: Floats) -> bool:
        _, codes = np.unique(numbers, return_inverse=True)
        sizes = np.bincount(draws)
        if not codes.any() or len(sizes) < 2 or sizes.min() < sizes.max():
            return False
        by_draw = codes[np.lexsort((codes, draws))].reshape(len(sizes), -1)
        return bool((by_draw == by_draw[0]).all())

    if row := table.first_of(".row"):  # tidybayes repeats the covariates beside it.
        return [row]
    return [
        column
        for column in columns
        if column in table.text_columns or same_in_each_draw(table.numbers[table.position[column]])
    ]


def read_long(
    table: Table, keys: Sequence[str], columns: Sequence[str], draws: Indices, bookkeeping: list[Block]
) -> Samples:
    """`draws` numbers each row's draw from 0. An item that a draw lacks is NaN."""
    _, first = combine_codes([draws], len(draws))
    per_draw = [(names, values[first]) for names, values in bookkeeping]

    naming = table.first_of(*_VARIABLE_COLUMNS)
    parts = [("", np.ones(len(draws), bool))]
    if naming in keys and naming is not None and len(columns) == 1:
        codes, names = table.codes(naming)
        keys = [key for key in keys if key != naming]
        if keys:
            parts = [(name, codes == code) for code, name in enumerate(names)]
        else:
            grid = _pivot(table, columns[0], draws, len(first), codes, len(names))
            return samples_from_table([(list(names), grid), *per_draw])

    variables = []
    for name, rows in parts:
        part = table.take(rows)
        items, labels = label_items(part, [key for key in keys if not part.is_empty(key)], name)
        for column in columns:
            grid = _pivot(part, column, draws[rows], len(first), items, labels.size)
            own = replace(labels, name=name or column)
            if len(columns) > 1 and labels.size > 1 and (grid == grid[:, :1]).all():
                grid, own = grid[:, :1], Labels(column)  # A scalar, repeated beside an array's elements.
            variable = samples_from_table([(range(own.size), grid), *per_draw]).variables[0]
            values = np.reshape(variable.values, (1, -1, *own.shape))
            variables.append(replace(variable, values=values, labels=own, auxiliary=own.name.endswith("__")))
    return Samples(tuple(variables))


def _pivot(table: Table, column: str, draws: Indices, height: int, items: Indices, width: int) -> Floats:
    _refuse_repeats(table, draws, items)
    if height * width > 10 * len(draws):
        raise InputError(
            f"Most items of {table.name} occur in few of its draws. Name just the columns that tell the items "
            "apart with by= (--by), and number each item's draws alike."
        )
    grid = np.full((height, width), np.nan)
    grid[draws, items] = table.numeric(column)
    return grid


def _refuse_repeats(table: Table, draws: Indices, items: Indices) -> None:
    pairs, first = combine_codes([draws * (items.max() + 1) + items], len(draws))
    if len(first) < len(pairs):
        row = int((first[pairs] != np.arange(len(pairs))).argmax())
        raise InputError(
            f"In {table.name}, lines {table.line(first[pairs[row]])} and {table.line(row)} are the same draw of "
            "the same item. Name the columns that tell the items apart with by= (--by), or add a chain column."
        )
