"""Sets up a decision whose loss, or whose limit, is the user's own function."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesaction.adapters.alignment import Aligner
from bayesaction.adapters.functions import argument_names, common_labels, function_name, pack, spread
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import Prepared, event_last
from bayesaction.adapters.probe import Form, Probe
from bayesaction.arrays import Array
from bayesaction.decisions.posed import pose
from bayesaction.decisions.restrictions import Restrictions
from bayesaction.decisions.source import Source
from bayesaction.errors import InputError, listing, suggestion
from bayesaction.losses.base import Loss
from bayesaction.losses.expression import Expression
from bayesaction.losses.finite import listed_actions
from bayesaction.losses.own import Calling, Field, OwnLoss
from bayesaction.posteriors.chunks import ChunkedDraws
from bayesaction.posteriors.points import Points

Setup = tuple[Prepared, Loss, Restrictions]


@dataclass(frozen=True)
class OwnFunction:
    function: Callable[..., Any]
    kind: str
    """``"loss"``, ``"utility"``, or ``"limit"``."""

    def as_loss(self, variables: Sequence[str], parameters: Mapping[str, Any]) -> OwnLoss:
        """With one variable, any argument that is not a parameter is that variable."""
        names = argument_names(self.function)
        order = [name if name in parameters else variables.index(name) if len(variables) > 1 else 0 for name in names]
        return OwnLoss(
            self.function, function_name(self.function, self.kind), -1 if self.kind == "utility" else 1, order
        )


def set_up(
    source: Source,
    loss: Loss | OwnFunction,
    bad: OwnFunction | None,
    parameters: Mapping[str, Any],
    restrictions: Restrictions,
    event_dim: str | None,
) -> list[Setup]:
    """A posterior, a loss and its restrictions for each variable decided."""
    functions = [each for each in (loss, bad) if isinstance(each, OwnFunction)]
    groups, variables = _variables(source, loss, functions, parameters, restrictions, event_dim)
    labels = [parts[0].cells for parts in groups]
    setups: list[Setup] = []
    for parts in groups:
        common = common_labels(parts)
        if event_dim is not None and isinstance(loss, OwnFunction):
            common = common.take_axes(event_last(common, 1, event_dim, functions[0].as_loss(variables, parameters)))
        aligner = Aligner(common, labels if len(groups) > 1 else (), source.names)
        constants = {name: aligner(value, f"The parameter {name!r}") for name, value in parameters.items()}
        choices, space = _choices(loss, parts[0], aligner, restrictions), restrictions.space
        drafts = [
            replace(
                each.as_loss(variables, parameters),
                constants=constants,
                choices=choices,
                whole_action=bool(space and space.integer),
            )
            for each in functions
        ]
        forms = [_probe(each, parts, common, restrictions).form(1 if event_dim else None) for each in drafts]
        if len({form[1:3] for form in forms} | ({(0, ())} if isinstance(loss, Loss) else set())) > 1:
            raise InputError("The loss and the limit return different shapes. Write both for the same cells.")
        prepared, fields = _posterior(source, parts, common, forms, drafts[0])
        ready = [_finished(draft, form, prepared, fields) for draft, form in zip(drafts, forms, strict=True)]
        limited = replace(restrictions, bad=ready[-1]) if bad else restrictions
        setups.append((prepared, loss if isinstance(loss, Loss) else ready[0], limited))
    return setups


def _choices(
    loss: Loss | OwnFunction, part: Prepared, aligner: Aligner, restrictions: Restrictions
) -> list[Any] | None:
    """What the functions get in place of an action that, to the solvers, is a position."""
    if isinstance(loss, OwnFunction):
        return restrictions.choices and restrictions.choices[1]
    posed = pose(part, loss, aligner)
    if part.posterior.event_shape or posed.action_shape:
        raise InputError(
            f"Beside {loss}, which deals in vectors, a limit cannot be a function. Give Chance a number that the "
            "loss should not exceed, or write the loss as a function too."
        )
    labels = listed_actions(posed.problem.loss, part.posterior)
    return None if labels is None else labels.tolist()


def _variables(
    source: Source,
    loss: Loss | OwnFunction,
    functions: list[OwnFunction],
    parameters: Mapping[str, Any],
    restrictions: Restrictions,
    event_dim: str | None,
) -> tuple[list[list[Prepared]], list[str]]:
    """For each decision, the variables that it reads; and their names in the functions."""
    known = source.names()
    typed = [each.function for each in functions if isinstance(each.function, Expression)]
    if clash := next((each.action_name for each in typed if each.action_name in known), None):
        raise InputError(
            f"{clash!r} is both the action and a variable. Rename the action with action_name= (--action-name)."
        )
    arguments = [argument_names(each.function) for each in functions]
    every = dict.fromkeys(name for names in arguments for name in names)
    if unused := [name for name in parameters if name not in every]:
        raise InputError(f"The loss has no parameter {unused[0]!r}. {suggestion(unused[0], every)}")
    unknown = [[name for name in names if name not in parameters] for names in arguments]
    if not all(unknown):
        raise InputError("The loss does not depend on the posterior. Give it a variable, or theta, before the action.")
    variables = list(dict.fromkeys(name for names in unknown for name in names))

    draft = functions[0].as_loss(variables, parameters)
    stems = {stem for name in known for stem in (name, name.partition("[")[0])}
    generic = [name for name in variables if name.partition("[")[0] not in stems and (not typed or name == "theta")]
    one_each = all(len(names) == 1 for names in unknown)
    if one_each and (source.bare or source.var is not None or generic == variables or isinstance(loss, Loss)):
        together = bool(restrictions.space and restrictions.space.couples_cells)
        reader, dim = (loss, event_dim) if isinstance(loss, Loss) else (draft, None)
        return [[each] for each in source.chosen(reader, dim, together)], variables[:1]
    if source.bare or source.var is not None or isinstance(loss, Loss):
        raise InputError(
            f"The function takes {listing(variables)} before the action, but has one variable to read. "
            "Pass named draws, without var; or give the others in parameters=."
        )
    return [source.named(variables, draft)], variables


def _probe(loss: OwnLoss, parts: Sequence[Prepared], common: Labels, restrictions: Restrictions) -> Probe:
    # No axis may be as long as the trial, or a wrong shape could pass for a right one.
    sizes = {size for part in parts for size in part.cells.shape}
    draws = next(count for count in range(5, 100) if count not in sizes)
    own = [_few_draws(part, draws) for part in parts]
    try:
        columns = [spread(part, common) for part in parts]
        wide = [each.reshape(draws, -1)[:, index] for each, index in zip(own, columns, strict=True)]
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        wide = None
    shaped = {name: each.reshape(common.shape if each.ndim else ()) for name, each in loss.constants.items()}
    return Probe(replace(loss, constants=shaped), own, wide, restrictions.space)


def _few_draws(part: Prepared, count: int) -> Array:
    posterior = part.posterior
    if isinstance(posterior, Points):
        draws = posterior.values[:: max(posterior.size // count, 1), :]
        spaced = draws.first_chunk() if isinstance(draws, ChunkedDraws) else np.asarray(draws)
        values = spaced[np.ix_(np.arange(count) % len(spaced), np.arange(posterior.cells) % spaced.shape[1])]
        values = np.nan_to_num(values * np.float64(1), posinf=0.0, neginf=0.0)
    else:
        values = posterior.sample(count, np.random.default_rng(0))
    return _whole_field(part).of(values).reshape(count, *part.cells.shape)


def _whole_field(part: Prepared) -> Field:
    return Field(part.cells.name or "theta", (), part.posterior.dtype, part.posterior.categories)


def _posterior(
    source: Source, parts: Sequence[Prepared], common: Labels, forms: Sequence[Form], draft: OwnLoss
) -> tuple[Prepared, list[Field]]:
    form = forms[0]
    outer = len(common.shape) - form.event_ndim
    if len(parts) == 1 and not form.event_ndim:
        prepared, fields = parts[0], [_whole_field(parts[0])]
    elif source.samples is None:
        prepared = source.chosen(draft.changed(event_ndim=1))[0]
        fields = [_whole_field(prepared)]
    else:
        cells = common.take_axes(range(outer))
        if form.own_shapes:
            columns = [np.arange(part.cells.size).reshape(1, *part.cells.shape) for part in parts]
        else:
            columns = [spread(part, common).reshape(cells.size, *common.shape[outer:]) for part in parts]
        prepared, fields = pack(parts, columns, cells, common)
        source.bare |= not common.name and not cells.shape
    if any(each.calling is Calling.ALL_CELLS for each in forms):
        prepared = replace(prepared, posterior=copy(prepared.posterior))
        prepared.posterior.indivisible = True
    return prepared, fields


def _finished(draft: OwnLoss, form: Form, prepared: Prepared, fields: list[Field]) -> OwnLoss:
    cells = prepared.cells
    event = prepared.whole.shape[len(cells.shape) :]
    shape = (cells.size, *event) if cells.shape else event
    return replace(
        draft,
        fields=fields,
        constants={name: each.reshape(shape if each.ndim else ()) for name, each in draft.constants.items()},
        calling=form.calling,
        cell_shape=cells.shape,
        shape_of_action=form.action_shape,
        sums_entries=form.sums_entries,
    )
