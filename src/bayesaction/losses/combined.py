"""Losses made from others: ``2 * Absolute() + Squared()``."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.errors import InputError, InputTypeError
from bayesaction.losses.base import Align, Loss, SlopeNoise
from bayesaction.losses.finite import listed_actions
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.parameters import POSITIVE, Range, checked_parameter, spell_parameter
from bayesaction.losses.wrapper import Wrapper, innermost
from bayesaction.posteriors.base import PerCell, Posterior
from bayesaction.posteriors.points import Points


def _of_inner(name: str) -> Any:
    """A hook that no factor changes."""
    return property(lambda scaled: getattr(scaled.inner, name))


@dataclass(frozen=True, eq=False)
class Scaled(Wrapper):
    """A loss times a positive factor, which may differ by cell. The Bayes action is that of the loss itself."""

    factor: Any

    parameters: ClassVar[dict[str, Range]] = {"factor": POSITIVE}

    event_ndim = _of_inner("event_ndim")
    event_ndim_for = _of_inner("event_ndim_for")
    takes_labels = _of_inner("takes_labels")
    takes_complex = _of_inner("takes_complex")
    takes_probabilities = _of_inner("takes_probabilities")
    risk_is_mean = _of_inner("risk_is_mean")
    action_sums_to_one = _of_inner("action_sums_to_one")
    couples_cells = _of_inner("couples_cells")
    joint_contest = _of_inner("joint_contest")
    convex = _of_inner("convex")
    check_restricted = _of_inner("check_restricted")
    kinks = _of_inner("kinks")
    convergence_rate = _of_inner("convergence_rate")
    has_numeric_action = _of_inner("has_numeric_action")
    has_structured_action = _of_inner("has_structured_action")
    joint = _of_inner("joint")

    def __post_init__(self) -> None:
        if isinstance(self.factor, Loss):
            raise InputTypeError("Two losses cannot be multiplied. Add them, or write the loss as a function.")
        object.__setattr__(self, "factor", checked_parameter(self.factor, POSITIVE, "A loss's factor"))
        if self.couples_cells and not isinstance(self.factor, float):  # It would change the action.
            raise InputError(f"{self.inner} decides all the cells together. Give it one factor, not one for each.")

    def __call__(self, theta: Any, action: Any) -> Array:
        return self._times(self.inner(theta, action))

    def _times(self, values: Array) -> Floats:
        product: Floats = values * self.factor
        return product

    def bind(self, posterior: Posterior, align: Align) -> Loss:
        inner = self.inner.bind(posterior, align)
        factor = self.factor if isinstance(self.factor, float) else align(self.factor, "The loss's factor")
        return self.changed(inner=inner, factor=factor)

    def optimum(self, posterior: Posterior) -> Optimum | None:
        found = self.inner.optimum(posterior)
        return found and _rescaled(found, self.factor)

    def priced_optimum(self, posterior: Posterior) -> Callable[[Floats], Floats] | None:
        respond = self.inner.priced_optimum(posterior)
        return None if respond is None else lambda price: respond(price / self.factor)

    def risk(self, posterior: Posterior, action: Array) -> Floats:
        return self._times(self.inner.risk(posterior, action))

    def regret(self, posterior: Posterior, action: Array, optimum: Optimum) -> Floats:
        return self._times(self.inner.regret(posterior, action, self._unscaled(optimum)))

    def terms(self, points: Points, action: Array) -> Array:
        return self._times(self.inner.terms(points, action))

    def slope(self, theta: Array, action: Array) -> Array | None:
        slope = self.inner.slope(theta, action)
        return None if slope is None else self._times(slope)

    def influences(self, points: Points, optimum: Optimum) -> Iterable[Array] | None:
        return self.inner.influences(points, self._unscaled(optimum))

    def rivals(self, points: Points, optimum: Optimum) -> Array | None:
        return self.inner.rivals(points, self._unscaled(optimum))

    def action_mcse(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> Floats | None:
        return self.inner.action_mcse(points, self._unscaled(optimum), self._unscaled_noise(noise))

    def doubts(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> dict[str, Mask]:
        return self.inner.doubts(points, self._unscaled(optimum), self._unscaled_noise(noise))

    def details(self) -> Mapping[str, Callable[[Posterior, Optimum], Array]]:
        def unscaled(find: Callable[[Posterior, Optimum], Array]) -> Callable[[Posterior, Optimum], Array]:
            return lambda posterior, optimum: find(posterior, self._unscaled(optimum))

        return {name: unscaled(find) for name, find in self.inner.details().items()}

    def _unscaled(self, optimum: Optimum) -> Optimum:
        return _rescaled(optimum, 1 / self.factor)

    def _unscaled_noise(self, noise: SlopeNoise | None) -> SlopeNoise | None:
        if noise is None or noise.mcse.ndim > 1:  # Influences are not scaled, only slopes.
            return noise
        return SlopeNoise(noise.mcse / self.factor, noise.variance / self.factor**2)

    def __str__(self) -> str:
        factor = spell_parameter(self.factor)
        return f"{factor} * ({self.inner})" if isinstance(self.inner, Sum) else f"{factor} * {self.inner}"


def _rescaled(optimum: Optimum, factor: PerCell) -> Optimum:
    return replace(optimum, risk=optimum.risk * factor, gap=None if optimum.gap is None else optimum.gap * factor)


@dataclass(frozen=True, eq=False)
class Sum(Loss):
    """A sum of losses of one estimate. It knows no direct optimum, and is convex if they all are."""

    parts: tuple[Loss, ...]

    @classmethod
    def of(cls, *losses: Loss) -> Self:
        parts = tuple(part for loss in losses for part in (loss.parts if isinstance(loss, Sum) else (loss,)))
        if len({part.event_ndim for part in parts}) > 1:
            raise InputError(f"{cls(parts)} adds a loss of a vector to a loss of a number. Add losses of one kind.")
        return cls(parts)

    def __call__(self, theta: Any, action: Any) -> Array:
        return _total([part(theta, action) for part in self.parts])

    @property
    def event_ndim(self) -> int:  # type: ignore[override]
        return self.parts[0].event_ndim

    @property
    def convex(self) -> bool:
        return all(part.convex for part in self.parts)

    @property
    def convergence_rate(self) -> float:
        return min(part.convergence_rate for part in self.parts)

    def bind(self, posterior: Posterior, align: Align) -> Loss:
        parts = tuple(part.bind(posterior, align) for part in self.parts)
        for part in parts:
            part.check_restricted(posterior)  # A sum too is solved by comparing risks.
            part = innermost(part)
            listed = listed_actions(part, posterior) is not None
            if listed or part.has_structured_action or part.action_axis(posterior) is not None:
                raise InputError(
                    f"{part} cannot be added to another loss, since its action is not an estimate of θ. "
                    "Use it alone, or write the sum as one CostMatrix or as a function."
                )
        return self.changed(parts=parts)

    def take_cells(self, cells: slice) -> Self:
        return self.changed(parts=tuple(part.take_cells(cells) for part in self.parts))

    def kinks(self, action: Array) -> Sequence[PerCell]:
        return [kink for part in self.parts for kink in part.kinks(action)]

    def slope(self, theta: Array, action: Array) -> Array | None:
        slopes = [slope for part in self.parts if (slope := part.slope(theta, action)) is not None]
        return _total(slopes) if len(slopes) == len(self.parts) else None

    def __str__(self) -> str:
        return " + ".join(map(str, self.parts))


def _total(terms: list[Array]) -> Array:
    return sum(terms[1:], terms[0])
