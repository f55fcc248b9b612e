"""Ensembles over a grid of models and methods, as one tidy table."""

from collections.abc import Iterable
from typing import Any, Unpack

import pandas as pd

from multispike.model.spiked import Model
from multispike.simulation.ensembles import NO_COMPLETE_START, collect, tasks_for
from multispike.simulation.grid import MODEL_KEYS, grid, labels_of, require_few_runs, seeds_of
from multispike.simulation.keywords import SweepSettings, spelled_out


@spelled_out
def sweep(
    *,
    dimension: Any = None,
    order: Any = None,
    snrs: Any = None,
    samples: Any = None,
    weights: Any = None,
    spike_overlaps: Any = None,
    seeds: int | Iterable[int] = 100,
    starts: str = "any",
    workers: int | None = None,
    progress: bool | None = None,
    **settings: Unpack[SweepSettings],
) -> pd.DataFrame:
    """One row per grid point and seed: the table that the workflow writes as NAME.runs.csv.

    The first six keywords are those of `Model`, and four of them are required. They, the noise, the
    method and the method's settings may be lists, and the grid has every combination. `seeds`,
    `starts`, `workers` and `progress` are as for `ensemble`.
    """
    model = dimension, order, snrs, samples, weights, spike_overlaps
    points = grid({**dict(zip(MODEL_KEYS, model, strict=True)), **settings})
    chosen = seeds_of(seeds)
    require_few_runs(asked := len(points) * len(chosen))
    tasks = [tasks_for(each.model, chosen, starts, vars(each.options)) for each in points]
    rows = collect([task for some in tasks for task in some], asked, workers, progress)
    parts, first = [], 0
    for point, some in zip(points, tasks, strict=True):
        parts.append(
            (point.model, point.samples_rule, pd.DataFrame(rows[first : first + len(some)]))
        )
        first += len(some)
    table = joined(parts).drop(columns="point")
    table.attrs = {"interrupted": len(rows) < first}
    return table


def joined(parts: Iterable[tuple[Model, str, pd.DataFrame]]) -> pd.DataFrame:
    """Each point's runs, behind its number, its model and its rule for the samples."""
    tables = [
        pd.DataFrame({"point": number} | labels_of(model, rule), runs.index).join(runs)
        for number, (model, rule, runs) in enumerate(parts)
        if not runs.empty
    ]
    if not tables:
        raise ValueError(NO_COMPLETE_START)
    return pd.concat(tables, ignore_index=True)
