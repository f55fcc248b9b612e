"""Random pairs of mixtures, and KL by plain Monte Carlo that shares no code with the library."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from multispike.mixtures import Mixture

KINDS = ("near", "middling", "stray", "light stray", "orphan", "light teacher")


def random_pair(seed, kind, dimension):
    rng = np.random.default_rng([seed, KINDS.index(kind), dimension])
    teachers = rng.integers(1 + (kind in KINDS[-2:]), 4 if dimension == 3 else 7)
    count = teachers + rng.integers(1, 7)
    centres = rng.uniform(1, 5) * rng.standard_normal((teachers, dimension)) / dimension**0.5
    owner, weights = np.arange(count) % teachers, rng.dirichlet(np.full(count, 1.5))
    lengths = rng.uniform(0.5, 1.5, count) * 10 ** rng.uniform(-3, -0.3)
    if kind == "middling":
        lengths = rng.uniform(0.5, 1.6, count)
    if "stray" in kind:
        lengths[teachers:] = rng.uniform(1.5, 8, count - teachers)
    if kind == "light stray":
        weights[teachers:] *= 10 ** rng.uniform(-9, -2)
    totals = np.bincount(owner, weights)
    if kind == "orphan":
        owner[owner == 0] = 1
    if kind == "light teacher":
        totals[0] *= 10 ** rng.uniform(-6, -1)
    offsets = rng.standard_normal((count, dimension))
    offsets *= (lengths / np.linalg.norm(offsets, axis=1))[:, None]
    student = Mixture(centres[owner] + offsets, weights / weights.sum())
    return Mixture(centres, totals / totals.sum()), student


class Truth(NamedTuple):
    loss: float
    loss_error: float  # one standard error, absolute
    gradient: np.ndarray
    gradient_error: float


def monte_carlo(teacher, student, draws):
    """E[δ − log(1 + δ)], from draws along the line from each student's teacher to twice as far."""
    rng = np.random.default_rng(1)
    homes = teacher.means[cdist(student.means, teacher.means).argmin(axis=1)]
    along = [homes + each * (student.means - homes) for each in (0.5, 1, 1.5, 2)]
    centres = np.vstack([teacher.means, *along])
    shares = np.r_[(teacher.weights + 1 / len(teacher.weights)) / 4, np.zeros(4 * len(homes))]
    shares[shares == 0] = 1 / (8 * len(homes))

    def terms(means, weights, points):
        return np.log(weights)[:, None] - cdist(means, points, "sqeuclidean") / 2

    losses, gradients = [], []
    for _ in range(20):
        points = rng.choice(centres, draws // 20, p=shares)
        points += rng.standard_normal(points.shape)
        parts = terms(student.means, student.weights, points)
        true, fitted = (
            logsumexp(terms(teacher.means, teacher.weights, points), 0),
            logsumexp(parts, 0),
        )
        weights = np.exp(true - logsumexp(terms(centres, shares, points), 0)) / len(points)
        delta = np.expm1(fitted - true)
        losses.append(weights @ (delta - (fitted - true)))
        # Two forms of the gradient, of which each student takes the less noisy.
        flows = np.exp(parts - fitted) * weights * np.array([delta, -np.ones_like(delta)])[:, None]
        gradients.append(flows @ points - flows.sum(2)[..., None] * student.means)
    noise = np.linalg.norm(np.std(gradients, axis=0, ddof=1), axis=2) / 20**0.5
    gradient = np.mean(gradients, axis=0)[noise.argmin(axis=0), range(len(homes))]
    loss_error = np.std(losses, ddof=1) / 20**0.5
    return Truth(np.mean(losses), loss_error, gradient, np.linalg.norm(noise.min(axis=0)))
