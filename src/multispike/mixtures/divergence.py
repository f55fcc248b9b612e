"""The loss KL(p*‖p) and its derivatives on a fixed rule, without cancellation.

With δ = p/p* − 1 and responsibilities ψᵢ, and since E[δ] = 0,

    L = E[δ − log(1 + δ)],    gᵢ = E[δψᵢ(X − μᵢ)],    E[ψᵢ] = πᵢ − E[δψᵢ].

On any rule this loss is non-negative and zero at the optimum. The nodes do not cover a *stray*
student, one far from every teacher, so the weight that they miss is added to the loss, and its
gradient is the textbook −E[ψᵢ(X − μᵢ)].
"""

from typing import NamedTuple

import numpy as np

from multispike.mixtures.accurate import exact_product, exp_tail, log_tail
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.rules import Rule
from multispike.support.arrays import Array

STRAY_DISTANCE = 1.5
_LARGEST_EXPONENT = 600.0  # beyond this, the teacher's responsibility has underflowed to zero


class Slope(NamedTuple):
    loss: float
    gradient: Array  # (n, d), in the means
    mass: Array  # (n,): E[ψᵢ], the weights after an EM step
    metric: Array  # (n,): what an EM step divides the gradient by
    rule: str


def strays(state: Clusters) -> Array:
    return np.square(state.offsets).sum(1) > STRAY_DISTANCE**2


def density_ratio(rule: Rule, state: Clusters, near: Array) -> tuple[Array, Array]:
    """At each node, δ with the `near` students only, and the log of each one's share of p/p*."""
    teacher, offsets = state.teacher, state.offsets
    scales, squares = state.weights / teacher.weights[state.owner], np.square(offsets).sum(1)
    constants = (offsets * teacher.means[state.owner]).sum(1) + squares / 2
    exponents = offsets @ rule.nodes - constants[:, None]
    # Linear terms nearly cancel within a cluster, so they are summed before they meet the nodes.
    averaging = state.averaging * near
    drifts = exact_product(state.membership * near * state.weights, offsets)
    drifts /= teacher.weights[:, None]
    levels = state.excess - state.averaging @ ~near - averaging @ squares / 2
    clusters = drifts @ rule.nodes + (levels - (drifts * teacher.means).sum(1))[:, None]
    clusters += averaging @ exp_tail(np.minimum(exponents, _LARGEST_EXPONENT))
    exponents += rule.log_responsibilities[state.owner]
    exponents += np.log(scales)[:, None]
    return (rule.responsibilities * clusters).sum(0), exponents


def _integrands(rule: Rule, state: Clusters) -> tuple[Array, Array, Array, Array]:
    """At each node: the loss, δ, ψᵢ, and what multiplies X − μᵢ in gᵢ."""
    stray = strays(state)
    near_part, logs = density_ratio(rule, state, ~stray)
    top, stray_part = logs.max(axis=0), np.exp(logs[stray]).sum(0)
    posterior = np.exp(logs - top)
    total = posterior.sum(0)
    posterior /= total
    delta = near_part + stray_part
    moderate = log_tail(np.clip(delta, -0.5, 0.5))
    loss = np.where(np.abs(delta) < 0.5, moderate, delta - top - np.log(total))
    # A sampled rule can see more of a stray than there is, which must not make the loss negative.
    unseen = max(state.weights[stray].sum() - rule.weights @ stray_part, 0.0)
    flow = posterior * delta
    flow[stray] = -posterior[stray]
    return loss + unseen, delta, posterior, flow


def kullback_leibler(rule: Rule, state: Clusters, *, beyond_chi_squared: bool = False) -> Slope:
    """`beyond_chi_squared` leaves out χ²/2 from loss and gradient, for use as a control variate."""
    loss, delta, posterior, flow = _integrands(rule, state)
    stray, direct = strays(state), posterior @ rule.weights
    balanced = state.weights - flow @ rule.weights  # far more accurate, unless it cancels
    mass = np.where(stray | (balanced < state.weights / 2), direct, balanced)
    if beyond_chi_squared:
        loss, flow = loss - delta**2 / 2, -flow * delta
    flow *= rule.weights
    gradient = flow @ rule.nodes.T - flow.sum(1)[:, None] * state.means
    return Slope(float(rule.weights @ loss), gradient, mass, mass, rule.name)


def curvature(rule: Rule, state: Clusters) -> tuple[Array, Array]:
    """The (nd, nd) Hessian in the means, and E[ψᵢψⱼ], which it is in any further dimension."""
    _, _, posterior, flow = _integrands(rule, state)
    count, dimension = state.offsets.shape
    hessian = np.zeros((count, dimension, count, dimension))
    for first in range(0, len(rule.weights), 2**14):
        part = slice(first, first + 2**14)
        residuals, weights = rule.nodes[:, part] - state.means[:, :, None], rule.weights[part]
        scores = (residuals * posterior[:, None, part]).reshape(count * dimension, -1)
        hessian += (scores * weights @ scores.T).reshape(hessian.shape)
        for i, pull in enumerate(flow[:, part] * weights):
            hessian[i, :, i] += residuals[i] * pull @ residuals[i].T - pull.sum() * np.eye(
                dimension
            )
    return hessian.reshape(count * dimension, -1), posterior * rule.weights @ posterior.T
