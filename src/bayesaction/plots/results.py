"""The pictures of results other than decisions."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesaction.analysis.estimators.frequentist_risk import RiskCurve
from bayesaction.analysis.options.cost_effectiveness import CostEffectiveness
from bayesaction.analysis.options.tables import Tabular
from bayesaction.analysis.value.partial import InputValues
from bayesaction.analysis.value.sample import StudyValues
from bayesaction.arrays import Array
from bayesaction.decisions.digits import spell
from bayesaction.errors import InputTypeError
from bayesaction.plots import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_INPUTS, _MOST_OPTIONS = 20, 10


def plot_result(result: Tabular, ax: Any) -> "Axes | tuple[Axes, Axes]":
    if isinstance(result, CostEffectiveness):
        return _plot_acceptability(result, ax)
    if isinstance(result, StudyValues):
        return _plot_studies(result, ax)
    if isinstance(result, InputValues):
        return _plot_inputs(result, ax)
    raise InputTypeError(f"{type(result).__name__} has no picture. Plot its table() yourself.")


def _plot_acceptability(result: CostEffectiveness, ax: Any) -> tuple["Axes", "Axes"]:
    (upper, lower), prices = canvas.two_axes(ax), result.willingness
    shown = np.sort(np.argsort(-result.acceptability.max(axis=0), kind="stable")[:_MOST_OPTIONS])
    key = [
        (canvas.curve(upper, prices, result.acceptability[:, each], result.acceptability_mcse[:, each], **style), name)
        for each, name, style in zip(shown, result.options[shown].tolist(), canvas.styles(), strict=False)
    ]
    # Rings rather than a line, which would bridge the jumps from one option's curve to another's.
    rings = {"color": canvas.GREY, "marker": "o", "markerfacecolor": "none", "markersize": 4.5, "markeredgewidth": 0.8}
    step = max(len(prices) // 40, 1)
    key.append((canvas.dots(upper, prices[::step], result.frontier[::step], **rings), "best on average"))
    upper.set_ylim(-0.03, 1.03)
    canvas.label(upper, y="chance of being best")
    canvas.legend(upper, key)
    evpi = canvas.curve(lower, prices, result.evpi, result.evpi_mcse, color=canvas.GREY)
    lower.set_ylim(bottom=0)
    canvas.label(lower, "willingness to pay for a unit of effect", "EVPI")
    canvas.legend(lower, [(evpi, "value of perfect information"), *canvas.band_key(result.evpi_mcse)])
    return upper, lower


def _plot_inputs(result: InputValues, ax: Any) -> "Axes":
    names, value, mcse = (each[:_MOST_INPUTS] for each in (result.names, result.value, result.mcse))
    axes = canvas.rows_axes(ax, names)
    axes.barh(np.arange(len(names)), value, 0.6, color=canvas.SKY)
    key = [(axes.axvline(result.evpi, color=canvas.VERMILION, linestyle="--"), "learning everything (EVPI)")]
    key += canvas.error_bars(axes, value, mcse)
    axes.set_xlim(left=0)
    some = f"first {len(names)} of {len(result.names):,} inputs" if len(names) < len(result.names) else None
    canvas.label(axes, "value of learning the input (EVPPI)", some)
    canvas.legend(axes, key)
    return axes


def _plot_studies(result: StudyValues, ax: Any) -> "Axes":
    axes, sizes, marks = canvas.one_axes(ax), result.sizes, {"marker": "o", "markersize": 3.5}
    worth = canvas.curve(axes, sizes, result.population * result.value, result.population * result.mcse, **marks)
    ceiling = axes.axhline(result.population * result.evpi, color=canvas.GREY, linestyle=":")
    key = [(worth, "study (EVSI)"), (ceiling, "perfect information")]
    if result.cost.any():
        style = {"color": canvas.GREEN, "linestyle": "--", **marks}
        key.append((canvas.curve(axes, sizes, result.net_gain, result.net_gain_mcse, **style), "study less its cost"))
        if result.best_size:
            best = canvas.dots(axes, result.best_size, result.net_gain.max())
            key.append((best, f"best size: {spell(result.best_size)}"))
    axes.axhline(0, color=canvas.PALE, linewidth=0.8, zorder=0)
    if sizes.max() >= 50 * sizes.min() and np.median(sizes) < sizes.max() / 4:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,.10g}")
    canvas.label(axes, "size of study", "value" if result.population == 1 else "value to the population")
    canvas.legend(axes, key + canvas.band_key(result.mcse))
    return axes


def plot_risk_curves(curves: Mapping[Any, RiskCurve], ax: Any) -> "Axes":
    """Against θ; a vector θ has no order, so against its one entry that varies, or else its length."""
    theta = next(iter(curves.values())).theta
    entries = theta.reshape(len(theta), -1)
    varying = np.flatnonzero((entries != entries[0]).any(axis=0))
    axes, called = canvas.one_axes(ax), "θ"
    if theta.dtype.kind not in "biufc":
        places: Array = np.arange(len(theta))
        canvas.name_columns(axes, theta.tolist())
    elif theta.dtype.kind != "c" and len(varying) <= 1:
        entry = varying[0] if len(varying) else 0
        places, called = entries[:, entry], "θ" if entries.shape[1] == 1 else f"θ[{entry}]"
    elif (np.diff(lengths := np.linalg.norm(entries, axis=1)) > 0).all():
        places, called = lengths, "length of θ"
    else:
        places, called = np.arange(len(theta)), "row of theta"
        canvas.whole_ticks(axes.xaxis)
    key = [
        (canvas.curve(axes, places, curve.risk, curve.risk_mcse, **style), name)
        for (name, curve), style in zip(curves.items(), canvas.styles(), strict=False)
    ]
    axes.set_ylim(bottom=min(axes.get_ylim()[0], 0))
    canvas.label(axes, called, "frequentist risk")
    canvas.legend(axes, key + canvas.band_key([curve.risk_mcse for curve in curves.values()]))
    return axes
