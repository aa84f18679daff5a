"""Real samplers' files through the command, against summaries by independent readers."""

import json

import pytest
from shared_data import DATA, expected, needs_data

pytestmark = needs_data

KNOWN = expected()
READABLE = ("cmdstan", "netcdf", "coda", "weighted", "psa", "credit")
POSTERIORS = [name for name in KNOWN if name.startswith(READABLE) and "optimize" not in name and "chord" not in name]


def files(name):
    return [DATA / each for each in KNOWN[name]["files"]]


def check(decided, arguments, variables):
    for var, summary in variables.items():
        for loss, statistic in (("squared", "mean"), ("absolute", "median")):
            (row,) = decided(*arguments, "--var", var, "--loss", loss).values()
            # Other readers take either end of an interval of medians, or its middle.
            ties = row.get("ties") or {}
            assert summary[statistic] in [pytest.approx(each, rel=1e-9) for each in (row["action"], *ties.values())]
            if not str(arguments[0]).endswith(".txt"):
                assert row["action"] == pytest.approx(summary[statistic], rel=1e-9)


@pytest.mark.parametrize("name", POSTERIORS)
def test_means_and_medians(decided, name):
    if name.endswith(".nc"):
        pytest.importorskip("h5py")
    check(decided, files(name), KNOWN[name]["variables"])


@pytest.mark.parametrize("name", ["weighted/cobaya", "weighted/getdist"] if KNOWN else [])
def test_burn_in(decided, name):
    check(decided, [*files(name), "--burn-in", 0.3], KNOWN[name]["with_first_30_percent_of_rows_dropped"]["variables"])


@pytest.mark.parametrize("name", [name for name in KNOWN if "optimize" in name])
def test_optimiser_output_is_refused(run, name):
    result = run("decide", *files(name), "--loss", "squared")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "point estimate" in result.stderr


def test_sampler_columns_are_not_decided(decided):
    assert list(decided(*files("cmdstan/bernoulli"), "--loss", "squared")) == ["theta"]
    assert list(decided(*files("weighted/cobaya"), "--loss", "squared")) == ["x0", "x1"]


def test_collapsed_weights_warn_once(run):
    result = run("decide", *files("weighted/multinest"), "--loss", "squared", "--format", "json")
    assert sum("collapsed" in each for each in json.loads(result.stdout)["warnings"]) == 1


def test_forecast_hub(decided):
    known = KNOWN["forecast/flusight_hub.csv"]
    means, medians = (decided(DATA / known["files"][0], "--loss", loss) for loss in ("squared", "absolute"))
    assert len(means) == known["forecasts"]
    for key, summary in known["variables"].items():
        model, date, location, horizon = key.split("|")
        (name,) = (each for each in means if each.startswith(f"value[{model},{date},{horizon},{location},"))
        assert (means[name]["action"], medians[name]["action"]) == pytest.approx((summary["mean"], summary["median"]))


def test_weather_ensemble(decided):
    pandas = pytest.importorskip("pandas")
    path = DATA / "forecast" / "uw_weather_ensemble.csv"
    members = pandas.read_csv(path).filter(like="T2.").drop(columns="T2.obs")
    rows = decided(path, "--members", "T2.*", "--by", "vdate,station", "--nan-policy", "omit", "--loss", "squared")
    assert [row["action"] for row in rows.values()] == pytest.approx(members.mean(axis=1).tolist())
