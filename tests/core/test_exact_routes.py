"""The tiled kernels against NumPy and SciPy, over layouts, dtypes, shapes of data and weights."""

import multiprocessing
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import bayesaction as ba
from bayesaction import losses

SHAPES = {
    "skewed": lambda generator, size: generator.lognormal(0, 3, size),
    "tied": lambda generator, size: generator.poisson(0.7, size) * 1.0,
    "sorted": lambda generator, size: np.sort(generator.normal(size=size), axis=0),
    "periodic": lambda generator, size: np.resize(np.arange(64.0), size[::-1]).T,
    "constant": lambda generator, size: np.full(size, 0.1),
}
WEIGHTS = {
    "none": lambda generator, size: None,
    "shared": lambda generator, size: generator.exponential(size=size[0]),
    "mostly zero": lambda generator, size: np.r_[1, generator.random(size[0] - 1) < 0.2] * generator.random(size[0]),
    "by cell": lambda generator, size: generator.exponential(size=size),
}
LAYOUTS = {
    "C": lambda values: values,
    "Fortran": np.asfortranarray,
    "sliced": lambda values: np.repeat(values, 2, axis=-1).repeat(2, axis=1)[:, : 2 * values.shape[1] : 2, :, ::2],
    "reversed": lambda values: values[:, ::-1, ::-1].copy()[:, ::-1, ::-1],
    "padded": lambda values: np.pad(values, 1)[1:-1, 1:-1, 1:-1, 1:-1],
    "big-endian": lambda values: values.astype(">f8"),
    **{kind: lambda values, kind=kind: values.astype(kind) for kind in ("f2", "f4", "g", "u1", "i8", "O")},
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weighting", WEIGHTS)
@pytest.mark.parametrize("draws", [1, 2, 63, 65, 1001])
def test_mean_quantile_and_expectile(shape, weighting, draws):
    generator, size = np.random.default_rng(draws), (draws, 9)
    values, weights = SHAPES[shape](generator, size), WEIGHTS[weighting](generator, size)
    posterior = ba.Draws(values, weights)
    full = np.broadcast_to(np.ones(draws) if weights is None else weights.T, size[::-1]).T
    levels, ratios = generator.uniform(0.001, 0.999, 9), 10 ** generator.uniform(-3, 3, 9)
    mean = np.average(values, axis=0, weights=full)
    quantile = np.quantile(values, levels, axis=0, weights=full, method="inverted_cdf").diagonal()
    for loss, action in ((losses.Squared(), mean), (losses.Pinball(levels), quantile)):
        decision = ba.decide(posterior, loss)
        np.testing.assert_allclose(decision.action, action, rtol=1e-12, atol=1e-15)
        risk = np.average(loss(values, action), axis=0, weights=full)
        np.testing.assert_allclose(decision.risk, risk, rtol=1e-11, atol=1e-27)

    loss = losses.AsymmetricSquared(ratios)
    decision = ba.decide(posterior, loss)
    error = decision.action - values
    over, under = (np.average(np.maximum(side * error, 0), axis=0, weights=full) for side in (1, -1))
    np.testing.assert_allclose(ratios * over, under, rtol=1e-9)
    np.testing.assert_allclose(
        decision.risk, np.average(loss(values, decision.action), axis=0, weights=full), rtol=1e-11
    )


@pytest.mark.parametrize("ratio", [1e-12, 0.3, 1e12])
def test_expectile_matches_scipy(ratio):
    values = np.random.default_rng(0).standard_t(3, 500)
    truth = stats.expectile(values, 1 / (1 + ratio))
    assert ba.decide(values, losses.AsymmetricSquared(ratio)).action == pytest.approx(truth, rel=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_dtype_across_many_tiles(layout):
    clean = np.random.default_rng(1).integers(0, 200, (3, 401, 30, 20)) * 1.0
    values, flat = LAYOUTS[layout](clean), clean.reshape(-1, 30, 20)
    values.flags.writeable = False
    posterior = ba.Draws(values, chain_axis=0)
    np.testing.assert_allclose(ba.decide(posterior, "squared").risk, flat.var(axis=0), rtol=1e-12)
    median = ba.decide(posterior, "absolute")
    np.testing.assert_array_equal(median.action, np.median(flat, axis=0))
    np.testing.assert_allclose(median.risk_mcse, ba.decide(ba.Draws(clean, chain_axis=0), "absolute").risk_mcse)


def test_axes_anywhere():
    values, weights = np.random.default_rng(2).normal(size=(5, 30, 2)), np.random.default_rng(3).random((30, 2))
    decision = ba.decide(ba.Draws(values, weights, draw_axis=1, chain_axis=-1), "squared")
    np.testing.assert_allclose(decision.action, (values * weights).sum(axis=(1, 2)) / weights.sum())


def test_a_cell_longer_than_the_pool_of_candidates():
    values = np.random.default_rng(4).standard_cauchy(6_000_001)
    assert ba.decide(values, "absolute").action == np.median(values)


@pytest.mark.parametrize("loss", ["squared", "pinball(0.3)", "asymmetric_squared(4)"])
def test_omitting_draws_that_are_not_finite_is_cell_by_cell(loss):
    values = np.random.default_rng(5).normal(size=(3000, 200))
    values[::7, 150], values[5, 3] = np.nan, np.inf
    with pytest.raises(ValueError, match=r"theta\[3\] is inf at chain 0, draw 5"):
        ba.decide(ba.Draws(values.reshape(2, -1, 200), chain_axis=0), loss)
    decision = ba.decide(values, loss, nan_policy="omit")
    for cell in (0, 3, 150):
        alone = ba.decide(values[np.isfinite(values[:, cell]), cell], loss)
        assert decision.action[cell] == pytest.approx(alone.action, rel=1e-12)
        assert decision.action_mcse[cell] == pytest.approx(alone.action_mcse, rel=0.1)
    values[:, 199] = np.nan
    with pytest.raises(ValueError, match=r"theta\[199\] has no finite draws"):
        ba.decide(values, loss, nan_policy="omit")


@pytest.mark.parametrize("arrange", [np.asarray, np.asfortranarray, lambda values: values[:, 1:]])
def test_working_memory_is_a_small_part_of_the_input(arrange):
    posterior = ba.Draws(arrange(np.random.default_rng(6).random((4, 500, 100, 100))), chain_axis=0)
    ba.set_threads(2)
    try:
        for loss in ("squared", "absolute"):
            ba.decide(ba.Draws(posterior.values[:, :, :4], chain_axis=0), loss).risk_mcse  # noqa: B018
            tracemalloc.start()
            assert ba.decide(posterior, loss).risk_mcse.shape == (100, 100)
            assert tracemalloc.get_traced_memory()[1] < 32e6
            tracemalloc.stop()
    finally:
        ba.set_threads(None)


def total_risk(seed):
    return ba.decide(np.random.default_rng(seed).normal(size=(2000, 400)), "absolute").total_risk


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_threads_and_forks_give_the_same_answer():
    ba.set_threads(1)
    serial = total_risk(0)
    ba.set_threads(3)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(total_risk, [0] * 8)) == {serial}
        if "fork" in multiprocessing.get_all_start_methods():
            reader, writer = multiprocessing.Pipe()
            multiprocessing.get_context("fork").Process(target=lambda: writer.send(total_risk(0)), daemon=True).start()
            assert reader.poll(60)
            assert reader.recv() == serial
    finally:
        ba.set_threads(None)
    with pytest.raises(ValueError, match="1 or more"):
        ba.set_threads(0)
