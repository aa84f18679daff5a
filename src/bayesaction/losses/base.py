"""What every loss is: a formula, and whatever else it knows that spares a solver some work."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import fields, is_dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.errors import CellError
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.parameters import Range, checked_parameter, spell_parameter
from bayesaction.posteriors.base import PerCell, Posterior
from bayesaction.posteriors.driver import take_cells
from bayesaction.posteriors.points import Points

Align = Callable[[Any, str], Array]
"""Takes a parameter, labelled or not, and its name; gives one value (0-d), or one for each cell (1-d)."""


def signed_error(theta: Any, action: Any) -> Array:
    """action - θ in double precision, where small or unsigned integers cannot wrap around."""
    complex_valued = np.iscomplexobj(theta) or np.iscomplexobj(action)
    error: Array = np.subtract(action, theta, dtype=np.complex128 if complex_valued else np.float64)
    return error


class SlopeNoise(NamedTuple):
    """The Monte Carlo error of the mean slope at the optimum, and the slope's variance over the draws."""

    mcse: Floats
    variance: Floats


class Loss(ABC):
    """A frozen dataclass, called as ``loss(theta, action)``. Only the formula is required.

    Solvers pass θ as (points, cells, *event) and the action as (cells, ...), and expect (points, cells).
    """

    parameters: ClassVar[Mapping[str, Range]] = {}
    """The fields that may differ by cell, and the values that each may take."""
    event_ndim: ClassVar[int] = 0
    """1 where θ is a vector, on the last axis."""
    takes_labels: ClassVar[bool] = False
    takes_complex: ClassVar[bool] = False
    takes_probabilities: ClassVar[bool] = False
    """θ is a yes or no, so one row of probabilities is the whole posterior, with no Monte Carlo error."""
    has_structured_action: ClassVar[bool] = False
    """The action is a partition or an order, which no general solver can search."""
    risk_is_mean: ClassVar[bool] = True
    """False where `risk` is a constraint on the posterior, which a criterion in place of the mean would drop."""
    action_sums_to_one: ClassVar[bool] = False
    couples_cells: ClassVar[bool] = False
    """The cells are decided together, so `optimum` must see them all."""

    @abstractmethod
    def __call__(self, theta: Any, action: Any) -> Array: ...

    # Setting up

    def __post_init__(self) -> None:
        for name, allowed in self.parameters.items():
            value = checked_parameter(getattr(self, name), allowed, f"{type(self).__name__}'s {name}")
            object.__setattr__(self, name, value)

    def event_ndim_for(self, values: Array, declared: bool) -> int:
        """`event_ndim` for these (chain, draw, ...) values. `declared` is false for a bare array."""
        return self.event_ndim

    def bind(self, posterior: Posterior, align: Align) -> "Loss":
        """This loss made ready for one posterior: its kind checked, and its parameters lined up by cell."""
        if posterior.categories is not None and not self.takes_labels:
            raise CellError(
                f"{self} needs numbers, but {{cell}} holds labels such as {str(posterior.categories[0])!r}. "
                "Use zero_one for labels, or choose other variables with var= (--var).",
                0,
            )
        if posterior.dtype.kind == "c" and not self.takes_complex:
            raise CellError(
                f"{self} needs real numbers, but {{cell}} is complex. "
                "Use squared loss, or decide the real and imaginary parts apart.",
                0,
            )
        varying = {name: getattr(self, name) for name in self.parameters}
        aligned = {
            name: align(value, f"{type(self).__name__}'s {name}").astype(np.float64)
            for name, value in varying.items()
            if not isinstance(value, float)
        }
        return self.changed(**aligned)

    def check_restricted(self, posterior: Posterior) -> None:  # noqa: B027
        """Refuse if comparing risks, as every restricted solver does, would not give this loss's answer."""

    def take_cells(self, cells: slice) -> Self:
        return self.changed(**{name: take_cells(getattr(self, name), cells) for name in self.parameters})

    def changed(self, **values: Any) -> Self:
        """A copy with other values in some fields, which are not checked again."""
        if not values:
            return self
        other = copy(self)
        other.__dict__.update(values)
        return other

    # Solving

    @property
    def convex(self) -> bool:
        """Whether the loss is convex in the action."""
        return False

    def optimum(self, posterior: Posterior) -> Optimum | None:
        """The best of all actions, if the loss knows a direct way to it."""
        return None

    def priced_optimum(self, posterior: Posterior) -> Callable[[Floats], Floats] | None:
        """A function from each cell's price to the action of least risk + price·action, if there is a direct way."""
        return None

    def kinks(self, action: Array) -> Sequence[PerCell]:
        """The values of θ at which the loss bends or jumps, so that quadrature can split there."""
        return (action,) if not self.event_ndim and np.ndim(action) == 1 else ()

    def risk(self, posterior: Posterior, action: Array) -> Floats:
        return posterior.expect(self, action, kinks=self.kinks(action))

    def regret(self, posterior: Posterior, action: Array, optimum: Optimum) -> Floats:
        # Both risks by one route, so that the optimum's own regret is exactly 0.
        return self.risk(posterior, action) - self.risk(posterior, optimum.action)

    # Monte Carlo error. These are called on one tile of draws at a time.

    def terms(self, points: Points, action: Array) -> Array:
        """Each draw's contribution to the risk, shaped (draws, cells): their mean is the risk."""
        return self(points.tile.theta, action)

    def slope(self, theta: Array, action: Array) -> Array | None:
        """The derivative in a scalar action; at a kink, the mean of both sides."""
        return None

    def influences(self, points: Points, optimum: Optimum) -> Iterable[Array] | None:
        """For each component of a vector action, (draws, cells) terms whose mean has that component's error.

        `action_mcse` and `doubts` get their noise, shaped like the action, and may rescale it.
        """
        return None

    def rivals(self, points: Points, optimum: Optimum) -> Array | None:
        """For a discrete action, the next best ones, best first: (cells, rivals, ...). NaN marks none."""
        return None

    def joint_contest(self, points: Points, optimum: Optimum) -> tuple[Array, Floats, Floats, Floats] | None:
        """For coupled discrete actions: each cell's runner-up, margin, margin's error and chance of a change.

        Unlike its neighbours, it is called on all the cells at once.
        """
        return None

    def action_mcse(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> Floats | None:
        """The action's Monte Carlo error, if the loss has a way of its own. NaN leaves a cell to the core."""
        return None

    def doubts(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> dict[str, Mask]:
        """Reasons of its own to distrust the draws: a short phrase, and the cells that it applies to."""
        return {}

    @property
    def convergence_rate(self) -> float:
        """The action's error falls as draws to the power of minus this."""
        return 0.5

    # Naming the results

    @property
    def has_numeric_action(self) -> bool:
        """False where the difference of two actions means nothing, as between cluster labels."""
        return True

    def action_labels(self, posterior: Posterior) -> Array | None:
        """Where an action is a position in a list, that list."""
        return None

    def action_axis(self, posterior: Posterior) -> tuple[str, Array | None] | None:
        """The name and labels of a vector action's axis, unless it is θ's own."""
        return None

    def action_shape(self, posterior: Posterior) -> tuple[int, ...]:
        """The shape of one cell's action."""
        axis = self.action_axis(posterior)
        return posterior.event_shape if axis is None or axis[1] is None else (len(axis[1]),)

    def details(self) -> Mapping[str, Callable[[Posterior, Optimum], Array]]:
        """Further results, computed when a user asks the decision for an attribute of that name."""
        return {}

    # Combining

    __array_ufunc__ = None  # So that NumPy hands `array * loss` to the loss.
    __pandas_priority__ = 5000

    def __add__(self, other: "Loss") -> "Loss":
        from bayesaction.losses.combined import Sum  # It builds on this class.

        return Sum.of(self, other) if isinstance(other, Loss) else NotImplemented

    def __mul__(self, factor: Any) -> "Loss":
        from bayesaction.losses.combined import Scaled

        return Scaled(self, factor)

    __rmul__ = __mul__

    def __str__(self) -> str:
        shown: list[str] = []
        named: list[str] = []
        own_fields: tuple[Any, ...] = fields(self) if is_dataclass(self) else ()
        for each in own_fields:
            value: Any = getattr(self, each.name)
            spelt = spell_parameter(value)
            if each.repr and value is not None and not each.kw_only:
                shown.append(spelt)
            elif each.repr and each.kw_only and value != each.default:
                named.append(f"{each.name}={spelt}")
        return f"{type(self).__name__}({', '.join(shown + named)})"
