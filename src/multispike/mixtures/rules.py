"""Nodes and positive weights for expectations under the teacher."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist, pdist
from scipy.special import log_softmax, logsumexp, ndtri, softmax
from scipy.stats import qmc

from multispike.mixtures.mixture import Mixture
from multispike.support.arrays import Array

LATTICE_DIMENSIONS = 3
_SOBOL_BITS = 11


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    nodes: Array  # (d, k)
    weights: Array  # (k,)
    log_responsibilities: Array  # (m, k): log γℓ
    responsibilities: Array

    @classmethod
    def on(cls, name: str, teacher: Mixture, nodes: Array, weights: Array) -> "Rule":
        logs = log_softmax(teacher.log_terms(nodes), axis=0)
        return cls(name, np.ascontiguousarray(nodes.T), weights, logs, np.exp(logs))


def lattice_spacing(teacher: Mixture, digits: float) -> float:
    """The spacing at which the trapezoid rule should give this many digits.

    Between teachers a gap g apart, responsibilities have poles π/g off the real axis, under a
    density of exp(−g²/8). That costs an error of about exp(−2π²/(g·spacing) − g²/8).
    """
    exponent, gaps = digits * math.log(10) + 3, pdist(teacher.means)
    sharpest = max(gaps * (exponent - gaps**2 / 8), default=0)
    return min(2 * math.pi**2 / max(sharpest, 1), math.pi / math.sqrt(exponent))


def lattice(teacher: Mixture, spacing: float, digits: float, shift: float = 0.0) -> Rule:
    """The trapezoid rule near the teachers, wide enough for `digits`, moved by `shift` spacings."""
    reach = math.sqrt(2 * digits * math.log(10)) + 2
    steps = np.arange(-math.ceil(reach / spacing) - 1, math.ceil(reach / spacing) + 2)
    cube = np.stack(np.meshgrid(*[steps] * teacher.dimension), -1).reshape(-1, teacher.dimension)
    parts = []
    for number, centre in enumerate(teacher.means):
        nodes = spacing * (np.round(centre / spacing) + cube + shift)
        inside = cdist(teacher.means[: number + 1], nodes) <= reach
        parts.append(nodes[inside[-1] & ~inside[:-1].any(axis=0)])
    nodes = np.vstack(parts)
    return Rule.on("lattice", teacher, nodes, softmax(logsumexp(teacher.log_terms(nodes), axis=0)))


def sobol(teacher: Mixture, scramble: int = 0) -> Rule:
    """One mirrored, scrambled Sobol cloud around each teacher."""
    cube = qmc.Sobol(teacher.dimension, rng=scramble).random_base2(_SOBOL_BITS)
    cloud = ndtri(cube + 2.0**-31)
    cloud = np.vstack([cloud, -cloud])
    nodes = np.vstack([centre + cloud for centre in teacher.means])
    return Rule.on("sobol", teacher, nodes, np.repeat(teacher.weights / len(cloud), len(cloud)))


def rule_for(teacher: Mixture, digits: float, variant: int = 0) -> Rule:
    """A lattice where one is affordable, else Sobol nodes. Variants differ by their error alone."""
    if teacher.dimension > LATTICE_DIMENSIONS:
        return sobol(teacher, variant)
    return lattice(
        teacher, lattice_spacing(teacher, digits), digits, (0, 1 / 2, 1 / 4, 3 / 4)[variant]
    )
