import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import integrate, stats
from shared_data import DATA, needs_data

import bayesaction as ba

DRAWS = 10_000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def toy(rng):
    inputs = pd.DataFrame({"p1": rng.normal(1, 1, DRAWS), "p2": rng.normal(0, 2, DRAWS), "idle": rng.random(DRAWS)})
    return pd.DataFrame({"old": 0.0, "new": inputs.p1 - inputs.p2}), inputs


def near(found, truth, errors=3):
    return abs(found.value - truth) <= errors * found.mcse


def test_toy_model(toy):
    utility, inputs = toy
    assert near(ba.evppi(utility, inputs.p1), 0.0833155)
    assert near(ba.evppi(utility, inputs, var="p2"), 0.3955931)
    both = ba.evppi(utility, inputs)
    assert both.value == pytest.approx(both.evpi, rel=1e-3)
    assert near(both, 0.4798107)
    ranked = ba.rank_inputs(ba.choose(loss=-utility), inputs, groups={"both": ["p1", "p2"]})
    assert ranked.table().index.tolist() == ["both", "p2", "p1", "idle"]
    assert ranked.value[1] == ba.evppi(utility, inputs.p2).value
    assert ranked.value[3] == 0


@needs_data
def test_chemotherapy():
    utility, inputs = (ba.read(DATA / "psa" / "chemo" / name) for name in ("nb.csv", "pars.csv"))
    assert ba.choose(utility).evpi == pytest.approx(368.6051, abs=5e-5)
    for var, published in [
        ("p_side_effects_t2", 262),
        (["p_side_effects_t2", "logor_side_effects"], 334),
        (None, 368.5),
    ]:
        assert ba.evppi(utility, inputs, var=var).value == pytest.approx(published, rel=0.02)


def test_a_parabola_that_a_line_would_miss(rng):
    x = rng.normal(size=100_000)
    assert near(ba.evppi({"a": 0, "b": x**2 - 1}, x), 0.4839)


SHAPES = {
    "wave": (1, lambda x: np.sin(6 * x[0])),
    "step": (1, lambda x: np.where(x[0] > 0.7, 8.0, -3.0)),
    "pure pair": (12, lambda x: x[3] * x[7]),
    "pure triple": (6, lambda x: x[0] * x[2] * x[5]),
    "exclusive or": (2, lambda x: np.sign(x[0] * x[1])),
    "ridge": (10, lambda x: np.abs(x.sum(axis=0)) - 2.5),
    "many": (40, lambda x: x.sum(axis=0) / 3 - 1),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_nearly_as_good_as_the_true_rule(rng, shape):
    count, mean_of = SHAPES[shape]
    x = rng.normal(size=(count, DRAWS))
    lead = mean_of(x) + rng.normal(size=DRAWS)
    truth = np.mean(lead * (mean_of(x) > 0)) - max(lead.mean(), 0)
    assert ba.evppi({"a": 0, "b": lead}, x.T).value == pytest.approx(truth, rel=0.04)


@pytest.mark.parametrize("kind", ["text", "codes"])
def test_labels_interact_with_numbers(rng, kind):
    region, x, slopes = rng.integers(20, size=DRAWS), rng.normal(size=DRAWS), rng.normal(size=20)
    inputs = pd.DataFrame({"region": region if kind == "codes" else [f"r{each}" for each in region], "x": x, "one": 1})
    found = ba.evppi({"a": 0, "b": slopes[region] * x + rng.normal(size=DRAWS)}, inputs)
    assert near(found, np.abs(slopes).mean() / np.sqrt(2 * np.pi))


def test_three_options_and_more_draws_than_are_taught(rng):
    x = rng.normal(size=(120_000, 2))
    noise = rng.normal(size=(120_000, 3))
    truth = integrate.quad(lambda top: 1 - stats.norm.cdf(top) ** 2, 0, np.inf)[0]
    found = ba.evppi(np.column_stack([x, np.zeros(len(x))]) + noise, x)
    assert found.value == pytest.approx(truth, abs=0.012)


@pytest.mark.parametrize("count", [1, 10])
def test_irrelevant_inputs_score_nothing_even_between_level_options(rng, count):
    found = [ba.evppi({"a": 0, "b": rng.normal(size=1000)}, rng.normal(size=(1000, count))) for _ in range(15)]
    assert np.mean([each.value / each.evpi for each in found]) < 0.01


def test_repeated_draws_of_a_sticky_chain_leak_nothing(rng):
    x, lead = rng.normal(size=(600, 5)).repeat(20, axis=0), rng.normal(size=600).repeat(20)
    found = ba.evppi({"a": 0, "b": lead}, x)
    assert found.value < 0.05 * found.evpi


def test_errors_cover(rng):
    covered = []
    for _ in range(200):
        p1, p2 = rng.normal(1, 1, 2000), rng.normal(0, 2, 2000)
        covered.append(near(ba.evppi({"a": 0, "b": p1 - p2}, p2), 0.3955931, 1.96))
    assert 0.9 < np.mean(covered) < 0.99


def test_weights_on_either_side(rng):
    x = rng.normal(1, 1.5, DRAWS)
    weights = stats.norm.pdf(x) / stats.norm.pdf(x, 1, 1.5)
    utility = {"a": 0, "b": x + 0.5 + rng.normal(size=DRAWS)}
    found = ba.evppi(ba.Draws(utility, weights=weights), x)
    assert near(found, stats.norm.pdf(0.5) - 0.5 * stats.norm.sf(0.5))
    assert ba.evppi(utility, ba.Draws(x, weights=weights)).value == found.value


def test_rows_that_were_sorted_into_chains_still_pair(toy):
    utility, inputs = toy
    interleaved = {"chain": np.arange(DRAWS) % 4}
    for pair in [(utility.assign(**interleaved), inputs), (utility, inputs.assign(**interleaved))]:
        assert near(ba.evppi(*pair, var="p2"), 0.3955931)
    labelled = xr.Dataset({name: (("chain", "draw"), inputs[name].to_numpy().reshape(4, -1)) for name in inputs})
    assert near(ba.evppi({"old": 0, "new": labelled.p1 - labelled.p2}, labelled, var="p2"), 0.3955931)


def test_sorted_rows_warn_and_still_get_a_fit(toy):
    order = toy[1].p2.argsort()
    with pytest.warns(ba.ReliabilityWarning, match="independent=True"):
        found = ba.evppi(toy[0].iloc[order], toy[1].p2.iloc[order])
    assert found.value == pytest.approx(0.3956, abs=0.04)


def test_a_regressor_that_memorises_does_not_inflate(toy):
    linear_model, neighbors = pytest.importorskip("sklearn.linear_model"), pytest.importorskip("sklearn.neighbors")
    utility, inputs = toy
    line = linear_model.LinearRegression()
    assert near(ba.evppi(utility, inputs.p2, regressor=line), 0.3955931)
    assert not hasattr(line, "coef_")
    assert ba.evppi(utility, inputs.idle, regressor=neighbors.KNeighborsRegressor(1)).value == 0
    with pytest.raises(ba.InputError, match="sample_weight"):
        ba.evppi(ba.Draws(utility, weights=inputs.idle), inputs.p2, regressor=neighbors.KNeighborsRegressor(1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda u, x: (u, x[:-1]), "do not pair up"),
        (lambda u, x: (u, x.sort_values("p1")), "do not pair up"),
        (lambda u, x: (u, x.assign(p2=x.p2.where(x.index != 3))), "'p2' is missing or not finite at draw 3"),
        (lambda u, x: (u, x.assign(name=x.index.astype(str))), "different labels"),
        (lambda u, x: (u[:30], x[:30]), "too few draws"),
        (lambda u, x: (np.ones((DRAWS, 2, 2)), x), "one decision at a time"),
        (lambda u, x: (ba.choose(u, criterion=ba.CVaR(0.9)), x), "criterion"),
        (lambda u, x: (ba.Draws(u, weights=x.idle), ba.Draws(x, weights=1 - x.idle)), "weights of"),
        (lambda u, x: (u, np.ones((DRAWS, 201))), "200 at once"),
    ],
)
def test_refusals(toy, change, message):
    with pytest.raises(ba.InputError, match=message):
        ba.evppi(*change(*toy))
