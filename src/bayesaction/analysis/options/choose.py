"""`choose`: the best of a few options."""

from collections.abc import Iterable
from typing import Any, Literal

from bayesaction.analysis.options.choice import Choice
from bayesaction.analysis.options.gathering import gather
from bayesaction.analysis.options.independent import gather_distributions
from bayesaction.analysis.options.payoff import Payoff
from bayesaction.errors import InputError, InputTypeError
from bayesaction.losses.criteria import Criterion


def choose(
    utility: Any = None,
    *,
    loss: Any = None,
    criterion: Criterion | None = None,
    var: str | Iterable[str] | None = None,
    group: str | None = None,
    option_dim: str | None = None,
    nan_policy: Literal["raise", "omit"] = "raise",
) -> Choice:
    """Pick the option of greatest expected utility, or of least expected loss, for every cell at once.

    Parameters
    ----------
    utility, loss
        One of them. Joint draws, with a key, column or variable for each option, or with the options along an
        axis; wrap them in `Draws` for weights or chains. Or a dict of independent SciPy distributions. In a
        dict, a plain number is a sure payoff.
    criterion
        `CVaR` or `Entropic`, to judge the options by their bad outcomes.
    var, group
        The variables that are the options, or the one variable that holds them all.
    option_dim
        The dimension that the options lie along, where several could serve and none is called "option".
    nan_policy
        ``"omit"`` leaves out every draw in which some option's payoff is not finite.
    """
    if (utility is None) == (loss is None):
        raise InputTypeError('Pass either utility= or loss=, as in choose(utility={"A": a, "B": b}).')
    if nan_policy not in ("raise", "omit"):
        raise InputError(f'nan_policy is "raise" or "omit", not {nan_policy!r}.')
    payoff = Payoff(is_utility=loss is None)
    source = utility if loss is None else loss
    options = gather_distributions(source, payoff.name, var)
    if options and criterion is not None:
        raise InputTypeError("A criterion needs draws. Draw from each distribution, and pass the draws.")
    return Choice(
        options or gather(source, payoff.name, var, group, option_dim, nan_policy == "omit"), payoff, criterion
    )
