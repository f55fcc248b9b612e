"""Settings that follow the model, such as the temperature "1/M"."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from multispike.model.spiked import Model
from multispike.support.formulas import RULED_SETTINGS, Ruled, evaluate, rule_of

Settings = TypeVar("Settings")


def resolved(name: str, value: Any, model: Model) -> Any:
    """The value of a rule in N, M and p for this model. Anything else passes through."""
    if not (rule := rule_of(value)):
        return value
    number = Ruled(evaluate(name, rule, N=model.dimension, M=model.samples, p=model.order))
    number.rule = rule
    return number


def with_rules_resolved(settings: Settings, model: Model) -> Settings:
    """A method, or `Options`, whose rules have become numbers."""
    holder: Any = settings
    names = [each.name for each in fields(holder)] if is_dataclass(holder) else []
    values = {name: getattr(settings, name) for name in RULED_SETTINGS if name in names}
    ruled = {name: resolved(name, each, model) for name, each in values.items() if rule_of(each)}
    return replace(holder, **ruled) if ruled else settings
