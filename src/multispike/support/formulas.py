"""Numbers typed as formulas, such as `10^6` or `0.1 N^(p-2)`."""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

_PRODUCTS: dict[type, Callable[..., Any]] = {ast.Mult: operator.mul, ast.Div: operator.truediv}
_SUMS: dict[type, Callable[..., Any]] = {ast.Add: operator.add, ast.Sub: operator.sub}
_LONGEST = 200
RULED_SETTINGS = ("step", "temperature", "batch", "t_end")  # these take rules in N, M and p


class Ruled(float):
    """A number that remembers its rule, so that tables can tell a sweep's curves apart."""

    rule: str


def rule_of(value: object) -> str:
    """The rule that a setting is or came from, or "" for a plain number."""
    if isinstance(value, str) and re.search(r"[NM]|\bp\b", value):
        return " ".join(value.split())
    return value.rule if isinstance(value, Ruled) else ""


def evaluate(name: str, text: str, **variables: float) -> float:
    """Products, quotients, powers and `sqrt`. Sums belong in exponents, so `N^p-2` is refused."""

    def value(node: ast.expr, in_exponent: bool) -> float:
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return float(number)
            case ast.Name(id=variable) if variable in variables:
                return float(variables[variable])
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value(operand, in_exponent)
            case ast.Call(func=ast.Name(id="sqrt"), args=[square], keywords=[]):
                return math.sqrt(value(square, in_exponent))
            case ast.BinOp(left=base, op=ast.Pow(), right=exponent):
                return math.pow(value(base, in_exponent), value(exponent, True))
            case ast.BinOp(left=left, op=op, right=right):
                combine = (_PRODUCTS | _SUMS if in_exponent else _PRODUCTS)[type(op)]
                return float(combine(value(left, in_exponent), value(right, in_exponent)))
        raise SyntaxError

    source = text.replace("−", "-").replace("**", "^").strip()
    # N^3/2 and 1/2 N each have two readings.
    ambiguous = re.search(r"\^\s*\d/\d\b(?!\.)|/\s*([\d.]+|[NMp])\s*[NMps(]", source)
    source = re.sub(r"(?<=[\d.)NMp])\s*(?=[NMps(])", "*", source).replace("^", "**")
    try:
        if ambiguous or len(text) > _LONGEST or re.search(r"[#\n]|\b0[xob]", text.strip()):
            raise SyntaxError
        return value(ast.parse(source, mode="eval").body, False)
    except OverflowError:
        return math.inf
    except (SyntaxError, KeyError, ValueError, ZeroDivisionError):
        examples = "1e6, N/10, 10 N^(3/2) or N^(p-2)" if variables else "1000, 1e3 or 10^3"
        examples = "0.5, 1/M, 10 M^(1/2) or N^(p-2)" if "M" in variables else examples
        hint = ", with any sum or fraction in parentheses" * bool(variables)
        raise ValueError(
            f"{name} must be a number such as {examples}{hint}, not {text!r}"
        ) from None
