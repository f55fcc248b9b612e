"""Follow the flow: sample the path, locate hitting times and decide when to stop."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.optimize import brentq

from multispike.kernels.linear import overlaps
from multispike.methods.flow import Solver
from multispike.model.objective import Dynamics
from multispike.noise.protocol import Noise
from multispike.support.arrays import Array
from multispike.support.validation import Progress

_SETTLING = 10  # relaxation times
_STILL_STEPS = 100
_STILL_RADIUS = 10  # local tolerances


class Stop(StrEnum):
    END = "end"  # reached the time asked for
    HORIZON = "horizon"  # reached the default horizon
    ARRIVED = "arrived"  # every estimator has found a spike and settled there
    STATIONARY = "stationary"  # at a minimum; later times repeat it


@dataclass(frozen=True)
class Schedule:
    """Run to `end` and sample at `times`, at every solver step, or else at both ends only.

    An `open_ended` run has a mere horizon, and finishes early if it can.
    """

    end: float
    times: Array | None = None
    every_step: bool = True
    open_ended: bool = False


@dataclass(frozen=True)
class Path:
    times: Array
    correlations: Array
    risk: Array
    hitting_times: Array
    stop: Stop
    final_columns: Array
    constraint_error: float
    evaluations: int


def follow(
    dynamics: Dynamics,
    noise: Noise,
    start: Array,
    schedule: Schedule,
    *,
    tolerance: float,
    threshold: float,
    progress: Progress | None = None,
) -> Path:
    """Integrate from `start`, whose orthonormal rows are the estimators in compact coordinates."""
    solver = Solver(dynamics, noise, start, tolerance)
    samples, stillness = _Samples(noise, dynamics.order), _Stillness(solver)
    hits = np.where(np.abs(solver.correlations) >= threshold, 0.0, math.inf)
    end, stop = schedule.end, Stop.HORIZON if schedule.open_ended else Stop.END
    due = [0.0] if schedule.times is None else schedule.times[::-1].tolist()
    while due and due[-1] == 0:
        samples.add(due.pop(), solver.columns)
    arriving = bool(np.isfinite(hits).any())
    while solver.time < end:
        if arriving and schedule.open_ended and stop is not Stop.ARRIVED:
            settled = _settled_by(solver, threshold)
            end, stop = (settled, Stop.ARRIVED) if settled else (end, stop)
        previous = solver.time
        solver.step()
        if progress:
            progress(solver.time, end)
        arriving = _locate_hits(solver, previous, threshold, hits)
        if due and due[-1] <= solver.time:
            columns_at = solver.interpolant()
            while due and due[-1] <= solver.time:
                samples.add(due[-1], columns_at(due.pop()))
        if schedule.times is None:
            if solver.time >= end:
                samples.add(end, solver.interpolant()(end))
            elif schedule.every_step:
                samples.add(solver.time, solver.columns)
        if solver.time < end and stillness.reached():
            stop, end = Stop.STATIONARY, solver.time if schedule.open_ended else end
            for time in due[::-1] or [end]:
                if schedule.times is not None or time > samples.times[-1]:
                    samples.add(time, solver.columns)
            break
    correlations, noise_values, constraint_error = samples.on_manifold()
    return Path(
        times=np.array(samples.times),
        correlations=correlations,
        risk=dynamics.risk(correlations, noise_values),
        hitting_times=np.where(hits <= end, hits, math.inf).T,
        stop=stop,
        final_columns=samples.last,
        constraint_error=constraint_error,
        evaluations=solver.evaluations,
    )


def _locate_hits(solver: Solver, previous: float, threshold: float, hits: Array) -> bool:
    """Note when correlations first reached the threshold in the last step; say if any did."""
    fresh = (np.abs(solver.correlations) >= threshold) & (hits == math.inf)
    if not fresh.any():
        return False
    columns_at = solver.interpolant()

    def excess(time: float, pair: tuple[int, int]) -> float:
        return abs(columns_at(time)[pair]) - threshold

    for j, i in np.argwhere(fresh):
        early = excess(previous, (j, i)) >= 0  # the interpolant meets the last step only nearly
        hits[j, i] = previous if early else brentq(excess, previous, solver.time, ((j, i),), 1e-300)
    return True


def _settled_by(solver: Solver, threshold: float) -> float | None:
    """When the estimators will have settled, if all that can move have found a spike."""
    couplings, sizes = solver.dynamics.couplings, np.abs(solver.correlations)
    moving = np.flatnonzero(couplings.any(axis=0))
    rates = couplings[sizes[moving].argmax(axis=1), moving]
    # At order 2 a wrong pairing is only a saddle, so arriving is not the end.
    if solver.dynamics.order == 2 or not rates.size or not rates.all():
        return None
    if (sizes[moving].max(axis=1) < threshold).any():
        return None
    return solver.time + _SETTLING / rates.min()


class _Stillness:
    """Detects a minimum, where the missing Hessian of the noise keeps the steps short.

    A slow saddle is told apart by its weak forces: an estimator only counts as still once the
    force on it has had time to carry it many times across the sphere.
    """

    def __init__(self, solver: Solver) -> None:
        self.solver, self.anchor, self.since = solver, solver.columns, solver.time

    def reached(self) -> bool:
        solver = self.solver
        if solver.steps % _STILL_STEPS:
            return False
        if solver.distance_from(self.anchor) > _STILL_RADIUS:
            self.anchor, self.since = solver.columns, solver.time
            return False
        forces = np.abs(solver.rates[:, -1])
        return bool((forces[forces > 0] * (solver.time - self.since) > _SETTLING).all())


class _Samples:
    def __init__(self, noise: Noise, order: int) -> None:
        self.noise, self.order = noise, order
        self.times: list[float] = []
        self._parts: list[tuple[Array, Array, Array]] = []

    def add(self, time: float, columns: Array) -> None:
        rank, self.last = len(columns), columns
        pull = overlaps(columns, self.noise.observe(columns), rank)
        self.times.append(time)
        self._parts.append((columns[:, :rank].copy(), pull, overlaps(columns, columns, rank)))

    def on_manifold(self) -> tuple[Array, Array, float]:
        """Correlations and f for unit estimators, and the largest entry of |UᵀU − I|."""
        tops, pulls, grams = map(np.array, zip(*self._parts, strict=True))
        rank = tops.shape[1]
        norms = np.sqrt(grams.diagonal(axis1=1, axis2=2))
        values = pulls.diagonal(axis1=1, axis2=2) / (self.order * norms**self.order)  # Euler
        error = float(np.abs(grams[..., :rank] - np.eye(rank)).max())
        return np.ascontiguousarray((tops / norms[..., None]).mT), values, error
