"""The right-hand side of the flow, and linear solves with its Jacobian.

    dU/dt = F + U·B,    B = −A + S ∘ (UᵀU − I),    A = (UᵀF + FᵀU)/2.

F is the force and B the `mixing`. The term in S vanishes on the manifold. Without it the manifold
repels wherever A is negative. Its weights come from Gershgorin's bounds aⱼ = Aⱼⱼ − Σₖ≠ⱼ |Aⱼₖ|:

    Sⱼₖ = (aⱼ + aₖ − max(|aⱼ|, |aₖ|))/2.

The Jacobian J, with S held fixed: moving estimator j by δ changes the velocity of estimator k by

    Bₖⱼ·δ + tₖ·uⱼ + [k = j]·(Hⱼδ + Σₗ tₗ·uₗ),    tₖ = (Sⱼₖ·uₖ − Fₖ/2)·δ − uₖ·Hⱼδ/2.

Here tₖ is the change of Bⱼₖ, or half of it for k = j, and Hⱼ is the derivative of the force Fⱼ:

    Hⱼ = Σᵢ p(p−1)·λᵢμⱼ·mᵢⱼ^(p−2)·vᵢvᵢᵀ − μⱼ/√(MN)·∇²f(uⱼ).

The noise's Hessian ∇²f would cost tensor passes, so it is left out, but for what the gradients show
of it at order 2. An inexact J slows Newton's method and leaves its solution as it is. With
orthogonal spikes at order 3 and up, S makes J's stiff part triangular, so its diagonal serves.
"""

from typing import NamedTuple

import numpy as np

from multispike.kernels.compiler import allocating_kernel, inline, kernel
from multispike.kernels.geometry import (
    Terms,
    correlation,
    fill_force,
    fill_mixed,
    fill_symmetric,
)
from multispike.kernels.lanes import larger
from multispike.kernels.linear import (
    Index,
    add_product,
    copy_row,
    extend_frame,
    fill_overlaps,
    padded,
    power,
)
from multispike.support.arrays import Array

_SMALLEST_PIVOT = 0.5  # of I − γJ; beyond it a growing mode is left to the error test


class Motion(NamedTuple):
    velocity: Array
    force: Array
    mixing: Array  # velocity = force + mixing @ columns
    restoring: Array  # S, and in one more row Gershgorin's bounds: A is at least diag(bounds)

    @classmethod
    def held_in(cls, velocity: Array, force: Array) -> "Motion":
        size = len(force)
        return cls(velocity, force, np.zeros((size, size)), np.zeros((size + 1, size)))


def motion_at(columns: Array, gradient: Array, terms: Terms) -> Motion:
    motion = Motion.held_in(np.empty(columns.shape), np.empty(columns.shape))
    fill_motion(motion, columns, gradient, terms)
    return motion


@kernel
def fill_motion(motion: Motion, columns: Array, gradient: Array, terms: Terms) -> None:
    (velocity, force, mixing, restoring), size = motion, Index(len(columns))
    fill_force(force, columns, gradient, terms)
    fill_symmetric(mixing, columns, force, -1.0)
    fill_symmetric(restoring, columns, columns, 1.0)
    for j in range(size):
        bound = 0.0
        for k in range(size):
            bound -= mixing[j, j] if j == k else abs(mixing[j, k])
        restoring[size, j] = bound
    for j in range(size):
        for k in range(size):
            a, b, excess = restoring[size, j], restoring[size, k], restoring[j, k] - (j == k)
            restoring[j, k] = (a + b - larger(abs(a), abs(b))) / 2
            mixing[j, k] += restoring[j, k] * excess
    fill_mixed(velocity, force, mixing, columns)


@inline
def curvature(columns: Array, terms: Terms, spike: int, estimator: int) -> float:
    """The weight of vᵢvᵢᵀ in Hⱼ."""
    value = correlation(columns, terms, spike, estimator)
    return (terms.order - 1) * terms.couplings[spike, estimator] * power(value, terms.order - 2)


@kernel
def solve_diagonal(
    residual: Array, gamma: float, columns: Array, motion: Motion, terms: Terms
) -> None:
    """Overwrite `residual` with (I − γJ)⁻¹ of it, for the diagonal of J.

    That is Bⱼⱼ off the spikes' axes. On axis i it is the formula above, with spike i alone in Hⱼ.
    """
    for j in range(Index(len(columns))):
        pivot = larger(1 - gamma * motion.mixing[j, j], _SMALLEST_PIVOT)
        for i in range(Index(len(terms.couplings))):
            slope = curvature(columns, terms, i, j) * (terms.spikes[i, i] * terms.spikes[i, i])
            rate = slope + motion.mixing[j, j]
            for k in range(Index(len(columns))):
                m = columns[k, i]
                change = m * m * motion.restoring[j, k] - m * (motion.force[k, i] + m * slope) / 2
                rate += 2 * change if j == k else change
            residual[j, i] *= pivot / larger(1 - gamma * rate, _SMALLEST_PIVOT)
        copy_row(residual, j, residual, j, 1 / pivot)


@allocating_kernel
def coordinates(vectors: Array, basis: Array, span: int) -> Array:
    result = np.zeros((len(vectors), padded(span)))
    fill_overlaps(result, vectors, basis, 0, span, basis.shape[1])
    return result


@allocating_kernel
def solve_coupled(
    residual: Array, gamma: float, columns: Array, gradient: Array, motion: Motion, terms: Terms
) -> None:
    """The same with all of J on the span of the spikes and the estimators.

    At order 2, estimators with similar weights turn into each other at a rate that is a small
    difference of large entries. Overlapping spikes couple the estimators too.
    """
    rank, size, width = len(terms.couplings), len(columns), columns.shape[1]
    basis = np.zeros((rank + size, width))
    for i in range(rank):
        basis[i, i] = 1
    point = np.zeros((2 * size, padded(rank + size)))
    span = extend_frame(basis, rank, width, rank + size, columns, 1e-14, point)
    inside, force = coordinates(residual, basis, span), coordinates(motion.force, basis, span)
    noise = known_hessian(point[:size], coordinates(gradient, basis, span), span, terms.order)
    system = np.zeros((size * span, size * span + 1))
    hessian, turn = np.empty(span), np.empty(size)  # Hⱼδ, and then the whole bracket; t
    for j in range(size):
        for b in range(span):  # the response to moving estimator j along axis b
            for a in range(span):
                hessian[a] = -terms.noise_weights[j] * noise[a, b]
            for i in range(b, rank):
                slope = curvature(columns, terms, i, j) * terms.spikes[i, b]
                for a in range(i + 1):
                    hessian[a] += slope * terms.spikes[i, a]
            for k in range(size):
                turn[k] = motion.restoring[j, k] * point[k, b] - force[k, b] / 2
                for a in range(span):
                    turn[k] -= point[k, a] * hessian[a] / 2
            moved = j * span + b
            for k in range(size):
                system[k * span + b, moved] -= gamma * motion.mixing[k, j]
                for a in range(span):
                    system[k * span + a, moved] -= gamma * turn[k] * point[j, a]
                    hessian[a] += turn[k] * point[k, a]
            for a in range(span):
                system[j * span + a, moved] -= gamma * hessian[a]
            system[moved, moved] += 1
            system[moved, -1] = inside[j, b]
    eliminate(system)
    add_product(residual, -1.0, inside, basis, (0, span), (0, width))
    for j in range(size):
        copy_row(
            residual, j, residual, j, 1 / larger(1 - gamma * motion.mixing[j, j], _SMALLEST_PIVOT)
        )
        for b in range(span):
            inside[j, b] = system[j * span + b, -1]
    add_product(residual, 1.0, inside, basis, (0, span), (0, width))


@allocating_kernel
def known_hessian(point: Array, gradient: Array, span: int, order: int) -> Array:
    """What the gradients reveal of the noise's Hessian H: at order 2, they are H @ u."""
    hessian = np.zeros((span, span))
    for j in range(len(point) if order == 2 else 0):
        for k in range(len(point)):
            shared = 0.0
            for a in range(span):
                shared += point[j, a] * gradient[k, a]
            for a in range(span):
                for b in range(span):
                    hessian[a, b] -= shared * point[j, a] * point[k, b]
        for a in range(span):
            for b in range(span):
                hessian[a, b] += gradient[j, a] * point[j, b] + point[j, a] * gradient[j, b]
    return hessian


@allocating_kernel
def eliminate(system: Array) -> None:
    """Gaussian elimination with row pivots. The last column is the right side, and the result."""
    size = len(system)
    for k in range(size):
        best = k
        for row in range(k + 1, size):
            best = row if abs(system[row, k]) > abs(system[best, k]) else best
        for column in range(k, size + 1):
            system[k, column], system[best, column] = system[best, column], system[k, column]
        for row in range(k + 1, size):
            ratio = system[row, k] / system[k, k]
            for column in range(np.uintp(k + 1), np.uintp(size + 1)):
                system[row, column] -= ratio * system[k, column]
    for k in range(size - 1, -1, -1):
        system[k, size] /= system[k, k]
        for row in range(k):
            system[row, size] -= system[row, k] * system[k, size]
