"""One cell whose action is a vector."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayesaction.arrays import Array
from bayesaction.errors import InputError
from bayesaction.losses.classes import ClassLoss
from bayesaction.losses.own import OwnLoss
from bayesaction.losses.structures.arrangement import ArrangementLoss
from bayesaction.plots import canvas
from bayesaction.plots.cell import Cell
from bayesaction.plots.forest import LEVELS, MOST_NAMED, draw_intervals, forest_axes, plot_chances
from bayesaction.posteriors.points import Points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ITEMS = 600  # More would be finer than the picture's own dots.


def entry_names(cell: Cell) -> Array:
    labels = cell.part.labels_for(cell.part.optimum.action)
    ticks = labels.ticks(len(labels.shape) - 1)
    return np.datetime_as_string(ticks, unit="auto") if ticks.dtype.kind == "M" else ticks


def entries_track_theta(cell: Cell) -> bool:
    """Whether each entry of the action estimates that entry of θ."""
    own_scale = isinstance(cell.core_loss, OwnLoss | ClassLoss | ArrangementLoss)
    return not own_scale and cell.action.shape == cell.posterior.event_shape and cell.posterior.categories is None


def plot_entries(cell: Cell, ax: Any) -> "Axes":
    """A row for each entry, beside whatever the posterior has to say on that entry's scale."""
    if cell.action.ndim != 1 or cell.action.dtype.kind == "c" or cell.part.action_labels is not None:
        raise InputError("A complex action, a matrix or a vector of labels has no picture. Print its .action instead.")
    names, places = entry_names(cell), cell.action.astype(np.float64)
    details = {name: each[cell.index] for name, each in cell.part.optimum.details.items() if each.ndim}
    if "p_top" in details:
        return plot_chances(ax, details["p_top"], cell.action, names.item, f"being in the top {cell.action.sum()}")
    order = np.argsort(places) if "rank_low" in details else np.arange(len(places))
    called = "items" if "rank_low" in details else "entries"
    axes, shown, rows = forest_axes(ax, places[order], lambda entry: names[order[entry]], called)
    shown, style = order[shown], {} if len(places) <= MOST_NAMED else {"markersize": 2, "marker": "o"}
    key = [(canvas.dots(axes, places[shown], rows, **style), "Bayes action")]
    if "rank_low" in details:
        ends = details["rank_low"][shown], details["rank_high"][shown]
        key.append((axes.hlines(rows, *ends, color=canvas.PALE, linewidth=2), "95% of posterior"))
        canvas.whole_ticks(axes.xaxis)
        canvas.label(axes, "rank")
    elif entries_track_theta(cell):
        key += draw_intervals(axes, rows, cell.quantiles(*LEVELS).T[shown])
        canvas.label(axes, cell.name or "θ")
    else:
        axes.hlines(rows, 0, places[shown], color=canvas.PALE, linewidth=1)
        canvas.label(axes, "forecast probability" if isinstance(cell.core_loss, ClassLoss) else "action")
    canvas.legend(axes, key)
    return axes


def plot_partition(cell: Cell, ax: Any) -> "Axes":
    """The chance that each pair of items share a cluster, with the chosen clusters boxed."""
    from matplotlib.patches import Rectangle

    (problem, optimum, row), items = cell.scope, len(cell.action)
    _, clusters, sizes = np.unique(cell.action, return_inverse=True, return_counts=True)
    order = np.lexsort((optimum.details["item_uncertainty"][row], clusters, -sizes[clusters]))
    shown = order[np.unique(np.linspace(0, items - 1, _MOST_ITEMS).round().astype(np.intp))]
    points = cell.posterior.as_points()
    some = Points(points.tile.theta[..., shown], points.tile.weights)
    pairs = problem.loss.details()["co_clustering"](some, optimum)[0]

    axes, names = canvas.one_axes(ax, 5.2), entry_names(cell)[shown].tolist()
    image = axes.imshow(pairs, cmap="Blues", vmin=0, vmax=1, extent=(-0.5, items - 0.5, items - 0.5, -0.5))
    axes.set_anchor("N")  # Where a narrow figure leaves spare height, no gap opens above the square.
    bar = axes.inset_axes((1.03, 0, 0.035, 1))
    axes.figure.colorbar(image, cax=bar, label="probability of sharing a cluster")
    descending = np.sort(sizes)[::-1]
    for start, size in list(zip(descending.cumsum() - descending, descending, strict=True))[:_MOST_ITEMS]:
        box = Rectangle((start - 0.5, start - 0.5), size, size, fill=False, color=canvas.VERMILION, clip_on=False)
        axes.add_patch(box).set(linewidth=1.5, zorder=3)
    if items <= MOST_NAMED:
        canvas.rows_axes(axes, names).tick_params(labelsize="small" if items <= 25 else "x-small")
        axes.set(xticks=[], ylim=(items - 0.5, -0.5))
    axes.spines[:].set_visible(True)
    canvas.label(axes, f"{items:,} items, in order of cluster")
    canvas.legend(axes, [(box, f"Bayes action: {len(sizes):,} cluster{'s' * (len(sizes) > 1)}")])
    return axes
