"""A loss typed as arithmetic. The text is parsed and walked, never executed."""

import ast
import math
import re
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from bayesaction.errors import InputError, suggestion

LONGEST_EXPRESSION = 2_000
DEEPEST_NESTING = 100

# Each with the number of arguments it takes: a further one would be a place for NumPy to write to.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    **{name: (getattr(np, name), 1) for name in ("abs", "sqrt", "exp", "expm1", "log", "log1p", "log10", "sign")},
    **{name: (getattr(np, name), 1) for name in ("floor", "ceil", "round", "sin", "cos", "tanh")},
    **dict.fromkeys(("minimum", "min"), (np.minimum, 2)),
    **dict.fromkeys(("maximum", "max"), (np.maximum, 2)),
    "where": (np.where, 3),
    "clip": (np.clip, 3),
    "sum": (lambda values: np.sum(values, axis=-1), 1),
}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: lambda base, power: base**power,  # The operator has a fast path for squares.
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    **dict.fromkeys((ast.And, ast.BitAnd), np.logical_and),
    **dict.fromkeys((ast.Or, ast.BitOr), np.logical_or),
    **dict.fromkeys((ast.Not, ast.Invert), np.logical_not),
}
_CONSTANTS = {"inf": math.inf, "pi": math.pi}

Step = Callable[[dict[str, Any]], Any]


@lru_cache(maxsize=64)
def mentions(text: str, action_name: str) -> bool:
    """Whether the text holds the action, other than as a keyword in ``linex(a=2)``."""
    return bool(re.search(rf"(?<![\w.]){re.escape(action_name)}\b(?!\s*=[^=])", text))


class Expression:
    """A function of `names`, in that order, and then of the action."""

    def __init__(self, text: str, action_name: str = "a") -> None:
        if len(text) > LONGEST_EXPRESSION:
            raise InputError(f"The expression is over {LONGEST_EXPRESSION:,} characters. Put it in a Python function.")
        self.text, self.action_name = text.strip(), action_name
        self.names: list[str] = []
        try:
            tree = ast.parse(self.text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise InputError(
                f"Cannot read the expression {text!r}: {getattr(error, 'msg', 'it is too deep')}."
            ) from None
        self._evaluate = self._compile(tree, 0)

    def __call__(self, *values: Any) -> Any:
        return self._evaluate(dict(zip([*self.names, self.action_name], map(_as_float, values), strict=True)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Expression, (self.text, self.action_name)

    def _compile(self, node: ast.expr, depth: int) -> Step:
        if depth > DEEPEST_NESTING:
            raise InputError(f"The expression is nested over {DEEPEST_NESTING} deep. Put it in a Python function.")

        def apply(function: Callable[..., Any], *operands: ast.expr) -> Step:
            steps = [self._compile(each, depth + 1) for each in operands]
            return lambda scope: _as_float(function(*[step(scope) for step in steps]))

        match node:
            case ast.Constant(str() as label):
                return lambda scope: label
            case ast.Constant(int() | float() as number):
                constant = np.float64(str(number + 0))  # Through text, a huge integer becomes infinity.
                return lambda scope: constant
            case ast.Name(name) if name in _CONSTANTS:
                return lambda scope: np.float64(_CONSTANTS[name])
            case ast.Name() | ast.Subscript(ast.Name()) | ast.Attribute(ast.Name()):
                return self._variable(node)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return apply(_OPERATORS[type(operator)], left, right)
            case ast.UnaryOp(sign, operand):
                return apply(_OPERATORS[type(sign)], operand)
            case ast.BoolOp(joiner, operands):
                return apply(lambda *values: reduce(_OPERATORS[type(joiner)], values), *operands)
            case ast.Compare(left, tests, others) if all(type(each) in _OPERATORS for each in tests):
                return apply(lambda *values: _chain([_OPERATORS[type(each)] for each in tests], values), left, *others)
            case ast.IfExp(test, body, otherwise):
                return apply(np.where, test, body, otherwise)
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np"), name), arguments, []):
                return apply(_function(name, len(arguments)), *arguments)
        hint = " For a power write **." if "^" in ast.unparse(node) else " Use numbers, variables and operators."
        raise InputError(f"{ast.unparse(node)!r} is not arithmetic.{hint}")

    def _variable(self, node: ast.expr) -> Step:
        name = ast.unparse(node).replace(", ", ",").replace("'", "")
        if name not in (*self.names, self.action_name):
            self.names.append(name)
        return lambda scope: scope[name]


def _function(name: str, given: int) -> Callable[..., Any]:
    if name not in _FUNCTIONS:
        raise InputError(f"There is no function {name!r} in expressions. {suggestion(name, _FUNCTIONS)}")
    function, wanted = _FUNCTIONS[name]
    if given != wanted:
        raise InputError(f"{name} takes {wanted} argument{'s' * (wanted > 1)}, not {given}.")
    return function


def _chain(tests: list[Callable[..., Any]], values: tuple[Any, ...]) -> Any:
    return reduce(np.logical_and, (test(*values[place : place + 2]) for place, test in enumerate(tests)))


def _as_float(value: Any) -> Any:
    """Floats neither wrap around nor grow without limit, and truth values can be added and subtracted."""
    array = np.asarray(value)
    return array.astype(np.float64, copy=False) if array.dtype.kind in "biuf" else value
