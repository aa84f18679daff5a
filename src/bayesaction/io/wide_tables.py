"""Tables with one draw a row, and ensembles, which have one draw a column."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import groupby

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import LazyValues, Samples, Variable
from bayesaction.adapters.tables import LOG_WEIGHT_COLUMN, samples_from_table
from bayesaction.arrays import Array
from bayesaction.errors import InputError
from bayesaction.io.items import label_items
from bayesaction.io.table import Table

Block = tuple[Sequence[object], Array]

_OBSERVED = re.compile(r"(^|[^a-z])(obs|observed|observation|truth|actual)$", re.IGNORECASE)


def read_wide(table: Table, columns: list[str], bookkeeping: list[Block]) -> Samples:
    """`bookkeeping` holds the columns for each row's chain, draw and weight."""
    has_words = np.asarray(table.words.any(axis=1))
    blocks: list[Block] = []
    spoilt = set()
    for _, run in groupby(enumerate(columns), lambda each: _run_of(table, has_words, *each)):
        names = [name for _, name in run]
        start = table.position[names[0]]
        if names[0] in table.text_columns:
            labels = table.text(names[0])
            labels[(labels == "") | (labels == "NA")] = None
            blocks.append((names, labels[:, np.newaxis]))
        else:
            blocks.append((names, table.numbers[start : start + len(names)].T))
            if has_words[start]:
                spoilt.add(names[0])
                if "[" in names[0]:  # One element would part its array in two, so it is refused at once.
                    table.numeric(names[0])

    def refusing_if_spoilt(variable: Variable) -> Variable:
        # Text among one column's numbers matters only if that column is decided.
        column = variable.labels.element_name(0)
        if column not in spoilt:
            return variable
        return replace(variable, values=LazyValues(np.shape(variable.values), partial(table.numeric, column)))

    samples = samples_from_table(blocks + bookkeeping)
    return replace(samples, variables=tuple(map(refusing_if_spoilt, samples.variables)))


def _run_of(table: Table, has_words: Array, order: int, column: str) -> object:
    """Equal for columns of numbers that lie side by side, and so can share one view of the table."""
    position = table.position[column]
    return column if has_words[position] else position - order


def weight_block(table: Table, column: str) -> Block:
    """A column of weights, as the log weights that a table of draws may carry."""
    weights = table.numeric(column)
    if not column.casefold().lstrip(".").startswith("log"):
        if (unfit := ~(weights >= 0) | np.isinf(weights)).any():
            raise table.fault(column, int(unfit.argmax()), "which is no weight. Use finite numbers, 0 or more")
        with np.errstate(divide="ignore"):
            weights = np.log(weights)
    return [LOG_WEIGHT_COLUMN], weights[:, np.newaxis]


def read_ensemble(table: Table, patterns: Sequence[str], by: Sequence[str]) -> Samples:
    """Each row is a cell, and the columns that match `patterns` are its draws."""
    keys = [table.find(name) for name in by]
    # A wildcard is not meant to catch a label, or the outcome that the members forecast.
    unmeant = {"", *keys, *table.text_columns}
    members: dict[str, None] = {}
    for pattern in patterns:
        if "*" in pattern or "?" in pattern:
            matches = [name for name in table.columns if fnmatchcase(name.casefold(), pattern.casefold())]
            matches = [name for name in matches if name not in unmeant and not _OBSERVED.search(name)]
            members |= dict.fromkeys(matches or [table.find(pattern)])
        else:
            members[table.find(pattern)] = None
    values = np.stack([table.numeric(name) for name in members])
    stem = re.match(r"(.+)[._ -]", os.path.commonprefix(list(members)))  # noqa: RUF071 (not paths)
    name = stem[1] if stem else "value"

    rows = len(table)
    keys = keys or list(table.text_columns)
    items, labels = label_items(table, keys, name)
    if labels.size == rows:
        values = values[:, np.argsort(items)]
    elif by:
        raise InputError(f"Rows of {table.name} repeat the same {', '.join(by)}. Name more columns with by= (--by).")
    else:
        labels = Labels(name, (rows,), origin=1)
    return Samples((Variable(values.reshape(1, -1, *labels.shape), labels, independent=True),))
