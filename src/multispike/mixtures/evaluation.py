"""The loss, gradient and Hessian of a student, each with an estimate of its error."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from multispike.mixtures.clusters import Clusters, clusters
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.mixture import Mixture
from multispike.support.arrays import Array
from multispike.support.resources import require_memory

_TARGET = 1e-9
# Digits to try in turn, by the dimension of the lattice. Finer ones in three cost gigabytes.
_REFINEMENTS = {1: (14, 28, 56, 112), 2: (14, 28), 3: (8,)}


class Evaluation(tuple[float, Array]):
    """Unpacks as (loss, gradient), and says how they were integrated.

    `rule` is "lattice" (deterministic), "sobol" (sampled), or "chi2+sobol" (the χ² stand-in plus
    its sampled difference from KL). The errors are relative estimates.
    """

    rule: str
    error: float
    gradient_error: float

    @property
    def loss(self) -> float:
        return self[0]

    @property
    def gradient(self) -> Array:
        return self[1]


@dataclass(frozen=True, eq=False)
class Hessian:
    """The (nd, nd) `matrix` in the student means. `error` is relative to its Frobenius norm."""

    matrix: Array
    rule: str
    error: float

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype, copy=copy)


def loss_and_gradient(teacher: Mixture, student: Mixture) -> Evaluation:
    """KL(teacher ‖ student), and its (n, d) gradient in the student means."""
    return evaluate(clusters(teacher, student))


def evaluate(state: Clusters) -> Evaluation:
    def measure(landscape: Landscape) -> tuple[str, list[Array]]:
        slope = landscape.true_slope(landscape.start)
        return slope.rule, [np.array(slope.loss), landscape.lift(slope.gradient)]

    rule, (loss, gradient), errors = _refined(state, measure)
    result = Evaluation((float(loss), gradient))
    result.rule, (result.error, result.gradient_error) = rule, errors
    return result


def hessian(teacher: Mixture, student: Mixture) -> Hessian:
    state = clusters(teacher, student)
    size = state.offsets.size
    require_memory(f"a Hessian of {size} rows", 96 * size**2, "use fewer students or dimensions")
    rule, (matrix,), (error,) = _refined(
        state, lambda landscape: (landscape.rule.name, [landscape.hessian(landscape.start)])
    )
    return Hessian(matrix, rule, error)


def _refined(
    state: Clusters, measure: Callable[[Landscape], tuple[str, list[Array]]]
) -> tuple[str, list[Array], list[float]]:
    """Average over shifted or scrambled rules, refining until they agree or it costs too much."""
    probe = Landscape(state, 0)
    dimension = probe.start.teacher.dimension
    variants = range(2 if dimension in _REFINEMENTS else 4)
    for digits in _REFINEMENTS.get(dimension, (14 if probe.span < 3 else 6,)):
        rules, values = zip(*(measure(Landscape(state, digits, k)) for k in variants), strict=True)
        samples = [np.array(each) for each in zip(*values, strict=True)]
        means = [each.mean(axis=0) for each in samples]
        errors = [
            float(np.linalg.norm(each - mean)) / max(float(np.linalg.norm(mean)), math.ulp(0))
            for each, mean in zip(samples, means, strict=True)
        ]
        if max(errors) < _TARGET:
            break
    return rules[0], means, errors
