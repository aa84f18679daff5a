"""The panel that shows one cell's posterior."""

from typing import TYPE_CHECKING

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.plots.canvas import GREY, PALE, label, rows_axes, whole_ticks
from bayesaction.plots.cell import UNNAMED, Cell
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.distributions.grid import Grid
from bayesaction.posteriors.points import Points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LABELS = 12
_MOST_BARS, _MOST_EXACT_BARS, _MOST_BINS, _HEIGHTS = 40, 200, 60, 241
Window = tuple[float, float]


def window_round(*places: float) -> Window:
    """A little more than the span of some places."""
    low, high = min(places), max(places)
    margin = 0.04 * (high - low) or 0.5 * abs(low) or 1.0
    return low - margin, high + margin


def atoms(posterior: Posterior, window: Window) -> tuple[Floats, Floats]:
    """The distinct values of one cell's points in a window, and their probabilities."""
    tile = posterior.as_points().tile
    values, shares = tile.values[0], tile.shares()[0]
    inside = (values >= window[0]) & (values <= window[1]) & (shares > 0)
    distinct, positions = np.unique(values[inside], return_inverse=True)
    return distinct, np.bincount(positions, shares[inside]).astype(np.float64)


def draw_posterior(ax: "Axes", cell: Cell, window: Window | None = None) -> None:
    """θ's distribution; or where θ is a vector, that of the loss which the action will meet."""
    posterior = cell.posterior
    if posterior.categories is not None and not posterior.event_shape:
        probabilities = posterior.probabilities(np.arange(len(posterior.categories), dtype=np.float64))[0]
        shown = np.argsort(-probabilities, kind="stable")[:MOST_LABELS]
        rows_axes(ax, posterior.categories[shown].tolist())
        ax.barh(np.arange(len(shown)), probabilities[shown], 0.6, color=PALE)
        some = f"likeliest {len(shown)} of {len(probabilities):,}" if len(shown) < len(probabilities) else None
        label(ax, "posterior probability" + f" for {cell.name}" * (cell.name not in UNNAMED), some)
    elif cell.is_number:
        _draw_number(ax, posterior, window or window_round(*cell.bulk))
        label(ax, cell.name or "θ")
    else:
        problem, optimum, row = cell.scope
        points = problem.posterior.as_points()
        losses = problem.loss(points.tile.theta, optimum.action)[:, [row]] * (-1 if cell.has_utility else 1)
        outcomes = Points(losses, cell.posterior.as_points().tile.weights, posterior.sampling, omit=True)
        _draw_number(ax, outcomes, window_round(*(outcomes.quantile(level).low[0] for level in (0.001, 0.999))))
        label(ax, f"{'utility' if cell.has_utility else 'loss'} of the Bayes action")


def _draw_number(ax: "Axes", posterior: Posterior, window: Window) -> None:
    if _has_density(posterior):
        _draw_density(ax, posterior, window)
    else:
        _draw_points(ax, posterior, window)
    ax.set_ylim(bottom=0)


def _has_density(posterior: Posterior) -> bool:
    if isinstance(posterior, Grid):
        return posterior.has_heights
    return posterior.continuous and bool(posterior.quantile(0.01).low < posterior.quantile(0.99).low)


def _draw_density(ax: "Axes", posterior: Posterior, window: Window) -> None:
    # Landmarks crowd where the mass is, so that a narrow peak is not stepped over.
    places = np.union1d(np.linspace(*window, _HEIGHTS), posterior.landmarks(64)[0].clip(*window))
    heights = np.array([posterior.density(np.array([place]))[0] for place in places])
    heights[~np.isfinite(heights)] = np.nan
    ax.fill_between(places, heights, color=PALE, linewidth=0)
    ax.plot(places, heights, color=GREY, linewidth=0.8)
    ax.set_xlim(window)
    # Beside a pole the height has no bound.
    ax.set_ylim(top=1.05 * min(np.nanmax(heights), 6 * np.nanquantile(heights, 0.9)) or None)
    label(ax, y="posterior density")


def _draw_points(ax: "Axes", posterior: Posterior, window: Window) -> None:
    values, masses = atoms(posterior, window)
    whole = bool((values % 1 == 0).all())
    if len(values) <= (_MOST_BARS if posterior.sampling else _MOST_EXACT_BARS):
        span = window[1] - window[0]
        width = np.clip(0.8 * np.diff(values).min(initial=span), span / 250, span / 6)
        ax.bar(values, masses, width, color=PALE)
        ax.set_xlim(window[0] - width / 2, window[1] + width / 2)
        label(ax, y="probability")
        if whole:
            whole_ticks(ax.xaxis)
        return
    size = 1 / (posterior.as_points().tile.shares() ** 2).sum()
    edges = np.linspace(values[0], values[-1], int(np.clip(2.5 * size ** (1 / 3), 10, _MOST_BINS)) + 1)
    if whole:  # Every bin must hold as many whole numbers as the next, or the histogram grows teeth.
        step = np.ceil(edges[1] - edges[0])
        edges = values[0] - 0.5 + step * np.arange((values[-1] - values[0]) // step + 2)
    edges = np.unique(edges)
    ax.stairs(np.histogram(values, edges, weights=masses)[0] / np.diff(edges), edges, fill=True, color=PALE)
    ax.set_xlim(window)
    label(ax, y="posterior density")
