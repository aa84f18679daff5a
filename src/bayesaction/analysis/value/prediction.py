"""Predicts each draw's payoffs from its inputs, by a fit that never saw that draw."""

from typing import Any

import numpy as np

from bayesaction.analysis.value.products import Basis, Regression
from bayesaction.analysis.value.splines import Splines
from bayesaction.arrays import Floats, Indices, Mask
from bayesaction.errors import InputError, InputTypeError, import_extra
from bayesaction.posteriors.weights import effective_size

_FOLDS = 5
# Folds are dealt out in stretches: long enough that a chain's neighbours stay together, and short enough
# that sorted rows leave no wide gap.
_STRETCHES = 100
# A fit on several inputs learns from at most this many values, or rows if that is more. Every draw is scored.
_MOST_VALUES_TAUGHT = 200_000
_MOST_ROWS_TAUGHT = 25_000


def deal_folds(weights: Floats) -> Indices:
    """The fold of each draw. Draws with no weight do not count towards a stretch."""
    place = np.maximum(np.cumsum(weights > 0) - 1, 0)
    stretch = place * _STRETCHES // (place[-1] + 1)
    # Shuffled within each run of stretches, so that no fold lines up with a period of a gridded design.
    order = np.random.default_rng(0).random((_STRETCHES // _FOLDS, _FOLDS)).argsort(axis=1).reshape(-1)
    folds: Indices = order[stretch]
    return folds


def predict_by_splines(inputs: Floats, targets: Floats, weights: Floats, folds: Indices, draws: float) -> Floats:
    """`inputs` and `targets` have the draws last. `draws` is how many independent ones they are worth."""
    if len(inputs) > 1:
        return _by_products(inputs, targets, weights, folds, draws)
    splines, predictions = Splines.of(inputs[0]), np.empty(targets.shape)
    below, fraction = splines.locate(inputs[0])
    for fold in range(_FOLDS):
        held, taught = np.flatnonzero(folds == fold), _taught(weights, folds != fold, draws)
        for prediction, target in zip(predictions, targets, strict=True):
            prediction[held] = splines.fitted((below, fraction), target, *taught).at((below[held], fraction[held]))[0]
    return predictions


def _by_products(inputs: Floats, targets: Floats, weights: Floats, folds: Indices, draws: float) -> Floats:
    most = max(_MOST_VALUES_TAUGHT // len(inputs), _MOST_ROWS_TAUGHT)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(weights))
    sample = np.sort(rows[:most])
    basis, predictions = Basis.of(inputs[:, sample]), np.zeros(targets.shape)
    functions = basis(inputs[:, sample])
    for fold in range(_FOLDS):
        regression = Regression(basis, functions, *_taught(weights[sample], folds[sample] != fold, draws))
        fits = [regression.fit(target) for target in targets[:, sample]]
        held = rows[folds[rows] == fold]
        for start in range(0, len(held), most):
            block = held[start : start + most]
            at_block = basis(inputs[:, block])
            predictions[:, block] = [fit(at_block) for fit in fits]
    return predictions


def _taught(weights: Floats, kept: Mask, draws: float) -> tuple[Floats, float]:
    """The kept draws' shares, and how many independent draws they are worth."""
    shares = weights * kept
    shares /= shares.sum()
    return shares, min(draws * (1 - 1 / _FOLDS), float(effective_size(shares)))


def predict_by_regressor(regressor: Any, inputs: Floats, targets: Floats, weights: Floats, folds: Indices) -> Floats:
    """The same by copies of a scikit-learn regressor, which is left as it was."""
    if isinstance(regressor, type) or not (hasattr(regressor, "fit") and hasattr(regressor, "predict")):
        raise InputTypeError("regressor must be a scikit-learn regressor, such as HistGradientBoostingRegressor().")
    clone = import_extra("sklearn.base", "sklearn", "Passing a regressor").clone
    weighted = bool(np.ptp(weights[weights > 0]))
    accepts = import_extra("sklearn.utils.validation", "sklearn", "Passing a regressor").has_fit_parameter
    if weighted and not accepts(regressor, "sample_weight"):
        raise InputError("The draws are weighted, but the regressor's fit takes no sample_weight. Pass another.")
    predictions = np.empty(targets.shape)
    for fold in np.unique(folds):
        held = folds == fold
        taught = ~held & (weights > 0)
        keywords = {"sample_weight": weights[taught] / weights[taught].mean()} if weighted else {}
        for prediction, target in zip(predictions, targets, strict=True):
            fitted = clone(regressor, safe=False).fit(inputs.T[taught], target[taught], **keywords)
            prediction[held] = np.ravel(fitted.predict(inputs.T[held]))
    if not np.isfinite(predictions).all():
        raise InputError("The regressor predicted values that are not finite. Pass another, or leave it out.")
    return predictions
