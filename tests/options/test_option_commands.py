import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bayesaction as ba
from bayesaction.cli import main


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"p1": rng.normal(1, 1, 2000), "p2": rng.normal(0, 2, 2000), "old": 0.0})
    table["new"] = table.p1 - table.p2
    table.to_csv("all.csv", index=False)
    table[["old", "new"]].to_csv("utility.csv")
    table[["p1", "p2"]].to_csv("inputs.csv")
    return table


def run(command):
    return CliRunner().invoke(main, command.split())


def answer(command):
    result = run(f"{command} --format json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_choose(model):
    found = answer("choose utility.csv")
    assert (found["action"], found["warnings"]) == ("new", [])
    assert found["evpi"] == pytest.approx(np.maximum(-model.new, 0).mean())
    assert [row["p_best"] for row in found["options"]] == pytest.approx(
        [(model.new < 0).mean(), (model.new > 0).mean()]
    )
    assert answer("choose all.csv --var old,new --minimize")["action"] == "old"
    assert answer("choose utility.csv --cvar 0.9")["action"] == "old"
    assert answer("choose utility.csv --entropic 0.01")["action"] == "new"
    assert run("choose utility.csv").stdout.startswith("Choose new.")


def test_choose_in_each_cell(model):
    pd.DataFrame({"a[x]": model.p1, "a[y]": -model.p1, "b[y]": model.p2, "b[x]": model.p2}).to_csv("cells.csv")
    found = answer("choose cells.csv --var a,b")
    assert {row["name"]: row["action"] for row in found["decisions"]} == {"utility[x]": "a", "utility[y]": "b"}
    assert answer("choose cells.csv --var a")["action"] == "x"


def test_cost_effectiveness(model):
    pd.DataFrame({"c_a": 0, "c_b": 100 + model.p2, "e_a": 0, "e_b": model.p1}).to_csv("trial.csv")
    found = answer("choose trial.csv --costs c_a,c_b --effects e_a,e_b --willingness 50,200")
    assert [row["best"] for row in found["curves"]] == ["a", "b"]
    assert found["options"][1]["icer"] == pytest.approx((100 + model.p2.mean()) / model.p1.mean())


def test_value(model):
    found = answer("value utility.csv --inputs inputs.csv --together p1,p2")
    assert [row["input"] for row in found["inputs"]] == ["p1+p2", "p2", "p1"]
    assert found["inputs"][1]["evppi"] == pytest.approx(ba.evppi(model[["old", "new"]], model.p2).value)
    assert answer("value all.csv --var old,new --input p1,p2 --together p1,p2") == found
    assert answer("value all.csv --var old,new --together p1,p2")["inputs"] == found["inputs"][:1]
    thinned = answer("value utility.csv --inputs inputs.csv --burn-in 100 --thin 2")
    assert thinned["inputs"][0]["evppi"] == pytest.approx(0.396, abs=0.1)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("choose numbered.csv", "only counts the rows"),
        ("choose utility.csv --costs old", "needs all of"),
        ("choose utility.csv --cvar 0.9 --entropic 1", "Give one"),
        ("value utility.csv", "Say where the inputs are"),
        ("value utility.csv --inputs short.csv", "do not pair up"),
        ("value numbered.csv --var old,new --inputs shuffled.csv", "do not pair up"),
        ("value utility.csv --inputs inputs.csv --input p3", "no variable 'p3'"),
        ("value utility.csv --inputs inputs.csv --output inputs.csv", "also an input"),
    ],
)
def test_refusals(model, command, message):
    model[["old", "new"]].to_csv("numbered.csv", index_label="run_number")
    model[["p1"]].sort_values("p1").to_csv("shuffled.csv", index_label="run_number")
    model[["p1"]][1:].to_csv("short.csv", index=False)
    result = run(command)
    assert result.exit_code == 2
    assert message in result.stderr
