"""Partitions, against every partition of up to nine items scored by formulas written afresh."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_data

import bayesaction as ba
from bayesaction.losses import Binder, VariationOfInformation

LOSSES = [Binder, VariationOfInformation]


@cache
def all_partitions(items):
    rows = [(0,)]
    for _ in range(items - 1):
        rows = [(*row, label) for row in rows for label in range(max(row) + 2)]
    return np.array(rows)


def together(labels):
    return labels[..., :, None] == labels[..., None, :]


def true_risks(loss, draws, actions, weights=None):
    """Binder's from pairs, and the variation of information as 2·H(both) - H(one) - H(other)."""
    chosen, items, risks = together(actions), draws.shape[1], []

    def entropy(same):
        return -np.log2(same.sum(axis=-1) / items).mean(axis=-1)

    for true in together(draws):
        if isinstance(loss, Binder):
            split, merged = (true & ~chosen).sum(axis=(1, 2)), (chosen & ~true).sum(axis=(1, 2))
            risks.append((loss.false_split * split + loss.false_merge * merged) / items**2)
        else:
            risks.append(2 * entropy(true & chosen) - entropy(true) - entropy(chosen))
    return np.average(risks, axis=0, weights=weights)


def noisy(generator, draws, items, noise=0.3, clusters=3, modes=2):
    centres = generator.integers(clusters, size=(modes, items))[generator.integers(modes, size=draws)]
    return np.where(generator.random(centres.shape) < noise, generator.integers(5, size=centres.shape), centres)


@pytest.mark.parametrize("case", range(48))
def test_search_matches_enumeration(case):
    generator = np.random.default_rng(case)
    items, cap = [9, 8, 7, 7, 6, 6, 5, 2][case // 6], [None, None, 2, 3][generator.integers(4)]
    draws = noisy(generator, generator.choice([12, 60]), items, generator.uniform(0, 0.5), 4, generator.integers(1, 4))
    weights = generator.exponential(size=len(draws)) if case % 2 else None
    loss = [
        Binder(max_clusters=cap),
        Binder(*generator.uniform(0.3, 3, 2), max_clusters=cap),
        VariationOfInformation(max_clusters=cap),
    ][case % 3]
    allowed = all_partitions(items)[all_partitions(items).max(axis=1) < (cap or items)]
    risks = true_risks(loss, draws, allowed, weights)

    decision = ba.decide(ba.Draws(draws, weights=weights), loss)
    assert decision.risk == pytest.approx(risks.min(), abs=1e-12)
    assert risks[(allowed == decision.action).all(axis=1)] == pytest.approx([risks.min()], abs=1e-12)
    assert decision.optimality == "searched"
    assert decision.regret(allowed[-1]) == pytest.approx(risks[-1] - risks.min(), abs=1e-12)


@needs_data
@pytest.mark.parametrize(("loss", "salso"), [(Binder(), 0.3105033), (VariationOfInformation(), 1.6466470)])
def test_iris_reaches_salsos_loss(loss, salso):
    decision = ba.decide(ba.read(DATA / "partitions/iris_clusterings.csv"), loss)
    assert decision.risk == pytest.approx(salso, abs=5e-8)
    assert decision.warnings == []


@pytest.mark.parametrize("kind", LOSSES)
def test_no_single_move_or_merger_gains_and_the_runner_up_is_no_worse_than_any(kind):
    draws = noisy(np.random.default_rng(1), 201, 30, clusters=4, modes=1, noise=0.35)
    decision = ba.decide(draws, kind())
    best, labels = decision.action, range(decision.action.max() + 2)
    moved = [np.where(np.arange(30) == item, label, best) for item in range(30) for label in labels]
    merged = [np.where(best == one, other, best) for one in labels for other in labels]
    others = np.array([each for each in moved + merged if (together(each) != together(best)).any()])
    least_regret = true_risks(kind(), draws, others).min() - decision.risk
    assert 0 <= decision.margin <= least_regret + 1e-12
    assert decision.regret(decision.runner_up) == pytest.approx(decision.margin)


@pytest.mark.parametrize("kind", LOSSES)
def test_what_labels_are_called_means_nothing(kind):
    generator = np.random.default_rng(2)
    draws = noisy(generator, 150, 12)
    renamed = np.array([generator.permutation([-7, 0, 3, 10**14, 10**14 + 1])[draw] for draw in draws])
    expected = ba.decide(draws, kind())
    for same in renamed, renamed * 1.0, renamed.astype(str), draws.astype(np.uint8), np.asfortranarray(draws):
        decision = ba.decide(same, kind())
        assert (decision.action.tolist(), decision.risk) == (expected.action.tolist(), expected.risk)
    assert expected.regret(np.array(list("zyxwvutsrqpo"))[expected.action]) == 0


@pytest.mark.parametrize("kind", LOSSES)
def test_neither_threads_nor_other_cells_change_the_answer(kind):
    draws = noisy(np.random.default_rng(3), 200, 120, 0.4, modes=3).reshape(200, 2, 60)
    both = ba.decide(draws, kind())
    ba.set_threads(1)
    try:
        alone = ba.decide(draws[:, 1], kind())
    finally:
        ba.set_threads(None)
    assert (both.action[1] == alone.action).all()
    assert both.p_change[1] == pytest.approx(alone.p_change, abs=0.02)
    assert (both.co_clustering[1] == alone.co_clustering).all()


@pytest.mark.parametrize("weighted", [False, True])
def test_co_clustering_and_item_uncertainty(weighted):
    generator = np.random.default_rng(4)
    draws = noisy(generator, 300, 70, modes=1)
    weights = generator.uniform(0.5, 1, 300) if weighted else None
    decision = ba.decide(ba.Draws(draws, weights=weights), Binder())
    pairs = np.average(together(draws), axis=0, weights=weights)
    np.testing.assert_allclose(decision.co_clustering, pairs, rtol=1e-12)
    np.testing.assert_allclose(decision.item_uncertainty, np.abs(together(decision.action) - pairs).mean(axis=1))


def test_more_draws_than_sixteen_bits_can_count():
    draws = np.tile([[0, 0, 1], [0, 0, 0]], (35_000, 1))
    assert ba.decide(draws, Binder()).co_clustering[0].tolist() == [1, 1, 0.5]


def test_the_wanderer_is_the_least_certain_item_by_name():
    draws = pd.DataFrame(np.tile([0, 0, 0, 1, 1, 1], (400, 1)), columns=list("abcdef"))
    draws["c"] = (np.random.default_rng(5).random(400) < 0.3).astype(int)
    decision = ba.decide(draws, VariationOfInformation())
    assert decision.action.to_dict() == {"a": 0, "b": 0, "c": 0, "d": 1, "e": 1, "f": 1}
    assert decision.item_uncertainty.idxmax() == "c"
    assert decision.item_uncertainty.mean() == pytest.approx(decision.risk)
    assert decision.co_clustering.loc["c", "d"] == draws["c"].mean()


@pytest.mark.parametrize("kind", LOSSES)
def test_a_tie_returns_the_first_and_lists_the_other(kind):
    decision = ba.decide(np.array([[5, 5], [1, 2]]), kind())
    assert (decision.action.tolist(), decision.ties) == ([0, 0], [[0, 1]])


@pytest.mark.parametrize("kind", LOSSES)
def test_many_small_clusters(kind):
    generator, pairs = np.random.default_rng(6), np.arange(1000) // 2
    draws = np.where(generator.random((100, 1000)) < 0.1, generator.integers(500, size=(100, 1000)), pairs)
    assert (ba.decide(draws, kind()).action == pairs).all()


def test_counts_are_repeats_and_incomplete_draws_can_be_left_out():
    generator = np.random.default_rng(7)
    draws, counts = noisy(generator, 80, 8) * 1.0, generator.integers(1, 5, 80)
    expected = ba.decide(draws.repeat(counts, axis=0), VariationOfInformation()).risk
    assert ba.decide(ba.Draws(draws, counts=counts), VariationOfInformation()).risk == pytest.approx(expected)
    holed = np.vstack([draws.repeat(counts, axis=0), [np.nan, *range(7)]])
    assert ba.decide(holed, VariationOfInformation(), nan_policy="omit").risk == pytest.approx(expected)


def test_the_formulas_broadcast():
    assert Binder(3, 1)([1, 1, 2, 2], [[0, 0, 0, 0], [0, 1, 2, 3], [7, 7, 5, 5]]).tolist() == [8 / 16, 12 / 16, 0]
    assert VariationOfInformation()([list("aabb"), list("abab")], [0, 0, 1, 1]).tolist() == [0, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ba.decide(np.full((5, 3), 0.5), Binder()), "holds 0.5, but Binder.* needs cluster labels"),
        (lambda: ba.decide(np.full((5, 3), 2**60), Binder()), "up to 15 digits"),
        (lambda: ba.decide(np.full((5, 3), np.nan), Binder()), "missing or NaN"),
        (lambda: ba.decide(np.zeros(5), Binder()), "needs a vector"),
        (lambda: ba.decide(np.zeros((2, 20_001)), Binder()), "up to 20,000 items"),
        (lambda: ba.decide(np.zeros((2, 50_001)), VariationOfInformation()), "up to 50,000 items"),
        (lambda: ba.decide(np.broadcast_to(0, (10**6, 501)), Binder()), "Thin the draws"),
        (lambda: ba.decide(np.zeros((5, 3)), Binder()).risk_at([0.5, 1, 1]), "whole numbers or text"),
        (lambda: ba.decide(np.zeros((5, 3)), Binder(), criterion=ba.CVaR(0.9)), "list of actions"),
        (lambda: Binder()([1, 2], [1, 2, 3]), "2 items, but the action has 3"),
        (lambda: Binder(0), "greater than 0"),
        (lambda: Binder(max_clusters=0), "1 or more"),
        (lambda: VariationOfInformation(seed=0.5), "whole number"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ba.InputError, match=message):
        call()
