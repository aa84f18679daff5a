"""From a posterior and a loss to the Bayes action, its risk, and how far to trust both."""

from bayesaction.errors import InputError, InputTypeError, ReliabilityWarning

__all__ = ["InputError", "InputTypeError", "ReliabilityWarning"]
