"""Check a workflow's configuration and coerce it, once. config/README.md documents the keys."""

import itertools
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from multispike.noise.kinds import KINDS
from multispike.simulation.grid import MODEL_KEYS, Point, grid, require_few_runs, seeds_of
from multispike.simulation.options import DECLARED, STARTS
from multispike.support.validation import number_within, one_of, whole_number

SEEDS_PER_MASTER_SEED = 10**8
# The runs and sweeps that the claims are built on.
PAPER_RUNS, PAPER_SWEEPS = ("figure1", "figure2"), ("stored_against_lazy",)

Experiment = TypeVar("Experiment")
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
class Limit:
    """Draws of the critical limit. A point is a model, its rule for M, a temperature and an end."""

    points: tuple[dict[str, Any], ...]
    draws: int
    seed: int


@dataclass(frozen=True)
class Config:
    runs: dict[str, SingleRun]
    sweeps: dict[str, Sweep]
    limits: dict[str, Limit]
    seed: int
    claims: bool
    effort: float
    output: str | None

    @property
    def first_seed(self) -> int:
        return self.seed * SEEDS_PER_MASTER_SEED


def parse_config(raw: Mapping[str, Any]) -> Config:
    _check_keys(raw, ("runs", "sweeps", "limits", "seed", "claims", "effort", "output"))
    seed = whole_number("seed", raw.get("seed", 0))
    runs = _section(raw, "runs", _single_run, seed)
    sweeps = _section(raw, "sweeps", _sweep, seed)
    limits = _section(raw, "limits", _limit, seed)
    if not (names := [name.lower() for name in (*runs, *sweeps, *limits)]):
        raise ValueError(
            "there are no runs, sweeps or limits: config/examples/ shows how to name some"
        )
    for name in {name for name in names if names.count(name) > 1}:
        raise ValueError(f"two experiments are named {name!r}, ignoring case: rename one")
    claims = one_of("claims", str(raw.get("claims", False)).lower(), ("true", "false")) == "true"
    if claims and (limits or (set(runs), set(sweeps)) != (set(PAPER_RUNS), set(PAPER_SWEEPS))):
        raise ValueError(
            f"with claims, the runs must be {' and '.join(PAPER_RUNS)} and the sweeps "
            f"{' and '.join(PAPER_SWEEPS)}: put other experiments in a file of their own"
        )
    output = raw.get("output")
    if output is not None and not re.fullmatch(r"[^{}\n]+", output := str(output)):
        raise ValueError(f"output must be a folder name without braces, not {output!r}")
    effort = number_within("effort", raw.get("effort", 1), 1e-3, 100)
    return Config(runs, sweeps, limits, seed, claims, effort, output)


def _check_keys(entry: Any, allowed: Collection[str]) -> None:
    if not isinstance(entry, Mapping):
        raise TypeError(f"expected indented lines of `key: value`, not {entry!r}")
    for key in entry:
        one_of("key", key, allowed)


def _section(
    raw: Mapping[str, Any], section: str, parse: Callable[[Any, int], Experiment], master_seed: int
) -> dict[str, Experiment]:
    entries, parsed = raw.get(section) or {}, {}
    if not isinstance(entries, Mapping):
        raise TypeError(f"{section} must give each experiment a name, as `name:` and indented keys")
    for name, entry in entries.items():
        if not _NAME.fullmatch(str(name)):
            raise ValueError(
                f"{section}: the name {name!r} becomes a file name, so it may have only letters, "
                "digits, _ and -, must start with a letter or digit, and be at most 64 long"
            )
        try:
            parsed[str(name)] = parse(entry, master_seed)
        except (ValueError, TypeError) as error:
            raise ValueError(f"{section}: {name}: {error}") from None
    return parsed


def _points(entry: Any, own_keys: Collection[str]) -> tuple[Point, ...]:
    _check_keys(entry, (*MODEL_KEYS, *DECLARED, *own_keys))
    points = grid({key: value for key, value in entry.items() if key not in own_keys})
    if any(KINDS[each.options.noise].supplied for each in points):
        raise ValueError("a tensor of your own can be given from Python only")
    return points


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


def _limit(entry: Any, master_seed: int) -> Limit:
    from multispike.simulation.critical.limit import checked_race  # few configurations need it

    def listed(key: str, default: Any) -> list[Any]:
        values = entry.get(key, default)
        if values == []:
            raise ValueError(f"{key} is an empty list")
        return values if isinstance(values, list) else [values]

    _check_keys(entry, (*MODEL_KEYS, "temperature", "t_end", "draws", "seed"))
    models = grid({key: entry[key] for key in MODEL_KEYS if key in entry} | {"noise": "none"})
    points: dict[object, dict[str, Any]] = {}
    for each, heat, end in itertools.product(
        models, listed("temperature", 0), listed("t_end", None)
    ):
        race = checked_race(each.model, heat, end)
        point = {"model": each.settings()["model"], "rule": each.samples_rule}
        # A repeat would count the same draws twice.
        key = each.model, race.temperature, tuple(race.ends)
        points.setdefault(key, point | {"temperature": heat, "t_end": end})
    draws = whole_number("draws", entry.get("draws", 10_000), 1)
    require_few_runs(draws * len(points))
    return Limit(
        tuple(points.values()), draws, whole_number("seed", entry.get("seed", master_seed))
    )
