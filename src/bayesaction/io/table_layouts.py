"""Telling how a table holds its draws."""

from collections.abc import Sequence

import numpy as np

from bayesaction.adapters.samples import Samples
from bayesaction.adapters.tables import CHAIN_COLUMNS, LOG_WEIGHT_COLUMN, ORDER_COLUMNS
from bayesaction.errors import InputError, listing
from bayesaction.io.chains import join_chains
from bayesaction.io.items import combine_codes
from bayesaction.io.long_tables import HUB_COLUMNS, find_keys, read_hub, read_long, read_unnumbered
from bayesaction.io.options import Layout
from bayesaction.io.source import Source
from bayesaction.io.table import UNNAMED, Table
from bayesaction.io.table_files import read_table
from bayesaction.io.wide_tables import Block, read_ensemble, read_wide, weight_block

_INDEX_COLUMNS = (UNNAMED, "Unnamed: 0", "...1", "index")
_SAMPLE_COLUMNS = ("sample", "sample_id", "member", "realization", "sim", "simulation")
_PREDICTION_COLUMNS = (".prediction", ".epred", ".linpred", ".value")
# A column that, with any of some others, marks a table of summaries.
_SUMMARY_COLUMNS = {
    "mean": ("r_hat", "rhat", "n_eff", "ess_bulk"),
    "value": ("quantile", "quantile_level", "output_type"),
}


def read_tables(sources: Sequence[Source], layout: Layout) -> Samples:
    return join_chains({source.name: _samples(read_table(source, layout), layout) for source in sources})


def _samples(table: Table, layout: Layout) -> Samples:
    if layout.members:
        return read_ensemble(table, layout.members, layout.by)
    if all(map(table.first_of, HUB_COLUMNS)):
        return read_hub(table)
    if any(table.first_of(one) and table.first_of(*others) for one, others in _SUMMARY_COLUMNS.items()):
        raise InputError(f"{table.name} is a summary of a posterior. Pass the file with the draws themselves.")

    numbering = [name for name in table.columns if name.casefold() in CHAIN_COLUMNS + ORDER_COLUMNS]
    weights = _weight_column(table, layout.weights)
    skipped = {*numbering, weights, _index_column(table)}
    columns = [name for name in table.columns if name not in skipped]
    # tidybayes leaves .chain and .iteration empty for predictions.
    bookkeeping = [_numbering_block(table, name) for name in numbering if not table.is_empty(name)]
    ids = [values[:, 0] for _, values in bookkeeping]
    numbered = any(str(names[0]).casefold() in ORDER_COLUMNS for names, _ in bookkeeping)
    if not numbered and (sample := table.first_of(*_SAMPLE_COLUMNS)) and sample in columns:
        codes, distinct = table.codes(sample)
        others = [name for name in columns if name != sample]
        if len(distinct) < len(codes) and (layout.by or find_keys(table, others, codes)):
            numbered, columns, ids = True, others, [*ids, codes]
    if weights is not None:
        bookkeeping.append(weight_block(table, weights))

    keys = [table.find(name) for name in layout.by]
    draws, first = combine_codes(ids, len(table))
    if numbered and len(first) < len(draws) and not keys:
        keys = find_keys(table, columns, draws)
        if not keys and (len(ids) > 1 or any((table.numeric(name) % 1 == 0).all() for name in columns)):
            raise InputError(
                f"{table.name} has several rows for one draw. Name the columns that tell them apart with by= "
                "(--by), or add a chain column."
            )
    predictions = [name for name in columns if name in _PREDICTION_COLUMNS]
    values = [name for name in columns if name not in keys]
    if keys:
        values = predictions or [name for name in values if name not in table.text_columns]
    if not values:
        raise InputError(f"{table.name} has no column of draws, only {listing(table.columns)}. Add the values.")
    if not keys:
        return read_wide(table, values, bookkeeping)
    if numbered:
        return read_long(table, keys, values, draws, bookkeeping)
    if weights is not None:
        raise InputError(f"{table.name} has weights but no 'draw' column to tie them to. Number the draws.")
    return read_unnumbered(table, keys, values, np.arange(len(draws)))


def _numbering_block(table: Table, column: str) -> Block:
    if column in table.text_columns:
        return [column], table.codes(column)[0][:, np.newaxis]
    numbers = table.numeric(column)
    if (unfit := ~np.isfinite(numbers) | (numbers != np.floor(numbers))).any():
        raise table.fault(column, int(unfit.argmax()), "where a whole number belongs. Correct it, or rename the column")
    return [column], numbers[:, np.newaxis]


def _index_column(table: Table) -> str | None:
    """The row numbers or names that pandas and R write first."""
    column = table.columns[0]
    if column not in _INDEX_COLUMNS:
        return None
    if column == "index":  # May as well be a variable.
        return column if (np.diff(table.numbers[0]) == 1).all() else None
    _numbering_block(table, column)  # Catches a row of totals.
    if column in table.text_columns and len(table.columns) > len(table):
        raise InputError(
            f"{table.name} seems to have one variable a row. If its columns are the draws, say so with "
            "members='*' (--members '*'); otherwise delete its first column."
        )
    return column


def _weight_column(table: Table, named: str | None) -> str | None:
    if named is not None:
        return table.find(named) if named else None
    if logs := table.first_of(LOG_WEIGHT_COLUMN, "log_weight", "log_weights", "logwt"):
        return logs
    column = table.first_of("weight", "weights")
    if column is None or len(table.columns) == 1:
        return None
    if abs(table.numbers[table.position[column]].sum() - 1) < 1e-3:
        return column
    raise InputError(
        f"In {table.name}, the column {column!r} may weight the draws or be a variable. Say which with "
        f"weights={column!r} or weights='' (--weights {column} or --weights '')."
    )
