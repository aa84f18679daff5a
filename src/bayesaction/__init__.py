"""From a posterior and a loss to the Bayes action, its risk, and how far to trust both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bayesaction import losses as losses
    from bayesaction.adapters.draws import Draws as Draws
    from bayesaction.decisions.decide import decide as decide
    from bayesaction.decisions.decision import Decision as Decision
    from bayesaction.errors import InputError as InputError
    from bayesaction.errors import InputTypeError as InputTypeError
    from bayesaction.errors import ReliabilityWarning as ReliabilityWarning
    from bayesaction.io import read as read
    from bayesaction.kernels.threads import get_threads as get_threads
    from bayesaction.kernels.threads import set_threads as set_threads

# Each name is imported on first use, so that `bayesaction --help` waits for neither Numba nor SciPy.
_HOMES = {
    "Decision": "decisions.decision",
    "Draws": "adapters.draws",
    "InputError": "errors",
    "InputTypeError": "errors",
    "ReliabilityWarning": "errors",
    "decide": "decisions.decide",
    "get_threads": "kernels.threads",
    "read": "io",
    "set_threads": "kernels.threads",
}

__all__ = ["losses", *_HOMES]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "losses":
            return import_module(f"{__name__}.losses")
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted(__all__)
