"""A decision in plain words and small tables."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from bayesaction.actions.ranges import Interval
from bayesaction.actions.shared import Budget
from bayesaction.analysis.options.choice import Choice
from bayesaction.decisions import display
from bayesaction.decisions.decision import Decision
from bayesaction.decisions.digits import spell, with_error
from bayesaction.decisions.solved import Solved, Span
from bayesaction.errors import InputError
from bayesaction.losses.criteria import Limited
from bayesaction.losses.intervals import IntervalLoss
from bayesaction.losses.own import OwnLoss
from bayesaction.losses.wrapper import layers
from bayesaction.plots.cell import UNNAMED, Cell, roughly
from bayesaction.plots.forest import is_shortlist
from bayesaction.plots.options import as_percent
from bayesaction.plots.vectors import entry_names
from bayesaction.report import alternatives, structures
from bayesaction.report.notebook import option_rows
from bayesaction.uncertainty.near_optimal import Z_95

Rows = list[list[str]]
MOST_ROWS = 200
_CLOSE_CALL = 0.05
_HEADINGS = {
    "name": "for",
    "runner_up": "runner-up",
    "margin": "its margin",
    "p_change": "chance of a change",
    "p_best": "chance of being best",
    "expected_regret": "expected shortfall from the best",
    "ties": "equally good",
}


def headline(decision: Decision, cell: Cell) -> str:
    # A price is not "for" the elasticity that it was worked out from.
    unrelated = isinstance(decision, Choice) or (isinstance(cell.core_loss, OwnLoss) and not cell.tracks_theta)
    whose = "" if unrelated or cell.name in UNNAMED else f" for {spell(cell.name)}"
    if is_shortlist(decision.parts):
        return structures.shortlist_headline(decision.parts)
    if decision.size > 1:
        return f"The best action in each of {decision.size:,} cases"
    if cell.has_items:
        return structures.headline(cell)
    action, _, error = cell.spelt_action().partition(" ± ")
    if cell.choices is not None:
        return f"Choose {cell.spelt(cell.action)}{whose}"
    if isinstance(cell.core_loss, IntervalLoss):
        return f"The best interval{whose} is {' to '.join(_entries(cell, 2, bare=True))}"
    if cell.action.ndim:
        return f"The best action{whose}, in {cell.action.size:,} entries"
    return f"The best action{whose} is {'about ' * bool(error)}{action.removesuffix('.0')}"


def _entries(cell: Cell, most: int, bare: bool = False) -> list[str]:
    entries = cell.part.decoded(cell.action.ravel()[:most])
    pairs = zip(entries, cell.part.errors.action_mcse[cell.index].ravel(), strict=False)
    return [with_error(*pair).partition(" ± ")[0] if bare else with_error(*pair) for pair in pairs]


def recommendation(decision: Decision, cell: Cell) -> Iterator[str]:
    measure, sign = cell.measure, cell.sign
    if decision.size > 1 and any(part.optimum.density is not None for part in decision.parts):
        yield "Each is the most probable value."
    elif decision.size > 1:
        mcse = alternatives.total_mcse(decision.parts, [None] * len(decision.parts))
        yield f"Together, their {measure} is {with_error(sign * decision.total_risk, mcse)}."
    elif cell.at_peak:
        yield f"This is the most probable value: the posterior density peaks there, at {spell(cell.peak, 3)}."
    else:
        restricted = cell.part.problem.actions or cell.choices is not None
        field = " found" if decision.optimality != "exact" else " allowed" if restricted else ""
        extreme = "least" if sign > 0 else "greatest"
        yield f"Its {measure} is {cell.spelt_measure()}, the {extreme} of any action{field}."
    if isinstance(budget := cell.part.problem.actions, Budget):
        spent = float((budget.cost * cell.part.optimum.action.ravel()).sum())
        yield f"This uses {spell(spent)} of a budget of {spell(float(budget.total))}."
    if decision.size == 1 and cell.is_number and cell.action.dtype != bool:
        low, high = map(roughly, cell.quantiles(0.05, 0.95))
        unknown = "the unknown" if cell.name in UNNAMED else spell(cell.name)
        if low != high:
            yield f"With a chance of at least 90%, {unknown} lies from {low} to {high}."
    if decision.size == 1 and isinstance(decision, Choice):
        best = as_percent(decision.comparison.p_best[0, cell.action])
        evpi = with_error(*(float(each[0]) for each in decision.flat_evpi))
        yield f"The chance that it turns out best is {best}. Learning the truth before choosing would be worth {evpi}."
    yield from display.footer(decision.parts)


def action_table(decision: Decision, cell: Cell) -> Rows:
    """Empty where the headline has said it all."""
    if decision.size > 1:
        header, *rows = _cell_rows(decision, cell)
    elif isinstance(decision, Choice):
        header, *rows = option_rows(decision, MOST_ROWS)
    elif cell.has_items:
        header, *rows = structures.item_rows(cell, MOST_ROWS)
        rows += [["...", ""]] * (cell.action.size > MOST_ROWS)
    elif cell.action.ndim == 1 and not isinstance(cell.core_loss, IntervalLoss):
        header, entries = ["entry", "action"], _entries(cell, MOST_ROWS)
        rows = [[spell(name), entry] for name, entry in zip(entry_names(cell), entries, strict=False)]
        rows += [["...", ""]] * (cell.action.size > MOST_ROWS)
    else:
        return [["action"], [cell.spelt_action()]] if cell.action.ndim > 1 else []
    headings = _HEADINGS | {"risk": "risk" if cell.at_peak else cell.measure}
    return [[headings.get(name, name.replace("_", " ")) for name in header], *rows]


def _cell_rows(decision: Decision, cell: Cell) -> Rows:
    """The display's table, with utilities the right way up and chances as percentages."""
    header, *rows = display.excerpt(decision.parts, MOST_ROWS)
    respell: dict[str, Callable[[str], str]] = {"p_change": lambda chance: as_percent(float(chance))}
    if cell.sign < 0:
        respell["risk"] = _negated
    if is_shortlist(decision.parts):
        respell["action"] = respell["runner_up"] = lambda listed: "leave out" if listed in ("0", "False") else "list"
    return [
        header,
        *([entry and respell.get(name, str)(entry) for name, entry in zip(header, row, strict=True)] for row in rows),
    ]


def _negated(figure: str) -> str:
    return figure[1:] if figure.startswith("-") else "-" * bool(float(figure.partition(" ± ")[0])) + figure


def alternative_table(decision: Decision, cell: Cell) -> Rows:
    found = alternatives.of_cell(cell) if decision.size == 1 else alternatives.of_all_cells(decision.parts)
    cost = "density given up" if cell.at_peak else "extra cost" if decision.size == 1 else "extra cost in total"
    rows = [[each.name, each.action, _cost(each), _verdict(each)] for each in found]
    table = [["instead", "action", cost, "verdict"], *rows]
    return [[*row[:1], *row[1 + (decision.size > 1) :]] for row in table] if rows else []


def _cost(alternative: alternatives.Alternative) -> str:
    if math.isinf(alternative.regret) or not alternative.regret:
        return "" if alternative.regret else "0"
    return with_error(alternative.regret, alternative.mcse) if alternative.mcse > 0 else roughly(alternative.regret)


def _verdict(alternative: alternatives.Alternative) -> str:
    if math.isinf(alternative.regret):
        return "ruled out"
    if alternative.regret == 0:
        return "as good"
    if math.isnan(alternative.mcse):
        return "less probable"
    if abs(alternative.regret) <= Z_95 * alternative.mcse:
        return "too close to call"
    return "worse" if alternative.regret > 0 else "better: the search missed it"


def certainty(decision: Decision, cell: Cell) -> Iterator[str]:
    if all(part.problem.posterior.sampling is None for part in decision.parts):
        yield "The posterior was given exactly, not as random draws, so these figures have no Monte Carlo error."
    else:
        yield (
            "A figure after ± is a Monte Carlo standard error: the noise that comes of having only so many draws. "
            "More draws would shrink it. They would not make the outcome itself any surer."
        )
        yield from _certainty_of_cell(cell) if decision.size == 1 else _close_calls(decision)
    yield "All of this takes the model and the loss as given."


def _certainty_of_cell(cell: Cell) -> Iterator[str]:
    errors = cell.part.errors
    if errors.contest is not None and not np.isnan(change := errors.contest.p_change[0]):
        yield f"The chance that endless draws would favour another action is {as_percent(change)}."
    if cell.on_a_line and cell.choices is None:
        with suppress(InputError):  # Some actions have no range.
            near = cell.part.near_optimal()[0]
            if isinstance(near, Span) and near.low < near.high:
                low, high = (with_error(float(end), errors.action_mcse[0]).partition(" ± ")[0] for end in near)
                low, high = map(spell, near) if cell.action % 1 == 0 and near.low % 1 == 0 else (low, high)
                if low != high:
                    yield f"The draws cannot tell apart the actions from {low} to {high}."
    if errors.of_action is not None and np.isfinite(ess := errors.of_action.ess[0]):
        yield f"The draws carry as much weight as about {float(f'{ess:.2g}'):,.0f} independent ones."


def _close_calls(decision: Decision) -> Iterator[str]:
    chances = [part.errors.contest.p_change for part in decision.parts if part.errors.contest is not None]
    if chances:
        close = sum(int((each > _CLOSE_CALL).sum()) for each in chances)
        yield (
            f"Close calls: {close:,} of {decision.size:,}. These have more than a {_CLOSE_CALL:.0%} chance that "
            "endless draws would favour another action."
        )


def setting(part: Solved) -> Iterator[tuple[str, str]]:
    """What the decision was made from."""
    posterior, space, sampling = part.problem.posterior, part.problem.actions, part.problem.posterior.sampling
    yield "Loss", spell(str(part.problem.loss))
    if isinstance(space, Interval) and np.ndim(space.low) == np.ndim(space.high) == 0:
        yield "Actions", f"{type(space).__name__}({spell(float(space.low))}, {spell(float(space.high))})"
    elif space is not None:
        yield "Actions", type(space).__name__ + (f" of {spell(float(space.total))}" if hasattr(space, "total") else "")
    elif part.action_labels is not None:
        yield "Actions", spell(part.action_labels)
    for layer in layers(part.problem.loss):
        if isinstance(layer, Limited):
            yield "Limit", f"a bad outcome has a probability of at most {spell(float(layer.at_most))}"
    if sampling is None:
        yield "Posterior", "given exactly"
    else:
        chains = len(sampling.chain_lengths)
        kind = "weighted draws" if getattr(posterior, "weights", None) is not None else "draws"
        yield "Posterior", f"{sum(sampling.chain_lengths):,} {kind}" + f" in {chains:,} chains" * (chains > 1)
