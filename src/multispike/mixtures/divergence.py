"""The loss KL(p*‖p) and its derivatives on a fixed rule, without cancellation.

With δ = p/p* − 1 and responsibilities ψᵢ, and since E[δ] = 0,

    L = E[δ − log(1 + δ)],    gᵢ = E[δψᵢ(X − μᵢ)],    E[ψᵢ] = πᵢ − E[δψᵢ].

On any rule this loss is non-negative and zero at the optimum. Nodes around the teachers do not
cover a *stray* student, one far from every teacher, so the weight that they miss is added to the
loss, and its gradient is the textbook −E[ψᵢ(X − μᵢ)].
"""

import math
from typing import NamedTuple

import numpy as np

from multispike.mixtures.accurate import exact_product, exp_tail, log_tail
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.rules import Quadrature, Rule
from multispike.mixtures.strays import depths, lost, strays
from multispike.support.arrays import Array

_LARGEST_EXPONENT = 600.0  # beyond this, the teacher's responsibility has underflowed to zero


class Slope(NamedTuple):
    loss: float
    gradient: Array  # (n, d), in the means
    mass: Array  # (n,): E[ψᵢ], the weights after an EM step
    metric: Array  # (n,): what an EM step divides the gradient by
    rule: str
    doubt: float  # roughly how far `loss` may be from KL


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


def _integrands(rule: Rule, state: Clusters, textbook: Array) -> tuple[Array, Array, Array, Array]:
    """At each node: the loss, each stray's share of p/p*, ψᵢ, and the factor of X − μᵢ in gᵢ."""
    stray = strays(state)
    near_part, logs = density_ratio(rule, state, ~stray)
    top, shares = logs.max(axis=0), np.exp(logs[stray])
    logs -= top
    posterior = np.exp(logs, out=logs)
    total = posterior.sum(0)
    posterior /= total
    delta = near_part + shares.sum(0)
    moderate = log_tail(np.clip(delta, -0.5, 0.5))
    loss = np.where(np.abs(delta) < 0.5, moderate, delta - top - np.log(total))
    flow = posterior * delta
    flow[textbook] = -posterior[textbook]
    return loss, shares, posterior, flow


def kullback_leibler(nodes: Quadrature, state: Clusters, *, covered: bool = False) -> Slope:
    """`covered` says that the nodes lie around the state's `landmarks` as well as its teachers."""
    textbook = uncovered = stray = strays(state)
    if covered:
        textbook, uncovered = stray & (depths(state) > 0), lost(state)
    loss, missed, moment = 0.0, state.weights * stray, np.zeros_like(state.offsets)
    direct, pull = np.zeros((2, len(stray)))
    for rule in nodes:
        losses, shares, posterior, flow = _integrands(rule, state, textbook)
        loss += float(rule.weights @ losses)
        missed[stray] -= shares @ rule.weights
        direct += posterior @ rule.weights
        pull += flow @ rule.weights
        moment += flow @ (rule.nodes * rule.weights).T
    # A sampled rule can see more of a stray than there is, which must not make the loss negative.
    loss += max(float(missed[uncovered].sum()), 0.0)
    # Missed weight counts in full only where it outweighs the teacher.
    doubt = float(np.abs(missed).sum()) if nodes.name == "lattice" else math.inf
    balanced = state.weights - pull  # far more accurate, unless it cancels
    mass = np.where(textbook | (balanced < state.weights / 2), direct, balanced)
    return Slope(loss, moment - pull[:, None] * state.means, mass, mass, nodes.name, doubt)


def curvature(nodes: Quadrature, state: Clusters) -> tuple[Array, Array]:
    """The (nd, nd) Hessian in the means, and E[ψᵢψⱼ], which it is in any further dimension."""
    count, dimension = state.offsets.shape
    hessian, beyond = np.zeros((count, dimension, count, dimension)), np.zeros((count, count))
    for rule in nodes:
        _, _, posterior, flow = _integrands(rule, state, strays(state))
        residuals = rule.nodes - state.means[:, :, None]
        scores = (residuals * posterior[:, None]).reshape(count * dimension, -1)
        hessian += (scores * rule.weights @ scores.T).reshape(hessian.shape)
        beyond += posterior * rule.weights @ posterior.T
        for i, (pull, residual) in enumerate(zip(flow * rule.weights, residuals, strict=True)):
            hessian[i, :, i] += residual * pull @ residual.T - pull.sum() * np.eye(dimension)
    return hessian.reshape(count * dimension, -1), beyond
