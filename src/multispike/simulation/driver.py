"""`solve`: drive a method through a problem, recording its path until it stops."""

import math

from multispike.methods.protocol import Course, Stepper
from multispike.model.frame import orthonormalised
from multispike.model.starts import Stream, stream
from multispike.noise.stored import StoredNoise
from multispike.simulation.outcomes import Stop
from multispike.simulation.problem import Problem
from multispike.simulation.recording import Hits, Samples
from multispike.simulation.run import Run
from multispike.simulation.stopping import Stopping
from multispike.support.arrays import Array
from multispike.support.validation import Progress


def solve(problem: Problem, progress: Progress | None = None) -> Run:
    """`progress` is called every few steps with the time reached and the time to reach."""
    options, objective, noise = problem.options, problem.objective, problem.noise
    rng, accuracy = stream(problem.seed, Stream.METHOD), (options.tolerance, options.threshold)
    stepper = options.method.begin(
        Course(problem.model, objective, noise, problem.start, rng, *accuracy)
    )
    hits, samples = Hits(problem, stepper), Samples(problem, stepper)
    stop, final = _follow(problem, stepper, hits, samples, progress)
    path = samples.path()
    return Run(
        model=problem.model,
        seed=problem.seed,
        options=options,
        device=problem.device,
        start_correlations=objective.correlations(problem.start),
        times=path.times,
        correlations=path.correlations,
        risk=path.risk,
        hitting_times=hits.times,
        subspace_times=hits.subspace_times,
        estimate=_estimate(problem, final) if stepper.placed else None,
        stop=stop,
        constraint_error=path.constraint_error,
        evaluations=stepper.evaluations,
        passes=noise.passes,
        rows=noise.rows,
    )


def _follow(
    problem: Problem, stepper: Stepper, hits: Hits, samples: Samples, progress: Progress | None
) -> tuple[Stop, Array]:
    """Why the run stopped, and the columns at its end."""
    schedule, stopping = problem.schedule, Stopping(problem, stepper)
    due = [0.0] if schedule.times is None else schedule.times[::-1].tolist()
    every_step = schedule.every_step and schedule.times is None
    stepwise = every_step or bool(hits.groups)  # no kernel watches a subspace
    stop, end = Stop.END if schedule.end == 0 else None, 0.0

    def back(time: float) -> float:
        return min((stepper.time - time) / stepper.length, 1.0) if stepper.time > time else 0.0

    while True:
        while due and due[-1] <= stepper.time:
            time = due.pop()
            samples.add(time, stepper.interpolate(back(time)))
        if stop:
            break
        until = due[-1] if due else stopping.end
        stop = stopping.take_steps(until, 1) if stepwise else stopping.take_steps(until)
        end = min(stepper.time, stopping.end)
        # An open-ended run that stops for a reason in its last step keeps all of that step.
        end = end if stop in (Stop.END, Stop.HORIZON) else stepper.time
        hits.note(back(end))
        if every_step and not stop:
            samples.offer()
        if progress:
            progress(end, stopping.end)
    final = stepper.interpolate(back(end))
    if schedule.times is None and stepper.length:
        due = [end if schedule.open_ended else schedule.end]
    for time in due[::-1]:  # after a rest, these repeat it
        samples.add(time, final)
    return stop, final


def _estimate(problem: Problem, columns: Array) -> Array | None:
    if not problem.frame:
        return None
    stored, dimension = problem.noise, problem.model.dimension
    lift = stored.lift if isinstance(stored, StoredNoise) else problem.frame.combine
    return math.sqrt(dimension) * orthonormalised(lift(columns)[:, :dimension]).T
