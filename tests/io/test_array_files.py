"""netCDF, zarr, emcee's HDF5 and NumPy's files."""

import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import bayesaction as ba
from bayesaction.io import read, source

xr = pytest.importorskip("xarray")
h5py = pytest.importorskip("h5py")


@pytest.fixture
def tree():
    rng = np.random.default_rng(0)
    days = np.array(["2024-01-01", "2024-01-03"], "M8[ns]")
    posterior = xr.Dataset(
        {
            "mu": (("chain", "draw"), rng.normal(size=(2, 200))),
            "turned": (("shop", "draw", "chain", "bare"), rng.normal(size=(3, 200, 2, 2))),
            "flag": (("chain", "draw"), rng.random((2, 200)) < 0.3),
        },
        {"shop": ["Zürich", "b", "c"]},
    )
    predictive = xr.Dataset({"y": (("chain", "draw", "day"), rng.poisson(9, (2, 200, 2)))}, {"day": days})
    observed = xr.Dataset({"y": ("day", [1, 2])})
    return xr.DataTree.from_dict(
        {"posterior": posterior, "posterior_predictive": predictive, "observed_data": observed}
    )


@pytest.mark.filterwarnings("ignore:Consolidated metadata", "ignore:The data type")
@pytest.mark.parametrize("name", ["a.nc", "a.nc.gz", "a.zarr"])
@pytest.mark.parametrize("var", ["mu", "turned", "flag", "y"])
def test_a_saved_tree_decides_like_the_tree(tree, tmp_path, name, var):
    path = tmp_path / name
    if name.endswith("zarr"):
        pytest.importorskip("zarr")
        tree.to_zarr(path)
    else:
        tree.to_netcdf(path, engine="h5netcdf")
    if name.endswith("gz"):
        path.write_bytes(gzip.compress(path.read_bytes()))
    found, expected = ba.decide(read(path), "squared", var=var), ba.decide(tree, "squared", var=var)
    xr.testing.assert_allclose(found.action, expected.action)
    xr.testing.assert_allclose(found.action_mcse, expected.action_mcse)


def test_files_join_as_chains_and_lose_their_burn_in(tree, tmp_path):
    paths = [tmp_path / "1.nc", tmp_path / "2.nc"]
    for chain, path in enumerate(paths):
        tree["posterior"].to_dataset().isel(chain=chain).to_netcdf(path, engine="h5netcdf")
    assert np.array_equal(read(*paths, burn_in=50, thin=2).find("mu").values, tree["posterior"]["mu"][:, 50::2])


def test_packed_and_missing_values(tmp_path):
    packing = {"dtype": "int16", "scale_factor": 0.25, "add_offset": 10, "_FillValue": -999}
    xr.Dataset({"x": ("draw", [10.5, np.nan])}).to_netcdf(tmp_path / "a.nc", engine="h5netcdf", encoding={"x": packing})
    assert np.array_equal(read(tmp_path / "a.nc").find("x").values, [[10.5, np.nan]], equal_nan=True)


def test_stored_weights_are_used(tmp_path):
    weighted = xr.Dataset({"x": ("draw", np.tile([0.0, 1], 200)), ".log_weight": ("draw", np.log([1, 3] * 200))})
    weighted.to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    assert ba.decide(read(tmp_path / "a.nc"), "squared", var="x").action == pytest.approx(0.75)


@pytest.mark.parametrize("engine", ["h5netcdf", "scipy"])
def test_an_ensemble_is_independent(tmp_path, engine):
    xr.Dataset({"t": (("site", "member"), [[1.0, 2, 3]])}).to_netcdf(tmp_path / "a.nc", engine=engine)
    t = read(tmp_path / "a.nc").find("t")
    assert (np.asarray(t.values).tolist(), t.independent) == ([[[1], [2], [3]]], True)


def test_netcdf_is_read_without_xarray(tree, tmp_path):
    tree.to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    script = "import sys, bayesaction as ba; ba.read(sys.argv[1]); sys.exit('xarray' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "a.nc"], check=False).returncode == 0


def test_truncated_netcdf(tree, tmp_path, saved):
    tree.to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    with pytest.raises(ba.InputError, match="truncated"):
        read(saved((tmp_path / "a.nc").read_bytes()[:-500]))


def test_emcee_steps_allocated_ahead_are_not_draws(tmp_path):
    steps = np.arange(1.0, 25).reshape(4, 3, 2)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        run = file.create_group("mcmc")
        run.attrs.update(iteration=4, nwalkers=3, ndim=2)
        run["chain"], run["log_prob"] = np.concatenate([steps, 0 * steps]), np.zeros((8, 3))
    assert np.array_equal(read(tmp_path / "a.h5").find("theta").values, steps.swapaxes(0, 1))


def test_npy_and_npz(tmp_path, by_element):
    np.save(tmp_path / "a.npy", np.array([[1, 2], [3, 4]], ">f4", order="F"))
    assert by_element(read(tmp_path / "a.npy")) == {"theta[0]": [1, 3], "theta[1]": [2, 4]}
    np.savez_compressed(tmp_path / "a.npz", mu=[1, 2], weights=[1, 3], seed=7)
    samples = read(tmp_path / "a.npz")
    assert (by_element(samples), samples.find("mu").weights.tolist()) == ({"mu": [1, 2]}, [[1, 3]])


def test_chains_in_npy_must_be_declared(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((4, 500)))
    with pytest.raises(ba.InputError, match="chain_axis=0"):
        read(tmp_path / "a.npy")
    assert read(tmp_path / "a.npy", chain_axis=0).find("theta").labels.shape == ()


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_pickles_are_refused(saved, save):
    file = io.BytesIO()
    save(file, np.array([{}], object))
    with pytest.raises(ba.InputError, match="pickled"):
        read(saved(file.getvalue()))


def test_absurd_sizes_are_refused(tmp_path, saved, monkeypatch):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with pytest.raises(ba.InputError, match="header claims"):
        read(saved(header.getvalue()))

    with pytest.importorskip("h5netcdf").File(tmp_path / "a.nc", "w") as file:
        file.dimensions = {"draw": 10**11}
        file.create_variable("x", ("draw",), float, chunks=(1000,))
    pytest.importorskip("zarr").open_group(tmp_path / "a.zarr").create_array("x", shape=(10**11,), dtype="f8")
    monkeypatch.setattr(source, "ALWAYS_ALLOWED_BYTES", 1 << 20)
    zeros = b"0" * (1 << 23)
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", zeros)
    for path in (tmp_path / "a.nc", tmp_path / "a.zarr", tmp_path / "a.npz", saved(gzip.compress(zeros))):
        with pytest.raises(ba.InputError, match="would unpack"):
            read(path)
