"""The main entry point."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from bayesaction.adapters.alignment import Aligner
from bayesaction.adapters.arrays import warn_if_chains_undeclared
from bayesaction.adapters.closed_form import prepare_closed_form
from bayesaction.adapters.convert import to_samples
from bayesaction.adapters.draws import Draws
from bayesaction.adapters.prepare import prepare
from bayesaction.decisions.decision import Decision
from bayesaction.decisions.solved import Solved
from bayesaction.errors import InputError, InputTypeError
from bayesaction.losses.base import Loss
from bayesaction.losses.parse import parse_loss


def decide(
    posterior: Any,
    loss: Loss | str | None = None,
    *,
    var: str | Iterable[str] | None = None,
    group: str | None = None,
    event_dim: str | None = None,
    nan_policy: Literal["raise", "omit"] = "raise",
) -> Decision:
    """Find the action of least posterior expected loss, for every cell at once."""
    if nan_policy not in ("raise", "omit"):
        raise InputError(f'nan_policy is "raise" or "omit", not {nan_policy!r}.')
    if isinstance(loss, str):
        loss = parse_loss(loss)
    if not isinstance(loss, Loss):
        raise InputTypeError('Pass a loss, such as "squared" or losses.Pinball(0.9).')

    if closed_form := prepare_closed_form(posterior, loss, event_dim):
        prepared, style = closed_form
        return Decision([Solved.of(prepared, loss, Aligner(prepared.cells))], style, bare=True)

    samples = to_samples(posterior)
    variables = samples.select(var, group)
    declared = isinstance(posterior, Draws) or samples.style != "array"
    everything = [prepare(each, loss, event_dim, nan_policy == "omit", declared) for each in variables]
    if not declared or isinstance(posterior, dict):
        for variable in variables:
            if not variable.labels.dims and np.shape(variable.values)[0] == 1 and not loss.event_ndim:
                warn_if_chains_undeclared(np.shape(variable.values)[1:])
                break
    labels = [each.cells for each in everything]
    parts = [Solved.of(each, loss, Aligner(each.cells, labels, samples.names)) for each in everything]
    whole_table = len(variables) == 1 and not variables[0].labels.name and not labels[0].shape
    return Decision(parts, samples.style, samples.bare or isinstance(var, str) or whole_table)
