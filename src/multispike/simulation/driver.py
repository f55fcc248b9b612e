"""`solve`: drive a method through a problem, recording its path until it stops."""

import math
import sys

from multispike.methods.protocol import Course, Stepper
from multispike.model.frame import orthonormalised
from multispike.model.starts import Stream, stream
from multispike.simulation import trust
from multispike.simulation.outcomes import Stop
from multispike.simulation.problem import Problem
from multispike.simulation.recording import Hits, Samples
from multispike.simulation.rest import is_trapped
from multispike.simulation.run import Run
from multispike.simulation.stopping import Stopping
from multispike.support.arrays import Array
from multispike.support.validation import Progress

_ON_TIME = (None, Stop.END, Stop.HORIZON)


def solve(problem: Problem, progress: Progress | None = None) -> Run:
    """Run a problem from `prepare`, which serves once.

    `progress` is called every few steps with the time reached and the time to reach.
    """
    options, objective, noise = problem.options, problem.objective, problem.noise
    rng, accuracy = stream(problem.seed, Stream.METHOD), (options.tolerance, options.threshold)
    stepper = options.method.begin(
        Course(
            problem.model, objective, noise, problem.start, rng, *accuracy, problem.schedule.states
        )
    )
    hits, samples = Hits(problem, stepper), Samples(problem, stepper)
    stop, final = _follow(problem, stepper, hits, samples, progress)
    path = samples.path()
    trapped = stop is Stop.TRAPPED or is_trapped(objective, options, objective.correlations(final))
    return Run(
        model=problem.model,
        seed=problem.seed,
        options=options,
        device=noise.device,
        start_correlations=objective.correlations(problem.start),
        times=path.times,
        correlations=path.correlations,
        risk=path.risk,
        hitting_times=hits.times,
        subspace_times=hits.subspace_times,
        estimate=_estimate(problem, final) if stepper.placed else None,
        stop=stop,
        trapped=trapped,
        remedy=_remedy(problem, stepper) if stop is Stop.BUDGET else "",
        constraint_error=path.constraint_error,
        evaluations=stepper.evaluations,
        passes=noise.passes,
        rows=noise.rows,
        states=path.states,
    )


def _follow(
    problem: Problem, stepper: Stepper, hits: Hits, samples: Samples, progress: Progress | None
) -> tuple[Stop, Array]:
    """Why the run stopped, and the columns at its end."""
    schedule, stopping = problem.schedule, Stopping(problem, stepper, hits)
    pending = [0.0] if schedule.times is None else schedule.times[::-1].tolist()
    every_step = schedule.every_step and schedule.times is None
    pauses_to_sample = every_step and (schedule.states or not stepper.traced)
    stop, end = Stop.END if schedule.end == 0 else None, 0.0
    while True:
        while pending and pending[-1] <= stepper.time:
            time = pending.pop()
            samples.add(time, stepper.at(time))
        if stop:
            break
        most = samples.next_step - stopping.steps if pauses_to_sample else sys.maxsize
        most = sys.maxsize if stepper.coarse else 1 if hits.groups else most
        stop = stopping.take_steps(pending[-1] if pending else math.inf, most)
        # An open-ended run that stops for a reason in its last step keeps all of that step.
        end = min(stepper.time, stopping.end) if stop in _ON_TIME else stepper.time
        if every_step and not pauses_to_sample:
            samples.follow(stepper.trail())
        if every_step and not stop:
            samples.offer(stopping.steps)
        if progress:
            progress(end, stopping.end)
    final = stepper.at(end)
    if schedule.times is None and stepper.length:
        pending = [end if schedule.open_ended else schedule.end]
    for time in pending[::-1]:  # after a rest, these repeat it
        samples.add(time, final)
    return stop, final


def _remedy(problem: Problem, stepper: Stepper) -> str:
    """For whichever limit a default run has met."""
    options = problem.options
    if trust.Trust(problem).has_run_out(stepper.time, stepper.columns):
        return trust.REMEDY
    if problem.noise.nearly_spent():
        coarser = "" if options.method.random else "raise noise_tolerance, or "
        return f"{coarser}set t_end, and raise memory_limit if need be"
    return options.method.remedy(problem.model, options.noise)


def _estimate(problem: Problem, columns: Array) -> Array | None:
    rows = problem.frame.combine(columns) if problem.frame else problem.noise.lift(columns)
    if rows is None:
        return None
    dimension = problem.model.dimension
    return math.sqrt(dimension) * orthonormalised(rows[:, :dimension]).T
