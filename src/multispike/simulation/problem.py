"""`prepare`: check the input, and assemble the start, the noise and the schedule of one run."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from multispike.kernels.rows import widened
from multispike.model import starts, timescales
from multispike.model.frame import Frame, orthonormalised
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.model.stiefel import unit_rows
from multispike.noise.kinds import AUTO, Request, name_of
from multispike.noise.protocol import Noise
from multispike.simulation.choice import settled, treats_directions_alike
from multispike.simulation.keywords import OF_ONE_RUN, RunKeywords, spelled_out
from multispike.simulation.options import Options
from multispike.support.arrays import Array, finite_array
from multispike.support.resources import usable_threads
from multispike.support.validation import whole_number


@dataclass(frozen=True, eq=False)
class Schedule:
    """Run to `end` and sample at `times`, at every step, or else at both ends only.

    An `open_ended` run has a mere horizon, and finishes early if it can. It never
    goes beyond the time `budget`.
    """

    end: float
    times: Array | None = None
    every_step: bool = True
    open_ended: bool = False
    budget: float = math.inf
    states: bool = False  # whether each sample keeps the estimators too


@dataclass(frozen=True, eq=False)
class Problem:
    """One run, ready for `solve`.

    With `dataclasses.replace` you may change its `objective`. Its start, noise and schedule follow
    from the model, the seed and the options, so to change those, call `prepare` again.
    """

    model: Model
    seed: int
    options: Options
    objective: Objective
    noise: Noise  # it changes as it is used, so a problem serves one solve
    start: Array  # compact, unless the method needs true coordinates
    schedule: Schedule
    frame: Frame | None  # the place of the axes in N dimensions, if only the caller's arrays fix it
    made_for: tuple[Model, int, Options]

    def __post_init__(self) -> None:
        model, seed, options = self.made_for
        # Only `solve` reads these two.
        free: dict[str, Any] = {
            "tolerance": self.options.tolerance,
            "threshold": self.options.threshold,
        }
        for name, same in (
            ("model", self.model == model),
            ("seed", self.seed == seed),
            ("options", self.options is options or self.options == replace(options, **free)),
        ):
            if not same:
                raise ValueError(
                    f"a problem's start and noise were drawn for its {name}, so that cannot be "
                    f"replaced: call prepare again with the new {name}"
                )


@spelled_out
def prepare(model: Model, *, seed: int = 0, **keywords: Unpack[RunKeywords]) -> Problem:
    """Everything that `simulate` does before its first step. `solve` does the rest."""
    given: dict[str, Any] = dict(keywords)
    run = {name: given.pop(name, default) for name, (default, _) in OF_ONE_RUN.items()}
    tensor = given.pop("noise", AUTO)
    options = settled(model, Options.of(noise=name_of(tensor), **given))
    seed, objective, kind = whole_number("seed", seed), Objective.of(model), options.kind
    arrays = run["spikes"], run["start"], run["start_correlations"]
    start, frame = _starting_point(model, seed, *arrays)
    schedule = _schedule(model, options, objective.correlations(start), run["times"])
    schedule = replace(schedule, every_step=run["keep_path"], states=run["keep_states"])

    @functools.cache  # and late, since a tensor that cannot fit has the better error
    def placed() -> Frame:
        return frame or starts.start_frame(model, seed, None, None)

    compact = treats_directions_alike(model, options.method)
    request = Request(
        model=model,
        seed=seed,
        rows=start.shape[1],
        tolerance=options.noise_tolerance,
        memory_limit=options.memory_limit,
        random=options.method.random,
        rough=options.method.rough,
        frame=placed if compact else None,
        tensor=tensor,
        device=options.device,
        threads=usable_threads(run["threads"]),
    )
    noise = kind.make(request)
    if not compact:
        start, spikes = (
            placed().combine(widened(each))[:, : model.dimension]
            for each in (start, objective.spikes)
        )
        objective = replace(objective, spikes=spikes)
    made_for, frame = (model, seed, options), frame if kind.silent else None
    return Problem(*made_for, objective, noise, start, schedule, frame, made_for)


def _starting_point(
    model: Model,
    seed: int,
    spikes: ArrayLike | None,
    start: ArrayLike | None,
    correlations: ArrayLike | None,
) -> tuple[Array, Frame | None]:
    """The compact start, and its frame if the caller's arrays fix one."""
    if start is not None and correlations is not None:
        raise ValueError("start and start_correlations both fix the start: pass only one")
    if spikes is not None:
        spikes = unit_rows("spikes", spikes, model.dimension, model.rank, model.spike_overlaps)
    if start is not None:
        rows = unit_rows("start", start, model.dimension, model.estimators)
        frame = starts.start_frame(model, seed, spikes, rows)
        return orthonormalised(frame.coordinates(widened(rows))[:, : frame.size]), frame
    if correlations is None:
        compact = starts.uniform_start(model, seed)
    else:
        compact = starts.start_with(model, correlations)
    return compact, None if spikes is None else starts.start_frame(model, seed, spikes, None)


def _schedule(
    model: Model, options: Options, correlations: Array, times: ArrayLike | None
) -> Schedule:
    method, noise = options.method, options.noise
    if times is None:
        if options.t_end is not None:
            return Schedule(method.end(model, noise, options.t_end))
        natural = timescales.horizon(model, correlations, noisy=not options.kind.silent)
        horizon = method.horizon(model, noise, natural)
        if not method.ends_early:
            return Schedule(horizon)
        return Schedule(horizon, open_ended=True, budget=method.budget(model, noise))
    if options.t_end is not None:
        raise ValueError("t_end and times both fix the end of the run: pass only one")
    points = finite_array("times", times)
    if points.ndim != 1 or not points.size:
        raise ValueError(f"times must list at least one time, not have shape {points.shape}")
    if points[0] < 0 or (np.diff(points) < 0).any():
        raise ValueError("times must be non-negative and in increasing order: sort them")
    last = float(points[-1])
    if (end := method.end(model, noise, last)) < last * (1 - 1e-12):
        raise ValueError(f"{method.name} ends at t = {end:g}, before the last of times: drop those")
    return Schedule(last, points)
