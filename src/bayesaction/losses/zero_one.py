"""The zero-one loss, whose Bayes action is the mode."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.errors import InputError, refuse_where
from bayesaction.losses.base import Align, Loss, SlopeNoise
from bayesaction.losses.optimum import Optimum
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.points import Points


@dataclass(frozen=True, eq=False)
class ZeroOne(Loss):
    """Every miss costs the same.

    Formula: 1 unless action = θ.
    Domain: labels or numbers.
    Bayes action: the mode; for a continuous posterior, the density's peak (MAP).

    A peak is the limit of ever smaller tolerances. Its risk is 1, and the decision's `density` is its height.
    `discrete=True` counts the draws and `False` smooths them; by default they speak for themselves.
    `joint=True` takes the last axis as one vector, whose mode need not be the vector of marginal modes.
    """

    discrete: bool | None = None
    joint: bool | None = None

    takes_labels = True
    takes_complex = True

    def __post_init__(self) -> None:
        for name in ("discrete", "joint"):
            value = getattr(self, name)
            if value is not None and not (np.isscalar(value) and value in (False, True)):
                raise InputError(f"ZeroOne's {name} must be True, False or None, not {value!r}.")
            object.__setattr__(self, name, None if value is None else bool(value))
        object.__setattr__(self, "event_ndim", int(bool(self.joint)))

    def __call__(self, theta: Any, action: Any) -> Array:
        differs = np.asarray(np.asarray(theta) != np.asarray(action))
        return np.asarray(differs.any(axis=-1) if self.event_ndim else differs, np.float64)

    def bind(self, posterior: Posterior, align: Align) -> Loss:
        if self.discrete is False and posterior.categories is not None:
            raise InputError("Labels have no density to smooth. Leave out discrete=False.")
        # A multivariate distribution arrives whole, unless joint is False.
        return self.changed(event_ndim=len(posterior.event_shape))

    def check_restricted(self, posterior: Posterior) -> None:
        mode = posterior.mode(self.discrete, self.joint)
        refuse_where(
            (mode.probability == 0) | (mode.density is not None and ~np.isnan(mode.density)),
            "{cell} has a density, so under zero-one loss every action's risk is 1, and restricted actions, limits "
            "and sums of losses have nothing to compare. Use ZeroOneWithin(tolerance) (zero_one_within) instead.",
        )

    def optimum(self, posterior: Posterior) -> Optimum:
        mode = posterior.mode(self.discrete, self.joint)
        action, others = mode.location, mode.others
        if posterior.dtype.kind in "biu" and self.discrete is not False:
            action = action.astype(posterior.dtype)
            if others is not None:
                others = np.fromiter((each if each is None else each.astype(action.dtype) for each in others), object)
        extras = {"_mcse": mode.mcse, "_runners_up": mode.runners_up, "_unresolved": mode.unresolved}
        if mode.rival is not None and not np.isnan(mode.rival).all():
            extras["rival"] = mode.rival
        details = {name: each for name, each in extras.items() if each is not None}
        risk = np.maximum(1 - mode.probability, 0.0)
        return Optimum(action, risk, mode.low, mode.high, others, density=mode.density, details=details)

    def regret(self, posterior: Posterior, action: Array, optimum: Optimum) -> Floats:
        """Under a density every risk is 1, so the regret is the density given up."""
        if optimum.density is None:
            return super().regret(posterior, action, optimum)
        height, best = posterior.density(action), optimum.density
        if posterior.sampling is not None:  # Heights away from the peak are rough, so scale them to meet it.
            height = best * (height / posterior.density(optimum.action))
        lost = np.where((height >= best) | (self(action, optimum.action) == 0), 0.0, best - height)
        counted = np.isnan(best)
        return np.where(counted, super().regret(posterior, action, optimum), lost) if counted.any() else lost

    def rivals(self, points: Points, optimum: Optimum) -> Array | None:
        runners_up = optimum.details.get("_runners_up")
        if runners_up is None:
            return None
        present = ~np.isnan(runners_up).all(axis=(0, *range(2, runners_up.ndim)))
        rivals = runners_up[:, present]
        return None if not rivals.size else rivals if np.isnan(rivals).any() else rivals.astype(optimum.action.dtype)

    def influences(self, points: Points, optimum: Optimum) -> Array | None:
        """The side of a joint peak on which each component falls, from which the chains' mixing is judged."""
        if points.dtype.kind != "c" and (optimum.density is None or not points.event_shape):
            return None
        offsets = (points.tile.theta - optimum.action).reshape(points.size, points.cells, -1)
        parts = np.concatenate([offsets.real, offsets.imag], axis=2) if points.dtype.kind == "c" else offsets
        sides: Array = np.sign(parts).transpose(2, 0, 1)
        return sides

    def action_mcse(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> Floats | None:
        return optimum.details.get("_mcse")

    def doubts(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> dict[str, Mask]:
        rivalled = ~np.isnan(_rival(points, optimum).reshape(points.cells, -1)[:, 0])
        unresolved = optimum.details.get("_unresolved", np.zeros(points.cells, bool))
        return {"a rival peak may be as high": rivalled, "the draws are too sparse to place the mode": unresolved}

    @property
    def convergence_rate(self) -> float:
        """That of a kernel estimate. Regular shapes do better, so `draws_needed` errs on the safe side."""
        return 2 / 7

    def action_labels(self, posterior: Posterior) -> Array | None:
        return posterior.categories

    def details(self) -> Mapping[str, Callable[[Posterior, Optimum], Array]]:
        return {"rival": _rival}

    def __str__(self) -> str:
        options = (f"{name}={value}" for name in ("discrete", "joint") if (value := getattr(self, name)) is not None)
        return f"ZeroOne({', '.join(options)})"


def _rival(posterior: Posterior, optimum: Optimum) -> Array:
    return optimum.details.get("rival", np.full(optimum.action.shape, np.nan))
