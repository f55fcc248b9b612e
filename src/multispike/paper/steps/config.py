"""Check a workflow's configuration and coerce it, once. config/README.md documents the keys."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from multispike.simulation.grid import MODEL_KEYS, Point, grid, require_few_runs, seeds_of
from multispike.simulation.options import DECLARED, STARTS
from multispike.support.validation import number_within, one_of, whole_number

SEEDS_PER_MASTER_SEED = 10**8
# The runs and sweeps that the claims are built on.
PAPER_RUNS, PAPER_SWEEPS = ("figure1", "figure2"), ("sample_complexity", "stored_against_lazy")

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


@dataclass(frozen=True)
class SingleRun:
    point: Point
    seed: int


@dataclass(frozen=True)
class Sweep:
    points: tuple[Point, ...]
    seeds: Sequence[int]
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


def _check_keys(entry: Any, allowed: Collection[str]) -> None:
    if not isinstance(entry, Mapping):
        raise TypeError(f"expected indented lines of `key: value`, not {entry!r}")
    for key in entry:
        one_of("key", key, allowed)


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


def _points(entry: Any, own_keys: Collection[str]) -> tuple[Point, ...]:
    _check_keys(entry, (*MODEL_KEYS, *DECLARED, *own_keys))
    if "given" in str(entry.get("noise")):
        raise ValueError("a tensor of your own can be given from Python only")
    return grid({key: value for key, value in entry.items() if key not in own_keys})


def _single_run(entry: Any, master_seed: int) -> SingleRun:
    point, *others = _points(entry, ("seed",))
    if others:
        raise ValueError("a run takes one value per key: move it under `sweeps` to list several")
    return SingleRun(point, whole_number("seed", entry.get("seed", master_seed)))


def _sweep(entry: Any, master_seed: int) -> Sweep:
    points = _points(entry, ("seeds", "starts", "block"))
    seeds = seeds_of(entry.get("seeds", 100), master_seed * SEEDS_PER_MASTER_SEED)
    require_few_runs(len(seeds) * len(points))
    starts = one_of("starts", entry.get("starts", "any"), STARTS)
    return Sweep(points, seeds, starts, whole_number("block", entry.get("block", 250), 1))
