import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data

import bayesaction as ba

NAMES = ["none", "cheap", "middling", "wasteful", "best"]


def simulate(rng, draws=2000):
    costs = rng.normal([0, 1000, 5000, 7000, 6000], 300, (draws, 5))
    effects = rng.normal([0, 1, 1.5, 1.2, 3], 0.5, (draws, 5))
    return pd.DataFrame(costs, columns=NAMES), pd.DataFrame(effects, columns=NAMES)


@needs_data
def test_chemotherapy():
    table = pd.read_csv(DATA / "psa" / "chemo" / "cea.csv")
    found = ba.cost_effectiveness(table[["c_SoC", "c_Novel"]], table[["e_Novel", "e_SoC"]], np.arange(1, 6) * 10_000)
    assert found.options.tolist() == ["SoC", "Novel"]
    np.testing.assert_allclose(
        found.evpi, [8.764867, 368.605096, 206.468705, 150.472904, 126.983450], atol=2e-6, rtol=0
    )


def test_curves_match_numpy():
    costs, effects = simulate(np.random.default_rng(0))
    prices = np.linspace(0, 6000, 61)
    found = ba.cost_effectiveness(costs, effects[NAMES[::-1]], prices)
    benefit = prices[:, np.newaxis, np.newaxis] * effects.to_numpy() - costs.to_numpy()
    acceptability = (benefit == benefit.max(axis=2, keepdims=True)).mean(axis=1)
    best = benefit.mean(axis=1).argmax(axis=1)
    np.testing.assert_allclose(found.net_benefit, benefit.mean(axis=1))
    np.testing.assert_allclose(found.acceptability, acceptability)
    np.testing.assert_allclose(found.frontier, acceptability[np.arange(61), best])
    np.testing.assert_allclose(
        found.evpi, benefit.max(axis=2).mean(axis=1) - benefit.mean(axis=1).max(axis=1), atol=1e-9
    )
    assert found.best.tolist() == [NAMES[each] for each in best]
    assert found.table()["acceptability[best]"].tolist() == found.acceptability[:, 4].tolist()


def test_dominance_and_the_ratios_errors():
    rng = np.random.default_rng(1)
    runs = [ba.cost_effectiveness(*simulate(rng), 1000) for _ in range(100)]
    table = runs[0].increments()
    assert table["dominance"].to_dict() == dict.fromkeys(NAMES, "") | {
        "middling": "extendedly dominated",
        "wasteful": "dominated",
    }
    assert table["comparator"].dropna().to_dict() == {"cheap": "none", "best": "cheap"}
    scores = np.array([(each.icer[[1, 4]] - [1000, 2500]) / each.icer_mcse[[1, 4]] for each in runs])
    assert np.abs(scores.mean(axis=0)).max() < 0.3
    np.testing.assert_allclose(scores.std(axis=0), 1, atol=0.2)
    assert "extendedly dominated" in repr(runs[0])


def test_refusals():
    costs, effects = simulate(np.random.default_rng(2))
    for arguments, message in [
        ((costs, effects.rename(columns={"best": "bets"}), 1), "same names"),
        ((costs, effects[1:], 1), "do not pair up"),
        ((costs, effects, -1), "0 or more"),
        ((costs, effects, "much"), "finite number"),
    ]:
        with pytest.raises(ba.InputError, match=message):
            ba.cost_effectiveness(*arguments)
