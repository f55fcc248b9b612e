"""Step: one run, and the noiseless flow from the same start."""

from dataclasses import replace
from typing import Any

import numpy as np

from multispike.files import storage
from multispike.model.spiked import Model
from multispike.simulation.driver import solve
from multispike.simulation.problem import Schedule, prepare
from multispike.simulation.single import simulate

_POINTS = 600


def main(
    run: str,
    noiseless: str,
    start: list[str],
    model: dict[str, Any],
    options: dict[str, Any],
    seed: int,
) -> None:
    spiked, options = Model(**model), dict(options)
    for path in start:
        fields = storage.read(path)[1]
        options |= {"spikes": fields["spikes"], "start": fields["start"]}
    problem = prepare(spiked, seed=seed, **options)
    schedule = problem.schedule
    if (
        schedule.end and not schedule.open_ended
    ):  # a fixed grid lets the artifact check compare paths
        fastest = max(spiked.couplings.max(), 1 / schedule.end)
        times = np.append(0, np.geomspace(0.1 / fastest, schedule.end, _POINTS))
        problem = replace(problem, schedule=Schedule(schedule.end, times))
    result = solve(problem)
    result.save(run)
    shared = {
        key: options[key] for key in ("spikes", "start", "threshold", "tolerance") if key in options
    }
    times = result.times * (
        not result.method.counts_iterations
    )  # iterations are no time of the flow
    simulate(spiked, seed=seed, noise="none", times=times, **shared).save(noiseless)
