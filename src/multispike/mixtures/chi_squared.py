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
from multispike.mixtures.rules import Rule


def flattened(teacher: Mixture, span: int) -> Mixture:
    """A teacher that lies in the first `span` coordinates, without the others."""
    return Mixture(teacher.means[:, :span], teacher.weights)


def half_chi_squared(rule: Rule, flat_teacher: Mixture, state: Clusters) -> Slope:
    """`rule` integrates over `flat_teacher`."""
    span = flat_teacher.dimension
    flat = replace(state, teacher=flat_teacher, offsets=state.offsets[:, :span])
    across = state.offsets[:, span:]
    delta, logs = density_ratio(rule, flat, np.ones(len(across), bool))
    shares, gram = np.exp(logs), across @ across.T
    weighted, drift, rest = shares * rule.weights, across.T @ shares, exp_tail(gram)
    overlaps = weighted @ shares.T
    loss = rule.weights @ (delta**2 + np.square(drift).sum(0)) + (overlaps * rest).sum()
    flow = weighted * (delta + across @ drift + rest @ shares)
    pull = flow.sum(1)
    along = flow @ rule.nodes.T - pull[:, None] * flat.means
    gradient = np.hstack([along, weighted @ drift.T + overlaps * np.expm1(gram) @ across])
    # Both tend to EM's π − pull near the optimum, and damp the step of a student far out.
    metric = np.maximum(state.weights + pull, state.weights / 2)
    return Slope(float(loss) / 2, gradient, state.weights**2 / metric, metric, "chi2")
