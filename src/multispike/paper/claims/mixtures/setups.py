"""The default instance, points around its ravine, and textbook formulas."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp, softmax

from multispike.mixtures.clusters import Clusters
from multispike.mixtures.instances import instance
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.ravine import onto_ravine
from multispike.mixtures.rules import Rule
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.verdict import Prediction
from multispike.support.arrays import Array

SLOPE_ALLOWANCE = 0.05


def at_least(exponent: float) -> Prediction:
    return Prediction(low=exponent - SLOPE_ALLOWANCE)


def default_landscape(lab: Lab, digits: float = 12) -> Landscape:
    """(d, m, n) = (2, 3, 9), with teachers 4 apart."""
    return Landscape(instance(2, 3, 9, seed=lab.stream("instance").seed()), digits)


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


def tangents(lab: Lab, state: Clusters, count: int) -> list[Array]:
    """Random unit directions along the ravine."""
    draws = lab.stream("tangents").rng.standard_normal((count, *state.offsets.shape))
    return [unit(tangential(state, each)) for each in draws]


def normal(state: Clusters) -> Array:
    """The unit direction across the ravine in which the instance starts."""
    return unit(state.offsets - tangential(state, state.offsets))


def on_ravine(landscape: Landscape, offsets: Array) -> Clusters:
    return onto_ravine(landscape, landscape.start.at(offsets))


def tilted(state: Clusters, mismatch: float) -> Clusters:
    """Weight moves from the second cluster to the first, so that Δ = |mismatch|."""
    true = state.teacher.weights
    shift = mismatch * np.array([1, -1, 0]) * true[:2].min() / true
    return replace(state, weights=state.weights * (1 + shift[state.owner]))
