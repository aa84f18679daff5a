"""Picks the picture that suits a decision."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayesaction.analysis.options.choice import Choice
from bayesaction.decisions.decision import Decision
from bayesaction.losses.intervals import IntervalLoss
from bayesaction.losses.structures.partitions import PartitionLoss
from bayesaction.plots import canvas
from bayesaction.plots.cell import Cell
from bayesaction.plots.forest import plot_cells
from bayesaction.plots.options import plot_options
from bayesaction.plots.posterior import MOST_LABELS, draw_posterior, window_round
from bayesaction.plots.risk import action_window, draw_choices, draw_risk_curve
from bayesaction.plots.vectors import plot_entries, plot_partition

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_decision(decision: Decision, ax: Any = None, wanted: str | int | None = None) -> "Axes | tuple[Axes, Axes]":
    if wanted is None and decision.size > 1:
        return plot_cells(decision.parts, ax)
    cell = Cell.find(decision.parts, 0 if wanted is None else wanted)
    _ = decision.risk_mcse  # The picture shows errors, so any doubts about them are due.
    if isinstance(decision, Choice):
        return plot_options(decision, cell, ax)
    if cell.on_a_line:
        return _plot_posterior_and_risk(cell, ax)
    if cell.choices is not None:
        return _plot_posterior_and_choices(cell, ax, len(cell.choices))
    if isinstance(cell.core_loss, IntervalLoss):
        return _plot_interval(cell, ax)
    return plot_partition(cell, ax) if isinstance(cell.core_loss, PartitionLoss) else plot_entries(cell, ax)


def _plot_posterior_and_risk(cell: Cell, ax: Any) -> tuple["Axes", "Axes"]:
    upper, lower = canvas.two_axes(ax)
    window, called = action_window(cell), f"Bayes action: {cell.spelt_action()}"
    called += ", under the constraint" * cell.part.problem.couples_cells
    draw_posterior(upper, cell, window if cell.tracks_theta else None)
    key = draw_risk_curve(lower, cell, window)
    if cell.tracks_theta:
        canvas.legend(upper, [(upper.axvline(cell.place, color=canvas.VERMILION, linewidth=2), called)])
    else:
        key.insert(0, (lower.plot([], [], color=canvas.VERMILION, linewidth=1, linestyle=":")[0], called))
    canvas.legend(lower, key)
    lower.set_xlim(upper.get_xlim() if cell.tracks_theta else window)
    if upper.figure is lower.figure:
        upper.figure.align_ylabels([upper, lower])
    return upper, lower


def _plot_posterior_and_choices(cell: Cell, ax: Any, choices: int) -> tuple["Axes", "Axes"]:
    classes = cell.posterior.categories
    rows = np.clip(max(choices, 0 if classes is None else len(classes)), 5, MOST_LABELS)
    upper, lower = canvas.two_axes(ax, 1.8 + 2 * canvas.ROW_HEIGHT * rows)
    draw_posterior(upper, cell)
    draw_choices(lower, cell)
    return upper, lower


def _plot_interval(cell: Cell, ax: Any) -> "Axes":
    axes = canvas.one_axes(ax, 3.2)
    draw_posterior(axes, cell, window_round(*cell.bulk, *cell.action))
    axes.axvspan(*cell.action, color=canvas.VERMILION, alpha=0.12, linewidth=0)
    ends = [axes.axvline(end, color=canvas.VERMILION, linewidth=2) for end in cell.action]
    canvas.legend(axes, [(ends[0], f"Bayes action: {cell.spelt_action()}")])
    return axes
