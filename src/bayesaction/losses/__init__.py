"""Losses. Each is called as ``loss(theta, action)``."""

from bayesaction.losses.base import Loss
from bayesaction.losses.circular import Circular
from bayesaction.losses.cost_matrix import CostMatrix
from bayesaction.losses.cross_entropy import BinaryCrossEntropy, CategoricalCrossEntropy
from bayesaction.losses.euclidean import Euclidean
from bayesaction.losses.huber import Huber
from bayesaction.losses.intervals import IntervalScore, ShortestInterval
from bayesaction.losses.linex import Linex
from bayesaction.losses.newsvendor import Newsvendor
from bayesaction.losses.pinball import Absolute, Pinball
from bayesaction.losses.quadratic import Quadratic
from bayesaction.losses.relative import RelativeAbsolute, RelativeSquared, Stein
from bayesaction.losses.scoring_rules import Brier, LogLoss
from bayesaction.losses.squared import AsymmetricSquared, Squared
from bayesaction.losses.structures import Binder, FalseDiscoveryRate, Ranking, Shortlist, TopK, VariationOfInformation
from bayesaction.losses.tolerance import ZeroOneWithin
from bayesaction.losses.zero_one import ZeroOne

__all__ = [
    "Absolute",
    "AsymmetricSquared",
    "BinaryCrossEntropy",
    "Binder",
    "Brier",
    "CategoricalCrossEntropy",
    "Circular",
    "CostMatrix",
    "Euclidean",
    "FalseDiscoveryRate",
    "Huber",
    "IntervalScore",
    "Linex",
    "LogLoss",
    "Loss",
    "Newsvendor",
    "Pinball",
    "Quadratic",
    "Ranking",
    "RelativeAbsolute",
    "RelativeSquared",
    "ShortestInterval",
    "Shortlist",
    "Squared",
    "Stein",
    "TopK",
    "VariationOfInformation",
    "ZeroOne",
    "ZeroOneWithin",
]
