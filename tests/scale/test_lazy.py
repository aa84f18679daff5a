"""Draws held by Dask give the answers that they give in memory, lazily and in one pass."""

import threading

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from dask.callbacks import Callback
from matplotlib.figure import Figure

import bayesaction as ba
from bayesaction import losses
from bayesaction.posteriors import chunked_points

RESULTS = ("action", "risk", "action_mcse", "risk_mcse")
STORES, PRODUCTS = ["north", "south", "east"], ["bun", "loaf", "tart", "roll", "pie"]
CHUNKINGS = [
    {"store": 2, "product": 2},
    {"chain": 1, "draw": 70},
    {"chain": 1, "draw": 130, "store": 1, "product": 3},
    {},
]


@pytest.fixture
def demand():
    values = np.random.default_rng(0).gamma(np.arange(6, 21).reshape(3, 5), size=(2, 400, 3, 5))
    coords = {"store": STORES, "product": PRODUCTS}
    return xr.DataArray(values, dims=("chain", "draw", "store", "product"), coords=coords, name="demand")


def assert_same(lazy, eager, names=RESULTS):
    for name, found in zip(names, dask.compute(*(getattr(lazy, name) for name in names)), strict=True):
        expected = getattr(eager, name)
        if isinstance(expected, xr.DataArray) and expected.dtype.kind in "OU":
            xr.testing.assert_equal(found, expected)
        else:
            xr.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


def counting_reads(array, reads):
    def read(block):
        reads.append(block.size)
        return block

    return array.copy(data=array.data.map_blocks(read, meta=np.empty((0,) * array.ndim)))


@pytest.mark.parametrize("chunks", CHUNKINGS, ids=str)
@pytest.mark.parametrize("order", [("chain", "draw", "store", "product"), ("product", "draw", "store", "chain")])
def test_any_chunking_gives_the_same_decision(demand, chunks, order):
    draws = demand.transpose(*order)
    loss = losses.Pinball(dict(zip(PRODUCTS[::-1], [0.2, 0.4, 0.5, 0.7, 0.9], strict=True)))
    lazy, eager = ba.decide(draws.chunk(chunks), loss), ba.decide(draws, loss)
    assert all(getattr(lazy, name).chunks is not None for name in RESULTS)
    assert_same(lazy, eager)
    assert_same(lazy.compute(), eager, (*RESULTS, "ess", "rhat", "held_out_risk", "evpi"))
    xr.testing.assert_allclose(lazy.regret(eager.action + 1), eager.regret(eager.action + 1))
    assert lazy.to_frame().index.equals(eager.to_frame().index)


@pytest.mark.parametrize(
    ("loss", "form"),
    [
        *((name, lambda x: x) for name in ("squared", "linex(0.1)", "huber(1)", "stein", "zero_one")),
        *((name, lambda x: x) for name in ("interval_score(0.2)", "shortest_interval(0.8)", "absolute + squared")),
        ("zero_one", lambda x: (x / 3).astype(int)),
        ("brier", lambda x: (x / 12).astype(int)),
        ("squared", lambda x: x + 1j * x[::-1].data),
        ("absolute", lambda x: x.astype(np.float32)),
        ("binary_cross_entropy", lambda x: x / (x + 12)),
        ("cost_matrix([[0, 1], [3, 0]])", lambda x: (x > 12).astype(int)),
    ],
)
@pytest.mark.filterwarnings("ignore::bayesaction.ReliabilityWarning")
def test_losses_on_cells(demand, loss, form):
    assert_same(ba.decide(form(demand).chunk(store=2, product=2), loss), ba.decide(form(demand), loss))


@pytest.mark.parametrize(
    ("loss", "form"),
    [
        ("euclidean", lambda x: x),
        ("ranking", lambda x: x),
        ("top_k(2)", lambda x: x),
        ("binder", lambda x: (x / 8).astype(int)),
        ("categorical_cross_entropy", lambda x: x / x.sum("product")),
    ],
)
@pytest.mark.filterwarnings("ignore::bayesaction.ReliabilityWarning")
def test_losses_on_vectors(demand, loss, form):
    lazy = ba.decide(form(demand).chunk(store=2, product=2), loss, event_dim="product")
    assert_same(lazy, ba.decide(form(demand), loss, event_dim="product"))


def test_nothing_is_read_until_asked_and_then_each_chunk_once(demand):
    reads = []
    decision = ba.decide(counting_reads(demand.chunk(draw=100, product=2), reads), "absolute")
    results = [getattr(decision, name) for name in RESULTS]
    assert "Not computed" in repr(decision)
    assert reads == []
    dask.compute(*results)
    assert sum(reads) == demand.size
    decision.to_frame(), decision.action_mcse, decision.compute().risk, decision.warnings, repr(decision)
    assert sum(reads) == 2 * demand.size


@pytest.mark.parametrize("actions", [None, ba.Integers(0, 15), {"few": 5, "many": 15}])
@pytest.mark.filterwarnings("ignore::bayesaction.ReliabilityWarning")
def test_own_function_of_several_variables(demand, actions):
    price = 5 + demand.isel(store=0, drop=True).sel(product=PRODUCTS[::-1]) / 10
    data = xr.Dataset({"demand": demand, "waste": demand.mean(["store", "product"]) / 20})

    def decide(variables):
        return ba.decide(
            variables,
            utility=lambda demand, price, waste, cost, a: price * np.minimum(demand, a) - (cost + waste) * a,
            parameters={"cost": dict(zip(STORES, [1, 2, 3], strict=True))},
            actions=actions,
        )

    lazy = decide({**data.chunk(store=2, product=2).data_vars, "price": price})
    eager = decide({**data.data_vars, "price": price})
    for name in RESULTS:
        found, expected = np.asarray(getattr(lazy, name)), getattr(eager, name)
        assert isinstance(getattr(lazy, name), da.Array)
        if expected.dtype == object:
            assert (found == expected).all()
        else:
            np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_weights_missing_draws_and_mixed_datasets(demand):
    weights = xr.DataArray(np.random.default_rng(1).uniform(1, 2, (2, 400)), dims=("chain", "draw"))
    holed = demand.where(demand < 25)

    def decide(array):
        data = xr.Dataset({"demand": array, "total": demand.sum(["store", "product"])})
        return ba.decide(ba.Draws(data, weights=weights), "squared", nan_policy="omit")

    assert_same(decide(holed.chunk(product=2)), decide(holed))
    chunked = demand.chunk(product=2)
    assert_same(*(ba.decide(ba.Draws(each, weights=each), "absolute") for each in (chunked, demand)))


def test_bare_arrays_and_single_elements(demand):
    values = demand.values.reshape(800, 15)
    lazy = ba.decide(da.from_array(values, chunks=(300, 4)), "absolute")
    np.testing.assert_allclose(lazy.action.compute(), np.median(values, axis=0))
    reads = []
    one = ba.decide(counting_reads(demand.chunk(product=1), reads).to_dataset(), "squared", var="demand[south,tart]")
    assert float(one.action) == pytest.approx(float(demand.sel(store="south", product="tart").mean()))
    assert sum(reads) == demand.size / len(PRODUCTS)


def test_a_fault_names_its_cell(demand):
    demand[1, 7, 2, 3] = np.nan
    with pytest.raises(ba.InputError, match=r"demand\[east,roll\] is missing or NaN at chain 1, draw 7"):
        ba.decide(demand.chunk(store=2, product=2), "absolute").action.compute()


def test_compute_raises_the_doubts(demand):
    demand[1, :, 1, 4] += 20
    with pytest.warns(ba.ReliabilityWarning, match=r"chains disagree for demand\[south,pie\]"):
        ba.decide(demand.chunk(product=2), "squared").compute()


def test_chunks_that_are_too_large_are_split(demand):
    with dask.config.set({"array.chunk-size": 800 * 8 * 4}):
        lazy = ba.decide(demand.chunk(draw=100), "absolute")
    assert np.prod([max(lengths) for lengths in lazy.action.chunks]) <= 4
    assert_same(lazy, ba.decide(demand, "absolute"))


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ({"loss": losses.Newsvendor(3, 1), "actions": ba.Budget(1, 150)}, "tied together"),
        ({"loss": lambda theta, a: np.arange(1, 16).reshape(3, 5) * abs(theta - a) + a}, "parameters="),
    ],
)
def test_what_needs_every_cell_is_loaded_or_refused(demand, arguments, remedy, monkeypatch):
    chunked = demand.chunk(product=2)
    assert_same(ba.decide(chunked, **arguments), ba.decide(demand, **arguments), ("action", "risk"))
    monkeypatch.setattr(chunked_points, "machine_bytes", lambda: demand.nbytes)
    with pytest.raises(ba.InputError, match=remedy):
        ba.decide(chunked, **arguments)


def test_a_function_that_couples_cells_is_not_solved_chunk_by_chunk(demand):
    def loss(theta, a):
        return (theta - a) ** 2 + (a.sum(axis=-1, keepdims=True) - 30) ** 2

    draws = demand.isel(store=0)
    assert_same(ba.decide(draws.chunk(product=2), loss), ba.decide(draws, loss), ("action", "risk"))


def test_a_task_starts_no_threads_of_its_own():
    names = set()

    def loss(theta, a):
        names.add(threading.current_thread().name)
        return abs(theta - a)

    decision = ba.decide(da.random.default_rng(0).normal(size=(4000, 300), chunks=(4000, 150)), loss)
    with Callback(start=lambda graph: names.clear()):
        decision.action.compute()
    assert names
    assert not any(name.startswith("bayesaction") for name in names)


def test_a_lazy_partition_can_be_plotted():
    labels = np.tile([0, 0, 1, 1], (400, 1))
    decision = ba.decide(xr.DataArray(da.from_array(labels, chunks=100), dims=("draw", "item")), "binder")
    image = decision.plot(Figure().subplots()).images[0].get_array()
    np.testing.assert_array_equal(image, np.kron(np.eye(2), np.ones((2, 2))))
