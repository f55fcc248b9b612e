"""The default instance, and textbook formulas to hold the library's against."""

import numpy as np
from scipy.special import logsumexp, softmax

from multispike.mixtures.clusters import Clusters
from multispike.mixtures.instances import instance
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.rules import Rule
from multispike.paper.claims.lab import Lab
from multispike.support.arrays import Array

SLOPE_ALLOWANCE = 0.05


def default_landscape(lab: Lab, digits: float = 12) -> Landscape:
    """(d, m, n) = (2, 3, 9), with teachers 4 apart."""
    return Landscape(instance(2, 3, 9, seed=lab.seed()), digits)


def textbook(rule: Rule, state: Clusters) -> tuple[float, Array]:
    """E[log(p*/p)] and −E[ψᵢ(X − μᵢ)]."""
    true, terms = (each.log_terms(rule.nodes.T) for each in (state.teacher, state.student))
    loss = rule.weights @ (logsumexp(true, axis=0) - logsumexp(terms, axis=0))
    posterior = softmax(terms, axis=0) * rule.weights
    return float(loss), posterior.sum(1)[:, None] * state.means - posterior @ rule.nodes.T


def tangential(state: Clusters, vectors: Array, averaging: Array | None = None) -> Array:
    """The orthogonal projection onto the kernel of the averaging map."""
    rows = state.averaging if averaging is None else averaging
    return vectors - np.linalg.pinv(rows) @ rows @ vectors


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors)
