"""Turns text such as ``2 * absolute + pinball(0.9)`` into a loss. Nothing in the text is executed."""

import ast
import inspect
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from bayesaction.errors import InputError, suggestion
from bayesaction.losses.base import Loss
from bayesaction.losses.catalogue import CATALOGUE

LONGEST_TEXT = 10_000
MOST_OPERATIONS = 100

Argument = Callable[[ast.expr], Any]

# A name may be written with hyphens, but a hyphen among a loss's arguments is a minus.
_HYPHENATED = re.compile("|".join(rf"\b{name.replace('_', '[-_]')}\b" for name in sorted(CATALOGUE)[::-1]), re.I)


@lru_cache(maxsize=64)
def parse_loss(text: str, argument: Argument = ast.literal_eval) -> Loss:
    """The loss that `text` names, in any letter case, with its parameters in brackets.

    Losses may be multiplied by numbers and added. `argument` gives the value of each parameter.
    """
    if len(text) > LONGEST_TEXT:
        raise InputError(f"The loss is over {LONGEST_TEXT:,} characters long. Build it in Python instead.")
    try:
        tree = ast.parse(_HYPHENATED.sub(lambda name: name[0].replace("-", "_"), text.strip()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _unreadable(text) from None
    if sum(isinstance(node, ast.BinOp) for node in ast.walk(tree)) > MOST_OPERATIONS:
        raise InputError(f"The loss has over {MOST_OPERATIONS} operations. Build it in Python instead.")
    return _combine(tree, text, argument)


def _combine(node: ast.expr, text: str, argument: Argument) -> Loss:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _combine(left, text, argument) + _combine(right, text, argument)
        case ast.BinOp(factor, ast.Mult(), loss) if not _names_a_loss(factor) and not _is_number(loss):
            return _combine(loss, text, argument).__mul__(_value(factor, text, argument))
        case ast.BinOp(loss, ast.Mult(), factor) if not _names_a_loss(factor):
            return _combine(loss, text, argument).__mul__(_value(factor, text, argument))
        case ast.Name(name):
            return _build(name, ast.Call(node, [], []), text, argument)
        case ast.Call(ast.Name(name)):
            return _build(name, node, text, argument)
    raise _unreadable(text)


def _build(written: str, call: ast.Call, text: str, argument: Argument) -> Loss:
    name = _catalogue_name(written)
    if name is None:
        raise InputError(f"There is no loss {written!r}. {suggestion(written, CATALOGUE)}")
    arguments = [_value(each, text, argument) for each in call.args]
    keywords = {str(each.arg): _value(each.value, text, argument) for each in call.keywords}
    try:
        inspect.signature(CATALOGUE[name]).bind(*arguments, **keywords)
    except TypeError as error:
        raise InputError(f"Write the loss as {usage(name)}: {error}.") from None
    return CATALOGUE[name](*arguments, **keywords)


def _value(node: ast.expr, text: str, argument: Argument) -> Any:
    if isinstance(node, ast.Name) and node.id.casefold() in ("true", "false"):
        return node.id.casefold() == "true"
    try:
        return argument(node)
    except InputError:
        raise
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise _unreadable(text) from None


def usage(name: str) -> str:
    """How a catalogued loss is written, such as ``pinball(q)``."""
    parameters = inspect.signature(CATALOGUE[name]).parameters.values()
    spelt = [each.name if each.default is each.empty else f"{each.name}={each.default!r}" for each in parameters]
    return f"{name}({', '.join(spelt)})" if spelt else name


def _catalogue_name(written: str) -> str | None:
    folded = written.replace("_", "").casefold()
    return next((name for name in CATALOGUE if name.replace("_", "") == folded), None)


def _names_a_loss(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Name) and _catalogue_name(each.id) for each in ast.walk(node))


def _is_number(node: ast.expr) -> bool:
    return not any(isinstance(each, ast.Name) for each in ast.walk(node))


def _unreadable(text: str) -> InputError:
    return InputError(
        f'Cannot read the loss {text!r}. Write a name and any numbers, as in "pinball(0.9)" or "2*absolute + squared".'
    )
