"""Many cells in one picture. However many there are, only a few hundred are read."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.decisions.solved import Solved
from bayesaction.errors import InputError
from bayesaction.losses.intervals import IntervalLoss
from bayesaction.plots import canvas
from bayesaction.plots.cell import Cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVELS = (0.05, 0.25, 0.75, 0.95)
MOST_NAMED, _MOST_ROWS, _MOST_ACTIONS = 40, 150, 12


def draw_intervals(ax: "Axes", rows: Any, quantiles: Floats, of: str = "posterior") -> canvas.Key:
    """`quantiles` is shaped (rows, `LEVELS`)."""
    thin, thick = (1.4, 5.0) if len(rows) <= MOST_NAMED else (1.0, 1.0)
    outer = ax.hlines(rows, quantiles[:, 0], quantiles[:, 3], color=canvas.PALE, linewidth=thin)
    inner = ax.hlines(rows, quantiles[:, 1], quantiles[:, 2], color=canvas.GREY, linewidth=thick, alpha=0.7)
    return [(inner, f"50% of {of}"), (outer, f"90% of {of}")]


def forest_axes(
    ax: Any, places: Array, name_of: Callable[[int], Any], called: str, by: str = "action"
) -> tuple["Axes", Any, Any]:
    """Axes for a row of each thing, or of some in order of `places`; the things to show; and their rows."""
    if len(places) <= MOST_NAMED:
        everything = np.arange(len(places))
        axes = canvas.rows_axes(ax, names := [name_of(each) for each in everything.tolist()])
        if all(isinstance(name, Integral) for name in names):  # Bare numbers would pass for a scale.
            canvas.label(axes, y=called)
        return axes, everything, everything
    ranks = np.unique(np.linspace(0, len(places) - 1, _MOST_ROWS).round().astype(np.intp))
    axes = canvas.one_axes(ax, 4.6)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    some = f"{len(ranks)} of " if len(ranks) < len(places) else ""
    canvas.label(axes, y=f"{some}{len(places):,} {called}, in order of {by}")
    return axes, np.argsort(places)[ranks], ranks + 1


def is_shortlist(parts: Sequence[Solved]) -> bool:
    return all("probability" in part.optimum.details for part in parts)


def _row_name(parts: Sequence[Solved], cell: int) -> str:
    """The cells of one variable go by their labels alone, unless those are mere positions."""
    name, labels = Cell.find(parts, cell).name, parts[0].prepared.cells
    inner = name.removeprefix(f"{labels.name}[").removesuffix("]")
    bracketed = len(parts) == 1 and name == f"{labels.name}[{inner}]"
    return inner if bracketed and not inner.replace(",", "").isdigit() else name


def plot_cells(parts: Sequence[Solved], ax: Any) -> "Axes":
    firsts = [Cell(part, 0) for part in parts]
    if is_shortlist(parts):
        return _plot_shortlist(parts, ax)
    if all(each.on_a_line for each in firsts) or all(isinstance(each.core_loss, IntervalLoss) for each in firsts):
        return _plot_forest(parts, ax, firsts)
    if all(each.choices is not None or each.on_a_line for each in firsts):
        return _plot_labels(parts, ax)
    raise InputError(
        "These actions are vectors or complex numbers, which cannot share a picture. "
        f"Pick one cell, as in plot(cell={firsts[0].name or 0!r})."
    )


def _plot_forest(parts: Sequence[Solved], ax: Any, firsts: list[Cell]) -> "Axes":
    actions = np.concatenate([part.decoded(part.optimum.action) for part in parts], dtype=np.float64)
    places = actions if actions.ndim == 1 else actions.mean(axis=1)
    axes, shown, rows = forest_axes(ax, places, partial(_row_name, parts), "cells")
    cells, few = [Cell.find(parts, cell) for cell in shown], len(places) <= MOST_NAMED
    style: dict[str, Any] = {} if few else {"markersize": 2, "marker": "o"}
    if actions.ndim > 1:
        style = {"marker": "|", "markersize": 11 if few else 1.5, "markeredgewidth": 2}
    key = [(canvas.dots(axes, actions[shown].T.ravel(), np.tile(rows, actions.ndim), **style), "Bayes action")]
    # One cell whose action is held at a bound must not hide the posteriors of all.
    tracks = actions.ndim > 1 or any(each.tracks_theta for each in cells[:: max(len(cells) // 8, 1)])
    if tracks and all(each.is_number for each in firsts):
        key += draw_intervals(axes, rows, np.array([cell.quantiles(*LEVELS) for cell in cells]))
    elif few:
        axes.grid(axis="y", color=canvas.PALE, linewidth=0.5)
    name = parts[0].prepared.cells.name if len(parts) == 1 else ""
    canvas.label(axes, (name or "θ") if len(key) > 1 else "action")
    canvas.legend(axes, key)
    return axes


def plot_chances(ax: Any, chances: Floats, chosen: Array, name_of: Callable[[int], Any], of: str) -> "Axes":
    """Items in order of a probability, and which of them are chosen."""
    order = np.lexsort((-chosen, -chances))
    axes, shown, rows = forest_axes(ax, np.arange(len(order)), lambda row: name_of(order[row]), "items", "probability")
    chances, taken, size = chances[order[shown]], chosen[order[shown]] == 1, 5.5 if len(order) <= MOST_NAMED else 2.5
    axes.hlines(rows, 0, chances, color=canvas.PALE, linewidth=1)
    inside = canvas.dots(axes, chances[taken], rows[taken], markersize=size)
    outside = canvas.dots(axes, chances[~taken], rows[~taken], markersize=size, marker="o", color=canvas.BLUE)
    axes.yaxis.set_inverted(True)
    canvas.label(axes, f"probability of {of}")
    canvas.legend(axes, [(inside, f"{chosen.sum():,} chosen"), (outside, f"{len(order) - chosen.sum():,} left out")])
    return axes


def _plot_shortlist(parts: Sequence[Solved], ax: Any) -> "Axes":
    chances = np.concatenate([part.optimum.details["probability"] for part in parts])
    listed = np.concatenate([part.optimum.action for part in parts])
    return plot_chances(ax, chances, listed, partial(_row_name, parts), "a real effect")


def _plot_labels(parts: Sequence[Solved], ax: Any) -> "Axes":
    """Which choice each cell gets or, of many cells, how many get each."""
    counts: Counter[str] = Counter()
    for part in parts:
        for action, count in zip(*np.unique(part.optimum.action, return_counts=True), strict=True):
            counts[Cell(part, 0).spelt(action)] += int(count)
    if counts.total() <= MOST_NAMED and len(counts) <= _MOST_ACTIONS:
        cells, names = [Cell.find(parts, cell) for cell in range(counts.total())], list(counts)
        axes = canvas.rows_axes(ax, [_row_name(parts, cell) for cell in range(len(cells))])
        canvas.dots(axes, [names.index(cell.spelt(cell.action)) for cell in cells], np.arange(len(cells)))
        canvas.name_columns(axes, names)
        axes.grid(color=canvas.PALE, linewidth=0.5)
        canvas.label(axes, "Bayes action")
        return axes
    commonest = counts.most_common(_MOST_ACTIONS)
    if rest := counts.total() - sum(count for _, count in commonest):
        commonest.append((f"({len(counts) - _MOST_ACTIONS:,} others)", rest))
    axes = canvas.rows_axes(ax, [name for name, _ in commonest])
    bars = axes.barh(np.arange(len(commonest)), [count for _, count in commonest], 0.6, color=canvas.BLUE)
    axes.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize="small")
    axes.margins(x=0.15)
    axes.locator_params(axis="x", nbins=4, integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    canvas.label(axes, "cells", "Bayes action")
    return axes
