"""The contract that every loss meets, as a test that its author can run."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesaction.adapters.draws import Draws
from bayesaction.arrays import Array, Floats
from bayesaction.decisions.decide import decide
from bayesaction.errors import InputError, ReliabilityWarning
from bayesaction.losses.finite import FiniteLoss
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.points import Points
from bayesaction.posteriors.sampling import Sampling
from bayesaction.solvers.problem import Problem
from bayesaction.solvers.table import solve
from bayesaction.uncertainty.assess import assess

_SHAPE = (60, 3, 3)
_SUBSETS = (1, 2, 3, 5, 10, 20, 30, 45)
_STEPS = (1e-4, 1e-3, 0.01, 0.1, 0.5, 1.0)


def check_loss(loss: Any, draws: Any = None, seed: int = 0) -> list[str]:
    """Test that a loss's formula, optimum, slope and errors agree. Returns the properties that were tested.

    `draws` is a small array in the loss's domain, with draws first and a few cells. By default, the loss is tested
    on each of several kinds of draws that it does not refuse. An `AssertionError` names every property that fails.
    """
    generator = np.random.default_rng(seed)
    tested: list[str] = []
    failures: dict[str, str] = {}
    refusal = ""
    for kind, values in (_examples(generator) if draws is None else {"the draws given": draws}).items():
        try:
            with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
                solved = decide(Draws(np.array(values), independent=True), loss).parts[0]
        except InputError as error:
            refusal = refusal or f"It said: {error}"
            continue
        if solved.optimum.density is not None:  # A density's peak is the limit of a loss, which draws cannot show.
            continue
        trial = _Trial(solved.problem, solved.optimum, generator)
        for name, check in _CHECKS.items():
            try:
                with np.errstate(all="ignore"):
                    tested += [name] if check(trial) else []
            except Exception as error:  # Whatever goes wrong in the loss's own code is a finding.
                found = error if isinstance(error, AssertionError) else repr(error)
                failures.setdefault(name, f"- {name}, on {kind}: {found}")
    if failures:
        raise AssertionError("\n".join([f"{loss} breaks its contract:", *failures.values()]))
    if not tested:
        raise InputError(f"None of the draws could test the loss. Pass draws= that suit it. {refusal}".strip())
    return [name for name in _CHECKS if name in tested]


def _examples(generator: np.random.Generator) -> dict[str, Array]:
    return {
        "real numbers": generator.gamma(2.0, size=_SHAPE) - 1,
        "fractions": generator.beta(2, 3, _SHAPE),
        "whole numbers": generator.binomial(2, 0.4, _SHAPE),
        "0s and 1s": generator.binomial(1, 0.4, _SHAPE),
        "probability vectors": generator.dirichlet([1, 2, 3], _SHAPE[:2]),
    }


@dataclass(eq=False)
class _Trial:
    """Each check returns whether it applied, and raises if it fails."""

    problem: Problem
    best: Optimum
    generator: np.random.Generator

    def __post_init__(self) -> None:
        assert isinstance(self.problem.posterior, Points)
        self.points, self.loss = self.problem.posterior, self.problem.loss
        self.theta = self.points.tile.theta.copy()
        self.continuous = self.best.action.dtype.kind == "f" and self.loss.has_numeric_action
        typical = np.abs(self.loss(self.theta.copy(), self.best.action)).mean()
        self.slack = (1e-9 if self.best.optimality == "exact" else 1e-6) * typical + 1e-15

    def _on(self, draws: Array, weights: Floats | None = None) -> Problem:
        values, sampling = np.asarray(self.points.values)[draws], Sampling((len(draws),), independent=True)
        points = Points(values, weights, sampling, categories=self.points.categories, components=self.points.components)
        points.indivisible = self.points.indivisible
        return self.problem.on(points)

    def _same(self, found: Any, wanted: Any, fault: str) -> bool:
        _require(np.abs(found - wanted) <= self.slack, fault, found, wanted)
        return True

    @cached_property
    def _others(self) -> list[tuple[Array, Floats]]:
        """Other actions that the loss accepts, and their risks."""
        others = []
        for action in self._candidates():
            with suppress(InputError):
                others.append((action, self.loss.risk(self.points, action)))
        return others

    def _candidates(self) -> Iterator[Array]:
        best = self.best.action
        if isinstance(self.loss, FiniteLoss):
            yield from (np.full(best.shape, each) for each in range(self.loss.choice_count(self.points)))
        directions = [self.theta.std() * self.generator.normal(size=best.shape) for _ in range(8)]
        for size in _SUBSETS:  # The best for some of the draws is a valid action, whatever its kind.
            with suppress(InputError):
                action = solve(self._on(self.generator.integers(self.points.size, size=size))).action
                directions.append(action * 1.0 - best)
                yield action
        if self.continuous:
            yield from (best + side * step * each for each in directions for step in _STEPS for side in (-1, 1))
        if self.theta.shape[1:] == best.shape and (self.continuous or self.loss.takes_labels):
            yield from self.theta[:200]

    def formula(self) -> bool:
        theta = self.theta.copy()
        terms = self.loss(theta, self.best.action)
        _require(
            np.shape(terms) == theta.shape[:2], "its shape is not (draws, cells)", np.shape(terms), theta.shape[:2]
        )
        _require((theta == self.theta) & (self.points.tile.theta == self.theta), "it changes the draws")
        return self._same(self.best.risk, terms.mean(axis=0), "the risk is not the formula's mean at the action")

    def optimum(self) -> bool:
        if self.loss.couples_cells:  # One cell may then do worse so that the whole does better.
            return False
        for _, risk in self._others:
            _require(~(risk < self.best.risk - self.slack), "another action has less risk", risk, self.best.risk)
        return True

    def ties(self) -> bool:
        best = self.best
        tied = [np.where(np.isfinite(end), end, best.action) for end in (best.low, best.high) if end is not None]
        if best.others is not None:
            pairs = zip(best.action, best.others, strict=True)
            tied.append(np.array([own if others is None or not len(others) else others[-1] for own, others in pairs]))
        fault = "an action reported as a tie has another risk"
        return any([self._same(self.loss.risk(self.points, action), best.risk, fault) for action in tied])  # noqa: C419

    def weights(self) -> bool:
        counts, draws = self.generator.integers(4, size=self.points.size), np.arange(self.points.size)
        counts[0] += 1
        return self._agree(self._on(draws, counts[np.newaxis] / 7), self._on(draws.repeat(counts)), "repeated draws")

    def order(self) -> bool:
        return self._agree(self._on(self.generator.permutation(self.points.size)), self.problem, "the first order")

    def _agree(self, changed: Problem, reference: Problem, name: str) -> bool:
        """Actions are compared by their risks, since either may be one of a tie."""
        found, wanted = solve(changed), solve(reference)
        self._same(found.risk, wanted.risk, f"the risk differs from that of {name}")
        risk = self.loss.risk(reference.posterior, found.action)
        return self._same(risk, wanted.risk, f"the action differs from that of {name}")

    def cells(self) -> bool:
        if self.points.indivisible or self.loss.couples_cells or self.points.cells == 1:
            return False
        cells = [slice(cell, cell + 1) for cell in range(self.points.cells)]
        alone = [solve(Problem(self.points.take_cells(each), self.loss.take_cells(each))) for each in cells]
        fault = "a cell solved alone gets another answer; list what differs by cell in `parameters`"
        self._same(np.concatenate([each.risk for each in alone]), self.best.risk, fault)
        actions = np.concatenate([each.action for each in alone])
        return self._same(self.loss.risk(self.points, actions), self.best.risk, fault)

    def slope(self) -> bool:
        if self.best.action.ndim > 1 or self.loss.slope(self.theta, self.best.action) is None:
            return False
        for action, _ in self._others[::5]:
            step = 1e-6 * (np.minimum(np.abs(action), self.theta.std()) + 1e-3 * np.abs(action) + 1e-6)
            below, here, above = (self.loss(self.theta, action + side * step) for side in (-1, 0, 1))
            slope, left, right = self.loss.slope(self.theta, action), (here - below) / step, (above - here) / step
            allowed = np.abs(right - left) + 1e-4 * np.abs(right) + 1e-14 * (np.abs(here) + 1) / step
            wrong = ~(np.abs(slope - (left + right) / 2) <= allowed) & np.isfinite(allowed)
            _require(~wrong, "it is not the formula's derivative", slope, (left + right) / 2)
        return True

    def convexity(self) -> bool:
        if not (self.loss.convex and self.continuous):
            return False
        for first, second in self.generator.integers(len(self._others), size=(100, 2)):
            ends = self._others[first][0], self._others[second][0]
            chord = (self.loss(self.theta, ends[0]) + self.loss(self.theta, ends[1])) / 2
            middle = self.loss(self.theta, (ends[0] + ends[1]) / 2)
            _require(~(middle > chord + 1e-9 * np.abs(chord) + self.slack), "it rises above a chord", middle, chord)
        return True

    def errors(self) -> bool:
        errors = assess(self.problem, self.best)
        for name in ("risk_mcse", "action_mcse") if self.continuous else ("risk_mcse",):
            _require((getattr(errors, name) >= 0) & (getattr(errors, name) < np.inf), f"{name} is not a finite size")
        return True


_CHECKS: dict[str, Callable[[_Trial], bool]] = {
    name: getattr(_Trial, name)
    for name in ("formula", "optimum", "ties", "weights", "order", "cells", "slope", "convexity", "errors")
}


def _require(holds: Any, fault: str, found: Any = None, wanted: Any = None) -> None:
    if np.all(holds):
        return
    if np.ndim(holds) and found is not None:
        found, wanted = (f"{np.broadcast_to(each, holds.shape)[~holds][0]:.9g}" for each in (found, wanted))
    raise AssertionError(fault if found is None else f"{fault} ({found} against {wanted})")
