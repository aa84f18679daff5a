import numpy as np
import pandas as pd
import pytest

import bayesaction as ba
from bayesaction.losses import ZeroOne


def generator():
    return np.random.default_rng(0)


def six_digits(values):
    unit = 10 ** (np.floor(np.log10(np.abs(values))) - 5)
    return np.round(values / unit) * unit


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.uint8])
@pytest.mark.parametrize("weighted", [False, True])
def test_whole_numbers_are_counted(dtype, weighted):
    draws = generator().poisson(np.linspace(0.2, 40, 150), (4000, 150))
    weights = generator().choice([0, 0.5, 1.25], 4000) if weighted else np.ones(4000)
    decision = ba.decide(ba.Draws(draws.astype(dtype), weights=weights if weighted else None), "zero_one")
    masses = [np.bincount(cell, weights) / weights.sum() for cell in draws.T]
    np.testing.assert_array_equal(decision.action, [mass.argmax() for mass in masses])
    np.testing.assert_allclose(decision.risk, [1 - mass.max() for mass in masses])
    assert decision.action.dtype == (np.float64 if dtype == np.float32 else dtype)


def test_labels_and_truth_values():
    decision = ba.decide(pd.DataFrame({"model": ["b", "c", "a", "c", "b"]}), "zero_one", var="model")
    assert (decision.action, decision.ties) == ("b", ["c"])
    assert ba.decide([True, False, True], "zero_one").action is np.True_


def test_every_tie_is_reported_despite_rounding_in_the_weights():
    assert ba.decide(np.arange(100), "zero_one").ties == list(range(1, 100))
    assert ba.decide(ba.Draws([4, 7, 7], weights=[0.3, 0.1, 0.2]), "zero_one").ties == [7]


def test_a_table_of_frequencies_is_counted():
    frequencies = generator().integers(1, 500, 200)
    for draws in (ba.Draws(np.arange(200), counts=frequencies), np.repeat(np.arange(200), frequencies)):
        assert ba.decide(draws, "zero_one").action == frequencies.argmax()


def test_the_runner_up_and_its_margin():
    draws = generator().permutation(np.repeat([1, 2, 3], [1000, 1520, 1480]))
    decision = ba.decide(draws, "zero_one")
    assert (decision.action, decision.runner_up) == (2, 3)
    assert decision.margin == pytest.approx(0.01)
    assert decision.p_change == pytest.approx(0.23, abs=0.03)  # Φ(-40 / √3000)
    assert decision.regret(1) == pytest.approx(0.13)


def test_the_error_of_a_counted_mode_covers_the_true_one():
    decision = ba.decide(generator().poisson(100.5, (4000, 200)), "zero_one")
    assert np.mean(np.abs(decision.action - 100) <= 1.96 * decision.action_mcse) >= 0.9


@pytest.mark.parametrize(("value", "repeats"), [(0.0, 2), (1.75, 6), (1.75, 400)])
def test_a_value_that_recurs_is_an_atom(value, repeats):
    draws = generator().normal(size=4000)
    draws[5 :: 4000 // repeats] = value
    decision = ba.decide(draws, "zero_one")
    assert decision.action == value
    assert decision.risk == pytest.approx(np.mean(draws != value))
    assert np.isnan(decision.density)


def test_one_run_is_an_atom_only_with_over_half_the_mass():
    draws = generator().gamma(3, size=(4000, 30))
    for stuck in (200, 1900):
        draws[100 : 100 + stuck] = 9.1
        np.testing.assert_allclose(ba.decide(draws, "zero_one").action, 2, atol=0.35)
    draws[100:2200] = 9.1
    assert (ba.decide(draws, "zero_one").action == 9.1).all()


def test_chains_that_start_together_make_no_atom():
    draws = generator().normal(2, 1, size=(8, 500))
    draws[:, :3] = 0.0
    assert ba.decide(ba.Draws(draws, chain_axis=0), "zero_one").action == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    "spoil",
    [
        six_digits,
        lambda draws: six_digits(draws + 100) - 100,
        lambda draws: np.exp(six_digits(np.log(draws))),
        lambda draws: draws.astype(np.float32),
        lambda draws: draws[generator().integers(4000, size=4000)],
        lambda draws: generator().permutation(draws[:1500].repeat(generator().geometric(0.35, 1500), axis=0)),
    ],
    ids=["six digits", "six digits far from 0", "rounded then transformed", "float32", "resampled", "shuffled repeats"],
)
def test_chance_repeats_are_no_atoms(spoil):
    decision = ba.decide(spoil(generator().gamma(3, size=(4000, 100))), "zero_one")
    assert (decision.risk == 1).all()
    assert np.sqrt(np.mean((decision.action - 2) ** 2)) < 0.13


def test_sparse_counts_are_smoothed_and_stay_on_their_lattice():
    draws = generator().poisson(1e6, (4000, 40))
    decision = ba.decide(draws, "zero_one")
    assert decision.action.dtype == np.int64
    assert np.sqrt(np.mean((decision.action - 1e6) ** 2)) < 40  # Counting misses by about 400.
    np.testing.assert_allclose(decision.density, 1 / np.sqrt(2e6 * np.pi), rtol=0.08)
    np.testing.assert_allclose(decision.risk, np.mean(draws != decision.action, axis=0))
    np.testing.assert_array_equal(ba.decide(draws * 10.0 + 3, "zero_one").action, decision.action * 10 + 3)


def test_a_spike_among_sparse_counts_is_counted():
    draws = generator().poisson(1e6, 4000) * (generator().random(4000) > 0.02)
    assert ba.decide(draws, "zero_one").action == 0


def test_discrete_overrides_the_choice():
    draws = generator().poisson(1e6, 4000)
    values, counts = np.unique(draws, return_counts=True)
    assert ba.decide(draws, ZeroOne(discrete=True)).action == values[counts.argmax()]
    smoothed = ba.decide(np.round(generator().normal(0.5, 3, 40_000)), ZeroOne(discrete=False))
    assert (smoothed.action, smoothed.risk) == (pytest.approx(0.5, abs=0.15), 1)


def test_each_cell_gets_its_own_treatment():
    draws = np.column_stack([generator().normal(size=4000), generator().poisson(2.5, 4000), np.full(4000, 0.3)])
    decision = ba.decide(draws, "zero_one")
    np.testing.assert_allclose(decision.action, [0, 2, 0.3], atol=0.07)
    np.testing.assert_array_equal(np.isnan(decision.density), [False, True, True])
    np.testing.assert_array_equal(decision.regret(decision.action), 0)
    assert decision.action_mcse[2] == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ZeroOne(joint="yes"), "True, False or None"),
        (lambda: ba.decide(["a", "b"], ZeroOne(discrete=False)), "no density"),
        (lambda: ba.decide(np.array([2**60, 2**60 + 1, 2**60 + 1]), "zero_one"), "as strings"),
        (lambda: ba.decide(generator().normal(size=99), "zero_one", actions=ba.Interval(0, 1)), "ZeroOneWithin"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_counted_modes_take_restrictions():
    assert ba.decide(generator().poisson(2.5, 4000), "zero_one", actions=ba.Integers(4, 9)).action == 4
