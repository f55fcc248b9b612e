"""Check a workflow's configuration and coerce it, once. config/README.md documents the keys."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from multispike.model.spiked import Model
from multispike.simulation.options import NOISES, Options
from multispike.support.validation import number_within, one_of, real_number, whole_number

MOST_RUNS = 10**7
SEEDS_PER_MASTER_SEED = 10**8
# The runs and sweeps that the claims are built on.
PAPER_RUNS, PAPER_SWEEPS = ("figure1", "figure2"), ("sample_complexity", "stored_against_lazy")

_MODEL_KEYS = ("dimension", "order", "snrs", "samples")
_OPTION_KEYS = tuple(field.name for field in fields(Options))
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_POWER_OF_N = re.compile(
    r"(?:(?P<factor>[^*]+)\*?)?N(?:(?:\^|\*\*)\(?(?:(?P<p>p)(?=[-+)]|$))?(?P<power>[^()]*)\)?)?"
)


@dataclass(frozen=True)
class Point:
    """One model, and how to simulate it."""

    model: Model
    options: Options
    samples_rule: str  # as "10 N^1.5", or "" for a plain number

    def settings(self) -> dict[str, Any]:
        """As plain data, which Snakemake can compare between runs."""
        return {"model": asdict(self.model), "options": asdict(self.options)}


@dataclass(frozen=True)
class SingleRun:
    point: Point
    seed: int


@dataclass(frozen=True)
class Sweep:
    points: tuple[Point, ...]
    seeds: range
    starts: str
    block: int


@dataclass(frozen=True)
class Config:
    runs: dict[str, SingleRun]
    sweeps: dict[str, Sweep]
    seed: int
    claims: bool
    effort: float
    output: str | None

    @property
    def first_seed(self) -> int:
        return self.seed * SEEDS_PER_MASTER_SEED


def parse_config(raw: Mapping[str, Any]) -> Config:
    _check_keys(raw, ("runs", "sweeps", "seed", "claims", "effort", "output"))
    seed, runs, sweeps = whole_number("seed", raw.get("seed", 0)), {}, {}
    for name, entry in _entries(raw, "runs"):
        with _within(f"runs: {name}"):
            runs[name] = _single_run(entry, seed)
    for name, entry in _entries(raw, "sweeps"):
        with _within(f"sweeps: {name}"):
            sweeps[name] = _sweep(entry, seed)
    if not runs and not sweeps:
        raise ValueError("there are no runs or sweeps: config/examples/ shows how to name some")
    names = [name.lower() for name in (*runs, *sweeps)]
    for name in {name for name in names if names.count(name) > 1}:
        raise ValueError(f"two experiments are named {name!r}, ignoring case: rename one")
    claims = one_of("claims", str(raw.get("claims", False)).lower(), ("true", "false")) == "true"
    if claims and (set(runs), set(sweeps)) != (set(PAPER_RUNS), set(PAPER_SWEEPS)):
        raise ValueError(
            f"with claims, the runs must be {' and '.join(PAPER_RUNS)} and the sweeps "
            f"{' and '.join(PAPER_SWEEPS)}: put other experiments in a file of their own"
        )
    output = raw.get("output")
    if output is not None and not re.fullmatch(r"[^{}\n]+", output := str(output)):
        raise ValueError(f"output must be a folder name without braces, not {output!r}")
    effort = number_within("effort", raw.get("effort", 1), 1e-3, 100)
    return Config(runs, sweeps, seed, claims, effort, output)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(f"{place}: {error}") from None


def _check_keys(entry: Any, allowed: Collection[str], required: Collection[str] = ()) -> None:
    if not isinstance(entry, Mapping):
        raise TypeError(f"expected indented lines of `key: value`, not {entry!r}")
    for key in entry:
        one_of("key", key, allowed)
    for key in required:
        if entry.get(key) is None:
            raise ValueError(f"{key} is missing")


def _entries(raw: Mapping[str, Any], section: str) -> Iterator[tuple[str, Any]]:
    entries = raw.get(section) or {}
    if not isinstance(entries, Mapping):
        raise TypeError(f"{section} must give each experiment a name, as `name:` and indented keys")
    for name, entry in entries.items():
        if not _NAME.fullmatch(str(name)):
            raise ValueError(
                f"{section}: the name {name!r} becomes a file name, so it may have only letters, "
                "digits, _ and -, must start with a letter or digit, and be at most 64 long"
            )
        yield str(name), entry


def _single_run(entry: Any, master_seed: int) -> SingleRun:
    _check_keys(entry, (*_MODEL_KEYS, *_OPTION_KEYS, "seed"), _MODEL_KEYS)
    point, *others = _grid(entry)
    if others:
        raise ValueError("a run takes one value per key: move it under `sweeps` to list several")
    return SingleRun(point, whole_number("seed", entry.get("seed", master_seed)))


def _sweep(entry: Any, master_seed: int) -> Sweep:
    _check_keys(entry, (*_MODEL_KEYS, *_OPTION_KEYS, "seeds", "starts", "block"), _MODEL_KEYS)
    points, count = _grid(entry), whole_number("seeds", entry.get("seeds", 100), 1)
    if count * len(points) > MOST_RUNS:
        raise ValueError(
            f"{count * len(points)} runs exceed the limit of {MOST_RUNS}: split the sweep"
        )
    first = master_seed * SEEDS_PER_MASTER_SEED
    starts = one_of("starts", entry.get("starts", "any"), ("any", "complete"))
    block = whole_number("block", entry.get("block", 250), 1)
    return Sweep(points, range(first, first + count), starts, block)


def _listed(name: str, value: Any) -> list[Any]:
    if value == []:
        raise ValueError(f"{name} is an empty list")
    return list(value) if isinstance(value, list | tuple) else [value]


def _grid(entry: Mapping[str, Any]) -> tuple[Point, ...]:
    snrs = entry["snrs"]
    if isinstance(snrs, str):  # "3, 2" or "3,2,1", but not "3,2", which may be a decimal comma
        snrs = re.split(r",\s+" if " " in snrs or snrs.count(",") < 2 else ",", snrs)
    snrs = _listed("snrs", snrs)
    axes = [_listed(key, entry[key]) for key in ("order", "dimension", "samples")]
    noises = [
        one_of("noise", each, NOISES) for each in _listed("noise", entry.get("noise", "lazy"))
    ]
    given: dict[str, Any] = {key: entry[key] for key in _OPTION_KEYS if key in entry}
    points: dict[tuple[Model, str], Point] = {}
    spikes = snrs if isinstance(snrs[0], list) else [snrs]
    for noise, each, order, dimension, samples in itertools.product(noises, spikes, *axes):
        shape = Model(dimension, order, each, 1)
        model = Model(dimension, order, each, _samples(samples, shape))
        # In a sweep over noise, the device is for the stored tensors.
        elsewhere = {"device": "auto"} if noise != "stored" and "stored" in noises else {}
        options = Options(**{**given, **elsewhere, "noise": noise})
        rule = " ".join(samples.split()) if "N" in str(samples) else ""
        points.setdefault((model, noise), Point(model, options, rule))
    return tuple(points.values())


def _samples(value: Any, shape: Model) -> Any:
    """A number, or one such as `N`, `10 N^1.5` or `0.1 * N^(p-2)`."""
    if not isinstance(value, str) or "N" not in value:
        return value
    with _within(f"samples must be a number or look like 10 * N^1.5 or N^(p-2), not {value!r}"):
        if not (match := _POWER_OF_N.fullmatch("".join(value.split()))):
            raise ValueError("cannot read it")
        if match["p"] and match["power"] and not value.rstrip().endswith(")"):
            raise ValueError("put the exponent in parentheses")
        written = "1" if match["power"] is None else match["power"]
        power = real_number("the exponent", (written or "0") if match["p"] else written)
        factor = real_number("the factor", match["factor"] or 1)
    with np.errstate(over="ignore"):  # Model refuses infinity
        return factor * np.float64(shape.dimension) ** (power + bool(match["p"]) * shape.order)
