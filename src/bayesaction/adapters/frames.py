"""pandas and Polars frames and series, and whatever else narwhals reads."""

from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from bayesaction.adapters.arrays import DEFAULT_NAME
from bayesaction.adapters.draws import Draws
from bayesaction.adapters.samples import Samples
from bayesaction.adapters.tables import CHAIN_COLUMNS, ORDER_COLUMNS, samples_from_table
from bayesaction.arrays import Array
from bayesaction.errors import InputError


def samples_from_frame(draws: Draws) -> Samples:
    table = draws.values
    if draws.chain_axis is not None or draws.draw_axis not in (None, 0):
        raise InputError("A frame has one draw a row, and its chains in a column 'chain'. Leave the axes out.")
    if type(table).__name__ == "Series":
        name = DEFAULT_NAME if table.name in (None, "") else table.name
        samples = samples_from_frame(replace(draws, values=table.to_frame(name)))
        return replace(samples, variables=(samples.find(str(name)),), bare=True)
    if hasattr(table, "iloc"):
        return samples_from_table(_pandas_blocks(table), "pandas")
    return samples_from_table(_arrow_blocks(table), "polars")


def _pandas_blocks(frame: Any) -> list[tuple[list[object], Array]]:
    """Runs of columns of one dtype, which pandas hands over without a copy."""
    blocks: list[tuple[list[object], Array]] = [
        ([name], frame.index.get_level_values(name).to_numpy()[:, np.newaxis])
        for name in frame.index.names
        if name in CHAIN_COLUMNS + ORDER_COLUMNS and name not in frame.columns
    ]
    start, names = 0, frame.columns.tolist()
    for _, run in groupby(frame.dtypes.tolist()):
        stop = start + len(list(run))
        block = frame.iloc[:, start:stop]
        values = block.to_numpy()
        if values.dtype == object:
            values = np.where(block.isna().to_numpy(), np.array(None), values)
        blocks.append((names[start:stop], values))
        start = stop
    return blocks


def _arrow_blocks(table: Any) -> list[tuple[list[object], Array]]:
    import narwhals

    frame = narwhals.from_native(table)
    frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
    # narwhals would translate each column's dtype, which takes longer than copying a wide frame.
    dtypes = table.dtypes if hasattr(table, "to_series") else frame.schema.dtypes()
    runs = [[name for name, _ in run] for _, run in groupby(zip(frame.columns, dtypes, strict=True), itemgetter(1))]
    return [(list(names), (frame if len(runs) == 1 else frame[names]).to_numpy()) for names in runs]
