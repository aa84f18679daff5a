"""Small hard cases whose answers were checked in exact arithmetic."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from shared_data import DATA, needs_data

import bayesaction as ba
from bayesaction.losses.catalogue import CATALOGUE

pytestmark = needs_data

FILE = DATA.parent / "cases" / "draws.json"
CASES = json.loads(FILE.read_text()) if FILE.exists() else []


def decide(case):
    weights = {name: np.array(case[name], float) for name in ("weights", "log_weights") if name in case}
    draws = ba.Draws(np.array(case["draws"], case.get("dtype", float)), **weights)
    return ba.decide(draws, CATALOGUE[case["loss"]](**case["params"]))


@pytest.mark.parametrize("case", [case for case in CASES if "error" not in case], ids=lambda case: case["id"])
def test_answer(case):
    decision = decide(case)
    assert_allclose(decision.risk, case["risk"], rtol=1e-9)
    if "action_interval" in case:
        assert_allclose(decision.ties, case["action_interval"], rtol=1e-9)
        assert_allclose(decision.action, np.mean(case["action_interval"], axis=0), rtol=1e-9)
    else:
        assert_allclose(decision.action, case["action"], rtol=1e-12)
        assert decision.ties == case.get("also_optimal")


@pytest.mark.parametrize("case", [case for case in CASES if "error" in case], ids=lambda case: case["id"])
def test_refusal(case):
    with pytest.raises(ba.InputError):
        decide(case)
