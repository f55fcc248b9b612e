"""Turn what callers pass into checked numbers and words, without loading NumPy."""

import math
import numbers
from collections.abc import Callable, Collection
from decimal import Decimal, InvalidOperation
from difflib import get_close_matches

from multispike.support.formulas import evaluate

Progress = Callable[[float, float], None]  # told how much is done, and of how much
DEVICES = ("auto", "cpu", "gpu")


def real_number(name: str, value: object) -> float:
    """A finite float. Text counts, because YAML and shells hand over `1e3` or `10^3` as text."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real | str):
        raise TypeError(f"{name} must be a number such as 1000 or 1e3, not {value!r}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    except ValueError:
        number = evaluate(name, str(value))
    if not math.isfinite(number):
        raise ValueError(f"{name} must be a finite number, not {value}")
    return number


def positive_number(name: str, value: object) -> float:
    number = real_number(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be positive, not {value}")
    return number


def number_within(name: str, value: object, lowest: float, highest: float) -> float:
    number = real_number(name, value)
    if not lowest <= number <= highest:
        raise ValueError(f"{name} must be between {lowest:g} and {highest:g}, not {value}")
    return number


def whole_number(name: str, value: object, minimum: int = 0) -> int:
    """An exact integer of at least `minimum`, however it is spelled."""
    number = real_number(name, value)
    try:
        exact = Decimal(str(value))  # a float would round large seeds
    except InvalidOperation:
        exact = Decimal(number)
    if exact != int(exact):
        raise ValueError(f"{name} must be a whole number, not {value}")
    if exact < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}")
    return int(exact)


def suggestion(word: object, choices: Collection[str]) -> str:
    """The remedy for a word that is not among `choices`."""
    nearest = get_close_matches(str(word).lower(), list(choices), n=1)
    hint = f"did you mean {nearest[0]!r}? " if nearest else ""
    return f"{hint}Choose from {', '.join(choices)}"


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {name} {value!r}: {suggestion(value, choices)}")
    return value
