"""When a run's outcome is known, or it has had its chance. docs/model.md states the rules."""

import math

import numpy as np

from multispike.methods.protocol import Stepper
from multispike.model import timescales
from multispike.simulation.arrival import Arrival
from multispike.simulation.outcomes import Recovery, Stop, subspaces
from multispike.simulation.problem import Problem
from multispike.simulation.recording import Hits
from multispike.simulation.rest import Rest, is_trapped
from multispike.simulation.trust import LOST, Trust
from multispike.support.arrays import Array

_LOOK_STEPS = 8  # between two looks
_LOOKS = 32  # for each e-fold of the steps, once that is rarer and the steps do not lengthen
_LEAP = 0.25  # a step that is this share of the time so far is looked at too
_OVERTIME = 10  # times the horizon, to see the outcome of estimators that are near spikes
_RANDOM_OVERTIME = 2  # enough for a late arrival to settle, which a hovering one never will


class Stopping:
    """Looks at the path every few steps. Only an open-ended run ends for any reason but rest."""

    def __init__(self, problem: Problem, stepper: Stepper, hits: Hits) -> None:
        self.problem, self.stepper, self.hits = problem, stepper, hits
        options, schedule = problem.options, problem.schedule
        self.noisy, self.open_ended = options.kind.landscape, schedule.open_ended
        self.random, self.iterates = options.method.random, options.method.counts_iterations
        self.arrival, self.rest = Arrival(problem, hits), Rest(problem, stepper)
        self.trust = Trust(problem)
        self.noise_rates = problem.objective.noise_weights * math.sqrt(problem.model.dimension)
        self._fastest_noise = float(self.noise_rates.max())
        self._horizon, self._overtime = schedule.end, False
        self.end = min(schedule.end, schedule.budget)
        self.steps, self._next_look = 0, self._steps_between_looks(0)

    def take_steps(self, until: float, most: int) -> Stop | None:
        """Step on, at most to the next look, and note the hits. Why the run ends, if it does."""
        stepper = self.stepper
        if self.random and self.arrival.holding and self.hits.groups:
            most = 1  # no kernel watches a subspace
        steps, covered = stepper.take_steps(
            min(until, self.end), min(most, self._next_look - self.steps), _LEAP
        )
        self.steps += steps
        self.arrival.waited += covered
        self.rest.waited += covered
        over = stepper.time >= self.end
        self.hits.note(self.end)
        spent = self.open_ended and stepper.nearly_spent()
        if self.steps >= self._next_look:
            self._next_look = self.steps + self._steps_between_looks(self.steps)
        # Steps that lengthen quickly are a sign of rest, and would soon outrun the horizon.
        elif not (over or spent or (stepper.smooth and stepper.length > _LEAP * stepper.time)):
            return None
        stop = self._reason(over, spent) if self.open_ended else self._reason_by_the_end(over)
        if stop in (None, Stop.END):
            stop = self.trust.stop(min(stepper.time, self.end), stepper.columns) or stop
        if over and stop not in (Stop.END, Stop.HORIZON):
            self.hits.note(self.end if stop is None else stepper.time)
        return stop

    def _steps_between_looks(self, steps: int) -> int:
        # An odd number, lest a discrete method that alternates between two points seem to rest.
        return _LOOK_STEPS if self.stepper.smooth else (_LOOK_STEPS - 1 + steps // _LOOKS) | 1

    def _reason_by_the_end(self, over: bool) -> Stop | None:
        return Stop.END if over else Stop.STATIONARY if self._rests() else None

    def _reason(self, over: bool, spent: bool) -> Stop | None:
        problem, stepper = self.problem, self.stepper
        correlations = problem.objective.correlations(stepper.columns)
        if self.arrival.has_settled(correlations):
            return Stop.ARRIVED
        if self._rests():
            return Stop.STATIONARY
        if is_trapped(problem.objective, problem.options, correlations):
            return Stop.TRAPPED
        if spent or (over and self.end < self._horizon):
            return Stop.BUDGET
        if not over and self._fastest_noise * stepper.time <= timescales.LONGEST_NOISE_TIME:
            return None
        lost = self.noise_rates[self._nearness(correlations) < LOST].max(initial=0)
        # A run must not end as recovered on pairs that have not settled.
        unsettled = self._has_every_spike()
        if over and not self._overtime and (unsettled or (not self.random and not lost)):
            self._horizon *= _RANDOM_OVERTIME if self.random else _OVERTIME
            self._overtime = True
            self.end = min(self._horizon, problem.schedule.budget)
            return self._reason(True, spent) if stepper.time >= self.end else None
        lost_for_long = self.noisy and lost * stepper.time > timescales.LONGEST_NOISE_TIME
        if over or (lost_for_long and not self.iterates and not unsettled):
            return Stop.BUDGET if unsettled else Stop.HORIZON
        return None

    def _has_every_spike(self) -> bool:
        model, threshold = self.problem.model, self.problem.options.threshold
        correlations = self.problem.objective.correlations(self.stepper.at(self.end))
        return Recovery.of(model, correlations, threshold).count == model.rank

    def _nearness(self, correlations: Array) -> Array:
        """Of each estimator to the spikes. Those that share a subspace share its worst angle."""
        sizes = np.sqrt(np.square(correlations).sum(0))
        for group in subspaces(self.problem.model):
            sizes[group.estimators] = np.linalg.svdvals(correlations[:, group.estimators])[-1]
        return sizes

    def _rests(self) -> bool:
        return not self.random and self.rest.is_reached()
