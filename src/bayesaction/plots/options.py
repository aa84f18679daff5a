"""The options of one choice, side by side."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayesaction.analysis.options.choice import Choice
from bayesaction.analysis.options.independent import IndependentOptions
from bayesaction.plots import canvas
from bayesaction.plots.cell import Cell
from bayesaction.plots.forest import LEVELS, draw_intervals

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_OPTIONS = 20


def as_percent(probability: float) -> str:
    """Never rounded to a certainty."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def plot_options(choice: Choice, cell: Cell, ax: Any) -> "Axes":
    shown, posterior = cell.best_choices(_MOST_OPTIONS), cell.posterior
    means, p_best = choice.comparison.mean[cell.index, shown], choice.comparison.p_best[cell.index, shown]
    if isinstance(posterior, IndependentOptions):
        quantiles = np.array([[posterior.arms[each].quantile(level).low[0] for level in LEVELS] for each in shown])
    else:
        quantiles = cell.quantiles(*LEVELS).T[shown]

    axes, rows = canvas.rows_axes(ax, map(cell.spelt, shown)), np.arange(len(shown))
    axes.axvline(means[0], color=canvas.VERMILION, linewidth=1, linestyle=":")
    key = [(canvas.dots(axes, means[0], 0), "mean, chosen")]
    if len(shown) > 1:
        key.append((canvas.dots(axes, means[1:], rows[1:], color=canvas.BLUE, marker="o"), "mean"))
    key += draw_intervals(axes, rows, quantiles, "outcomes")
    chances = axes.secondary_yaxis("right")
    chances.set_yticks(rows, [as_percent(each) for each in p_best], usetex=False)
    chances.set_ylabel("chance of being best")
    chances.tick_params(length=0)
    chances.spines[:].set_visible(False)
    some = f"best {len(shown)} of {len(choice.options):,}" if len(shown) < len(choice.options) else None
    canvas.label(axes, choice.payoff.name, some)
    canvas.legend(axes, key)
    return axes
