"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise. NaN and infinity keep their meaning, which full fastmath drops.
_REORDER_SUMS = {"reassoc", "contract", "nsz"}


def _compile(function: Function, **options: Any) -> Function:
    # Serial and without the GIL, under our own pool: Numba's parallel=True dies after a fork.
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # Nowhere to write the cache: compile once in each process.
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a loop, keeping the order of its arithmetic.

    The disk cache does not notice a change in another file, so kernels that call each other share one.
    """
    return _compile(function, fastmath=False)


def inner_kernel(function: Function) -> Function:
    """Compile a step of a hot loop into its callers, which spares them counting references to its arrays."""
    return _compile(function, fastmath=False, inline="always")


def fusing_kernel(function: Function) -> Function:
    """Compile a loop that keeps its order, but may round a product and a sum as one."""
    return _compile(function, fastmath={"contract"})


def summing_kernel(function: Function) -> Function:
    """Compile a loop whose sums may be taken in any order."""
    return _compile(function, fastmath=_REORDER_SUMS)
