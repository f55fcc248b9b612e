"""The straightforward lazy simulator, which keeps its features as explicit tensor powers.

This was the project's feasibility study. It stays as the peer of the lazy benchmarks, since we know
of no other simulator of this kind. It has a fixed number of rows, and validates nothing.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.integrate import LSODA

Array = NDArray[Any]


def monomial_count(variables: int, degree: int) -> int:
    return math.comb(variables + degree - 1, degree)


@numba.njit(inline="always")
def advance(index: Array) -> None:
    """Step a non-increasing multi-index to its successor: 000, 100, 110, 111, 200, ..."""
    a = len(index) - 1
    while a > 0 and index[a] == index[a - 1]:
        index[a] = 0
        a -= 1
    index[a] += 1


@numba.njit
def monomial_weights(count: int, degree: int) -> Array:
    """Square root of the multinomial coefficient of each of the first `count` monomials."""
    weights, index = np.empty(count), np.zeros(degree, np.int64)
    for s in range(count):
        orderings, repeats = 1.0, 1
        for a in range(1, degree):
            repeats = repeats + 1 if index[a] == index[a - 1] else 1
            orderings *= (a + 1) / repeats
        weights[s] = math.sqrt(orderings)
        advance(index)
    return weights


@functools.cache
def weights_up_to(variables: int, degree: int) -> Array:
    return monomial_weights(monomial_count(variables, degree), degree)


@numba.njit
def monomial_values(x: Array, weights: Array, degree: int) -> Array:
    """Orthonormal coordinates of the tensor power of each row of `x`."""
    values, index = np.empty((len(x), len(weights))), np.zeros(degree, np.int64)
    for s in range(len(weights)):
        for c in range(len(x)):
            values[c, s] = weights[s]
            for i in index:
                values[c, s] *= x[c, i]
        advance(index)
    return values


@numba.njit(fastmath=True)
def form_gradient(coefficients: Array, order: int, x: Array) -> Array:
    """Gradient of a packed form at each row of `x`, in one pass over the coefficients."""
    gradient, head, at = np.zeros_like(x), np.zeros(order - 1, np.int64), 0
    while head[0] < x.shape[1]:
        fibre = coefficients[at : at + head[-1] + 1]
        for c in range(len(x)):
            point, out = x[c], gradient[c]
            weight, dot = x.dtype.type(1), x.dtype.type(0)
            for i in head:
                weight *= point[i]
            for k in range(len(fibre)):
                dot += fibre[k] * point[k]
                out[k] += fibre[k] * weight
            for a in range(order - 1):
                rest = dot
                for b in range(order - 1):
                    if b != a:
                        rest *= point[head[b]]
                out[head[a]] += rest
        at += len(fibre)
        advance(head)
    return gradient


class LazyNoise:
    """Draws only the part of the tensor that the queries touch, to within `tolerance`."""

    def __init__(
        self, dimension: int, order: int, start: Array, rng: np.random.Generator, tolerance: float
    ) -> None:
        self.dimension, self.order, self.rng, self.tolerance = dimension, order, rng, tolerance
        rows = len(start)
        self.used_axes = int(np.flatnonzero(start.any(axis=1))[-1]) + 1
        self.basis = np.zeros((0, rows))  # Q
        self.core = np.zeros(0)  # C
        self.features = np.zeros((0, 0))  # F
        self.responses = np.zeros((rows, 0))  # B

    def gradient(self, u: Array) -> Array:
        x = self.cover(u.T, lambda: self.basis, self.add_direction)
        degree = self.order - 1
        powers = monomial_values(x, weights_up_to(len(self.basis), degree), degree)
        loads = self.cover(powers, lambda: self.features, self.add_feature)
        inside = form_gradient(self.core, self.order, x) @ self.basis
        return inside.T + math.sqrt(self.order) * self.responses @ loads.T

    def cover(
        self, vectors: Array, frame: Callable[[], Array], extend: Callable[[Array], None]
    ) -> Array:
        """Extend an orthonormal frame until it spans `vectors`; return their coordinates."""
        while True:
            rows = frame()
            coordinates = vectors @ rows.T
            missed = (vectors**2).sum(1) - (coordinates**2).sum(1)
            outside = missed > self.tolerance**2
            if not outside.any():
                return coordinates
            first = outside.argmax()  # not the farthest: columns tie, and rounding would choose
            residual = vectors[first] - coordinates[first] @ rows
            residual -= (rows @ residual) @ rows
            extend(residual / np.linalg.norm(residual))

    def add_direction(self, q: Array) -> None:
        size, old = len(self.basis) + 1, self.features.shape[1]
        known = q @ self.responses
        draws = self.rng.standard_normal(monomial_count(size, self.order - 1))
        draws[:old] += (known - self.features @ draws[:old]) @ self.features
        weights = weights_up_to(-(-size // 32) * 32, self.order)[len(self.core) :][: len(draws)]
        self.core = np.concatenate([self.core, draws * weights])
        self.responses -= np.outer(q, known)
        self.features = np.pad(self.features, ((0, 0), (0, len(draws) - old)))
        self.basis = np.vstack([self.basis, q])

    def add_feature(self, feature: Array) -> None:
        response = np.zeros(len(self.responses))
        response[: self.used_axes] = self.rng.standard_normal(self.used_axes)
        if self.used_axes < self.dimension:
            unused = self.dimension - self.used_axes
            response[self.used_axes] = math.sqrt(self.rng.chisquare(unused))
            self.used_axes += 1
        response -= (self.basis @ response) @ self.basis
        self.features = np.vstack([self.features, feature])
        self.responses = np.column_stack([self.responses, response])


def polar(z: Array) -> Array:
    left, _, right = np.linalg.svd(z, full_matrices=False)
    return left @ right


def compact_uniform_start(dimension: int, rank: int, rows: int, rng: np.random.Generator) -> Array:
    """A uniform Stiefel point, rotated about the spikes so that only 2r rows are non-zero."""
    z = np.zeros((rows, rank))
    z[:rank] = rng.standard_normal((rank, rank))
    z[rank : 2 * rank] = np.triu(rng.standard_normal((rank, rank)), 1)
    z[rank : 2 * rank] += np.diag(np.sqrt(rng.chisquare(dimension - rank - np.arange(rank))))
    z[: 2 * rank] = polar(z[: 2 * rank])
    return z


def flow(
    noise: LazyNoise, start: Array, snrs: Array, order: int, dimension: int, samples: float,
    times: Array, tolerance: float = 1e-5,
) -> tuple[Array, int]:  # fmt: skip
    """Return the correlations at `times` and the number of noise gradients used."""
    rows, r = start.shape
    coupling, width = order * np.outer(snrs, snrs), r * r - 1
    multiplier = np.zeros((r, r))

    def velocity(_: float, y: Array) -> Array:
        u = y.reshape(rows, r)
        force = noise.gradient(u) * (-snrs / math.sqrt(samples * dimension))
        force[:r] += coupling * u[:r] ** (order - 1)
        multiplier[:] = (u.T @ force + force.T @ u) / 2
        pull = max(0, -2 * np.linalg.eigvalsh(multiplier)[0])  # else the manifold repels
        return (force - u @ (multiplier + pull * (u.T @ u - np.eye(r)))).ravel()

    def banded_jacobian(_: float, y: Array) -> Array:
        m, band = y[: r * r].reshape(r, r), np.zeros((2 * width + 1, rows * r))
        for i, j in np.ndindex(r, r):
            band[width + i - j, r * r + j :: r] = -multiplier[j, i]
        dm = np.eye(r * r).reshape(-1, r, r)
        dforce = (order - 1) * coupling * m ** (order - 2) * dm
        dgram = dm.mT @ (coupling * m ** (order - 1)) + m.T @ dforce
        top = (dforce - dm @ multiplier - m @ (dgram + dgram.mT) / 2).reshape(r * r, -1).T
        row, column = np.indices(top.shape)
        band[width + row - column, column] = top
        return band

    atol = np.full((rows, r), tolerance / math.sqrt(dimension))
    atol[r:] = tolerance  # compact coordinates are of order one
    solver = LSODA(
        velocity, 0, start.ravel(), math.inf, first_step=1e-3 / coupling.max(), rtol=tolerance,
        atol=atol.ravel(), jac=banded_jacobian, lband=width, uband=width,
    )  # fmt: skip
    path = []
    for t in times:  # the steps never depend on the times asked for
        while solver.t <= t:
            solver.step()
        path.append(solver.dense_output()(t)[: r * r])
    return np.reshape(path, (-1, r, r)), solver.nfev
