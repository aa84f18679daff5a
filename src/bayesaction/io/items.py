"""Naming the cells of a table whose rows are told apart by key columns."""

import math
import re
from collections.abc import Sequence

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.arrays import Array, Indices
from bayesaction.io.table import Table


def combine_codes(codes: Sequence[Array], rows: int) -> tuple[Indices, Indices]:
    """Number the distinct combinations in order of appearance: each row's number, and each one's first row."""
    combined, first = np.zeros(rows, np.intp), np.zeros(1, np.intp)
    for each in codes:
        distinct, each = np.unique(each, return_inverse=True)
        _, first, combined = np.unique(combined * len(distinct) + each, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order)[combined], first[order]


def label_items(table: Table, keys: Sequence[str], name: str) -> tuple[Indices, Labels]:
    """Each row's cell, and the cells' labels: an axis for each key if all combinations occur, else one axis."""
    rows = len(table)
    coded = {key or "row": table.codes(key) for key in keys}
    if not coded:
        return np.zeros(rows, np.intp), Labels(name)
    if len(coded) > 1:
        # A key that never changes only lengthens the names.
        coded = {key: each for key, each in coded.items() if len(each[1]) > 1} or coded
    codes = [each for each, _ in coded.values()]
    items, first = combine_codes(codes, rows)
    shape = tuple(len(texts) for _, texts in coded.values())
    if math.prod(shape) == len(first):
        coords = {key: _whole_numbers_or(texts) for key, (_, texts) in coded.items()}
        return np.asarray(np.ravel_multi_index(codes, shape)), Labels(name, shape, tuple(coded), coords)
    joined = [",".join(item) for item in zip(*(texts[each[first]] for each, texts in coded.values()), strict=True)]
    return items, Labels(name, (len(first),), ("item",), {"item": np.array(joined, object)})


def _whole_numbers_or(texts: Array) -> Array:
    """Codes such as 01 stay text."""
    whole = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", text) for text in texts)
    return texts.astype(np.int64) if whole else texts
