"""Dataclass fields that carry their own help and check, so an option is declared only once."""

from collections.abc import Callable
from dataclasses import MISSING, field, fields
from typing import Any

from multispike.support.formulas import RULED_SETTINGS, Ruled, evaluate, rule_of

NumberOrRule = float | Any  # text such as "1/M" is a float by the time that a method runs
Check = Callable[..., Any]  # of the option's name, its value and any limits


def option(help: str, check: Check, *limits: Any, default: Any = MISSING) -> Any:
    """The command line, the configuration and the manual's tests all read this declaration."""
    return field(default=default, metadata={"help": help, "check": check, "limits": limits})


class Checked:
    """A frozen dataclass whose `option` fields are checked and coerced when it is made."""

    def __post_init__(self: Any) -> None:
        for each in fields(self):
            value, about = getattr(self, each.name), each.metadata
            if "check" not in about or (value is None and each.default is None):
                continue
            if each.name not in RULED_SETTINGS or not rule_of(value):
                checked = about["check"](each.name, value, *about["limits"])
                object.__setattr__(self, each.name, checked)
            elif isinstance(value, Ruled):
                about["check"](f"{each.name} = {value.rule}", value, *about["limits"])
            else:  # until a model is known, only its spelling can be checked
                evaluate(each.name, value, N=1000, M=100, p=3)


def in_words(name: str) -> str:
    """A declared name, such as a method's, as people write it."""
    return name.replace("sgd", "SGD").replace("_", " ")
