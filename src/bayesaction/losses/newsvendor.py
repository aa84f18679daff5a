"""The loss of stocking for an unknown demand."""

from dataclasses import dataclass
from typing import Any, ClassVar

from bayesaction.losses.parameters import POSITIVE, Range
from bayesaction.losses.pinball import TwoSidedLinear
from bayesaction.posteriors.base import PerCell


@dataclass(frozen=True)
class Newsvendor(TwoSidedLinear):
    """A cost for each unit of demand unmet, and another for each unit left over.

    Formula: underage·(-e) if e < 0, else overage·e, where e = action - θ.
    Domain: real θ; underage > 0 and overage > 0.
    Bayes action: the quantile underage/(underage + overage).
    """

    underage: Any
    overage: Any

    parameters: ClassVar[dict[str, Range]] = {"underage": POSITIVE, "overage": POSITIVE}

    def unit_costs(self) -> tuple[PerCell, PerCell]:
        return self.underage, self.overage
