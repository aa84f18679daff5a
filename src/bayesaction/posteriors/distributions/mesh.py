"""Panels fitted once to a density, so that each later integral starts from nodes that suit it."""

from dataclasses import dataclass

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.errors import refuse_where
from bayesaction.kernels.panels import worst_panels
from bayesaction.posteriors.distributions.panels import LONGEST_POWER, Panels, lay_panels, log_heights, retire, split
from bayesaction.posteriors.distributions.shape import Shape
from bayesaction.posteriors.distributions.tails import FAINTEST, Tails, find_tails

TOLERANCE = 1e-10
"""Of a panel's highest coefficients, which overstate the error of a smooth integrand many times."""
MOST_PANELS = 1 << 13
MOST_AT_ONCE = 128

# In widths from the centre, and in fractions of the way back from a bound. Squares of the last do not overflow.
_OUTWARDS = np.array([0, 1, 2.5, 4.5, 7, 11, 20, 60, 400, 1e4, 1e6, 1e9, 1e14, 1e24, 1e50, 1e100])[:, np.newaxis]
_INWARDS = np.array([0.5, 0.1, 0.005, 3e-5, 1e-9, 1e-22, 1e-100])[:, np.newaxis]
_MOST_ROUNDS = 80


@dataclass(frozen=True, eq=False)
class Mesh:
    """`panels` are in order, and their weights are normalised. Empty ones pad the end of a cell's column."""

    shape: Shape
    frame: Floats
    """See `kernels.panels.place`."""
    panels: Panels
    tails: Tails
    log_total: Floats
    """The log of the integral of the shape's density, which may be infinite."""
    tolerance: Floats
    """No finer than the noise in the density."""
    heaviest: Floats
    """This node takes the place of any with no weight, so that a loss meets only values that θ can take."""

    def lay(self, left: Floats, right: Floats) -> Panels:
        """Further panels with normalised weights."""
        panels = _scaled(lay_panels(self.shape, self.frame, left, right), self.log_total, self.tails.ends)
        np.copyto(panels.nodes, self.heaviest, where=panels.weights == 0)
        return panels

    def split(self, left: Floats, right: Floats, pieces: int) -> Panels:
        return self.lay(*split(self.shape, self.frame, left, right, pieces))


@np.errstate(all="ignore")
def build_mesh(shape: Shape) -> Mesh:
    marks = shape.landmarks()
    frame = _frame(shape, marks)
    edges = _whole_edges(frame) if shape.discrete else _edges(shape, frame, marks[3:])
    panels = lay_panels(shape, frame, edges[:-1].copy(), edges[1:].copy())
    for attempt in range(_MOST_ROUNDS + 1):
        # Weights stay logs because the greatest may yet rise by any amount, as a narrow peak comes into view.
        top = panels.weights.max(axis=(0, 1))
        refuse_where(top == -np.inf, "The density of {cell} is zero or undefined wherever it was tried. Check it.")
        sums = _scaled(panels, top).sums()
        tolerance = np.maximum(TOLERANCE, 4 * np.spacing(np.abs(top)))
        chosen = worst_panels(sums, tolerance, MOST_AT_ONCE)
        if not len(chosen) or len(panels.left) > MOST_PANELS or attempt == _MOST_ROUNDS:
            break
        left, right, (rows, cells) = retire(panels.left, panels.right, chosen)
        panels.weights[rows, :, cells] = -np.inf
        panels = panels.joined(lay_panels(shape, frame, *split(shape, frame, left, right, 2 if attempt < 2 else 4)))

    tails = find_tails(shape, frame, panels, top, edges[[0, -1]])
    mass, _, error = _scaled(panels, top, tails.ends).sums()[..., 0]
    total = mass.sum(axis=0) + tails.masses().sum(axis=0)
    log_total = top + np.log(total)
    if shape.normalised:
        refuse_where(
            ~(np.abs(log_total) < 1e-4 + 100 * (error.sum(axis=0) / total + _coarseness(frame))),
            "The density of {cell} does not integrate to 1: it is not a distribution, or has mass that quadrature "
            "cannot find. Pass draws from it, or a LogDensity with starts= at its peaks.",
        )
    order = np.argsort(np.where(mass > 0, panels.left, np.inf), axis=0)[: max((mass > 0).sum(axis=0).max(), 1)]
    unit = np.where(total < np.inf, log_total, top)
    kept, empty = _scaled(panels.taken(order), unit, tails.ends), np.take_along_axis(mass, order, 0) <= 0
    kept.left[empty] = kept.right[empty] = np.broadcast_to(tails.ends[1], empty.shape)[empty]
    weights = kept.weights.reshape(-1, shape.cells)
    heaviest = kept.nodes.reshape(weights.shape)[weights.argmax(axis=0), np.arange(shape.cells)]
    np.copyto(kept.nodes, heaviest, where=kept.weights == 0)
    tails = tails._replace(probes=np.where(tails.weights > 0, tails.probes, heaviest), weights=tails.weights / total)
    return Mesh(shape, frame, kept, tails, log_total, np.fmax(tolerance, 4 * error.max(axis=0) / total), heaviest)


def _scaled(panels: Panels, log_unit: Floats, ends: Floats | None = None) -> Panels:
    logs = panels.weights - log_unit
    felt = logs > FAINTEST - 30
    if ends is not None:
        felt &= (panels.nodes >= ends[0]) & (panels.nodes <= ends[1])
    return Panels(*panels[:4], np.exp(logs, out=np.zeros_like(logs), where=felt))


def _coarseness(frame: Floats) -> Floats:
    share: Floats = np.spacing(np.abs(frame[1])) / frame[3:].max(axis=0)
    return share


def _frame(shape: Shape, marks: Floats) -> Floats:
    frame = np.empty((5, shape.cells))
    frame[0], frame[2] = shape.support()
    low, centre, high, widths = frame[0], frame[1], frame[2], frame[3:]
    centre[:], widths[:] = marks[1], np.abs(marks[[0, 2]] - marks[1])
    refuse_where(~np.isfinite(centre + widths.sum(axis=0)), "The quartiles of {cell} are not finite. Check it.")
    if shape.discrete:
        widths[:] = np.maximum(widths, 1)
        return frame
    # Much of the mass may lie within rounding of a bound.
    margin = np.minimum(np.maximum(1e-9 * np.abs(centre), 1e-200), (high - low) / 4)
    centre[:] = np.clip(centre, low + margin, high - margin)
    widths[:] = np.where(widths > 0, widths, np.maximum(widths.max(axis=0), margin))
    return frame


def _edges(shape: Shape, frame: Floats, marks: Floats) -> Floats:
    centre, sides = frame[1], []
    for sign, bound, width in ((-1, frame[0], frame[3]), (1, frame[2], frame[4])):
        span, digit = np.abs(bound - centre), np.spacing(np.abs(bound))
        # Closer to a bound than this, rounding moves the nodes too far.
        nearest = np.minimum(np.clip(1e-6 * span, 4 * digit, 4096 * digit), span / 2)
        inwards = bound - sign * np.maximum(span * _INWARDS, nearest)
        outwards = centre + sign * np.minimum(width * _OUTWARDS, span)
        inwards = np.where(np.isfinite(span), inwards, outwards[-1])
        sides += [inwards, np.where(width * _OUTWARDS < span / 3, outwards, inwards[0])]
    marks = np.clip(np.where(np.isnan(marks), centre, marks), sides[0][-1], sides[2][-1])
    edges = np.concatenate([*sides, centre[np.newaxis], marks])
    if shape.normalised and len(marks) == 0 and np.isinf(frame[[0, 2]]).any():
        # Far beyond where a formula first gives nothing, its rounding errors could pass for mass.
        dead = (np.abs(edges - centre) > 1e8 * frame[3:].max(axis=0)) & (log_heights(shape, edges) == -np.inf)
        lowest = edges.max(axis=0, where=dead & (edges < centre), initial=-np.inf)
        edges = np.clip(edges, lowest, edges.min(axis=0, where=dead & (edges > centre), initial=np.inf))
    return _without_repeats(edges)


def _whole_edges(frame: Floats) -> Floats:
    """Panels double in length away from the centre. The first few are summed in full."""
    low, centre, high = frame[:3]
    first = 2.0 ** np.maximum(np.floor(np.log2(frame[3:].min(axis=0))), 4)
    steps = np.minimum(first * 2.0 ** np.arange(LONGEST_POWER - 3)[:, np.newaxis], 2.0**LONGEST_POWER)
    needed = [(steps == first) | (steps / 2 <= span) for span in (centre - low, high - centre)]
    return _without_repeats(centre + np.concatenate([-steps * needed[0], np.zeros_like(steps[:1]), steps * needed[1]]))


def _without_repeats(edges: Floats) -> Floats:
    edges = np.sort(edges, axis=0)
    repeated = np.diff(edges, axis=0, prepend=-np.inf) == 0
    return np.sort(np.where(repeated, edges[-1], edges), axis=0)[: (~repeated).sum(axis=0).max()]


def normalised_log_density(shape: Shape, points: Floats) -> Floats:
    heights = log_heights(shape, points)
    return heights if shape.normalised else heights - shape.mesh.log_total
