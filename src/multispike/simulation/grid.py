"""The points of a sweep: every combination of the settings that are lists."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from multispike.model.spiked import Model, is_rule
from multispike.noise.kinds import KINDS
from multispike.simulation.choice import settled
from multispike.simulation.options import METHOD_SETTINGS, Options, method_kind
from multispike.support.validation import whole_number

MOST_RUNS = 10**7
REQUIRED_KEYS = ("dimension", "order", "snrs", "samples")
MODEL_KEYS = (*REQUIRED_KEYS, "weights", "spike_overlaps")
# The settings that may be lists, slowest first, with the depth of nesting of one value.
_DEPTHS = {
    **dict.fromkeys(("method", *METHOD_SETTINGS, "noise"), 0),
    **{"spike_overlaps": 2, "weights": 1, "snrs": 1, "order": 0, "dimension": 0, "samples": 0},
}


@dataclass(frozen=True)
class Point:
    """One model, and how to simulate it."""

    model: Model
    options: Options  # settled
    samples_rule: str  # as "10 N^1.5", or "" for a plain number

    def settings(self) -> dict[str, Any]:
        """As plain data, which Snakemake can compare between runs."""
        model = asdict(self.model) | {"weights": tuple(self.model.weights)}
        return {"model": model, "options": self.options.flat()}


def numbers_text(values: Iterable[float]) -> str:
    return " ".join(repr(value).removesuffix(".0") for value in values)


def labels_of(model: Model, samples_rule: str) -> dict[str, Any]:
    """The columns that tell a sweep's models apart. Defaults are empty."""
    return {
        "order": model.order,
        "dimension": model.dimension,
        "snrs": numbers_text(model.snrs),
        "weights": "" if model.weights == model.snrs else numbers_text(model.weights),
        "spike_overlaps": "; ".join(map(numbers_text, model.spike_overlaps or ())),
        "samples": model.samples,
        "samples_rule": samples_rule,
    }


def seeds_of(seeds: Any, first: int = 0) -> Sequence[int]:
    """Those listed, or so many from `first` on."""
    if isinstance(seeds, str) or not np.iterable(seeds):
        count = whole_number("seeds", seeds, 1)
        require_few_runs(count)
        return range(first, first + count)
    chosen = [whole_number("each of seeds", seed) for seed in seeds]
    if not chosen:
        raise ValueError("seeds is empty: list some, or give their number")
    if len(set(chosen)) < len(chosen):
        raise ValueError("seeds lists a seed twice, which would count one run twice: drop it")
    return chosen


def require_few_runs(count: int) -> None:
    if count > MOST_RUNS:
        raise ValueError(f"{count} runs exceed the limit of {MOST_RUNS}: split the work")


def grid(settings: Mapping[str, Any]) -> tuple[Point, ...]:
    """From the keywords of `Model` and `Options`. A combination that repeats another is dropped."""
    for key in (key for key in REQUIRED_KEYS if settings.get(key) is None):
        raise ValueError(f"{key} is missing")
    axes = {
        key: _values(key, settings[key], depth) for key, depth in _DEPTHS.items() if key in settings
    }
    points: dict[tuple[Model, str], Point] = {}
    for combination in itertools.product(*axes.values()):
        given = {**settings, **dict(zip(axes, combination, strict=True))}
        samples = given["samples"]
        model = Model(**{key: given.pop(key) for key in MODEL_KEYS if key in given})
        options = settled(model, Options.of(**_applicable(given, axes)))
        rule = " ".join(samples.split()) if is_rule(samples) else ""
        label = model, repr((options.common() | {"method": None}, options.flat()))
        first = points.setdefault(label, Point(model, options, rule)).options.method
        if repr(first) != repr(options.method):
            raise ValueError(
                f"a table could not tell {first!r} from {options.method!r}: give them different "
                "names, or a field that is a number or text"
            )
    return tuple(points.values())


def _applicable(given: dict[str, Any], axes: dict[str, list[Any]]) -> dict[str, Any]:
    """In a sweep over methods or noises, a setting is for those that have a use for it."""

    def takes(method: Any, key: str) -> bool:
        return isinstance(method, str) and key in (f.name for f in fields(method_kind(method)))

    for key in METHOD_SETTINGS.keys() & given:
        if any(takes(each, key) for each in axes.get("method", ())) and not takes(
            given["method"], key
        ):
            del given[key]
    whole = [name for name, kind in KINDS.items() if kind.whole]
    if any(each in whole for each in axes.get("noise", ())) and given["noise"] not in whole:
        given.pop("device", None)
    return given


def _values(key: str, value: Any, depth: int) -> list[Any]:
    """The values of one axis: the one given, or those listed."""
    if depth == 1 and isinstance(value, str):  # "3, 2" or "3,2,1"; "3,2" may be a decimal comma
        value = re.split(r",\s+" if " " in value or value.count(",") < 2 else ",", value)
    if depth == 1 and value is not None and not np.iterable(value):
        value = [value]
    if not _is_list(value):
        return [value]
    if not (value := list(value)):
        raise ValueError(f"{key} is an empty list")
    return value if max(map(_depth, value)) >= depth else [value]


def _is_list(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str | Mapping)


def _depth(value: Any) -> int:
    return 1 + max(map(_depth, value), default=0) if _is_list(value) else 0
