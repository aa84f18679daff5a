"""Actions made of items, in the words that suit each: an order, a pick of some items, or clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesaction.arrays import Array
from bayesaction.decisions.digits import spell
from bayesaction.decisions.solved import Solved
from bayesaction.losses.structures.rankings import Ranking, TopK
from bayesaction.plots.cell import Cell
from bayesaction.plots.vectors import entry_names

_MOST_NAMED = 4


def _listed(phrases: Sequence[Any]) -> str:
    named = [spell(each) for each in phrases[:_MOST_NAMED]]
    *first, last = named + [f"{len(phrases) - _MOST_NAMED:,} more"] * (len(phrases) > _MOST_NAMED)
    return f"{', '.join(first)} and {last}" if first else last


def _items(cell: Cell, which: Array) -> list[str]:
    names = entry_names(cell)
    return [("item " if names.dtype.kind in "iu" else "") + spell(name) for name in names[which]]


def shortlist_headline(parts: Sequence[Solved]) -> str:
    listed = np.concatenate([part.optimum.action for part in parts])
    return f"List {int(listed.sum()):,} of the {len(listed):,} items"


def headline(cell: Cell) -> str:
    if isinstance(cell.core_loss, TopK):
        return f"Pick {_listed(_items(cell, cell.action == 1))}"
    if isinstance(cell.core_loss, Ranking):
        return f"The best ranking puts {_items(cell, cell.action.argsort()[:1])[0]} first"
    clusters = len(np.unique(cell.action))
    return f"Put the {cell.action.size:,} items in {clusters:,} cluster{'s' * (clusters > 1)}"


def item_rows(cell: Cell, most: int) -> list[list[str]]:
    """A header and the items, with the picked or the highest ranked first."""
    picks = isinstance(cell.core_loss, TopK)
    order = np.argsort(cell.action != 1 if picks else cell.action, kind="stable")[:most]
    entries = [("yes" if each else "no") if picks else spell(each) for each in cell.action[order]]
    heading = "picked" if picks else "rank" if isinstance(cell.core_loss, Ranking) else "cluster"
    return [["item", heading], *map(list, zip(_items(cell, order), entries, strict=True))]


def change(cell: Cell, other: Array) -> str:
    """How another action differs from the best. Spelt in full, two long ones would look alike."""
    if isinstance(cell.core_loss, TopK):
        gained, lost = (_listed(_items(cell, which)) for which in (other > cell.action, other < cell.action))
        return f"{gained} in place of {lost}"
    if isinstance(cell.core_loss, Ranking):
        moved = other != cell.action
        return _listed(
            [f"{name} at rank {spell(rank)}" for name, rank in zip(_items(cell, moved), other[moved], strict=True)]
        )
    return f"regroup {_listed(_items(cell, _regrouped(cell.action, other)))}"


def _regrouped(best: Array, other: Array) -> Array:
    """The items that move, once the clusters of two partitions are paired off by greatest overlap."""
    pairs, pair_of, sizes = np.unique([best, other], axis=1, return_inverse=True, return_counts=True)
    stays, paired_best, paired_other = np.zeros(len(sizes), bool), set(), set()
    for pair in np.argsort(-sizes, kind="stable"):
        old, new = pairs[:, pair]
        if old not in paired_best and new not in paired_other:
            stays[pair] = True
            paired_best.add(old)
            paired_other.add(new)
    return ~stays[pair_of.ravel()]
