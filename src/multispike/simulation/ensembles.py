"""Many seeds, over all cores, into one table."""

import itertools
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import joblib
import numpy as np
import pandas as pd
from tqdm import tqdm

from multispike.kernels.monomials import monomial_count
from multispike.methods.flow import SolverError
from multispike.model.spiked import Model
from multispike.model.theory import Pair
from multispike.simulation.driver import Stop
from multispike.simulation.run import Run
from multispike.simulation.single import simulate
from multispike.support.resources import usable_threads
from multispike.support.validation import whole_number

_WORKER_START = 1.5  # seconds
_LARGE_TENSOR = 2**24  # coefficients; from here on, threads share one tensor at a time


def ensemble(
    model: Model,
    seeds: int | Iterable[int],
    *,
    workers: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """One row per seed, which `simulate(model, seed=seed, **options)` replays.

    `seeds` lists the seeds or counts them from 0. `workers` defaults to every core, and never
    changes the table. The progress bar shows on a terminal, unless `progress` says otherwise.
    """
    if isinstance(seeds, str) or not np.iterable(seeds):
        chosen = list(range(whole_number("seeds", seeds, 1)))
    else:
        chosen = [whole_number("each of seeds", seed) for seed in seeds]
    if not chosen:
        raise ValueError("seeds is empty: list some, or give their number")
    rows = _rows(model, chosen, usable_threads(workers), options)
    hidden = None if progress is None else not progress
    table = pd.DataFrame(tqdm(rows, total=len(chosen), unit="run", disable=hidden))
    table.attrs = {"model": asdict(model)}
    return table


def _rows(model: Model, seeds: list[int], workers: int, options: Any) -> Iterator[dict[str, Any]]:
    """Work in this process until it is clear that starting others will pay."""
    began = warm = time.perf_counter()
    for done, seed in enumerate(seeds):
        row = _row(model, seed, {"threads": workers} | options)
        yield row
        now, left = time.perf_counter(), seeds[done + 1 :]
        warm = warm if done else now  # the first run also loads the kernels
        each = (now - warm) / done if done else now - began - _WORKER_START
        large = monomial_count(model.dimension, model.order) > _LARGE_TENSOR
        shared = row["device"] != "cpu" or (large and row["noise"] in ("stored", "given"))
        if workers > 1 and not shared and each * (len(left) - 1) > 2 * _WORKER_START:
            tasks = zip(itertools.repeat(model), left, itertools.repeat(options | {"threads": 1}))
            with joblib.parallel_config("loky", inner_max_num_threads=1):
                pool = joblib.Parallel(workers, return_as="generator")
            yield from pool(itertools.starmap(joblib.delayed(_row), tasks))
            return


def _row(model: Model, seed: int, options: Any) -> dict[str, Any]:
    try:
        return summary(simulate(model, seed=seed, **{"keep_path": False} | options))
    except (SolverError, MemoryError) as error:
        raise type(error)(f"seed {seed}: {error}") from error


def pairs_text(pairs: Iterable[Pair]) -> str:
    return " ".join(f"({spike},{estimator})" for spike, estimator in pairs)


def summary(run: Run) -> dict[str, Any]:
    """A run as a row. docs/api.md describes the columns."""
    predicted, recovered, end = run.predicted, run.recovered, float(run.times[-1])
    arrivals = run.hitting_times.min(axis=0)
    censored = np.isinf(arrivals) & (run.stop is not Stop.STATIONARY)
    return {
        "seed": run.seed,
        "predicted": pairs_text(predicted),
        "recovered": pairs_text(recovered),
        "predicted_count": len(predicted),
        "recovered_count": len(recovered),
        "first_found": bool(predicted) and predicted[0] in recovered,
        "all_found": len(recovered) == run.model.rank,
        "as_predicted": set(recovered) == set(predicted),
        "stop": str(run.stop),
        "end_time": end,
        **{f"hitting_time_{j}": end if censored[j] else each for j, each in enumerate(arrivals)},
        **{f"censored_{j}": bool(each) for j, each in enumerate(censored)},
        **{f"m_{i}_{j}": each for (i, j), each in np.ndenumerate(run.correlations[-1])},
        "risk": run.risk[-1],
        "noise": run.noise,
        "device": run.device,
    }
