"""The panel that shows what each action would cost in one cell."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesaction.arrays import Array
from bayesaction.losses.zero_one import ZeroOne
from bayesaction.plots import canvas
from bayesaction.plots.cell import Cell
from bayesaction.plots.posterior import MOST_LABELS, Window, atoms, window_round

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEWEST_ACTIONS, _MOST_ACTIONS, _MOST_MARKED = 31, 201, 40
_EVALUATIONS = 10_000_000
_PAIRED = "95% error of the gap to the Bayes action"


def action_window(cell: Cell) -> Window:
    """The stretch of the line worth showing: θ's own, or else all that is allowed, or else the action's vicinity."""
    if cell.tracks_theta:
        return window_round(*cell.bulk, cell.place)
    low, high = cell.bounds
    reach = math.inf if math.isfinite(high - low) else abs(cell.place) or 1.0
    return window_round(max(low, cell.place - reach), min(high, cell.place + reach))


def draw_risk_curve(ax: "Axes", cell: Cell, window: Window) -> canvas.Key:
    actions, apart = _trial_actions(cell, window)
    places, (regret, mcse) = cell.part.decoded(actions), cell.regrets(actions)
    allowed = np.isfinite(regret)
    risk = np.where(allowed, cell.risk + regret, np.nan)
    marker = "o" if apart and len(actions) <= _MOST_MARKED else None
    canvas.curve(ax, places, cell.sign * risk, mcse, marker=marker, markersize=3.5)
    ax.axvline(cell.place, color=canvas.VERMILION, linewidth=1, linestyle=":")
    best = canvas.dots(ax, cell.place, cell.sign * cell.risk)
    key = [(best, f"{cell.measure}: {cell.spelt_measure()}"), *canvas.band_key(mcse, _PAIRED, canvas.BLUE)]

    low, high = cell.bounds
    barred = [] if apart else [(window[0], low), (high, window[1])]
    barred += [(places[at], places[at + 1]) for at in np.flatnonzero((regret[1:] == np.inf) | (regret[:-1] == np.inf))]
    if spans := [(start, stop - start) for start, stop in barred if start < stop]:
        shade: dict[str, Any] = {
            "facecolor": canvas.PALE,
            "alpha": 0.4,
            "linewidth": 0,
            "antialiased": False,
            "zorder": 0,
        }
        ax.autoscale_view()
        limits = ax.get_ylim()
        key.append((ax.broken_barh(spans, (0, 1), transform=ax.get_xaxis_transform(), **shade), "not allowed"))
        ax.set_ylim(limits)
    # An exponential wall would flatten the valley, which is what matters.
    ceiling = 25 * np.quantile(np.abs(regret[allowed]), 0.25)
    if 0 < 2 * ceiling < regret[allowed].max():
        ax.set_ylim(*sorted(cell.sign * each for each in (np.nanmin(risk) - 0.05 * ceiling, cell.risk + ceiling)))
    if apart and (places % 1 == 0).all():
        canvas.whole_ticks(ax.xaxis)
    canvas.label(ax, "action", cell.measure)
    return key


def _trial_actions(cell: Cell, window: Window) -> tuple[Array, bool]:
    """Actions in the order of their places, and whether there are none between them."""
    problem = cell.scope[0]
    work = problem.posterior.cells * getattr(problem.posterior, "size", 1)
    count = int(np.clip(_EVALUATIONS // work, _FEWEST_ACTIONS, _MOST_ACTIONS))
    space = cell.part.problem.actions
    if isinstance(cell.core_loss, ZeroOne) and not cell.at_peak and cell.choices is None:
        values, masses = atoms(cell.posterior, window)
        likeliest = values[np.argsort(-masses)[:count]]
        return np.union1d(cell.nearest(likeliest), [cell.action]), True
    actions = np.union1d(cell.nearest(np.linspace(*window, count)), [cell.action])
    apart = cell.choices is not None or bool(space and space.integer and len(actions) <= _MOST_MARKED)
    return actions[np.argsort(cell.part.decoded(actions))], apart


def draw_choices(ax: "Axes", cell: Cell) -> None:
    """A row for each of the best few choices."""
    assert cell.choices is not None
    choices = cell.best_choices(MOST_LABELS)
    regret, mcse = cell.regrets(choices)
    allowed = np.isfinite(regret)
    names = [cell.spelt(each) + ("" if fine else " (not allowed)") for each, fine in zip(choices, allowed, strict=True)]
    canvas.rows_axes(ax, names)
    best, figures = cell.sign * cell.risk, cell.sign * np.where(allowed, cell.risk + regret, np.nan)
    ax.axvline(best, color=canvas.VERMILION, linewidth=1, linestyle=":")
    ax.hlines(np.arange(len(figures)), best, figures, color=canvas.PALE, linewidth=1)
    canvas.dots(ax, figures[1:], np.arange(1, len(figures)), color=canvas.BLUE, marker="o", markersize=4.5)
    key = [(canvas.dots(ax, best, 0), "Bayes action")]
    some = f"best {len(choices)} of {len(cell.choices):,}" if len(choices) < len(cell.choices) else "action"
    canvas.label(ax, cell.measure, some)
    canvas.legend(ax, key + canvas.error_bars(ax, figures, mcse, "95% error of the gap"))
