"""The most probable value: counted, or the peak of a density."""

from bayesaction.posteriors.modes.queries import find_density, find_mode

__all__ = ["find_density", "find_mode"]
