"""The test problems of the claims and the benchmarks."""

import math

import numpy as np

from multispike.mixtures.clusters import Clusters
from multispike.mixtures.mixture import Mixture


def instance(
    dimension: int, teachers: int, students: int, *, seed: int, gap: float = 4.0
) -> Clusters:
    """Teachers `gap` apart, on a simplex if it fits or else a line; matched weights; ‖u‖ ≈ 0.3."""
    rng = np.random.default_rng(seed)
    simplex, line = np.eye(teachers, dimension), np.outer(range(teachers), np.eye(1, dimension))
    centres = gap * (simplex / math.sqrt(2) if teachers <= dimension else line)
    owner, weights = np.arange(students) % teachers, rng.uniform(0.5, 1.5, students)
    weights /= weights.sum()
    offsets = min(0.3, gap / 8) * rng.standard_normal((students, dimension)) / math.sqrt(dimension)
    return Clusters(Mixture(centres, np.bincount(owner, weights)), owner, offsets, weights)
