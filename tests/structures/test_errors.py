"""Monte Carlo errors of structures, against what happens over many runs of autocorrelated chains."""

import numpy as np
import pytest
from chains import autoregressive
from scipy import stats

import bayesaction as ba
from bayesaction.losses import Binder, FalseDiscoveryRate, Ranking, Shortlist, TopK, VariationOfInformation


def chains(seed, *shape):
    return autoregressive(np.random.default_rng(seed), 0.6, (4, 400, *shape))


def decide(values, loss):
    return ba.decide(ba.Draws(values, chain_axis=0), loss)


def clustered(normal):
    return np.digitize(normal + np.array([-3, -2, -1.5, 1.5, 2, 3]), [-0.5, 0.5])


def scored(normal):
    return normal * [1, 2, 1, 0.5, 1, 3] + [0, 0.05, 0.1, 1, 1.04, 3]


@pytest.mark.parametrize(
    ("loss", "model"),
    [(Binder(), clustered), (VariationOfInformation(), clustered), (Ranking(), scored), (TopK(2), scored)],
)
def test_the_risks_error_covers(loss, model):
    truth = ba.decide(model(np.random.default_rng(0).standard_normal((400_000, 6))), loss).risk
    runs = decide(model(chains(1, 150, 6)), loss)
    assert 0.9 <= np.mean(np.abs(runs.risk - truth) <= 1.96 * runs.risk_mcse) <= 0.99


@pytest.mark.parametrize("loss", [Ranking(), TopK(5)])
def test_the_error_of_each_rank_is_the_size_of_its_real_change(loss):
    means = np.sort(np.random.default_rng(2).uniform(0, 1, (150, 12)))[:, ::-1]
    runs = decide(chains(3, 150, 12) + means, loss)
    truth = np.arange(1, 13) if isinstance(loss, Ranking) else np.arange(12) < 5
    assert np.sqrt(np.mean((runs.action - truth) ** 2) / np.mean(runs.action_mcse**2)) == pytest.approx(1, abs=0.25)
    assert runs.p_change.mean() == pytest.approx((runs.action != truth).any(axis=1).mean(), abs=0.1)


@pytest.mark.parametrize("loss", [Shortlist(3, 1), FalseDiscoveryRate(0.1)])
def test_p_change_counts_the_items_on_the_wrong_side(loss):
    expected = wrong = 0
    for run in range(40):
        probability = np.random.default_rng([run, 1]).uniform(0.5, 1, 100)
        noise = 0.8 * chains(run, 100) + 0.6 * chains(100 + run, 1)  # The items rise and fall together.
        decision = decide(noise < stats.norm.ppf(probability), loss)
        expected += decision.p_change.sum()
        wrong += (decision.action != ba.decide([probability], loss).action).sum()
    assert wrong > 100
    assert expected == pytest.approx(wrong, rel=0.3)


@pytest.mark.parametrize("loss", [Binder(), VariationOfInformation(), Ranking()])
def test_chains_in_different_modes_warn(loss):
    draws = clustered(chains(4, 6))
    draws[0] = draws[0][:, [0, 4, 2, 3, 1, 5]]
    with pytest.warns(ba.ReliabilityWarning, match="chains disagree"):
        repr(decide(draws, loss))


def test_switched_labels_do_not_warn():
    draws = clustered(chains(5, 6))
    draws[0] = 2 - draws[0]
    assert decide(draws, VariationOfInformation()).warnings == []
