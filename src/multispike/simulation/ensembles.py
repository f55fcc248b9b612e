"""Many seeds into one table."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict
from typing import Any, Unpack

import pandas as pd
from tqdm import tqdm

from multispike.model import theory
from multispike.model.spiked import Model
from multispike.model.starts import start_correlations
from multispike.noise.kinds import name_of
from multispike.simulation.choice import settled
from multispike.simulation.grid import seeds_of
from multispike.simulation.keywords import RunKeywords, spelled_out
from multispike.simulation.options import DECLARED, STARTS, Options
from multispike.simulation.outcomes import Outcome
from multispike.simulation.rows import Row
from multispike.simulation.workers import Task, rows_of
from multispike.support.resources import usable_threads
from multispike.support.validation import one_of

NO_COMPLETE_START = 'no seed has a complete greedy selection: add seeds, or set starts to "any"'
_log = logging.getLogger("multispike")


@spelled_out
def ensemble(
    model: Model,
    seeds: int | Iterable[int],
    *,
    starts: str = "any",
    workers: int | None = None,
    progress: bool | None = None,
    **options: Unpack[RunKeywords],
) -> pd.DataFrame:
    """One row per seed, which `simulate(model, seed=seed, **options)` replays.

    `seeds` lists the seeds or counts them from 0. `starts="complete"` keeps those whose greedy
    selection is complete, and logs how many. `workers` defaults to every core, and never changes
    the table. The progress bar shows on a terminal, unless `progress` says otherwise.

    A run that cannot finish gets a `failed` row. After Ctrl-C the table has the rows finished so
    far, and `attrs["interrupted"]` is true.
    """
    chosen = seeds_of(seeds)
    tasks = tasks_for(model, chosen, starts, dict(options))
    rows = collect(tasks, len(chosen), workers, progress)
    table = pd.DataFrame(rows)
    table.attrs = {"model": asdict(model), "interrupted": len(rows) < len(tasks)}
    return table


def tasks_for(
    model: Model, seeds: Sequence[int], starts: str, keywords: dict[str, Any]
) -> list[Task]:
    declared = {name: value for name, value in keywords.items() if name in DECLARED}
    if not isinstance(noise := declared.get("noise", ""), str):
        declared["noise"] = name_of(noise)
    options = settled(model, Options.of(**declared))
    if one_of("starts", starts, STARTS) == "complete":
        if any(keywords.get(name) is not None for name in ("start", "start_correlations")):
            raise ValueError('starts="complete" chooses among random starts: give no start with it')
        complete = theory.has_complete_selection
        seeds = [seed for seed in seeds if complete(model, start_correlations(model, seed))]
    return [Task(model, options, keywords, seed) for seed in seeds]


def collect(tasks: list[Task], asked: int, workers: int | None, progress: bool | None) -> list[Row]:
    """The rows of the first tasks: all, unless Ctrl-C comes between."""
    if not tasks:
        raise ValueError(NO_COMPLETE_START)
    if len(tasks) < asked:
        _log.warning('starts="complete" keeps %d of the %d runs asked for.', len(tasks), asked)
    rows: list[Row] = []
    hidden = None if progress is None else not progress
    try:
        with closing(rows_of(tasks, usable_threads(workers))) as source:
            for row in tqdm(source, total=len(tasks), unit="run", disable=hidden):
                rows.append(row)
    except KeyboardInterrupt:
        if not rows:
            raise
        _log.warning("Interrupted: the table has the first %d of %d runs.", len(rows), len(tasks))
    if message := failures(rows):
        _log.warning(message)
    return rows


def failures(rows: list[Row]) -> str:
    """A line that counts the failed runs, or nothing."""
    failed = [row for row in rows if row["outcome"] == Outcome.FAILED]
    if not failed:
        return ""
    first = failed[0]
    return f"{len(failed)} of {len(rows)} runs FAILED. Seed {first['seed']}: {first['reason']}"
