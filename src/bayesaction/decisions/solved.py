"""One variable's share of a decision: flat arrays over its cells, and the labels that go back on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from bayesaction.adapters.alignment import Aligner
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import Prepared
from bayesaction.arrays import Array, Floats
from bayesaction.decisions.posed import Posed, pose
from bayesaction.decisions.restrictions import UNRESTRICTED, Restrictions, positions_among
from bayesaction.errors import CellError, InputError
from bayesaction.losses.base import Loss
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points
from bayesaction.solvers.table import solve
from bayesaction.uncertainty.assess import Errors, assess
from bayesaction.uncertainty.held_out import held_out_risk
from bayesaction.uncertainty.mean_error import mean_error
from bayesaction.uncertainty.near_optimal import Z_95, near_optimal
from bayesaction.uncertainty.seal import check_risk, checksum, draws_changed

Result = TypeVar("Result")

HEADLINES = ("action", "risk", "action_mcse", "risk_mcse")


class Span(NamedTuple):
    """Every action from `low` to `high`."""

    low: Any
    high: Any


@dataclass(eq=False)
class Solved(Posed):
    optimum: Optimum
    seal: bytes | None = None

    @classmethod
    def of(cls, prepared: Prepared, loss: Loss, aligner: Aligner, restrictions: Restrictions = UNRESTRICTED) -> Self:
        return cls.solving(pose(prepared, loss, aligner, restrictions))

    @classmethod
    def solving(cls, posed: Posed) -> Self:
        prepared = posed.prepared
        try:
            optimum = solve(posed.problem)
        except CellError as error:
            raise error.named(prepared.cells.element_name(error.cell)) from None
        seal = checksum(prepared.posterior) if prepared.borrowed else None
        return cls(prepared, posed.problem, posed.aligner, optimum, seal)

    def headline(self, name: str) -> tuple[Labels, Array]:
        """One of `HEADLINES`, and its labels."""
        values = getattr(self.errors if name.endswith("_mcse") else self.optimum, name)
        return self.labels_for(values), self.decoded(values) if name == "action" else values

    def revisit(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function that reads the draws again, unless they have changed."""
        if self.seal is not None and checksum(self.problem.posterior) != self.seal:
            raise draws_changed()
        try:
            with np.errstate(all="ignore"):
                return function(*arguments)
        except CellError as error:
            raise error.named(self.prepared.cells.element_name(error.cell)) from None

    @cached_property
    def errors(self) -> Errors:
        return self.revisit(assess, self.problem, self.optimum)

    @cached_property
    def held_out(self) -> tuple[Floats, Floats]:
        if (settling := self.errors.of_action) is None:
            return self.optimum.risk, self.errors.risk_mcse
        risk, mcse = self.revisit(self.problem.map_chunks, held_out_risk, np.nanmin(settling.ess))
        if self.optimum.density is None:
            return risk, mcse
        counted = np.isnan(self.optimum.density)
        return np.where(counted, risk, self.optimum.risk), np.where(counted, mcse, 0.0)

    def near_optimal(self) -> Array:
        if self.optimum.action.ndim > 1 and self.errors.contest is None:
            raise InputError("A vector action has no range. Try candidates with regret() and regret_mcse().")
        widened, problem = self.optimum, self.problem
        if problem.couples_cells:
            raise InputError("These actions are tied together, so none has a range of its own. Use regret().")
        if problem.posterior.sampling is not None:
            arguments = (problem.posterior, problem.loss, problem.actions, self.optimum, self.errors.action_mcse)
            widened = self.revisit(map_tiles, near_optimal, *arguments)
        sets = self.ties_of(widened)
        discrete = self.action_labels is not None or not problem.loss.has_numeric_action
        for cell, best in enumerate(self.decoded(self.optimum.action).tolist()):
            if not isinstance(sets[cell], Span):
                listed = discrete or widened.others is not None
                sets[cell] = [best, *(sets[cell] or ())] if listed else Span(best, best)
        return sets

    def draws_needed(self, tolerance: Any) -> Floats:
        errors, sampling = self.errors, self.problem.posterior.sampling
        allowed = self.aligner(tolerance, "tolerance").astype(np.float64)
        if not (allowed > 0).all():
            raise InputError("The tolerance must be greater than 0. Give it in the units of the action.")
        if sampling is None:
            return np.zeros(len(errors.risk_mcse))
        noise = errors.action_mcse.reshape(len(errors.risk_mcse), -1).max(axis=1)
        factor = (Z_95 * noise / allowed) ** (1 / self.problem.loss.convergence_rate)
        if (contest := errors.contest) is not None and "_rival" not in self.optimum.details:
            to_separate = (Z_95 * contest.margin_mcse / np.maximum(contest.margin, allowed)) ** 2
            factor = np.where(np.isnan(to_separate), factor, to_separate)
        draws = sum(sampling.chain_lengths) if sampling.counts is None else sampling.counts.sum()
        needed: Floats = np.maximum(np.ceil(draws * factor), 1.0)
        return needed

    # Other actions

    def risk_at(self, action: Any) -> Floats:
        self._check_values()
        return self.revisit(self.problem.loss.risk, self.problem.posterior, self.encoded(action))

    def regret(self, action: Any) -> Floats:
        self._check_values()
        return self.revisit(self.problem.loss.regret, self.problem.posterior, self.encoded(action), self.optimum)

    def mcse_at(self, action: Any, paired: bool) -> Floats:
        posterior, encoded = self.problem.posterior, self.encoded(action)
        if posterior.sampling is None:
            return np.zeros(posterior.cells)
        self._check_values()
        best = self.optimum.action if paired else None
        mcse: Floats = self.revisit(map_tiles, _mcse_at, posterior, self.problem.loss, encoded, best)
        if self.optimum.density is None:
            return mcse
        return np.where(np.isnan(self.optimum.density), mcse, np.nan if paired else 0.0)

    def _check_values(self) -> None:
        if self.seal is not None:
            self.revisit(map_tiles, _check_risk, self.problem.posterior, self.problem.loss, self.optimum)

    # Labels

    def encoded(self, action: Any) -> Array:
        best = self.optimum.action
        aligner = Aligner(self.labels_for(best), (), self.aligner.known) if best.ndim > 1 else self.aligner
        labels = [] if self.action_labels is None else self.action_labels.tolist()
        # A choice may itself be a tuple or a vector, which must not be taken for one action for each cell.
        whole_choice = next((place for place, each in enumerate(labels) if np.array_equal(each, action)), None)
        given = aligner(action, "The action") if whole_choice is None else np.array(whole_choice)
        if whole_choice is None and labels:
            given = positions_among(labels, given.reshape(-1).tolist())
        elif given.dtype.kind in "OUS" and best.ndim > 1 and not self.problem.loss.has_numeric_action:
            given = np.unique(given.astype(str), return_inverse=True)[1]  # A partition's clusters may have any names.
        elif given.dtype.kind not in "biufc" or not np.isfinite(given).all():
            raise InputError("The action must be a finite number for each cell.")
        given = given.astype(np.result_type(given, best, np.intp))
        return np.broadcast_to(given, best.size).reshape(best.shape)

    def ties_of(self, optimum: Optimum) -> Array:
        """For each cell: `None`, a `Span`, or a list of the other optima."""
        ties = np.full(len(optimum.risk), None)
        for cell, others in enumerate(() if optimum.others is None else optimum.others):
            if others is not None and len(others):
                ties[cell] = self.decoded(others).tolist()
        if optimum.low is not None and optimum.high is not None:
            spanned = np.flatnonzero((np.abs(optimum.high - optimum.low) > 0).reshape(len(ties), -1).any(axis=1))
            ends = map(Span, optimum.low[spanned].tolist(), optimum.high[spanned].tolist())
            ties[spanned] = np.fromiter(ends, object, len(spanned))
        return ties


def _mcse_at(points: Points, loss: Loss, action: Array, best: Array | None) -> Floats:
    terms = loss.terms(points, action)
    return mean_error(points, terms if best is None else terms - loss.terms(points, best)).mcse


def _check_risk(points: Points, loss: Loss, optimum: Optimum) -> None:
    terms = loss.terms(points, optimum.action)
    check_risk(points, terms, points.tile.average(terms), optimum)
