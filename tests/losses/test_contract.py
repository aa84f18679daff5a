"""Every catalogued loss meets the contract, and `check_loss` notices one that does not."""

import inspect
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import bayesaction as ba
from bayesaction import losses
from bayesaction.losses.catalogue import CATALOGUE
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.parse import parse_loss, usage
from tests.losses.examples import example

OTHERS = [
    "linex(-1.5)",
    "asymmetric_squared(3)",
    "cost_matrix([[0, 1], [5, 0]], positive=1)",
    "2 * absolute + stein",
    "3 * euclidean",
]


@pytest.mark.parametrize("text", [*map(example, CATALOGUE), *OTHERS])
def test_loss_meets_the_contract(text):
    tested = ba.check_loss(text)
    assert {"formula", "weights", "order", "errors"} <= set(tested)
    assert "optimum" in tested or parse_loss(text).couples_cells


@pytest.mark.parametrize(
    "loss",
    [
        losses.Linex([0.5, -1, 2]),
        losses.Huber([0.1, 1, 5]),
        losses.Newsvendor([1, 2, 3], [3, 2, 0.5]),
        losses.ZeroOneWithin([0.1, 0.5, 2]),
        losses.IntervalScore([0.1, 0.3, 0.5]),
        losses.ShortestInterval([0.5, 0.7, 0.9]),
    ],
    ids=str,
)
def test_parameters_may_differ_by_cell(loss):
    assert "cells" in ba.check_loss(loss, np.random.default_rng(0).gamma(2, size=(80, 3)))


@pytest.mark.parametrize("name", CATALOGUE)
def test_loss_is_exported_and_documented(name):
    kind = CATALOGUE[name]
    assert getattr(losses, kind.__name__) is kind
    for heading in ("Formula:", "Domain:", "Bayes action:"):
        assert f"\n{heading} " in inspect.getdoc(kind)


def test_the_table_in_the_docs_is_the_catalogue():
    page = (Path(__file__).parents[2] / "docs" / "losses.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| `(.+?)` \|", page, re.MULTILINE)
    assert rows == [(kind.__name__, usage(name)) for name, kind in CATALOGUE.items()]


class WrongOptimum(losses.Squared):
    def optimum(self, posterior):
        action = posterior.moments().mean + 0.01
        return Optimum(action, self.risk(posterior, action))


class WrongRisk(losses.Squared):
    def optimum(self, posterior):
        mean, variance = posterior.moments()
        return Optimum(mean, variance * 60 / 59)


class IgnoresWeights(losses.Squared):
    def optimum(self, posterior):
        return Optimum(posterior.values.mean(axis=0), posterior.values.var(axis=0))


class ReadsOrder(losses.Squared):
    def optimum(self, posterior):
        return super().optimum(posterior.take_draws(slice(1, None)))


class PoolsCells(losses.Squared):
    def optimum(self, posterior):
        action = np.full(posterior.cells, posterior.moments().mean.mean())
        return Optimum(action, self.risk(posterior, action))


class WrongSlope(losses.Squared):
    def slope(self, theta, action):
        return action - theta


class FalseTie(losses.Absolute):
    def optimum(self, posterior):
        found = super().optimum(posterior)
        found.high = found.high + 0.5
        return found


class FalselyConvex(losses.Circular):
    convex = True


class EndlessError(losses.Squared):
    def action_mcse(self, points, optimum, noise):
        return np.full(points.cells, np.inf)


class WritesToDraws(losses.Squared):
    def __call__(self, theta, action):
        theta -= action
        return theta**2


class NotQuiteGeometric(losses.Euclidean):
    def optimum(self, posterior):
        action = posterior.quantile(0.5).low
        return Optimum(action, self.risk(posterior, action))


@pytest.mark.parametrize(
    ("broken", "fault"),
    [
        (WrongOptimum, "optimum"),
        (WrongRisk, "formula"),
        (IgnoresWeights, "weights"),
        (ReadsOrder, "order"),
        (PoolsCells, "cells"),
        (WrongSlope, "slope"),
        (FalseTie, "ties"),
        (FalselyConvex, "convexity"),
        (EndlessError, "errors"),
        (WritesToDraws, "formula"),
        (NotQuiteGeometric, "optimum"),
    ],
)
def test_a_broken_loss_is_caught(broken, fault):
    with pytest.raises(AssertionError, match=f"- {fault}, on "):
        ba.check_loss(broken())


@dataclass(frozen=True)
class Quartic(losses.Loss):
    scale: Any = 1.0

    def __call__(self, theta, action):
        return ((action - theta) / self.scale) ** 4


def test_a_formula_alone_passes():
    draws = np.random.default_rng(1).normal(size=(50, 2))
    assert "optimum" in ba.check_loss(Quartic(), draws)
    assert "optimum" in ba.check_loss(lambda theta, a: np.abs(a - theta) ** 1.5, draws)


def test_a_loss_that_refuses_every_example_asks_for_draws():
    with pytest.raises(ba.InputError, match="Pass draws="):
        ba.check_loss(parse_loss("quadratic([[1, 0], [0, 1]])"))
