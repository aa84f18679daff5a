"""Costs against effects, across what a unit of effect is worth."""

import os
import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.analysis.options.choice import Choice
from bayesaction.analysis.options.gathering import Options, gather
from bayesaction.analysis.options.payoff import Payoff
from bayesaction.analysis.options.rows import paired
from bayesaction.analysis.options.stacking import stacked
from bayesaction.analysis.options.tables import Tabular, finite_numbers, spelt_lines
from bayesaction.arrays import Array, Floats, Indices
from bayesaction.decisions import display
from bayesaction.errors import InputError, listing
from bayesaction.posteriors.lazy import LazyDraws
from bayesaction.posteriors.points import Points
from bayesaction.uncertainty.mean_error import mean_error

_MOST_ROWS = 11


@dataclass(frozen=True, eq=False, repr=False)
class CostEffectiveness(Tabular):
    """Every estimate has its Monte Carlo standard error beside it."""

    options: Array
    willingness: Floats

    # For each option
    cost: Floats
    cost_mcse: Floats
    effect: Floats
    effect_mcse: Floats
    dominance: Array
    """``"dominated"``, ``"extendedly dominated"``, ``"duplicate"``, or ``""`` on the efficient frontier."""
    comparator: Array
    """The next cheaper option on the efficient frontier, or `None`."""
    icer: Floats
    """The extra cost of a unit of extra effect over `comparator`, or NaN."""
    icer_mcse: Floats

    # Shaped (willingness, options)
    net_benefit: Floats
    net_benefit_mcse: Floats
    acceptability: Floats
    """The probability of having the greatest net benefit."""
    acceptability_mcse: Floats

    # For each willingness to pay
    best: Array
    frontier: Floats
    """The acceptability of `best`, which need not be the greatest."""
    frontier_mcse: Floats
    evpi: Floats
    evpi_mcse: Floats

    def columns(self) -> dict[str, Array]:
        shared = {name: getattr(self, name) for name in ("willingness", "best", *_with_errors("frontier", "evpi"))}
        return shared | {
            f"{name}[{option}]{suffix}": getattr(self, name + suffix)[:, place]
            for name in ("net_benefit", "acceptability")
            for place, option in enumerate(self.options)
            for suffix in ("", "_mcse")
        }

    def increment_columns(self) -> dict[str, Array]:
        order = np.lexsort((-self.effect, self.cost))
        names = (*_with_errors("cost", "effect", "icer"), "comparator", "dominance")
        return {"option": self.options[order], **{name: getattr(self, name)[order] for name in names}}

    def increments(self, library: Literal["pandas", "polars"] = "pandas") -> Any:
        """One row for each option, cheapest first, with its incremental ratio or how it is dominated."""
        return display.frame(self.increment_columns(), library, ["option"])

    def summary(self) -> str:
        heading = "Cost-effectiveness (± is the Monte Carlo standard error)"
        return "\n".join([heading, *spelt_lines(self.increment_columns())])

    def __repr__(self) -> str:
        rows = np.unique(np.linspace(0, len(self.willingness) - 1, _MOST_ROWS).round().astype(np.intp))
        shown = {name: values[rows] for name, values in self.columns().items() if "[" not in name}
        return "\n".join([self.summary(), "", *spelt_lines(shown)])


def _with_errors(*names: str) -> list[str]:
    return [name + suffix for name in names for suffix in ("", "_mcse")]


def cost_effectiveness(costs: Any, effects: Any, willingness: Any) -> CostEffectiveness:
    """Compare options by net benefit, willingness·effect - cost, at each willingness to pay.

    `costs` and `effects` are the same draws, in any form that `choose` takes. Their options are matched by
    name, leaving aside a prefix or suffix that all share, such as ``c_`` and ``e_``.
    """
    return analyse(gather(costs, "cost"), gather(effects, "effect"), willingness)


def analyse(costs: Options, effects: Options, willingness: Any) -> CostEffectiveness:
    prices = finite_numbers(willingness, "willingness")
    if (prices < 0).any():
        raise InputError("willingness is what a unit of effect is worth, so 0 or more. Negate effects that are harms.")
    names, order = _matched(costs, effects)
    points, (cost, effect) = paired({"the costs": costs.rows(), "the effects": effects.rows()})
    effect = effect[order]

    cells = Labels("net_benefit", (len(prices),), ("willingness",), {"willingness": prices})
    read = partial(_net_benefit, cost, effect, prices)
    benefits = LazyDraws(read, range(points.size), range(len(prices)), (len(names),), np.dtype(np.float64))
    joint = Points(benefits, points.weights, points.sampling, components=names)
    choice = Choice(replace(costs, prepared=stacked(joint, cells, names, False), style="array"), Payoff(True))
    curves, best = choice.comparison, (np.arange(len(prices)), choice.part.optimum.action)

    of_cost, of_effect = (mean_error(points, each.T[:, np.newaxis]) for each in (cost, effect))
    dominance, efficient = _dominance(of_cost.mean[0], of_effect.mean[0])
    comparator, (icer, icer_mcse) = np.full(len(names), None), np.full((2, len(names)), np.nan)
    for cheaper, option in pairwise(efficient):
        gain = of_effect.mean[0, option] - of_effect.mean[0, cheaper]
        icer[option] = (of_cost.mean[0, option] - of_cost.mean[0, cheaper]) / gain
        influence = (cost[option] - cost[cheaper] - icer[option] * (effect[option] - effect[cheaper])) / gain
        comparator[option], icer_mcse[option] = names[cheaper], mean_error(points, influence[:, np.newaxis]).mcse[0]
    return CostEffectiveness(
        options=names,
        willingness=prices,
        cost=of_cost.mean[0],
        cost_mcse=of_cost.mcse[0],
        effect=of_effect.mean[0],
        effect_mcse=of_effect.mcse[0],
        dominance=dominance,
        comparator=comparator,
        icer=icer,
        icer_mcse=icer_mcse,
        net_benefit=curves.mean,
        net_benefit_mcse=curves.mean_mcse,
        acceptability=curves.p_best,
        acceptability_mcse=curves.p_best_mcse,
        best=names[best[1]],
        frontier=curves.p_best[best],
        frontier_mcse=curves.p_best_mcse[best],
        evpi=choice.evpi,
        evpi_mcse=choice.evpi_mcse,
    )


def _net_benefit(cost: Floats, effect: Floats, prices: Floats, draws: range, cells: range) -> Array:
    rows = slice(draws.start, draws.stop, draws.step)
    benefit = prices[cells.start : cells.stop, np.newaxis, np.newaxis] * effect[:, rows]
    benefit -= cost[:, rows]
    return benefit.transpose(2, 0, 1)


def _matched(costs: Options, effects: Options) -> tuple[Array, Indices]:
    """The options' names, and where each lies among the effects."""
    for spelling in (list, _without_affixes):
        ours, theirs = spelling(costs.names.tolist()), spelling(effects.names.tolist())
        if set(ours) == set(theirs):
            return np.fromiter(ours, object, len(ours)), np.array([theirs.index(name) for name in ours])
    raise InputError(
        f"The costs are of {listing(costs.names)}, but the effects are of {listing(effects.names)}. "
        "Give both the same options, under the same names."
    )


def _without_affixes(names: list[Any]) -> list[Any]:
    texts = [str(name) for name in names]
    for _ in range(2):  # Once from each end. An affix stops at a separator.
        affix = re.sub(r"[^\W_]*$", "", os.path.commonprefix(texts))  # noqa: RUF071
        texts = [text.removeprefix(affix)[::-1] for text in texts]
    return texts


def _dominance(cost: Floats, effect: Floats) -> tuple[Array, list[int]]:
    """How each option is dominated, and the efficient ones, cheapest first: a lower convex hull."""
    dominance, efficient = np.full(len(cost), "", object), list[int]()
    for option in np.lexsort((-effect, cost)).tolist():
        if efficient and effect[option] <= effect[efficient[-1]]:
            twin = effect[option] == effect[efficient[-1]] and cost[option] == cost[efficient[-1]]
            dominance[option] = "duplicate" if twin else "dominated"
            continue
        while len(efficient) > 1:
            steps = [*efficient[-2:], option]
            earlier, later = np.diff(cost[steps]) / np.diff(effect[steps])
            if earlier <= later:
                break
            dominance[efficient.pop()] = "extendedly dominated"
        efficient.append(option)
    return dominance, efficient
