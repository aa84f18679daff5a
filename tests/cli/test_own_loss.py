"""Expressions, functions in files, action spaces and caution, against brute force."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pytest

DEMAND = np.random.default_rng(0).poisson([12, 5], (400, 2))
PRICE, COST, ORDERS = np.array([9, 4]), np.array([4, 1]), np.arange(40)
PROFIT = PRICE * np.minimum(DEMAND, ORDERS[:, None, None]) - COST * ORDERS[:, None, None]  # order, draw, product
UTILITY = ("--utility", "price*minimum(demand, a) - cost*a", "--parameters", "costs.csv")
WHOLE = ("--integers", 0, 39)

FUNCTIONS = """import numpy as np
print("loaded")
def profit(demand, price, cost, order):
    return price * np.minimum(demand, order) - cost * order
def runs_out(demand, order):
    return demand > order
def broken(theta, action):
    return undefined
def fails_on_many_draws(theta, action):
    assert np.size(theta) < 100, "too many"
    return (theta - action) ** 2
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    np.savetxt("draws.csv", DEMAND, "%d", ",", header="demand[tea],demand[jam]", comments="")
    (tmp_path / "costs.csv").write_text("product,price,cost,shelf space\njam,4,1,3\ntea,9,4,30\n")
    (tmp_path / "mine.py").write_text(FUNCTIONS)
    (tmp_path / "unfinished.py").write_text("\ndef loss(:\n")


def check(rows, risks):
    """`risks` has a row for each order."""
    assert [row["action"] for row in rows.values()] == pytest.approx(risks.argmin(axis=0), abs=1e-3)
    assert [row["risk"] for row in rows.values()] == pytest.approx(risks.min(axis=0), rel=1e-4)


@pytest.mark.parametrize(
    "arguments",
    [
        UTILITY,
        (*UTILITY, "--interval", "-5", "inf"),
        (*UTILITY, "--choices", ",".join(map(str, ORDERS))),
        ("--loss", "cost*x - price*min(demand, x)", "--action-name", "x", *UTILITY[2:], *WHOLE),
        ("--utility", "mine.py:profit", *UTILITY[2:], *WHOLE),
    ],
)
def test_the_most_profitable_order(decided, arguments):
    check(decided("draws.csv", *arguments), -PROFIT.mean(axis=1))


def test_bounds_from_a_column(decided):
    rows = decided("draws.csv", *UTILITY, "--integers", 0, "shelf space")
    check(rows, np.where(ORDERS[:, None] <= [30, 3], -PROFIT.mean(axis=1), np.inf))


def test_budget(run):
    result = run("decide", "draws.csv", *UTILITY, "--budget", 30, "--cost", "cost", "--integer", "--format", "json")
    printed, gains = json.loads(result.stdout), PROFIT.mean(axis=1)
    affordable = (each for each in itertools.product(ORDERS, repeat=2) if COST @ each <= 30)
    assert printed["total_risk"] == pytest.approx(-max(gains[tea, 0] + gains[jam, 1] for tea, jam in affordable))


def test_a_budget_prints_its_shadow_price(run):
    # Under squared loss both amounts fall short of their means by half the shadow price.
    arguments = ("decide", "draws.csv", "--loss", "squared", "--budget", 12)
    printed = json.loads(run(*arguments, "--format", "json").stdout)
    assert printed["shadow_price"] == pytest.approx(DEMAND.mean(axis=0).sum() - 12)
    assert "Shadow price" in run(*arguments).stdout


def test_simplex(decided):
    rows = decided("-", "--loss", "squared", "--simplex", input="x,y\n0.5,0.1\n0.7,0.3\n")
    assert [row["action"] for row in rows.values()] == pytest.approx([0.7, 0.3])


def test_labelled_choices(decided):
    rows = decided("draws.csv", "--loss", "where(a == 'insure', 8, demand)", "--choices", "insure,wait")
    assert [row["action"] for row in rows.values()] == ["insure", "wait"]


def test_an_empty_list_of_choices_is_refused(run):
    result = run("decide", "draws.csv", *UTILITY, "--choices", "")
    assert result.exit_code == 2
    assert "list is empty" in result.stderr


def test_caution(decided):
    check(decided("draws.csv", *UTILITY, *WHOLE, "--cvar", 0.9), -np.sort(PROFIT, axis=1)[:, :40].mean(axis=1))
    check(decided("draws.csv", *UTILITY, *WHOLE, "--entropic", 0.1), 10 * np.log(np.exp(-PROFIT / 10).mean(axis=1)))


@pytest.mark.parametrize(
    ("limit", "bad"),
    [
        ("demand > a", ORDERS[:, None, None] < DEMAND),
        ("mine.py:runs_out", ORDERS[:, None, None] < DEMAND),
        (0, PROFIT < 0),
    ],
)
def test_limit(decided, limit, bad):
    rows = decided("draws.csv", *UTILITY, *WHOLE, "--limit", limit, "--at-most", 0.02)
    check(rows, np.where(bad.mean(axis=1) <= 0.02, -PROFIT.mean(axis=1), np.inf))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "one of --loss and --utility"),
        (("--loss", "mine.py:broken"), "mine.py, line 8, raised NameError"),
        (("--loss", "mine.py:fails_on_many_draws"), "line 10, raised AssertionError: too many"),
        (("--loss", "unfinished.py:loss"), "unfinished.py, line 2, raised SyntaxError"),
        (("--loss", "mine.py:proft"), "Did you mean 'profit'"),
        (("--loss", "mine.py"), "Name the function"),
        (("--loss", "absent.py:loss"), "no file absent.py"),
        (("--loss", "mine.py:runs_out", "--output", "mine.py"), "also an input"),
        (("--loss", "open('x', 'w') + a"), "no function 'open'"),
        (("--loss", "squared", *WHOLE, "--budget", 0), "Give one"),
        (("--loss", "squared", "--integer"), "go with --budget"),
        (("--loss", "squared", "--interval", 0, "high"), "takes a number"),
        (("--loss", "squared", "--limit", 3), "go together"),
        (("--loss", "squared", "--cvar", 0.9, "--entropic", 1), "Give one"),
    ],
)
def test_refusals(run, arguments, message):
    result = run("decide", "draws.csv", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr.splitlines()[-1]


def test_a_name_cannot_be_both_variable_and_column(run, tmp_path):
    (tmp_path / "costs.csv").write_text("product,price,cost,demand\njam,4,1,3\ntea,9,4,30\n")
    assert "both a variable and a column" in run("decide", "draws.csv", *UTILITY).stderr


def test_what_native_code_prints_stays_out_of_the_result(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import os\nos.write(1, b'debugging')\ndef loss(theta, a): return abs(theta - a)"
    )
    np.save(tmp_path / "draws.npy", np.random.default_rng(0).normal(size=500))
    command = [
        sys.executable,
        "-m",
        "bayesaction",
        "decide",
        "draws.npy",
        "--loss",
        "noisy.py:loss",
        "--format",
        "json",
    ]
    assert json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)["decisions"]
