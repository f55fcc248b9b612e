"""Whether a run can go no further: at a minimum, or trapped behind the equator."""

import math

import numpy as np

from multispike.kernels.flow import motion_at
from multispike.kernels.rows import widened
from multispike.methods.protocol import Stepper
from multispike.model import timescales
from multispike.model.objective import Objective
from multispike.simulation.options import Options
from multispike.simulation.outcomes import CHANCE, ON_SPIKE, matching
from multispike.simulation.problem import Problem
from multispike.support.arrays import Array

_RESTING = 30  # relaxation times
_STILL = 30  # tolerances
_SMALLEST_RADIUS = 3e-6  # float32 gradients keep a state from resting more exactly
_RESOLVED = 0.1  # ε times a noise time, up to which recall follows a lost estimator
_HOME = 0.9999  # a correlation whose transition is over
_MARGIN = 100  # by which a term must beat another, for the other not to matter


class Rest:
    """Detects a minimum.

    A slow saddle is told apart by its weak forces: an estimator only counts as still once the
    force on it has had time to carry it many times across the sphere.
    """

    def __init__(self, problem: Problem, stepper: Stepper) -> None:
        self.problem, self.stepper = problem, stepper
        self.radius = max(_STILL * problem.options.tolerance, _SMALLEST_RADIUS)
        self.anchor, self.waited, self.rate, self.rested = stepper.columns.copy(), 0.0, 0.0, 0.0
        # Looks within one relaxation time of each other add nothing, and a transition has many.
        objective, root = problem.objective, math.sqrt(problem.model.dimension)
        quickest = float(max(objective.couplings.max(), root * objective.noise_weights.max()))
        self._gap = 1 / quickest if stepper.smooth and quickest else 0.0

    def is_reached(self) -> bool:
        if self.waited < self._gap:
            return False
        columns, waited, self.waited = self.stepper.columns, self.waited, 0.0
        if self.anchor.shape != columns.shape:
            self.anchor = widened(self.anchor, columns.shape[1])[:, : columns.shape[1]]
        if max(np.add.reduce(np.square(columns - self.anchor), 1).tolist()) > self.radius**2:
            self.anchor, self.rate, self.rested = columns.copy(), 0.0, 0.0
            return False
        # A force that has only just grown must not be credited with the wait before.
        earlier, self.rate = self.rate, self._slowest_rate(columns)
        self.rested += waited * min(earlier, self.rate)
        return (self.rate == math.inf or self.rested > _RESTING) and not self._recall_holds_it()

    def _recall_holds_it(self) -> bool:
        """A lost estimator slows like one over its noise time, and truly rests at about N^(2/3).
        If recall's error ε comes into play before that, a rest is recall's doing."""
        model, options, objective = self.problem.model, self.problem.options, self.problem.objective
        coarse = options.noise_tolerance * model.dimension ** (2 / 3) > _RESOLVED
        if not (coarse and options.kind.landscape):
            return False
        nearest = np.abs(objective.correlations(self.stepper.columns)).max(0)
        lost = nearest < min(CHANCE * model.typical_correlation, ON_SPIKE)
        return bool(objective.noise_weights[lost].any())

    def _slowest_rate(self, columns: Array) -> float:
        model, gradient = self.problem.model, self.stepper.noise_gradient(columns)
        if self.problem.options.method.counts_iterations:
            return timescales.iteration_rate(model)
        objective = self.problem.objective
        forces = np.abs((motion_at(columns, gradient, objective.terms).force * columns).sum(1))
        # A force that has underflowed is not absent.
        pulled = ((objective.couplings != 0) & (objective.correlations(columns) != 0)).any(0)
        slowest = float(forces[pulled | (forces > 0)].min(initial=math.inf))
        return min(slowest, timescales.slowest_sorting(model)) if model.order == 2 else slowest


def is_trapped(objective: Objective, options: Options, correlations: Array) -> bool:
    """Whether the noiseless flow can bring no other pair, because all point away at odd order.

    With c = pλμ, a free correlation m < 0 creeps towards zero under its pull c·m^(p−1), and while
    all are negative the constraint pushes each away from zero. Only a pair that is still arriving
    can push one across, or a spike that overlaps another.
    """
    method, order, couplings = options.method, objective.order, objective.couplings
    if order % 2 == 0 or not options.kind.silent or not method.descends:
        return False
    if np.tril(objective.spikes, -1).any() or (couplings < 0).any():
        return False
    home = matching(order, correlations, _HOME)
    spikes, estimators = taken = tuple(np.array(home, int).reshape(-1, 2).T)
    sizes, free = np.abs(correlations), np.zeros(couplings.shape, bool)
    free[couplings.any(1)] = True
    sizes[taken] = free[spikes] = free[:, estimators] = 0
    pulled = free & (couplings > 0)
    if not pulled.any() or (correlations[free] >= 0).any() or 2 * sizes.max() > options.threshold:
        return False
    # A pair that has arrived pushes through its row and column. Those die out at its own rate.
    rates = couplings * sizes ** (order - 2)
    pushes = (sizes[:, estimators] * couplings[taken]) @ sizes[spikes]
    outpaced = _MARGIN * rates.max() < couplings[taken].min(initial=math.inf)
    return bool(outpaced and (_MARGIN * pushes <= rates * sizes)[pulled].all())
