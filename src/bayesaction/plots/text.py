"""Fits users' names into a picture. Widths are in points, and measured: a W is thrice as wide as an l."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from bayesaction.decisions.digits import spell

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Properties under which a dollar sign or an underscore is only itself."""

_MOST_CHARACTERS = 100
_AXES_SHARE = 0.8  # Of their place in a figure, before any layout has run.


def room(ax: "Axes") -> float:
    """The width of the axes together with their labels."""
    return float(72 * ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi / _AXES_SHARE)


def width(text: str, size: float | str | None = None) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    return float(text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0])


def shortened(name: Any, most: float, size: float | str | None = None) -> str:
    """Both ends are kept, since names often differ only in their last index."""
    text = spell(name)
    if len(text) <= _MOST_CHARACTERS and width(text, size) <= most:
        return text

    def ends(kept: int) -> str:
        return f"{text[:kept]}…{text[-kept:]}"

    lengths = range(2, min(len(text), _MOST_CHARACTERS) // 2)
    return ends(1 + bisect_left(lengths, True, key=lambda kept: width(ends(kept), size) > most))


def all_shortened(names: Iterable[Any], most: float) -> list[str]:
    """Names that differ only in the middle lose the start that they share, so that they stay apart."""
    whole = [spell(name) for name in names]
    shown = [shortened(name, most) for name in whole]
    if len(set(shown)) == len(set(whole)):
        return shown
    rivals = [{name for name, each in zip(whole, shown, strict=True) if each == short} for short in shown]
    return [
        shortened(f"…{name[_shared_start(alike) :]}", most) if len(alike) > 1 else short
        for name, short, alike in zip(whole, shown, rivals, strict=True)
    ]


def _shared_start(names: set[str]) -> int:
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*names, strict=False)))
