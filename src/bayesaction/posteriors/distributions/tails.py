"""What lies beyond the last node, continued as a power law. This is also how an infinite integral shows itself."""

from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.posteriors.distributions.panels import Panels, log_heights
from bayesaction.posteriors.distributions.shape import Shape

FAINTEST = -660.0
"""The log of the least weight that is kept. Below it, a density that was not computed as a log loses digits."""
_FADED = -200.0
_LEAST_DECAY = 1e-4


class Tails(NamedTuple):
    """Three probes near each end, outermost last, shaped (probes, sides, cells)."""

    ends: Floats
    """The least and greatest point with any weight, shaped (sides, cells)."""
    probes: Floats
    weights: Floats
    """Probability for each unit of log distance. Zero where the density stops dead."""
    steps: Floats
    """The log distance from each probe to the next."""
    decay: Floats
    """The rate at which the weights fall at each end."""

    def masses(self) -> Floats:
        return _beyond(self.weights[-1], self.decay)

    def integral(self, values: Floats, size: Floats) -> Floats | float:
        """Takes a function's values at the probes, with a last axis of outputs, and the size of its integral so far."""
        weights = self.weights[..., np.newaxis]
        terms = np.where(weights > 0, weights * values, 0.0)
        if (np.abs(terms[-1]) <= 1e-60 * size).all():
            return 0.0
        # A jump between two probes fakes one rise, but not two.
        decay = (np.log(np.abs(terms[:-1] / terms[1:])) / self.steps[..., np.newaxis]).max(axis=0)
        both: Floats = _beyond(terms[-1], np.where(np.isfinite(decay), decay, self.decay[..., np.newaxis])).sum(axis=0)
        return both


def _beyond(last: Floats, decay: Floats) -> Floats:
    return np.where(last == 0, 0.0, np.where(decay > _LEAST_DECAY, last / decay, last * np.inf))


def find_tails(shape: Shape, frame: Floats, panels: Panels, top: Floats, reach: Floats) -> Tails:
    """`panels` have log weights, of which `top` is the greatest, and `reach` is their outermost edges."""
    centre, bounds, sign = frame[1], frame[[0, 2]], np.array([[-1.0], [1.0]])
    heights = panels.weights - np.log(panels.right - panels.left)[:, np.newaxis]
    felt = (panels.weights >= top + FAINTEST) & (heights >= log_heights(shape, frame[1:2]) + FAINTEST - 10)
    ends = np.stack(
        [panels.nodes.min((0, 1), where=felt, initial=np.inf), panels.nodes.max((0, 1), where=felt, initial=-np.inf)]
    )
    bounded = np.isfinite(bounds)
    pivot = np.where(bounded, bounds, centre)
    reached = np.abs(ends - reach) <= np.maximum(1e-6 * np.abs(reach - pivot), shape.discrete)
    ends = np.where(reached, reach, ends)

    distance = np.abs(ends - pivot)
    stride = np.clip(np.abs(np.log(distance / frame[3:])) / 200, 0.01, 1) * np.where(bounded, 1, -1)
    probes = ends + (ends - pivot) * np.expm1(stride * np.array([2.0, 1.0, 0.0])[:, np.newaxis, np.newaxis])
    probes = np.round(probes) if shape.discrete else probes
    probes = np.clip(np.where(np.isfinite(probes), probes, centre), reach[0], reach[1])
    log_distances = np.log(np.abs(probes - pivot))
    logs = log_heights(shape, probes) + log_distances - top
    steps = np.abs(np.diff(log_distances, axis=0))
    decay = (logs[1] - logs[2]) / steps[1]

    outwards = sign * (ends - centre) > 0
    fades = (logs[2] < _FADED) & (logs[0] > logs[1]) & (decay > 0) & ~bounded  # Probes may overstep a narrow peak.
    continued = (reached | fades) & outwards & ~np.isnan(decay) & ~(bounded & shape.discrete)
    weights = np.where(continued, np.exp(np.minimum(logs, 700)), 0.0)
    # Where the density stops dead, it may do so anywhere short of the next node.
    return Tails(np.where(continued, ends, reach), probes, weights, steps, decay)
