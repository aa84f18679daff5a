"""How the Bayes action depends on the loss."""

from collections.abc import Callable, Iterable, Mapping
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesaction.analysis.options.tables import finite_numbers
from bayesaction.decisions.decide import decide
from bayesaction.errors import InputError, InputTypeError
from bayesaction.losses.base import Loss
from bayesaction.plots import canvas
from bayesaction.plots.cell import UNNAMED, Cell
from bayesaction.plots.posterior import draw_posterior, window_round

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CURVES = 10


def compare_losses(
    posterior: Any, losses: Iterable[Any], ax: Any = None, *, cell: str | int | None = None, **options: Any
) -> "Axes":
    """Mark the Bayes action of each loss on one posterior.

    `losses` is a list, or a dict that names them. `cell` picks one of many cells, and `options` go to `decide`.
    """
    if isinstance(losses, str) or not isinstance(losses, Iterable) or not (listed := list(losses)):
        raise InputTypeError('losses is a list of losses or a dict of them by name, such as ["squared", "absolute"].')
    given = losses.values() if isinstance(losses, Mapping) else listed
    found = [_cells(posterior, each, cell, 1, options)[0] for each in given]
    if not all(each.on_a_line and each.is_number for each in found):
        raise InputError("Only actions that are numbers can be marked on a posterior. Use each decision's plot().")
    names = listed if isinstance(losses, Mapping) else [each.part.problem.loss for each in found]
    axes = canvas.one_axes(ax)
    draw_posterior(axes, found[0], window_round(*found[0].bulk, *(each.place for each in found)))
    key = [
        (axes.axvline(each.place, linewidth=1.8, **style), f"{name}: {each.spelt_action()}")
        for name, each, style in zip(names, found, canvas.styles(), strict=False)
    ]
    canvas.legend(axes, key)
    return axes


def sensitivity(
    posterior: Any,
    loss: Callable[[Any], Any],
    values: Any,
    ax: Any = None,
    *,
    cell: str | int | None = None,
    **options: Any,
) -> "Axes":
    """Draw the Bayes action under ``loss(value)`` against each of `values`, with a curve for each cell.

    `loss` makes a loss from one number, as `losses.Pinball` does. `options` go to `decide`.
    """
    tried = np.sort(finite_numbers(values, "values"))
    if not callable(loss) or isinstance(loss, Loss):
        raise InputTypeError("loss must make a loss from one number, as losses.Pinball or lambda q: Pinball(q) does.")
    names, places, errors = [], [], []
    for value in tried.tolist():  # Only the figures are kept, since each decision may hold a copy of the draws.
        cells = _cells(posterior, loss(value), cell, _MOST_CURVES, options)
        if any(each.action.ndim or not (each.on_a_line or each.choices is not None) for each in cells):
            raise InputError("These actions are vectors or complex numbers, which make no curve. Plot them yourself.")
        numeric = all(each.on_a_line for each in cells)
        names = [each.name for each in cells]
        places.append([each.place if numeric else each.spelt(each.action) for each in cells])
        errors.append([each.part.errors.action_mcse[each.index] if numeric else 0.0 for each in cells])

    heights, mcse = np.transpose(places), np.transpose(errors)
    if not numeric:
        rows = {name: row for row, name in enumerate(dict.fromkeys(heights.ravel().tolist()))}
        ax, heights = canvas.rows_axes(ax, rows), np.vectorize(rows.get)(heights)
    axes, steps = canvas.one_axes(ax), {} if numeric else {"drawstyle": "steps-mid"}
    key = [
        (canvas.curve(axes, tried, height, error, **style, **steps), name)
        for name, height, error, style in zip(names, heights, mcse, canvas.styles(), strict=False)
    ]
    whose = f" for {names[0]}" if len(names) == 1 and names[0] not in UNNAMED else ""
    canvas.label(axes, next(iter(signature(loss).parameters), ""), f"Bayes action{whose}")
    canvas.legend(axes, key * (len(key) > 1) + canvas.band_key(mcse, colour=canvas.GREY if key[1:] else canvas.BLUE))
    return axes


def _cells(posterior: Any, loss: Any, wanted: str | int | None, most: int, options: dict[str, Any]) -> list[Cell]:
    decision = decide(posterior, loss, **options)
    if wanted is None and decision.size > most:
        first = Cell(decision.parts[0], 0).name
        raise InputError(f"There are {decision.size:,} cells, and room for {most}. Pick one, as in cell={first!r}.")
    _ = decision.risk_mcse  # The picture shows errors, so any doubts about them are due.
    return [Cell.find(decision.parts, each) for each in (range(decision.size) if wanted is None else [wanted])]
