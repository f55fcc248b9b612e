"""Gradient descent, EM, and short steps mixed with Polyak steps."""

import math
from dataclasses import dataclass, replace

import numpy as np

from multispike.mixtures.clusters import Clusters, check_teacher, clusters
from multispike.mixtures.divergence import Slope
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.mixture import Mixture
from multispike.mixtures.record import Descent, Ending
from multispike.mixtures.reporting import Reporter
from multispike.support.arrays import Array
from multispike.support.validation import number_within, one_of, whole_number

DIGITS = 6  # any rule has its minimum in the right place, so a coarse one serves a descent
_TUBE_SLOPE = 0.3  # a step is long once ‖g_N‖ < 0.3‖g_T‖
_LONGEST_MOVE = 0.5
_PATIENCE = 400  # calls, or a quarter of those so far, without a gain of 0.1%
_WARM_UP = 200
_LIGHTEST = 1e-150  # a weight that can still be divided by


@dataclass(frozen=True)
class Method:
    per_student: bool  # divide each gradient by its own weight, as EM does, not by the largest
    polyak_factor: float  # 0 for short steps only


METHODS = {
    "gd": Method(per_student=False, polyak_factor=0),
    "em": Method(per_student=True, polyak_factor=0),
    "polyak": Method(per_student=False, polyak_factor=1),
    "accelerated": Method(per_student=True, polyak_factor=4),  # the loss grows at order 4
}


def descend(
    teacher: Mixture,
    student: Mixture,
    *,
    method: str = "polyak",
    target: float = 1e-20,
    max_calls: int = 10_000,
    update_weights: bool = False,
) -> Descent:
    """Minimise KL(teacher ‖ student) over the student's means.

    `method` is "gd", "em", "polyak" (the paper's) or "accelerated" (ours). Frozen weights that do
    not match the teacher's put a floor under the loss; `update_weights` gives them EM's update.
    """
    return _descend(clusters(teacher, student), method, target, max_calls, update_weights, 0)


def descend_from_random_start(
    teacher: Mixture,
    students: int,
    *,
    seed: int = 0,
    method: str = "accelerated",
    target: float = 1e-20,
    max_calls: int = 10_000,
    update_weights: bool = True,
) -> Descent:
    """Start at draws from the teacher, take 200 EM steps with weight updates, then `method`."""
    check_teacher(teacher)
    count = whole_number("students", students, len(teacher.weights))
    rng = np.random.default_rng(whole_number("seed", seed))
    owner = rng.choice(len(teacher.weights), count, p=teacher.weights)
    offsets = rng.standard_normal((count, teacher.dimension))
    state = Clusters(teacher, owner, offsets, np.full(count, 1 / count)).regrouped()
    return _descend(state, method, target, max_calls, update_weights, _WARM_UP)


def _descend(
    start: Clusters, method: str, target: float, max_calls: int, update_weights: bool, warm_up: int
) -> Descent:
    chosen = METHODS[one_of("method", method, METHODS)]
    target = number_within("target", target, 0, math.inf)
    max_calls = whole_number("max_calls", max_calls, 1)
    landscape = Landscape(start, DIGITS)
    state = best = landscape.start
    reporter, history = Reporter(landscape), []
    lowest = milestone = math.inf
    gained, stop = 0, Ending.BUDGET
    for call in range(max_calls):
        slope = landscape.slope(state)
        loss, its_rule = reporter.loss(state, slope)
        if loss < lowest:
            lowest, best, rule = loss, state, its_rule
        # Progress is judged on the frozen nodes, since fresh ones jitter from call to call.
        if slope.loss < 0.999 * milestone:
            milestone, gained = slope.loss, call
        stage = (METHODS["em"], True) if call < warm_up else (chosen, update_weights)
        following, long = step(state, slope, *stage)
        if long:
            reporter.forget()
        history.append((loss, long, state.owner, state.offsets, state.weights))
        if lowest <= target or call - gained > max(_PATIENCE, call / 4):
            stop = Ending.TARGET if lowest <= target else Ending.STALLED
            break
        state = following.regrouped()
    losses, long_steps, owners, coordinates, weights = map(np.array, zip(*history, strict=True))
    basis = landscape.lift(np.eye(state.teacher.dimension))
    return Descent(
        losses,
        long_steps,
        owners,
        coordinates,
        basis,
        weights,
        landscape.lift_state(best),
        stop,
        rule,
    )


def step(
    state: Clusters, slope: Slope, method: Method, update_weights: bool
) -> tuple[Clusters, bool]:
    """The next iterate, and whether the step was a long one."""
    if method.polyak_factor and _seems_in_tube(state, slope, method):
        return long_step(state, slope, method), True
    mass = np.maximum(slope.mass, _LIGHTEST)
    weights = mass / mass.sum() if update_weights else state.weights
    offsets = state.offsets - slope.gradient / _metric(state, slope, method)[:, None]
    return replace(state, offsets=offsets, weights=weights), False


def long_step(state: Clusters, slope: Slope, method: Method) -> Clusters:
    """The Polyak step −(L/‖g‖²)·g in the method's metric, times its factor, and capped."""
    direction = slope.gradient / _metric(state, slope, method)[:, None]
    polyak = slope.loss / float((slope.gradient * direction).sum())
    cap = _LONGEST_MOVE / np.linalg.norm(direction, axis=1).max()
    return state.at(state.offsets - min(method.polyak_factor * polyak, cap) * direction)


def _metric(state: Clusters, slope: Slope, method: Method) -> Array:
    """What each student's gradient is divided by."""
    if method.per_student:
        return np.maximum(slope.metric, _LIGHTEST)
    return np.full_like(state.weights, state.weights.max())


def _seems_in_tube(state: Clusters, slope: Slope, method: Method) -> bool:
    """The ravine is unknown during a run, so this is judged by the gradient's direction."""
    metric = _metric(state, slope, method)
    direction = slope.gradient / metric[:, None]
    averaging = state.averaging[state.membership.any(axis=1)]
    lengths = np.maximum(averaging**2 @ (1 / metric), math.ulp(0))
    normal = (np.square(averaging @ direction).sum(1) / lengths).sum()
    return bool(normal < _TUBE_SLOPE**2 * ((slope.gradient * direction).sum() - normal))
