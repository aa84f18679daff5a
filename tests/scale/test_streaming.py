"""The command streams netCDF and zarr, writes results to them, and runs on a named scheduler."""

import json

import dask
import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner
from distributed import LocalCluster

import bayesaction as ba
from bayesaction.cli import main
from bayesaction.io import hdf5, xarray_stores

PRODUCTS = [f"item {number}" for number in range(12)]


def run(*arguments):
    return CliRunner(catch_exceptions=False).invoke(main, list(map(str, arguments)))


def decided(*arguments):
    result = run("decide", *arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["decisions"]


def assert_rows_agree(rows, expected):
    assert [row["name"] for row in rows] == [row["name"] for row in expected]
    for key in ("action", "risk", "action_mcse", "risk_mcse"):
        assert [row[key] for row in rows] == pytest.approx([row[key] for row in expected], rel=1e-9)


@pytest.fixture
def posterior():
    generator = np.random.default_rng(0)
    return xr.Dataset(
        {
            "demand": (("chain", "draw", "store", "product"), generator.gamma(9, size=(2, 300, 3, 12))),
            "price": (("chain", "draw"), generator.normal(9, size=(2, 300))),
        },
        coords={"product": PRODUCTS},
    )


def save(posterior, path, chunks=None):
    tree = xr.DataTree.from_dict({"posterior": posterior})
    key = "chunks" if path.suffix == ".zarr" else "chunksizes"
    encoding = {"/posterior": {"demand": {key: chunks}}} if chunks else None
    if path.suffix == ".zarr":
        tree.to_zarr(path, zarr_format=2, encoding=encoding)
    else:
        tree.to_netcdf(path, engine="h5netcdf", encoding=encoding)
    return path


@pytest.fixture(autouse=True)
def small_chunks():
    with dask.config.set({"array.chunk-size": 600 * 8 * 8}):
        yield


@pytest.mark.parametrize("name", ["draws.nc", "draws.zarr"])
@pytest.mark.parametrize("chunks", [None, (2, 300, 1, 5), (1, 50, 3, 12)], ids=str)
@pytest.mark.parametrize(
    "arguments",
    [
        ["--loss", "pinball(0.8)", "--burn-in", "20", "--thin", "2"],
        ["--utility", "price*minimum(demand, a) - 4*a"],
        ["--var", "demand", "--loss", "newsvendor(3, 1)", "--budget", "300"],
    ],
    ids=["built-in", "own", "budget"],
)
def test_streaming_changes_no_answer(posterior, tmp_path, name, chunks, arguments):
    path = save(posterior, tmp_path / name, chunks)
    assert_rows_agree(decided(path, "--stream", *arguments), decided(path, *arguments))


@pytest.mark.parametrize("suffix", [".nc", ".zarr"])
def test_a_large_variable_is_streamed_unasked(posterior, tmp_path, monkeypatch, suffix):
    paths = [save(posterior.isel(chain=[chain]), tmp_path / f"chain{chain}{suffix}") for chain in range(2)]
    for module in (hdf5, xarray_stores):
        monkeypatch.setattr(module, "LOADED_BYTES", 10_000)
    decision = ba.decide(ba.read(*paths), "squared")
    assert [part.problem.posterior.in_chunks for part in decision.parts] == [True, False]
    assert not decision.action.chunks
    xr.testing.assert_allclose(decision.action, posterior.mean(["chain", "draw"]))


def test_a_damaged_chunk_is_reported(posterior, tmp_path):
    path = save(posterior, tmp_path / "draws.zarr", (2, 300, 1, 5))
    (path / "posterior" / "demand" / "0.0.2.1").write_bytes(b"cut short")
    result = run("decide", path, "--stream", "--loss", "squared")
    assert result.exit_code == 2
    assert "cannot be read as zarr" in result.output


@pytest.mark.parametrize("name", ["result.nc", "result.zarr"])
def test_results_keep_their_dimensions_in_a_store(posterior, tmp_path, name):
    path, output = save(posterior, tmp_path / "draws.nc"), tmp_path / name
    for loss in ("squared", "absolute"):  # The second replaces the first.
        assert run("decide", path, "--loss", loss, "--output", output).exit_code == 0
    result = xr.load_dataset(output, engine="zarr" if name.endswith("zarr") else "h5netcdf")
    xr.testing.assert_allclose(result["demand_action"], posterior["demand"].median(["chain", "draw"]))
    assert result.attrs["loss"] == "absolute"
    assert result.attrs["total_risk"] == pytest.approx(float(result["demand_risk"].sum() + result["price_risk"]))
    assert sorted(each.name for each in tmp_path.iterdir()) == ["draws.nc", name]


@pytest.mark.parametrize("name", ["result.nc", "result.zarr"])
def test_tables_and_labels_can_be_stored_too(tmp_path, name):
    table, output = tmp_path / "draws.csv", tmp_path / name
    values = np.random.default_rng(0).normal([1, 5], size=(500, 2))
    np.savetxt(table, values, delimiter=",", header="km/h,cost", comments="")
    assert run("decide", table, "--loss", "squared", "-o", output).exit_code == 0
    engine = "zarr" if name.endswith("zarr") else "h5netcdf"
    assert float(xr.load_dataset(output, engine=engine)["km_h_action"]) == pytest.approx(values[:, 0].mean())
    assert run("choose", table, "-o", output).exit_code == 0
    assert xr.load_dataset(output, engine=engine)["p_best"].values.tolist() == pytest.approx([0, 1], abs=0.01)


def test_no_input_or_other_folder_is_written_over(posterior, tmp_path):
    path = save(posterior, tmp_path / "draws.zarr")
    (tmp_path / "notes.zarr").mkdir()
    for output in (path, path / "inner.zarr", tmp_path / "notes.zarr"):
        assert run("decide", path, "--loss", "squared", "--output", output).exit_code == 2
    xr.testing.assert_equal(xr.open_datatree(path)["posterior"].to_dataset(), posterior)


def test_a_named_scheduler_does_the_work(posterior, tmp_path):
    path = save(posterior, tmp_path / "draws.zarr", (1, 50, 3, 12))
    (tmp_path / "shop.py").write_text("import numpy as np\ndef profit(demand, a): return 9*np.minimum(demand, a) - 4*a")
    arguments = [path, "--utility", f"{tmp_path / 'shop.py'}:profit"]
    expected = decided(*arguments)
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert_rows_agree(decided(*arguments, "--scheduler", cluster.scheduler_address), expected)
        assert cluster.scheduler.n_tasks > 0
    assert_rows_agree(decided(*arguments, "--scheduler", "synchronous"), expected)
    assert "no scheduler 'thread'" in run("decide", *arguments, "--scheduler", "thread").output
