"""Turns text such as ``pinball(0.9)`` into a loss. Nothing in the text is executed."""

import ast
import inspect
from functools import lru_cache
from typing import Any

from bayesaction.errors import InputError, suggestion
from bayesaction.losses.base import Loss
from bayesaction.losses.catalogue import CATALOGUE

LONGEST_TEXT = 10_000


@lru_cache(maxsize=64)
def parse_loss(text: str) -> Loss:
    """The loss that `text` names, in any letter case, with its parameters in brackets."""
    if len(text) > LONGEST_TEXT:
        raise InputError(f"The loss is over {LONGEST_TEXT:,} characters long. Build it in Python instead.")
    try:
        tree = ast.parse(_with_underscores(text.strip()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _unreadable(text) from None
    return _build(tree, text)


def _with_underscores(text: str) -> str:
    name, bracket, rest = text.partition("(")
    return name.replace("-", "_") + bracket + rest


def _build(node: ast.expr, text: str) -> Loss:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    if not isinstance(call.func, ast.Name):
        raise _unreadable(text)
    name = _catalogue_name(call.func.id)
    try:
        arguments = [ast.literal_eval(each) for each in call.args]
        keywords: dict[str, Any] = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    except (ValueError, TypeError):
        raise _unreadable(text) from None
    try:
        inspect.signature(CATALOGUE[name]).bind(*arguments, **keywords)
    except TypeError as error:
        raise InputError(f"Write the loss as {usage(name)}: {error}.") from None
    return CATALOGUE[name](*arguments, **keywords)


def usage(name: str) -> str:
    """How a catalogued loss is written, such as ``pinball(q)``."""
    parameters = inspect.signature(CATALOGUE[name]).parameters.values()
    spelt = [
        each.name if each.default is each.empty else f"{each.name}={each.default!r}" for each in parameters
    ]
    return f"{name}({', '.join(spelt)})" if spelt else name


def _catalogue_name(name: str) -> str:
    for known in CATALOGUE:
        if known.replace("_", "") == name.replace("_", "").casefold():
            return known
    raise InputError(f"There is no loss {name!r}. {suggestion(name, CATALOGUE)}")


def _unreadable(text: str) -> InputError:
    return InputError(f'Cannot read the loss {text!r}. Write a name and any numbers, as in "pinball(0.9)".')
