"""What a picture draws is read back from its axes and compared with plain NumPy."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr
from matplotlib.text import Text
from numpy.testing import assert_allclose
from scipy import stats

import bayesaction as ba
from bayesaction import losses

COSTS = {"bad": {"accept": 5, "refuse": 0}, "good": {"accept": 0, "refuse": 1}}


def marks(ax):
    """The (x, y) of every diamond, which stands for a Bayes action."""
    return np.concatenate([line.get_xydata() for line in ax.lines if line.get_marker() == "D"])


def row_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def pinball(q, theta, action):
    return np.maximum(q * (theta - action), (q - 1) * (theta - action))


def test_the_action_is_marked_on_the_posterior_and_on_the_risk_curve(draws):
    d = ba.decide(draws, losses.Pinball(0.9))
    upper, lower = d.plot()
    actions, risks = lower.lines[0].get_data()
    assert_allclose(risks, pinball(0.9, draws[:, None], actions).mean(axis=0))
    assert_allclose(marks(lower), [[d.action, d.risk]])
    assert upper.lines[-1].get_xdata()[0] == d.action
    assert upper.get_xlim() == lower.get_xlim()


def test_the_band_is_the_error_of_the_paired_difference(draws):
    _, lower = ba.decide(ba.Draws(draws, independent=True), "squared").plot()
    actions, outline = lower.lines[0].get_xdata(), lower.collections[0].get_paths()[0].vertices
    heights = [np.ptp(outline[outline[:, 0] == action, 1]) for action in actions]
    gaps = (draws[:, None] - actions) ** 2 - (draws[:, None] - draws.mean()) ** 2
    assert_allclose(heights, 2 * 1.96 * stats.sem(gaps), rtol=0.01, atol=1e-9)


def test_weights_shape_both_panels(draws):
    weights = np.exp(-draws / 30)
    upper, lower = ba.decide(ba.Draws(draws, weights=weights), "absolute").plot()
    heights, edges, _ = upper.patches[0].get_data()
    assert_allclose(heights * np.diff(edges), np.histogram(draws, edges, weights=weights / weights.sum())[0])
    actions, risks = lower.lines[0].get_data()
    assert_allclose(risks, np.average(abs(draws[:, None] - actions), axis=0, weights=weights))


def test_a_distribution_gets_its_own_density_and_no_band():
    upper, lower = ba.decide(stats.gamma(3), "squared").plot()
    places, heights = upper.lines[0].get_data()
    assert_allclose(heights, stats.gamma(3).pdf(places), atol=1e-9)
    actions, risks = lower.lines[0].get_data()
    assert_allclose(risks, 3 + (actions - 3) ** 2)
    assert not lower.collections


def test_a_peak_is_drawn_as_minus_the_density():
    _, lower = ba.decide(stats.norm(2, 1), "zero_one").plot()
    actions, risks = lower.lines[0].get_data()
    assert_allclose(risks, -stats.norm(2, 1).pdf(actions), atol=1e-7)


def test_whole_numbers_get_a_bar_each(rng):
    counts = rng.binomial(6, 0.4, 2000)
    upper, lower = ba.decide(counts, "zero_one").plot()
    shares = np.bincount(counts) / len(counts)
    assert_allclose([bar.get_height() for bar in upper.patches], shares)
    assert_allclose(lower.lines[0].get_ydata(), 1 - shares)


def test_a_utility_is_drawn_the_right_way_up_and_only_where_allowed(draws):
    def profit(demand, order):
        return 9 * np.minimum(demand, order) - 4 * order

    _, lower = ba.decide(draws, utility=profit, actions=ba.Integers(20, 70)).plot()
    actions, utilities = lower.lines[0].get_data()
    assert actions.tolist() == list(range(20, 71))
    assert_allclose(utilities, profit(draws[:, None], actions).mean(axis=0))
    assert_allclose(marks(lower), [[actions[utilities.argmax()], utilities.max()]])
    assert lower.get_ylabel() == "expected utility"
    assert "not allowed" in key(lower)


def test_choices_are_listed_best_first():
    upper, lower = ba.decide(ba.Categorical([0.2, 0.8], ["bad", "good"]), losses.CostMatrix(COSTS, reject=0.4)).plot()
    assert row_names(upper) == ["good", "bad"]
    assert_allclose([bar.get_width() for bar in upper.patches], [0.8, 0.2])
    assert row_names(lower) == ["reject", "refuse", "accept"]
    assert_allclose(lower.lines[1].get_xdata(), [0.8, 1.0])
    assert_allclose(marks(lower), [[0.4, 0]])


def test_a_forest_has_each_cells_action_and_intervals(rng):
    values = rng.gamma([4, 9, 2], 10, (2001, 3))
    demand = xr.DataArray(values, dims=("draw", "product"), coords={"product": ["bun", "loaf", "tart"]}, name="demand")
    d = ba.decide(demand, losses.Newsvendor(3, 1), actions=ba.Budget(1, 120))
    ax = d.plot()
    assert (row_names(ax), ax.get_xlabel()) == (["bun", "loaf", "tart"], "demand")
    assert_allclose(marks(ax)[:, 0], d.action)
    for lines, levels in zip(ax.collections, [(0.05, 0.95), (0.25, 0.75)], strict=True):
        ends = np.quantile(values, levels, axis=0, method="inverted_cdf").T
        assert_allclose(np.array(lines.get_segments())[..., 0], ends)
    assert marks(d.plot(cell="demand[loaf]")[1])[0, 0] == d.action[1]


def test_very_many_cells_are_thinned_but_keep_their_extremes(rng):
    d = ba.decide(rng.normal(size=(30, 50_000)), "squared")
    shown = d.plot().lines[0].get_xdata()
    assert len(shown) == 150
    assert (shown[0], shown[-1]) == (d.action.min(), d.action.max())


def test_very_many_labels_are_counted(rng):
    bad = rng.random(10_000)
    ax = ba.decide(ba.Categorical(np.c_[bad, 1 - bad], ["bad", "good"]), losses.CostMatrix(COSTS)).plot()
    counts = dict(zip(row_names(ax), (bar.get_width() for bar in ax.patches), strict=True))
    assert counts == {"refuse": (bad > 1 / 6).sum(), "accept": (bad < 1 / 6).sum()}


def test_a_ranking_runs_from_first_to_last(rng):
    ax = ba.decide(rng.normal([0, 9, 5], 1, (500, 3)), losses.Ranking()).plot()
    assert row_names(ax) == ["1", "2", "0"]
    assert marks(ax)[:, 0].tolist() == [1, 2, 3]


def test_the_co_clustering_matrix_matches_its_row_names(rng):
    labels = (rng.random((500, 5)) < [0.05, 0.95, 0.1, 0.9, 0.8]).astype(int)
    ax = ba.decide(labels, losses.Binder()).plot()
    ordered = labels[:, [int(name) for name in row_names(ax)]]
    assert_allclose(ax.images[0].get_array(), (ordered[:, :, None] == ordered[:, None]).mean(axis=0))
    assert [box.get_width() for box in ax.patches] == [3, 2]


def test_options_show_their_means_and_chances(draws):
    ax = ba.choose({"sure": 35, "risky": draws}).plot()
    assert row_names(ax) == ["risky", "sure"]
    assert_allclose(marks(ax), [[draws.mean(), 0]])
    assert row_names(ax.child_axes[0]) == [f"{(draws > 35).mean():.0%}", f"{(draws < 35).mean():.0%}"]


def test_losses_are_compared_on_one_posterior(draws):
    ax = ba.plots.compare_losses(draws, {"mean": "squared", "median": "absolute"})
    assert_allclose([line.get_xdata()[0] for line in ax.lines], [draws.mean(), np.median(draws)])
    assert [name.partition(":")[0] for name in key(ax)] == ["mean", "median"]


def test_sensitivity_traces_the_quantiles(draws):
    ax = ba.plots.sensitivity(draws, losses.Pinball, [0.8, 0.2, 0.5])
    levels, actions = ax.lines[0].get_data()
    assert (levels.tolist(), ax.get_xlabel()) == ([0.2, 0.5, 0.8], "q")
    assert_allclose(actions, np.quantile(draws, levels, method="averaged_inverted_cdf"))


def test_acceptability_and_the_value_of_information(rng):
    cost, effect, prices = rng.normal(900, 90, 1000), rng.normal(0.3, 0.2, 1000), np.linspace(0, 8000, 9)
    upper, lower = ba.cost_effectiveness({"old": 0, "new": cost}, {"old": 0, "new": effect}, prices).plot()
    gain = prices * effect[:, None] - cost[:, None]
    assert key(upper)[:2] == ["old", "new"]
    assert_allclose(upper.lines[1].get_ydata(), (gain > 0).mean(axis=0))
    assert_allclose(lower.lines[0].get_ydata(), gain.clip(0).mean(axis=0) - gain.mean(axis=0).clip(0), atol=1e-9)


def test_inputs_and_studies_are_drawn_at_their_values(rng):
    inputs = {"noise": rng.normal(size=2000), "effect": rng.normal(0.2, 1, 2000)}
    benefit = {"old": 0, "new": inputs["effect"]}
    ranked = ba.rank_inputs(benefit, inputs)
    ax = ranked.plot()
    assert row_names(ax) == ["effect", "noise"]
    assert_allclose([bar.get_width() for bar in ax.patches], ranked.value)

    def trial(inputs, size, rng):
        return rng.normal(inputs["effect"], size**-0.5)

    study = ba.evsi(benefit, inputs, trial, [1, 10, 100], cost=lambda size: size, population=1000)
    ax = study.plot()
    assert_allclose(ax.lines[0].get_ydata(), 1000 * study.value)
    assert_allclose(marks(ax), [[study.best_size, study.net_gain.max()]])


def test_estimators_risk_curves():
    model, theta = ba.LinearModel([[1.0]], ba.Gaussian([0.0], 1.0), 1.0), np.linspace(-3, 3, 7)
    ax = ba.frequentist_risk(model, {"half": lambda y: y / 2}, "squared", theta=theta, n=20_000).plot()
    assert_allclose(ax.lines[0].get_xydata(), np.c_[theta, (1 + theta**2) / 4], rtol=0.05)
    assert key(ax)[0] == "half"


def test_passed_axes_are_drawn_on_and_no_figure_is_opened(draws):
    figure, (pair, (single, forest)) = plt.subplots(2, 2)
    d = ba.decide(draws, "squared")
    assert d.plot(pair) == tuple(pair)
    upper, lower = d.plot(single)
    assert upper is single
    assert lower.get_position().y1 < upper.get_position().y0
    assert ba.decide(draws.reshape(-1, 2), "squared").plot(forest) is forest
    assert plt.get_fignums() == [figure.number]


@pytest.mark.filterwarnings("error::UserWarning")  # Matplotlib warns where labels leave the axes no room.
@pytest.mark.parametrize("width", [4, 6.4])
@pytest.mark.parametrize("kind", ["cells", "options", "labels", "legend"])
def test_awkward_names_stay_text_and_inside_the_figure(rng, awkward_names, kind, width):
    columns = {name: rng.normal(place, 1, 1000) for place, name in enumerate(awkward_names)}
    figure, ax = plt.subplots(figsize=(width, 5), layout="constrained")
    {
        "cells": lambda: ba.decide(columns, "squared").plot(ax),
        "options": lambda: ba.choose(columns).plot(ax),
        "labels": lambda: ba.decide(rng.choice(awkward_names, 1000), "zero_one").plot(ax),
        "legend": lambda: ba.plots.sensitivity(columns, losses.Pinball, [0.3, 0.6], ax),
    }[kind]()
    figure.canvas.draw()
    assert {r"$5 or $\frac 1$", "_under", r"red\x1b[31m"} <= {text.get_text() for text in figure.findobj(Text)}
    drawn = figure.get_tightbbox()
    assert 0 <= drawn.x0 < drawn.x1 <= width
    assert ax.get_position().width > 0.35


def test_long_names_that_differ_in_the_middle_stay_apart(rng):
    names = [f"{'long ' * 20}{side}{' name' * 20}" for side in ("north", "south")]
    north, south = row_names(ba.decide({name: rng.normal(size=500) for name in names}, "squared").plot())
    assert "north" in north
    assert "south" in south


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d, _: d.plot(cell="bum"), "no cell 'bum'.*bun"),
        (lambda d, _: d.plot(cell=2), "from 0 to 1"),
        (lambda d, _: d.plot("axes"), "one Matplotlib Axes"),
        (lambda d, _: d.plot(plt.subplots(3)[1], cell=0), "two panels"),
        (lambda _, draws: ba.plots.compare_losses(draws, ["squared"]), "Pick one"),
        (lambda _, draws: ba.plots.compare_losses(draws, "squared"), "list of losses"),
        (lambda _, draws: ba.plots.sensitivity(draws, losses.Pinball(0.5), [0.1]), "make a loss"),
    ],
)
def test_bad_arguments_are_refused(draws, call, message):
    columns = {"bun": draws, "loaf": 2 * draws}
    with pytest.raises((ba.InputError, ba.InputTypeError), match=message):
        call(ba.decide(columns, "squared"), columns)
