"""How to simulate. Each option is declared here once, for Python, the command line and YAML."""

# ruff: noqa: RUF009 (`option` returns a field)
import re
from dataclasses import MISSING, Field, dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from multispike.methods.catalogue import METHODS, GradientFlow
from multispike.methods.protocol import Method
from multispike.methods.settings import settings_of
from multispike.noise.kinds import AUTO, KINDS, NoiseKind, noise_names
from multispike.support.declarations import Checked, NumberOrRule, option
from multispike.support.formulas import RULED_SETTINGS, rule_of
from multispike.support.validation import DEVICES, number_within, one_of, positive_number

if TYPE_CHECKING:
    from multispike.model.spiked import Model

STARTS = ("any", "complete")
# For statistics of many runs. A row of the claims table checks that these leave them unbiased.
LOOSE: dict[str, Any] = {"tolerance": 1e-4, "noise_tolerance": 1e-3}
# Recall finds squared distances as differences of numbers near 1, from float32 gradients.
SMALLEST_NOISE_TOLERANCE = 1e-6


def _method(name: str, value: object) -> Method:
    if not isinstance(value, Method) or isinstance(value, type):
        raise TypeError(f"{name} must be a name or an object such as Langevin(0.5), not {value!r}")
    return value


def _noise(name: str, value: object) -> str:
    return (
        value if isinstance(value, str) and value in KINDS else one_of(name, value, noise_names())
    )


@dataclass(frozen=True)
class Options(Checked):
    """How a run was simulated: `Run.options`. `help(simulate)` describes each field.

    There the method has its defaults filled in, and `noise` names the kind that was used, which is
    "given" for a caller's tensor.
    """

    method: Method = option(f"One of {', '.join(METHODS)}.", _method, default=GradientFlow())
    noise: str = option(f"One of {', '.join(noise_names())}.", _noise, default=AUTO)
    device: str = option(
        "Where a stored tensor lives: auto, cpu or gpu.", one_of, DEVICES, default="auto"
    )
    t_end: NumberOrRule | None = option(
        "When to stop, as 100 or '10 M^(1/2)'; by default, once the outcome is known.",
        number_within,
        0,
        1e300,
        default=None,
    )
    threshold: float = option(  # closer to 1, solver error would decide
        "The correlation that counts as recovery.", number_within, 1e-12, 0.9999, default=0.9
    )
    tolerance: float = option(
        "The flow's relative error per step.", number_within, 1e-12, 1e-3, default=1e-6
    )
    noise_tolerance: float = option(
        "The relative error ε in the noise's gradient.", number_within, 0, 0.1, default=1e-5
    )
    memory_limit: float = option(
        "Bytes that lazy or asymptotic noise may grow to.", positive_number, default=1e9
    )

    @classmethod
    def of(cls, **given: Any) -> "Options":
        """From keywords. A method's name may come with its settings, such as `step`."""
        for name in given:
            one_of("option", name, DECLARED)
        settings = {name: given.pop(name) for name in METHOD_SETTINGS if name in given}
        settings = {name: value for name, value in settings.items() if value is not None}
        method = given.pop("method", cls.method.name)
        if isinstance(method, str):
            method = named_method(method, settings)
        elif settings:
            raise ValueError(
                f"give {next(iter(settings))} to the method itself, or name the method"
            )
        return cls(method, **given)

    def flat(self) -> dict[str, Any]:
        """The plain keywords from which `of` makes these options."""
        return self.common() | {"method": self.method.name} | _as_rules(settings_of(self.method))

    def common(self) -> dict[str, Any]:
        """The fields, with a rule in place of the number that it gave."""
        return _as_rules({each.name: getattr(self, each.name) for each in fields(self)})

    def for_model(self, model: "Model") -> "Options":
        """With every rule turned into its number."""
        from multispike.model.rules import with_rules_resolved

        method = with_rules_resolved(self.method, model)
        same = method is self.method
        return with_rules_resolved(self if same else replace(self, method=method), model)

    @property
    def kind(self) -> NoiseKind:
        return KINDS[self.noise]

    @property
    def stored(self) -> bool:
        return self.kind.whole


def _as_rules(settings: dict[str, Any]) -> dict[str, Any]:
    rules = {name: rule_of(settings.get(name)) for name in RULED_SETTINGS}
    return settings | {name: rule for name, rule in rules.items() if rule}


def method_kind(name: str) -> Any:
    """The class with this name, in any case and with or without its separators."""
    plain = {key.replace("_", ""): key for key in METHODS}
    return METHODS[one_of("method", plain.get(re.sub(r"[-_ ]", "", name.lower()), name), METHODS)]


def named_method(name: str, settings: dict[str, Any]) -> Method:
    kind = method_kind(name)
    own = {each.name: each for each in fields(kind)}
    for key in settings.keys() - own:
        users = (k for k, each in METHODS.items() if key in getattr(each, "__match_args__", ()))
        raise ValueError(f"{kind.name} takes no {key}: set method to {' or '.join(users)}")
    for key in (
        key for key, each in own.items() if each.default is MISSING and key not in settings
    ):
        raise ValueError(f"{kind.name} needs a {key}")
    return kind(**settings)


def _fields(*kinds: Any) -> dict[str, Field[Any]]:
    return {each.name: each for kind in kinds for each in fields(kind)}


METHOD_SETTINGS = _fields(*METHODS.values())
DECLARED = _fields(Options) | METHOD_SETTINGS
