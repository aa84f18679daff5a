"""Labelled inputs are aligned or refused, never paired by position against their labels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bayesaction as ba

Y = pd.DataFrame(np.random.default_rng(0).normal([0, 9], size=(500, 2)), columns=["p", "q"])
H = pd.DataFrame(np.eye(2), ["p", "q"], ["a", "b"])
MEAN = pd.Series({"a": 0.0, "b": 1.0})
MOMENTS = {"theta_mean": 0, "theta_cov": 9, "y_mean": Y.mean(), "y_cov": Y.cov()}


def study(inputs, size, generator):
    return generator.normal(inputs["p"], size**-0.5)


CALLS = {
    "dict of series": lambda flip: ba.decide({"p": Y.p, "q": flip(Y.q)}, "squared"),
    "weights of a dict": lambda flip: ba.decide(ba.Draws({"p": Y.p}, weights=flip(Y.q)), "squared"),
    "lmmse's rows": lambda flip: ba.lmmse(flip(Y.p), Y),
    "lmmse's weights": lambda flip: ba.lmmse(Y.p, Y, weights=flip(Y.q)),
    "a rule's columns": lambda flip: ba.lmmse(Y.p, Y)(Y[flip(Y.columns)]),
    "a rule's Polars columns": lambda flip: ba.lmmse(Y.p, Y)(pl.DataFrame({name: [1.0] for name in flip(Y.columns)})),
    "moments": lambda flip: ba.lmmse_from_moments(**MOMENTS, cross_cov=flip(Y.cov().p)),
    "a model's readings": lambda flip: ba.LinearModel(H, ba.Gaussian(0, 1), 1).posterior(flip(Y.iloc[0])),
    "a model's rule": lambda flip: ba.LinearModel(H, ba.Gaussian(0, 1), 1).lmmse()(flip(Y.iloc[0])),
    "a model's noise": lambda flip: ba.LinearModel(H, ba.Gaussian(0, 1), flip(Y.var())),
    "a model's prior": lambda flip: ba.LinearModel(H, ba.Gaussian(flip(MEAN), 1), 1),
    "a Gaussian": lambda flip: ba.Gaussian(flip(Y.mean()), Y.cov()),
    "a mixture": lambda flip: ba.GaussianMixture(flip(MEAN + 1), MEAN, 1),
    "a study's costs": lambda flip: ba.evsi({"o": 0, "n": Y.p}, Y, study, [1, 9], cost=flip(pd.Series({1: 0, 9: 2}))),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_same_labels_in_another_order_are_refused(call):
    call(lambda values: values)
    with pytest.raises(ba.InputError, match="differ in order"):
        call(lambda values: values[::-1])


SITES = pd.DataFrame({"q": [0.0, 9.0], "p": [9.0, 0.0]}, ["far", "near"])


@pytest.mark.parametrize("sites", [SITES, SITES.to_dict("index"), dict(SITES.iterrows())])
def test_choices_that_are_vectors_align_by_label(sites):
    assert ba.decide(Y, "euclidean", actions=sites).action == "near"


def test_a_function_gets_a_frames_rows():
    assert ba.decide(Y.q, lambda theta, site: (theta - site["q"]) ** 2, actions=SITES).action == "near"
