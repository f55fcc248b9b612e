"""What a lost estimator feels: the mean-field dynamics of the spherical p-spin model.

In noise time, √N times the estimator's component along any fixed direction obeys

    dx = (−z·x + F)·dτ + √(2θ)·dB,    F(τ) = η(τ) + p(p−1)·∫ R(τ,s)·C(τ,s)^(p−2)·x(s)·ds,

where η is Gaussian with covariance p·C^(p−1), C and R are x's own correlation and response, and z
keeps C(τ,τ) = 1. The equations are due to Crisanti, Horner and Sommers, and to Cugliandolo and
Kurchan.

We solve them as they come out when the N-dimensional dynamics is stepped by the trapezoidal rule.
That is of second order, and C is a true covariance at any step. Being implicit, the steps may
lengthen as the estimator ages, so a noise time τ takes only about τ^(1/3) of them.
"""

import math
from dataclasses import dataclass

import numpy as np

from multispike.support.arrays import Array

_SETTLED, _MOST_ITERATIONS = 1e-11, 500
_JITTER = 1e-8  # η is smooth, so its covariance is singular to within `_SETTLED`


def curvature(order: int) -> float:
    """ω: the Hessian's eigenvalues fill a semicircle of radius 2ω, so the bath relaxes in 1/ω."""
    return math.sqrt(order * (order - 1))


@dataclass(frozen=True, eq=False)
class Bath:
    """The equation on a grid, where F = `field` @ (normal numbers) + `memory` @ x."""

    order: int
    temperature: float  # θ
    times: Array
    damping: Array  # z in the step that ends at each time
    correlation: Array
    response: Array  # [n, m]: of x at time n, to F at time m
    memory: Array
    field: Array

    def until(self, size: int) -> "Bath":
        """On its first times only."""
        square = (self.correlation, self.response, self.memory, self.field)
        lines = self.times[:size], self.damping[:size]
        return Bath(self.order, self.temperature, *lines, *(each[:size, :size] for each in square))

    @property
    def energies(self) -> Array:
        """H₀/N in the middle of each step. Itô's formula for the norm gives z = θ − p·H₀/N."""
        return (self.temperature - self.damping[1:]) / self.order


def solve_bath(order: int, temperature: float, times: Array) -> Bath:
    """Row by row, each by iteration to its fixed point."""
    size = len(times)
    correlation, damping = np.eye(size), np.zeros(size)
    response, memory = np.zeros((size, size)), np.zeros((size, size))
    # At the time before: F's covariance with each x, F's response, and η's covariance with each η.
    old_along, old_moved, old_field = np.zeros(1), np.ones(1), np.full(1, float(order))
    for n in range(1, size):
        half, past_c, past_r = (times[n] - times[n - 1]) / 2, correlation[:n, :n], response[:n, :n]
        c, r, own = past_c[-1], past_r[-1], past_r[-1, -1]  # `own` is R[n, n]
        for _ in range(_MOST_ITERATIONS):
            power = c ** (order - 2)
            field, kernel = order * power * c, order * (order - 1) * power * r
            instant = order * (order - 1) * own  # F[n] has this multiple of x[n]
            along, moved = past_r @ field + past_c @ kernel, kernel @ past_r
            # The step is (both − kept)·x[n] = kept·x[n−1] + v, with kept = 1 − z·half.
            v_along, v_moved = half * (old_along + along), half * (old_moved + moved)
            v_square = half * (
                v_along @ (memory[n - 1, :n] + kernel)
                + v_moved @ (old_field + field)
                + half * (field[-1] + order)
                + 4 * temperature
            )
            both = 2 - instant * half
            kept = (both**2 - v_square) / (2 * (both + v_along[-1]))  # keeps the norm at one
            guess, scale = c, 1 / (both - kept)
            c, r = scale * (kept * past_c[-1] + v_along), scale * (kept * past_r[-1] + v_moved)
            change, own = abs(half * scale / own - 1) if own else 1, half * scale
            if max(np.abs(c - guess).max(), change) < _SETTLED:
                break
        else:
            raise ArithmeticError(f"the mean-field step to noise time {times[n]:g} did not settle")
        correlation[n, :n] = correlation[:n, n] = c
        response[n, : n + 1], memory[n, : n + 1] = np.append(r, own), np.append(kernel, instant)
        old_field, damping[n] = np.append(field, order), (1 - kept) / half
        own_along = response[n, : n + 1] @ old_field + c @ kernel + instant
        old_along = np.append(along + instant * c, own_along)
        old_moved = np.append(moved + instant * r, 1 + instant * own)
    factor = np.linalg.cholesky(order * correlation ** (order - 1) + _JITTER * np.eye(size))
    return Bath(order, temperature, times, damping, correlation, response, memory, factor)
