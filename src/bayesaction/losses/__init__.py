"""Losses. Each is called as ``loss(theta, action)``."""

from bayesaction.losses.base import Loss
from bayesaction.losses.cross_entropy import BinaryCrossEntropy, CategoricalCrossEntropy
from bayesaction.losses.pinball import Absolute, Pinball
from bayesaction.losses.squared import AsymmetricSquared, Squared

__all__ = [
    "Absolute",
    "AsymmetricSquared",
    "BinaryCrossEntropy",
    "CategoricalCrossEntropy",
    "Loss",
    "Pinball",
    "Squared",
]
