"""Every built-in loss by name. The command line, the docs' table and the contract tests all read this."""

from bayesaction.losses.base import Loss
from bayesaction.losses.cross_entropy import BinaryCrossEntropy, CategoricalCrossEntropy
from bayesaction.losses.pinball import Absolute, Pinball
from bayesaction.losses.squared import AsymmetricSquared, Squared

CATALOGUE: dict[str, type[Loss]] = {
    "squared": Squared,
    "absolute": Absolute,
    "pinball": Pinball,
    "asymmetric_squared": AsymmetricSquared,
    "binary_cross_entropy": BinaryCrossEntropy,
    "categorical_cross_entropy": CategoricalCrossEntropy,
}
