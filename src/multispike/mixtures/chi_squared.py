"""χ²/2, which equals KL·(1 + O(√KL)) and has a closed form off the teachers' span.

Let vᵢ be the offsets off the span, G their Gram matrix, and δ and bᵢ the density ratio and student
i's share of it within the span. With an entrywise exponential,

    χ² = E[δ² + ‖Σ bᵢvᵢ‖² + bᵀ(exp G − 1 − G)b].

It grows like exp(‖v‖²), so it is only for students near their teachers.
"""

from dataclasses import replace

import numpy as np

from multispike.mixtures.accurate import exp_tail
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.divergence import Slope, density_ratio
from multispike.mixtures.mixture import Mixture
from multispike.mixtures.rules import Quadrature
from multispike.mixtures.strays import distances
from multispike.support.arrays import Array

_COVERED_DISTANCE = 2.0  # further out, nodes around the teachers miss the peak of p²/p*


def flattened(teacher: Mixture, span: int) -> Mixture:
    """A teacher that lies in the first `span` coordinates, without the others."""
    return Mixture(teacher.means[:, :span], teacher.weights)


def half_chi_squared(nodes: Quadrature, state: Clusters, near: Array | None = None) -> Slope:
    """Of all students, or the `near` ones. `nodes` span the first axes, which hold the teachers."""
    near = np.ones(len(state.weights), bool) if near is None else near
    span = nodes.teacher.dimension
    flat = replace(state, teacher=nodes.teacher, offsets=state.offsets[:, :span])
    across = state.offsets[:, span:] * near[:, None]
    gram = across @ across.T
    rest, loss, cubic = exp_tail(gram), 0.0, 0.0
    pull, gradient = np.zeros(len(near)), np.zeros_like(state.offsets)
    for rule in nodes:
        delta, logs = density_ratio(rule, flat, near)
        logs[~near] = -np.inf
        shares = np.exp(logs)
        weighted, drift, coupled = shares * rule.weights, across.T @ shares, rest @ shares
        squares = delta**2 + np.square(drift).sum(0) + (shares * coupled).sum(0)
        loss += float(rule.weights @ squares) / 2
        cubic += float(rule.weights @ (squares * np.sqrt(np.abs(squares))))
        flow = weighted * (delta + across @ drift + coupled)
        pull += flow.sum(1)
        gradient[:, :span] += flow @ rule.nodes.T
        gradient[:, span:] += weighted @ drift.T + weighted @ shares.T * np.expm1(gram) @ across
    gradient[:, :span] -= pull[:, None] * flat.means
    # Both tend to EM's π − pull near the optimum, and damp the step of a student far out.
    metric = np.maximum(state.weights + pull, state.weights / 2)
    doubt = cubic + _tails(state, near)
    return Slope(loss, gradient, state.weights**2 / metric, metric, "chi2", doubt)


def _tails(state: Clusters, near: Array) -> float:
    """What single students add to E[δ³]/3, the first term by which χ²/2 exceeds KL.

    The rest of that term is at most about E[s³], with s² the mean of δ² off the span.
    """
    lengths, weights = distances(state)[near], state.weights[near]
    scales = weights / state.teacher.weights[state.owner[near]]
    growth = np.expm1(lengths**2)
    unseen = weights * scales * growth * (lengths > _COVERED_DISTANCE)
    return float((weights * scales**2 * growth**3).sum() / 3 + unseen.sum() / 2)
