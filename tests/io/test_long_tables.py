"""Long tables, forecast hubs and ensembles."""

import numpy as np
import pytest

from bayesaction import InputError
from bayesaction.io import read

HUB = """location,horizon,output_type,output_type_id,value
01,1,quantile,0.5,999
01,1,sample,1,10
01,1,sample,2,11
01,2,sample,2,21
01,2,sample,1,20
US,1,mean,NA,999
US,1,sample,3,30
US,1,sample,4,31
"""


def test_hub_keeps_samples_alone_and_pairs_them_by_id(saved, by_element):
    expected = {"value[01,1]": [10, 11], "value[01,2]": [20, 21], "value[US,1]": [30, 31]}
    assert by_element(read(saved(HUB))) == expected


def test_hub_forecasts_may_have_unequally_many_samples(saved):
    value = read(saved(HUB + "US,1,sample,5,35\n")).find("value")
    assert value.independent
    assert np.average(value.values, axis=1, weights=value.weights).tolist() == [[10.5, 20.5, 32]]


def test_quantiles_never_pass_for_samples(saved, by_element):
    assert by_element(read(saved(HUB.replace("output_type", "Output Type")))) == by_element(read(saved(HUB)))
    with pytest.raises(InputError, match="line 3 has 'sampel'"):
        read(saved(HUB.replace("sample", "sampel", 1)))
    with pytest.raises(InputError, match="summary"):
        read(saved("location,quantile,value\nUS,0.1,5\nUS,0.9,7\n"))


def test_hub_without_samples_is_refused(saved):
    with pytest.raises(InputError, match="'quantile', 'mean', which are summaries"):
        read(saved("".join(line for line in HUB.splitlines(True) if ",sample," not in line)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(
            "i,.chain,.iteration,.draw,theta,mu\n1,1,1,1,5,0.5\n1,1,2,2,6,1.5\n2,1,1,1,7,0.5\n2,1,2,2,8,1.5\n",
            {"theta[1]": [5, 6], "theta[2]": [7, 8], "mu": [0.5, 1.5]},
            id="spread_draws",
        ),
        pytest.param(
            "i,.draw,.variable,.value\n1,1,b,5\n1,2,b,6\n2,1,b,7\n2,2,b,8\nNA,1,mu,0.5\nNA,2,mu,1.5\n",
            {"b[1]": [5, 6], "b[2]": [7, 8], "mu": [0.5, 1.5]},
            id="gather_draws",
        ),
        pytest.param(
            "x,.row,.chain,.iteration,.draw,.prediction\n"
            "0.1,1,NA,NA,1,5\n0.1,1,NA,NA,2,6\n0.7,2,NA,NA,1,7\n0.7,2,NA,NA,2,8\n",
            {".prediction[1]": [5, 6], ".prediction[2]": [7, 8]},
            id="add_predicted_draws",
        ),
        pytest.param(
            "Iteration,Chain,Parameter,value\n1,2,a,2\n1,1,a,1\n1,1,b,3\n1,2,b,4\n",
            {"a": [1, 2], "b": [3, 4]},
            id="ggmcmc",
        ),
        pytest.param(
            "sample,store,sales\n1,7,5\n1,9,7\n2,7,6\n2,9,8\n", {"sales[7]": [5, 6], "sales[9]": [7, 8]}, id="sample"
        ),
    ],
)
def test_long_layouts(saved, by_element, text, expected):
    assert by_element(read(saved(text))) == expected


def test_a_full_grid_of_keys_gives_an_axis_each(tmp_path):
    xr = pytest.importorskip("xarray")
    values = np.random.default_rng(0).normal(size=(2, 3, 2, 4))
    coords = {"chain": [0, 1], "draw": [0, 1, 2], "shop": ["x", "y"], "week": [1, 2, 3, 4]}
    xr.DataArray(values, coords, name="sales").to_dataframe().to_csv(tmp_path / "long.csv")
    sales = read(tmp_path / "long.csv").find("sales")
    assert (sales.labels.dims, sales.chain_lengths) == (("shop", "week"), (3, 3))
    assert np.array_equal(sales.values, values.reshape(1, 6, 2, 4))


def test_weights_follow_their_draws(saved):
    text = "draw,shop,y,log_weight\n1,a,1,-1\n2,a,2,-2\n1,b,3,-1\n2,b,4,-2\n"
    assert read(saved(text)).find("y").log_weights.tolist() == [[-1, -2]]


def test_items_are_never_pooled_when_a_row_is_missing(saved, by_element):
    path = saved("draw,shop,y\n1,1,0.5\n1,2,1.5\n2,1,2.5\n")
    with pytest.raises(InputError, match="several rows for one draw"):
        read(path)
    assert np.array_equal(by_element(read(path, by="shop"))["y[2]"], [1.5, np.nan], equal_nan=True)


def test_a_repeated_row_is_refused(saved):
    with pytest.raises(InputError, match="lines 2 and 4 are the same draw"):
        read(saved("draw,shop,y\n1,a,0.5\n1,b,1.5\n1,a,2.5\n"))


def test_draws_need_no_numbers(saved, by_element):
    assert by_element(read(saved("shop,y\na,1\nb,3\na,2\nb,4\n"), by="Shop")) == {"y[a]": [1, 2], "y[b]": [3, 4]}


ENSEMBLE = "station,height,T.obs,T.gfs,T.eta\nKSEA,130,99,1,2\nKPDX,8,99,3,4\n"


@pytest.mark.parametrize("members", ["T.*", ["T.gfs", "t.eta"]])
def test_ensemble_members_exclude_the_observation(saved, by_element, members):
    samples = read(saved(ENSEMBLE), members=members)
    assert by_element(samples) == {"T[KSEA]": [1, 2], "T[KPDX]": [3, 4]}
    assert samples.find("T").independent


def test_ensemble_rows_without_distinct_labels_are_numbered(saved, by_element):
    path = saved(ENSEMBLE.replace("KPDX", "KSEA"))
    assert by_element(read(path, members="T.*")) == {"T[1]": [1, 2], "T[2]": [3, 4]}
    with pytest.raises(InputError, match="repeat the same station"):
        read(path, members="T.*", by="station")
