"""Axes, colours, labels and marks: what all the pictures share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesaction.errors import InputTypeError, import_extra
from bayesaction.plots.text import AS_TYPED, all_shortened, room, shortened, width
from bayesaction.uncertainty.near_optimal import Z_95

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
GREY, PALE = "#6B7280", "#C4CAD3"
_LINES = ["-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5))]

WIDTH, HEIGHT = 6.4, 4.0
ERROR = "95% Monte Carlo error"
ROW_HEIGHT = 0.24
_NAMES_SHARE, _LABEL_SHARE = 0.36, 0.6  # Of a panel's width.
_LEGEND_HANDLE, _LEGEND_GAP = 2.6, 1.4  # In ems.

Key = list[tuple[Any, str]]
"""What has been drawn, and what the legend calls it."""


@dataclass
class Blank:
    """In place of axes: an empty figure, whose height the picture sets."""

    figure: Any


def one_axes(ax: Any, height: float = HEIGHT) -> "Axes":
    if ax is None:
        ax = Blank(import_extra("matplotlib.pyplot", "plot", "Plotting").figure(figsize=(WIDTH, height)))
    if isinstance(ax, Blank):
        ax.figure.set(figheight=height, layout_engine="constrained")
        ax = ax.figure.add_subplot()
    if not isinstance(ax, import_extra("matplotlib.axes", "plot", "Plotting").Axes):
        raise InputTypeError(f"This picture takes one Matplotlib Axes as ax, not {type(ax).__name__}.")
    ax.spines[["top", "right"]].set_visible(False)
    checked: Axes = ax
    return checked


def two_axes(ax: Any, height: float = 5.0) -> tuple["Axes", "Axes"]:
    """An upper and a lower panel. A single one gives up its place in its grid to both."""
    if isinstance(ax, Sequence | np.ndarray):
        if np.shape(ax) != (2,):
            raise InputTypeError("This picture has two panels. Pass a pair of Matplotlib Axes as ax, or one to split.")
        return one_axes(ax[0]), one_axes(ax[1])
    whole = one_axes(ax, height)
    if (place := whole.get_subplotspec()) is None:
        raise InputTypeError("Only Axes in a grid can be split into this picture's two panels. Pass a pair as ax.")
    grid = place.subgridspec(2, 1)
    whole.set_subplotspec(grid[0])
    return whole, one_axes(whole.figure.add_subplot(grid[1]))


def rows_axes(ax: Any, names: Iterable[Any]) -> "Axes":
    """Axes with a named row at each of 0, 1, 2..., from the top down."""
    listed = list(names)
    axes = one_axes(ax, 1.5 + ROW_HEIGHT * max(len(listed), 4))
    axes.set_yticks(range(len(listed)), all_shortened(listed, _NAMES_SHARE * room(axes)), **AS_TYPED)
    axes.set_ylim(len(listed) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    return axes


def name_columns(ax: "Axes", names: Iterable[Any]) -> None:
    shown = all_shortened(names, 80)
    crowded = len(shown) * max(map(width, shown)) > room(ax) / 2
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(range(len(shown)), shown, **AS_TYPED, **slant)
    ax.set_xlim(-0.6, len(shown) - 0.4)


def label(ax: "Axes", x: str | None = None, y: str | None = None) -> None:
    for axis, text, most in ((ax.xaxis, x, max(_LABEL_SHARE * room(ax), 190)), (ax.yaxis, y, 280)):
        if text is not None:
            axis.set_label_text(shortened(text, most), **AS_TYPED)


def legend(ax: "Axes", key: Key) -> None:
    """Above the axes, where it hides nothing, in as many columns as fit."""
    if not key:
        return
    ticks, em = ax.yaxis.get_major_formatter(), width("—", "small")
    # Spelling the ticks also settles whether a power of ten stands above the axis.
    beside = max(map(width, ticks.format_ticks(ax.get_yticks().tolist())), default=0) + 3 * em * bool(ax.get_ylabel())
    free = room(ax) - beside - 3 * em
    names = [shortened(name, free - _LEGEND_HANDLE * em, "small") for _, name in key]
    widths = [width(name, "small") + (_LEGEND_HANDLE + _LEGEND_GAP) * em for name in names]
    fitting = (
        count
        for count in range(len(key), 1, -1)
        if sum(column.max() for column in np.array_split(widths, count)) <= free + _LEGEND_GAP * em
    )
    # The names are set afterwards, or Matplotlib would drop those that start with an underscore.
    box = ax.legend(
        [artist for artist, _ in key],
        ["name"] * len(key),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=next(fitting, 1),
        frameon=False,
        fontsize="small",
        borderaxespad=1.6 if ticks.get_offset() else 0.2,
        borderpad=0.2,
        columnspacing=_LEGEND_GAP,
        handletextpad=0.6,
    )
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, **AS_TYPED)


def styles() -> Iterable[dict[str, Any]]:
    """Lines that differ in both colour and dash, so that they survive printing in grey."""
    colours = cycle([BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY])
    return ({"color": colour, "linestyle": line} for colour, line in zip(colours, cycle(_LINES)))


def curve(ax: "Axes", x: Any, y: Any, mcse: Any, **style: Any) -> Any:
    """A line within the band of its 95% error. Returns what stands for it in a legend."""
    order = np.argsort(x, kind="stable")
    x, y, mcse = (np.broadcast_to(each, np.shape(x))[order] for each in (x, y, mcse))
    (line,) = ax.plot(x, y, **{"color": BLUE, "marker": "o" if len(x) == 1 else None, **style})
    if (mcse > 0).any():
        ax.fill_between(x, y - Z_95 * mcse, y + Z_95 * mcse, color=line.get_color(), alpha=0.25, linewidth=0)
    return line


def band_key(mcse: Any, name: str = ERROR, colour: str = GREY) -> Key:
    """The legend's entry for the bands of `curve`, if there are any."""
    from matplotlib.patches import Patch

    return [(Patch(color=colour, alpha=0.25, linewidth=0), name)] if np.any(np.asarray(mcse) > 0) else []


def dots(ax: "Axes", x: Any, y: Any, **style: Any) -> Any:
    """The mark of a Bayes action."""
    marks = {"color": VERMILION, "marker": "D", "markersize": 5.5, "linestyle": "none", "zorder": 4, **style}
    return ax.plot(x, y, **marks)[0]


def error_bars(ax: "Axes", values: Any, mcse: Any, name: str = ERROR) -> Key:
    """The 95% error of one value in each row."""
    if not np.any(mcse > 0):
        return []
    bars = ax.errorbar(values, np.arange(len(values)), xerr=Z_95 * mcse, fmt="none", ecolor=GREY, capsize=3, zorder=3)
    return [(bars, name)]


def whole_ticks(axis: Any) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
