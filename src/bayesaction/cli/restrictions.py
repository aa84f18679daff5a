"""The flags that restrict the action, or make the decision cautious."""

from collections.abc import Callable
from typing import Any

import click

import bayesaction
from bayesaction.cli.files import split_names
from bayesaction.errors import InputError

Command = Callable[..., Any]

_BOUNDS: dict[str, Any] = {"nargs": 2, "metavar": "LOW HIGH"}


def with_options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator for several options, which the help lists in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


space_options = with_options(
    click.option("--interval", **_BOUNDS, help="Allow the actions from LOW to HIGH."),
    click.option("--integers", **_BOUNDS, help="Allow the whole numbers from LOW to HIGH."),
    click.option(
        "--choices", multiple=True, callback=split_names, metavar="A,B,C", help="Allow these numbers or labels."
    ),
    click.option("--budget", type=float, metavar="TOTAL", help="Allow amounts whose costs sum to at most TOTAL."),
    click.option("--cost", metavar="COST", help="What a unit takes of the budget. Default: 1."),
    click.option("--integer", is_flag=True, help="The budget buys whole units only."),
    click.option("--simplex", is_flag=True, help="Allow shares that sum to 1."),
)
criterion_options = with_options(
    click.option("--cvar", type=float, metavar="LEVEL", help="Judge by the mean of the worst 1 - LEVEL of outcomes."),
    click.option("--entropic", type=float, metavar="AVERSION", help="Judge by exponential utility."),
)


def pop_space(options: dict[str, Any], value: Callable[[str, str], Any]) -> Any:
    """Take `space_options` out of a command's arguments. `value` evaluates a flag's number or column."""
    spaces = {name: options.pop(name) for name in ("interval", "integers", "choices", "budget", "simplex")}
    cost, integer = options.pop("cost"), options.pop("integer")
    given = [name for name, each in spaces.items() if each or isinstance(each, float)]
    if len(given) > 1:
        raise InputError(f"--{given[0]} and --{given[1]} each say which actions are allowed. Give one.")
    if (cost is not None or integer) and given != ["budget"]:
        raise InputError("--cost and --integer go with --budget. For whole numbers alone, use --integers LOW HIGH.")
    match given:
        case ["interval" | "integers" as name]:
            kind = bayesaction.Interval if name == "interval" else bayesaction.Integers
            return kind(*(value(bound, f"--{name}") for bound in spaces[name]))
        case ["choices"]:
            return [number_or_text(choice) for choice in spaces["choices"]]
        case ["budget"]:
            return bayesaction.Budget(value(cost or "1", "--cost"), spaces["budget"], integer)
        case ["simplex"]:
            return bayesaction.Simplex()
    return None


def criterion_from(cvar: float | None, entropic: float | None) -> Any:
    """The criterion that `criterion_options` ask for, if any."""
    if cvar is not None and entropic is not None:
        raise InputError("--cvar and --entropic are two ways to judge. Give one.")
    if cvar is not None:
        return bayesaction.CVaR(cvar)
    return None if entropic is None else bayesaction.Entropic(entropic)


def number_or_text(text: str) -> int | float | str:
    try:
        number = float(text)
    except ValueError:
        return text
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
