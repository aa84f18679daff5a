"""Every built-in loss by name. The package's exports, the command line and the contract tests all read this.

A class imported "as" itself is exported, for type checkers too.
"""

from bayesaction.losses.base import Loss
from bayesaction.losses.circular import Circular as Circular
from bayesaction.losses.cost_matrix import CostMatrix as CostMatrix
from bayesaction.losses.cross_entropy import BinaryCrossEntropy as BinaryCrossEntropy
from bayesaction.losses.cross_entropy import CategoricalCrossEntropy as CategoricalCrossEntropy
from bayesaction.losses.euclidean import Euclidean as Euclidean
from bayesaction.losses.huber import Huber as Huber
from bayesaction.losses.intervals import IntervalScore as IntervalScore
from bayesaction.losses.intervals import ShortestInterval as ShortestInterval
from bayesaction.losses.linex import Linex as Linex
from bayesaction.losses.newsvendor import Newsvendor as Newsvendor
from bayesaction.losses.pinball import Absolute as Absolute
from bayesaction.losses.pinball import Pinball as Pinball
from bayesaction.losses.quadratic import Quadratic as Quadratic
from bayesaction.losses.relative import RelativeAbsolute as RelativeAbsolute
from bayesaction.losses.relative import RelativeSquared as RelativeSquared
from bayesaction.losses.relative import Stein as Stein
from bayesaction.losses.scoring_rules import Brier as Brier
from bayesaction.losses.scoring_rules import LogLoss as LogLoss
from bayesaction.losses.squared import AsymmetricSquared as AsymmetricSquared
from bayesaction.losses.squared import Squared as Squared
from bayesaction.losses.structures import Binder as Binder
from bayesaction.losses.structures import FalseDiscoveryRate as FalseDiscoveryRate
from bayesaction.losses.structures import Ranking as Ranking
from bayesaction.losses.structures import Shortlist as Shortlist
from bayesaction.losses.structures import TopK as TopK
from bayesaction.losses.structures import VariationOfInformation as VariationOfInformation
from bayesaction.losses.tolerance import ZeroOneWithin as ZeroOneWithin
from bayesaction.losses.zero_one import ZeroOne as ZeroOne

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
