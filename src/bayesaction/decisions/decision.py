"""The one result type."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from bayesaction.adapters.results import Labelled, as_dataset, relabel
from bayesaction.adapters.samples import Style
from bayesaction.arrays import Array
from bayesaction.decisions import display
from bayesaction.decisions.posed import Posed
from bayesaction.decisions.solved import HEADLINES, Solved
from bayesaction.errors import warn_unreliable
from bayesaction.losses.optimum import Optimality
from bayesaction.uncertainty.doubts import collapsed_weights, doubts_of, summarise

Column = Callable[[Solved], Array | None]


class Decision:
    """The Bayes action of every cell, its risk, and how far to trust both.

    Results are shaped and labelled like the cells of the input, and never rounded. Errors are found on first
    use, which is also when most doubts about the draws are raised as a `ReliabilityWarning`.
    """

    def __init__(self, parts: Sequence[Solved], style: Style, bare: bool, warned: Sequence[str] = ()) -> None:
        self.parts = parts
        self._start(parts, style, bare, warned)

    def _start(self, posed: Sequence[Posed], style: Style, bare: bool, warned: Sequence[str]) -> None:
        self._posed, self.style, self._bare, self._warned = posed, style, bare, list(warned)
        early = [
            (doubt, each.prepared.cells.element_name)
            for each in posed
            if (doubt := collapsed_weights(each.problem.posterior))
        ]
        if early:
            self._warn(summarise(early, self.size))

    def compute(self) -> "Decision":
        """Make a lazy decision on Dask's arrays, in one pass, and raise its warnings. Any other is already made."""
        return self

    @property
    def size(self) -> int:
        """The number of cells."""
        return sum(each.problem.posterior.cells for each in self._posed)

    @cached_property
    def action(self) -> Any:
        """The action of least risk."""
        return relabel(self._headline("action"), self.style, self._bare)

    @cached_property
    def risk(self) -> Any:
        """The posterior expected loss of `action`."""
        return relabel(self._headline("risk"), self.style, self._bare)

    @property
    def expected_utility(self) -> Any:
        """Minus `risk`."""
        return relabel([(labels, -risk) for labels, risk in self._headline("risk")], self.style, self._bare)

    @property
    def total_risk(self) -> float:
        """The risk summed over all cells."""
        return float(sum(part.optimum.risk.sum() for part in self.parts))

    @cached_property
    def ties(self) -> Any:
        """For each cell: `None`, the `(low, high)` interval of optimal actions, or a list of the other optima."""
        return self.labelled(lambda part: part.ties_of(part.optimum))

    @property
    def optimality(self) -> Optimality:
        """``"exact"``; ``"bounded"``, within `gap` of the least risk; or ``"searched"``, with no proof."""
        optimality: Optimality = display.overall(self.parts)["optimality"]
        return optimality

    @property
    def gap(self) -> float:
        """How far `total_risk` may lie above the least possible: 0 if exact, NaN if searched."""
        return float(display.overall(self.parts)["gap"])

    @property
    def density(self) -> Any:
        """The height of the peak where the action is a density's mode, else NaN."""
        return self.labelled(lambda part: part.optimum.density)

    # How far to trust it

    @cached_property
    def warnings(self) -> list[str]:
        """A sentence for each kind of doubt about the draws."""
        doubts = [
            (doubt, part.prepared.cells.element_name)
            for part in self.parts
            for doubt in doubts_of(part.problem.posterior, part.errors, self.size)
        ]
        return summarise(doubts, self.size)

    @cached_property
    def action_mcse(self) -> Any:
        """The Monte Carlo standard error of `action`; NaN for a label, which has `p_change` instead."""
        return relabel(self._headline("action_mcse"), self.style, self._bare)

    @cached_property
    def risk_mcse(self) -> Any:
        """The Monte Carlo standard error of `risk`."""
        return relabel(self._headline("risk_mcse"), self.style, self._bare)

    @property
    def ess(self) -> Any:
        """The effective number of draws behind the action."""
        return self._checked(lambda part: part.errors.of_action and part.errors.of_action.ess)

    @property
    def rhat(self) -> Any:
        """Split R-hat of the quantity that settles the action."""
        return self._checked(lambda part: part.errors.of_action and part.errors.of_action.rhat)

    @property
    def runner_up(self) -> Any:
        """The second best of discrete actions."""
        return self._checked(lambda part: part.errors.contest and part.decoded(part.errors.contest.runner_up))

    @property
    def margin(self) -> Any:
        """How much more risk `runner_up` has."""
        return self._checked(lambda part: part.errors.contest and part.errors.contest.margin)

    @property
    def margin_mcse(self) -> Any:
        """The Monte Carlo standard error of `margin`."""
        return self._checked(lambda part: part.errors.contest and part.errors.contest.margin_mcse)

    @property
    def p_change(self) -> Any:
        """The chance that endless draws would favour another discrete action."""
        return self._checked(lambda part: part.errors.contest and part.errors.contest.p_change)

    @property
    def held_out_risk(self) -> Any:
        """The risk when the action is chosen on some draws and scored on the others."""
        return self._checked(lambda part: part.held_out[0])

    @property
    def held_out_risk_mcse(self) -> Any:
        """The Monte Carlo standard error of `held_out_risk`."""
        return self._checked(lambda part: part.held_out[1])

    def draws_needed(self, tolerance: Any) -> Any:
        """How many draws in all, from this sampler, would put the action within `tolerance` 95% of the time.

        For a discrete action the tolerance is a risk: it is the draws that would tell the action from the
        runner-up, or show that they differ by less than that.
        """
        return self._checked(lambda part: part.draws_needed(tolerance))

    def near_optimal(self) -> Any:
        """For each cell, the actions whose regret is within its 95% error: `(low, high)`, or a list."""
        return self._checked(Solved.near_optimal)

    @cached_property
    def _perfect_information(self) -> dict[Solved, tuple[Array, Array]]:
        from bayesaction.analysis.value.perfect import perfect_information

        return {part: perfect_information(part) for part in self.parts}

    @property
    def evpi(self) -> Any:
        """The expected value of perfect information: how much less the risk would be if θ were known first."""
        return self._checked(lambda part: self._perfect_information[part][0])

    @property
    def evpi_mcse(self) -> Any:
        """The Monte Carlo standard error of `evpi`."""
        return self._checked(lambda part: self._perfect_information[part][1])

    # Other actions

    def risk_at(self, action: Any) -> Any:
        """The risk of another action: one for all cells, or one for each."""
        return self.labelled(lambda part: part.risk_at(action))

    def risk_at_mcse(self, action: Any) -> Any:
        """The Monte Carlo standard error of `risk_at`."""
        return self._checked(lambda part: part.mcse_at(action, paired=False))

    def regret(self, action: Any) -> Any:
        """How much more risk another action has than the best."""
        return self.labelled(lambda part: part.regret(action))

    def regret_mcse(self, action: Any) -> Any:
        """The Monte Carlo standard error of `regret`. Both actions meet the same draws, so it is small."""
        return self._checked(lambda part: part.mcse_at(action, paired=True))

    # Showing it

    def to_frame(self, library: Literal["pandas", "polars"] | None = None) -> Any:
        """One row for each cell: a pandas frame indexed by name, or a Polars one if the draws came in one."""
        self._warn(self.warnings)
        return display.frame(display.columns(self.parts), library or ("polars" if self.style == "polars" else "pandas"))

    def to_dataset(self) -> Any:
        """An xarray Dataset with ``NAME_action``, ``NAME_risk`` and their ``_mcse`` for each variable."""
        return as_dataset({name: self._headline(name) for name in HEADLINES})

    def plot(self, ax: Any = None, *, cell: str | int | None = None) -> Any:
        """Draw the decision on new Matplotlib axes or on `ax`, and return the axes.

        One cell gets its posterior above its risk curve, so `ax` may be a pair. Many cells get a forest plot,
        unless `cell` picks one by name or position.
        """
        from bayesaction.plots.decision import plot_decision

        return plot_decision(self, ax, cell)

    def report(self, path: str | os.PathLike[str], command: str | None = None) -> None:
        """Write one self-contained HTML page for someone who must act. `command` is shown as the way to redo it."""
        from bayesaction.report.page import write_report

        self._warn(self.warnings)
        write_report(self, path, command)

    def _repr_html_(self) -> str:
        from bayesaction.report.notebook import as_html

        self._warn(self.warnings)
        return as_html(self)

    def __repr__(self) -> str:
        self._warn(self.warnings)
        return display.text(self.parts, self.warnings)

    def __getattr__(self, name: str) -> Any:
        """Results that only some problems have, such as a budget's `shadow_price`."""
        if not name.startswith("_") and "parts" in vars(self):
            if name in (overall := display.overall(self.parts)):
                return overall[name]
            if any(name in part.optimum.details for part in self.parts):
                return self.labelled(lambda part: part.optimum.details.get(name))
            if name in self.parts[0].problem.loss.details():
                return self.labelled(
                    lambda part: part.revisit(part.problem.loss.details()[name], part.problem.posterior, part.optimum)
                )
        return object.__getattribute__(self, name)

    def labelled(self, column: Column) -> Any:
        """A flat result of each variable, with labels back on. One that does not apply is NaN."""
        results = []
        for part in self.parts:
            values = column(part)
            values = np.full(len(part.optimum.risk), np.nan) if values is None else values
            results.append((part.labels_for(values), values))
        return relabel(results, self.style, self._bare)

    def _headline(self, name: str) -> list[Labelled]:
        if name.endswith("_mcse"):
            self._warn(self.warnings)
        return [part.headline(name) for part in self.parts]

    def _checked(self, column: Column) -> Any:
        self._warn(self.warnings)
        return self.labelled(column)

    def _warn(self, sentences: list[str]) -> None:
        if fresh := [each for each in sentences if each not in self._warned]:
            self._warned += fresh
            warn_unreliable(" ".join(fresh))
