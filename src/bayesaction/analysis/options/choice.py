"""A decision between options, which also knows how each of them fares."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from bayesaction.adapters.alignment import Aligner
from bayesaction.adapters.results import relabel
from bayesaction.analysis.options.comparison import Comparison, compare_draws
from bayesaction.analysis.options.gathering import Options
from bayesaction.analysis.options.independent import IndependentOptions
from bayesaction.analysis.options.payoff import Payoff
from bayesaction.analysis.options.tables import spelt_lines
from bayesaction.arrays import Array, Floats
from bayesaction.decisions import display
from bayesaction.decisions.decision import Decision
from bayesaction.decisions.digits import printable, spell, with_error
from bayesaction.decisions.restrictions import Restrictions
from bayesaction.decisions.solved import Solved
from bayesaction.losses.criteria import Criterion

_MOST_ROWS = 20


class Choice(Decision):
    """A `Decision` whose action is an option's name. Its `risk` is a loss, so minus a utility.

    Results for each option come in the kind of container that the options came in.
    """

    def __init__(self, options: Options, payoff: Payoff, criterion: Criterion | None = None) -> None:
        self.source, self.payoff, self.criterion = options, payoff, criterion
        self.part = Solved.of(options.prepared, payoff, Aligner(options.prepared.cells), Restrictions(None, criterion))
        super().__init__([self.part], options.style, bare=True)

    @property
    def options(self) -> list[Any]:
        """The options' names, in the order given."""
        return list(self.source.names.tolist())

    @property
    def expected_utility(self) -> Any:
        """Each option's mean utility."""
        return self._by_option(-self.payoff.sign * self.comparison.mean)

    @property
    def expected_loss(self) -> Any:
        """Each option's mean loss."""
        return self._by_option(self.payoff.sign * self.comparison.mean)

    @property
    def expected_utility_mcse(self) -> Any:
        """The Monte Carlo standard error of each option's mean."""
        return self._by_option(self.comparison.mean_mcse)

    expected_loss_mcse = expected_utility_mcse

    @property
    def expected_regret(self) -> Any:
        """How far each option falls short, on average, of whichever turns out best."""
        return self._by_option(self.comparison.expected_regret)

    @property
    def expected_regret_mcse(self) -> Any:
        """The Monte Carlo standard error of `expected_regret`."""
        return self._by_option(self.comparison.expected_regret_mcse)

    @property
    def p_best(self) -> Any:
        """The probability that each option is the best. Options that tie share it."""
        return self._by_option(self.comparison.p_best)

    @property
    def p_best_mcse(self) -> Any:
        """The Monte Carlo standard error of `p_best`."""
        return self._by_option(self.comparison.p_best_mcse)

    def table(self, library: Literal["pandas", "polars"] | None = None) -> Any:
        """One row for each option of each cell: a pandas frame, or a Polars one if the draws came in one."""
        columns = self.columns()
        index = [name for name in ("name", "option") if name in columns]
        return display.frame(columns, library or ("polars" if self.style == "polars" else "pandas"), index)

    def __repr__(self) -> str:
        if self.part.prepared.cells.shape:
            return super().__repr__()
        order = np.argsort(self._risks[0][0], kind="stable")[:_MOST_ROWS]
        shown = {name: values[order] for name, values in self.columns().items() if name != "chosen"}
        lines = [self.summary(), *spelt_lines(shown), *["..."] * (len(self.options) > _MOST_ROWS)]
        return "\n".join([*lines, *(f"Warning: {printable(each)}" for each in self.warnings)])

    # Flat forms, free of the input's container

    @cached_property
    def comparison(self) -> Comparison:
        """Arrays shaped (cells, options)."""
        self._warn(self.warnings)
        posterior = self.part.problem.posterior
        compare = IndependentOptions.compare if isinstance(posterior, IndependentOptions) else compare_draws
        return self.part.revisit(compare, posterior, self.payoff)

    @property
    def flat_evpi(self) -> tuple[Array, Array]:
        """Each cell's EVPI, and its error."""
        return self._perfect_information[self.part]

    def columns(self) -> dict[str, Array]:
        """The columns of `table`."""
        cells, names = self.part.prepared.cells, self.source.names
        mean = f"expected_{self.payoff.name}"
        figures = {name.replace("mean", mean): values for name, values in self.comparison._asdict().items()}
        if self.criterion is not None:
            figures = {"risk": self._risks[0], "risk_mcse": self._risks[1], **figures}
        figures["chosen"] = np.arange(len(names)) == self.part.optimum.action[:, np.newaxis]
        keys = {"name": np.array(cells.element_names(), object).repeat(len(names))} if cells.shape else {}
        return {**keys, "option": np.tile(names, self.size), **{name: each.flatten() for name, each in figures.items()}}

    def summary(self) -> str:
        """A sentence or two on a single choice."""
        best, contest = self.part.decoded(self.part.optimum.action)[0], self.part.errors.contest
        by = "" if self.criterion is None else f" by {self.criterion}"
        evpi = with_error(float(self.evpi), float(self.evpi_mcse))
        text = f"Choose {spell(best)}{by}. Perfect information is worth {evpi}."
        if contest is not None and contest.p_change[0] >= 0.005:
            text += f" The chance that endless draws would favour another option is {contest.p_change[0]:.0%}."
        return text if contest is None else f"{text} (± is the Monte Carlo standard error.)"

    @cached_property
    def _perfect_information(self) -> dict[Solved, tuple[Array, Array]]:
        if self.criterion is not None:
            return super()._perfect_information
        best = np.arange(self.size), self.part.optimum.action
        return {self.part: (self.comparison.expected_regret[best], self.comparison.expected_regret_mcse[best])}

    @cached_property
    def _risks(self) -> tuple[Floats, Floats]:
        if self.criterion is None:
            return self.payoff.sign * self.comparison.mean, self.comparison.mean_mcse
        names = [self.source.names[option : option + 1].reshape(()) for option in range(len(self.options))]
        risks = np.stack([self.part.risk_at(name) for name in names], axis=1)
        return risks, np.stack([self.part.mcse_at(name, paired=False) for name in names], axis=1)

    def _by_option(self, values: Floats) -> Any:
        cells, whole = self.part.prepared.cells, self.part.prepared.whole
        if self.source.apart and (self.style == "xarray" or not cells.dims):
            each = [(replace(cells, name=name), column) for name, column in zip(self.options, values.T, strict=True)]
            return relabel(each, self.style, bare=False)
        if self.style in ("array", "xarray", "pandas") or (self.style == "dict" and not whole.dims):
            return relabel([(whole, values)], self.style, bare=True)
        return dict(zip(self.options, np.moveaxis(values.reshape(whole.shape).copy(), -1, 0), strict=True))
