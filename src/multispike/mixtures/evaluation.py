"""The loss, gradient and Hessian of a student, each with an estimate of its error."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from multispike.mixtures import rules
from multispike.mixtures.clusters import Clusters, clusters
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.mixture import Mixture
from multispike.mixtures.replicates import Effort, Mean, lattice_variants
from multispike.support.arrays import Array
from multispike.support.resources import require_memory

_TARGET = 1e-9
# Digits to try in turn, by the dimension of the lattice. Finer ones in three take minutes.
_REFINEMENTS = {1: (14, 28, 56, 112), 2: (14, 28), 3: (8,)}


class Evaluation(tuple[float, Array]):
    """Unpacks as (loss, gradient), and says how they were integrated.

    `rule` is "lattice" (deterministic), "sobol" (sampled), or "chi2+sobol" (the χ² stand-in plus
    its sampled difference from KL). The errors are relative, and meant as upper bounds.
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
    state = clusters(teacher, student)
    effort = Effort(loss_error=0.005, gradient_error=0.03, bits=9, shifts=lattice_variants(state))
    for landscape in _refinements(state):
        rule, loss, gradient = landscape.true_slope(landscape.start, effort)
        if max(loss.error, gradient.error) < _TARGET:
            break
    result = Evaluation((float(loss.value), landscape.lift(gradient.value)))
    result.rule, result.error, result.gradient_error = rule, loss.error, gradient.error
    return result


def hessian(teacher: Mixture, student: Mixture) -> Hessian:
    """The Hessian of KL(teacher ‖ student) in the student means."""
    state = clusters(teacher, student)
    size = state.offsets.size
    require_memory(f"a Hessian of {size} rows", 96 * size**2, "use fewer students or dimensions")
    for landscape in _refinements(state):
        start = landscape.start
        variants = range(rules.VARIANTS if landscape.sampled else lattice_variants(start))
        nodes = (rules.quadrature(start.teacher, landscape.digits, each) for each in variants)
        mean = Mean.of([landscape.hessian(start, each) for each in nodes])
        if mean.error < _TARGET:
            break
    return Hessian(mean.value, landscape.nodes.name, mean.error)


def _refinements(state: Clusters) -> Iterator[Landscape]:
    """Ever finer lattices. A sampled landscape has just one, for the teachers' span."""
    probe = Landscape(state, 0)
    for digits in _REFINEMENTS.get(probe.start.teacher.dimension, (14 if probe.span < 3 else 6,)):
        yield Landscape(state, digits)
