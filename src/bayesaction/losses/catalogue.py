"""Every built-in loss by name. The command line, the docs' table and the contract tests all read this."""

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

CATALOGUE: dict[str, type[Loss]] = {
    "squared": Squared,
    "absolute": Absolute,
    "pinball": Pinball,
    "newsvendor": Newsvendor,
    "asymmetric_squared": AsymmetricSquared,
    "linex": Linex,
    "huber": Huber,
    "zero_one": ZeroOne,
    "zero_one_within": ZeroOneWithin,
    "relative_squared": RelativeSquared,
    "relative_absolute": RelativeAbsolute,
    "stein": Stein,
    "circular": Circular,
    "euclidean": Euclidean,
    "quadratic": Quadratic,
    "interval_score": IntervalScore,
    "shortest_interval": ShortestInterval,
    "cost_matrix": CostMatrix,
    "log_loss": LogLoss,
    "brier": Brier,
    "binary_cross_entropy": BinaryCrossEntropy,
    "categorical_cross_entropy": CategoricalCrossEntropy,
    "binder": Binder,
    "variation_of_information": VariationOfInformation,
    "shortlist": Shortlist,
    "false_discovery_rate": FalseDiscoveryRate,
    "ranking": Ranking,
    "top_k": TopK,
}
