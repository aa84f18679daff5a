"""Losses whose action is a structure: a partition, a shortlist or a ranking."""

from bayesaction.losses.structures.partitions import Binder, VariationOfInformation
from bayesaction.losses.structures.rankings import Ranking, TopK
from bayesaction.losses.structures.shortlists import FalseDiscoveryRate, Shortlist

__all__ = ["Binder", "FalseDiscoveryRate", "Ranking", "Shortlist", "TopK", "VariationOfInformation"]
