"""One instance of each catalogued loss, so that a new entry is tested with no further work."""

import inspect

from bayesaction.losses.catalogue import CATALOGUE

_OTHER_THAN_FRACTIONS = {
    "quadratic": "[[2, 1, 0], [1, 2, 0], [0, 0, 1]]",
    "cost_matrix": "[[0, 1, 4], [2, 0, 1], [3, 1, 0]], reject=0.7",
    "top_k": "2",
}


def example(name):
    """As text. Required parameters get unequal fractions, which nearly every loss allows."""
    required = [each for each in inspect.signature(CATALOGUE[name]).parameters.values() if each.default is each.empty]
    fractions = ", ".join(str(0.4 / 2**place) for place in range(len(required)))
    return f"{name}({_OTHER_THAN_FRACTIONS.get(name, fractions)})"
