"""Compares the loss that a decision claimed with the loss that it met, once outcomes are known."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesaction.adapters.alignment import Aligner
from bayesaction.adapters.labels import Labels
from bayesaction.arrays import Array, Floats
from bayesaction.decisions.decision import Decision
from bayesaction.decisions.digits import printable
from bayesaction.decisions.solved import Solved
from bayesaction.errors import InputError, InputTypeError
from bayesaction.losses.base import Loss
from bayesaction.losses.classes import ClassLoss
from bayesaction.losses.matrices import positions_of
from bayesaction.losses.wrapper import innermost

_NAME = "The array of outcomes"


@dataclass(frozen=True, repr=False)
class Audit:
    """Mean losses over the cells. A calibrated posterior keeps `excess` within about two standard errors of 0."""

    cells: int
    claimed: float
    realised: float
    standard_error: float
    """Of `excess`, taking the cells' outcomes to be independent."""
    by_action: dict[Any, "Audit"] = field(default_factory=dict)
    """The same for the cells given each action, where actions are a few choices."""

    @property
    def excess(self) -> float:
        """How much more was lost than claimed."""
        return self.realised - self.claimed

    def __repr__(self) -> str:
        rows = [["action", "cells", "claimed", "realised", "excess"]] + [
            [
                printable(str(name)),
                f"{each.cells:,}",
                f"{each.claimed:.4g}",
                f"{each.realised:.4g}",
                f"{each.excess:+.3g} ± {each.standard_error:.2g}",
            ]
            for name, each in [*self.by_action.items(), ("(all)", self)]
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def audit(decision: Decision, outcomes: Any, action: Any = None) -> Audit:
    """Score a decision against what happened: one value of θ, or one class, for each cell.

    With `action`, score those actions in place of the decision's own.
    """
    if not isinstance(decision, Decision):
        raise InputTypeError(f"audit needs the result of decide, not {type(decision).__name__}.")
    scored = [_scored(part, outcomes, action) for part in decision.parts]
    claimed, realised = (np.concatenate([each[column] for each in scored]) for column in (0, 1))
    groups: dict[Any, list[Array]] = {}
    start = 0
    for part, (_, _, taken) in zip(decision.parts, scored, strict=True):
        if taken.ndim == 1 and (part.action_labels is not None or _class_loss(part) is not None):
            choices = np.unique(taken)
            for choice, label in zip(choices, part.decoded(choices).tolist(), strict=True):
                groups.setdefault(label, []).append(start + np.flatnonzero(taken == choice))
        start += len(taken)
    members = {label: np.concatenate(cells) for label, cells in groups.items()}
    by_action = {label: _summary(claimed[cells], realised[cells], {}) for label, cells in members.items()}
    return _summary(claimed, realised, by_action)


def _summary(claimed: Floats, realised: Floats, by_action: dict[Any, Audit]) -> Audit:
    with np.errstate(invalid="ignore"):  # An infinite loss has no standard error.
        error = (realised - claimed).std(ddof=1) / np.sqrt(len(claimed)) if len(claimed) > 1 else np.nan
    return Audit(len(claimed), float(claimed.mean()), float(realised.mean()), float(error), by_action)


def _scored(part: Solved, outcomes: Any, action: Any) -> tuple[Floats, Floats, Array]:
    loss, cells = part.problem.loss, part.prepared.cells
    taken = part.optimum.action if action is None else part.encoded(_positional(action, cells))
    # The plain mean of the formula, since an outcome cannot be set against a tail mean or a constraint.
    claimed = part.revisit(Loss.risk, loss, part.problem.posterior, taken)
    return claimed, part.revisit(loss, _theta(part, outcomes)[np.newaxis], taken)[0], taken


def _positional(values: Any, labels: Labels) -> Any:
    """Rows of a bare array have no labels, so a Series' index, which a split may have shuffled, says nothing."""
    return values.to_numpy() if hasattr(values, "iloc") and labels.shape and not labels.dims else values


def _theta(part: Solved, outcomes: Any) -> Array:
    """The outcomes as the loss sees θ."""
    posterior, class_loss = part.problem.posterior, _class_loss(part)
    labels = part.prepared.whole if class_loss is None else part.prepared.cells
    aligner = part.aligner if labels.shape == part.aligner.labels.shape else Aligner(labels)
    given = np.broadcast_to(aligner(_positional(outcomes, labels), _NAME), labels.size)
    names = posterior.categories if class_loss is None else class_loss.class_names(posterior)
    if names is None:
        if given.dtype.kind not in "biufc" or not np.isfinite(given).all():
            raise InputError("The outcomes must be finite numbers. Decide only the cells whose outcome is known.")
        return given.reshape(posterior.cells, *posterior.event_shape)
    places = positions_of(given, names, "The outcome {label} is not one of the classes.")
    if class_loss is None:
        return places
    one_hot: Array = places[:, np.newaxis] == np.arange(len(names))
    return one_hot.astype(np.float64) if class_loss.classes is None else class_loss.classes[places]


def _class_loss(part: Solved) -> ClassLoss | None:
    loss = innermost(part.problem.loss)
    return loss if isinstance(loss, ClassLoss) else None
