"""From a posterior and a loss to the Bayes action, its risk, and how far to trust both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bayesaction import losses as losses
    from bayesaction import plots as plots
    from bayesaction.actions.ranges import Box as Box
    from bayesaction.actions.ranges import Integers as Integers
    from bayesaction.actions.ranges import Interval as Interval
    from bayesaction.actions.shared import Budget as Budget
    from bayesaction.actions.shared import LinearConstraints as LinearConstraints
    from bayesaction.actions.shared import Simplex as Simplex
    from bayesaction.adapters.categorical import Categorical as Categorical
    from bayesaction.adapters.draws import Draws as Draws
    from bayesaction.analysis.audit import Audit as Audit
    from bayesaction.analysis.audit import audit as audit
    from bayesaction.analysis.check_loss import check_loss as check_loss
    from bayesaction.analysis.classifier import MinimumCostClassifier as MinimumCostClassifier
    from bayesaction.analysis.estimators.bayes_risk import bayes_risk as bayes_risk
    from bayesaction.analysis.estimators.frequentist_risk import frequentist_risk as frequentist_risk
    from bayesaction.analysis.estimators.linear_model import LinearModel as LinearModel
    from bayesaction.analysis.estimators.lmmse import lmmse as lmmse
    from bayesaction.analysis.estimators.lmmse import lmmse_from_moments as lmmse_from_moments
    from bayesaction.analysis.estimators.mmse import mmse as mmse
    from bayesaction.analysis.options.choice import Choice as Choice
    from bayesaction.analysis.options.choose import choose as choose
    from bayesaction.analysis.options.cost_effectiveness import cost_effectiveness as cost_effectiveness
    from bayesaction.analysis.value.partial import evppi as evppi
    from bayesaction.analysis.value.partial import rank_inputs as rank_inputs
    from bayesaction.analysis.value.sample import evsi as evsi
    from bayesaction.decisions.decide import decide as decide
    from bayesaction.decisions.decision import Decision as Decision
    from bayesaction.errors import InputError as InputError
    from bayesaction.errors import InputTypeError as InputTypeError
    from bayesaction.errors import ReliabilityWarning as ReliabilityWarning
    from bayesaction.io import read as read
    from bayesaction.kernels.threads import get_threads as get_threads
    from bayesaction.kernels.threads import set_threads as set_threads
    from bayesaction.losses.criteria import Chance as Chance
    from bayesaction.losses.criteria import CVaR as CVaR
    from bayesaction.losses.criteria import Entropic as Entropic
    from bayesaction.posteriors.distributions.grid import Grid as Grid
    from bayesaction.posteriors.distributions.log_density import LogDensity as LogDensity
    from bayesaction.posteriors.gaussian.family import Gaussian as Gaussian
    from bayesaction.posteriors.gaussian.family import GaussianMixture as GaussianMixture

# Each name is imported on first use, so that `bayesaction --help` waits for neither Numba nor SciPy.
_HOMES = {
    "Audit": "analysis.audit",
    "Box": "actions.ranges",
    "Budget": "actions.shared",
    "CVaR": "losses.criteria",
    "Categorical": "adapters.categorical",
    "Chance": "losses.criteria",
    "Choice": "analysis.options.choice",
    "Decision": "decisions.decision",
    "Draws": "adapters.draws",
    "Entropic": "losses.criteria",
    "Gaussian": "posteriors.gaussian.family",
    "GaussianMixture": "posteriors.gaussian.family",
    "Grid": "posteriors.distributions.grid",
    "InputError": "errors",
    "InputTypeError": "errors",
    "Integers": "actions.ranges",
    "Interval": "actions.ranges",
    "LinearConstraints": "actions.shared",
    "LinearModel": "analysis.estimators.linear_model",
    "LogDensity": "posteriors.distributions.log_density",
    "MinimumCostClassifier": "analysis.classifier",
    "ReliabilityWarning": "errors",
    "Simplex": "actions.shared",
    "audit": "analysis.audit",
    "bayes_risk": "analysis.estimators.bayes_risk",
    "check_loss": "analysis.check_loss",
    "choose": "analysis.options.choose",
    "cost_effectiveness": "analysis.options.cost_effectiveness",
    "decide": "decisions.decide",
    "evppi": "analysis.value.partial",
    "evsi": "analysis.value.sample",
    "frequentist_risk": "analysis.estimators.frequentist_risk",
    "get_threads": "kernels.threads",
    "lmmse": "analysis.estimators.lmmse",
    "lmmse_from_moments": "analysis.estimators.lmmse",
    "mmse": "analysis.estimators.mmse",
    "rank_inputs": "analysis.value.partial",
    "read": "io",
    "set_threads": "kernels.threads",
}

# A star import must not need an extra.
__all__ = ["losses", *(name for name in _HOMES if name != "MinimumCostClassifier")]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("losses", "plots"):
            return import_module(f"{__name__}.{name}")
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return ["losses", *_HOMES]
