"""The solver's formulas by themselves: their order, and the Jacobian that they use."""

import mpmath
import numpy as np
import pytest

from multispike.kernels import bdf
from multispike.kernels.flow import Motion, motion_at, solve_coupled, solve_diagonal
from multispike.kernels.geometry import Terms
from multispike.kernels.rows import widened


def terms_of(order, couplings, spikes):
    rank, size = np.shape(couplings)
    axes = np.zeros(rank, np.int64), np.arange(rank) + 1
    return Terms(order, np.array(couplings), np.ones(size), spikes, *axes)


def exact(axis, time):
    """The flow of one spike at order 2, with unit rate, from (0.6, 0.8)."""
    point = 0.6 * mpmath.exp(time), 0.8
    return point[axis] / mpmath.hypot(*point)


def error_after(steps, order, end=0.5):
    """With the controller held at one order and one length, from the exact Taylor polynomial."""
    length, terms = end / steps, terms_of(2, [[1.0]], np.ones((1, 1)))
    work, control = np.zeros((bdf.LAYERS, 8)), bdf.first_control(1e3, length)
    control["order"], control["last_order"], control["held"] = order, order, -steps
    for axis in range(2):
        series = mpmath.taylor(lambda x, axis=axis: exact(axis, x * length), 0, order)
        work[: order + 1, axis] = series
    work[bdf.FLOOR] = 1
    gradient, trial = np.zeros((1, 8)), work[bdf.TRIAL : bdf.TRIAL + 1]
    motion = Motion.held_in(np.zeros((1, 8)), np.zeros((1, 8)))
    bdf.predict(work, control)
    for _ in range(steps):
        assert bdf.advance(work, control, trial, gradient, motion, terms, None) == length
    return np.hypot(*(work[bdf.LAST, axis] - float(exact(axis, end)) for axis in range(2)))


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_halving_the_step_divides_the_error_as_the_order_says(order):
    coarse, fine = error_after(40, order), error_after(80, order)
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.15)


def differenced_jacobian(columns, terms):
    def velocity(point):
        return motion_at(point, np.zeros(point.shape), terms).velocity.ravel()

    moves = 1e-6 * np.eye(columns.size).reshape(-1, *columns.shape)
    return np.transpose([velocity(columns + d) - velocity(columns - d) for d in moves]) / 2e-6


@pytest.mark.parametrize("order", [2, 3])
def test_the_solves_invert_the_jacobian_or_its_diagonal(rng, order):
    columns, gamma = widened(np.linalg.qr(rng.standard_normal((6, 2))).Q.T), 0.05
    residual, gradient = rng.standard_normal(columns.shape), np.zeros(columns.shape)
    couplings, overlapping = [[3.0, 2.0], [1.5, 1.0]], np.array([[1, 0], [0.6, 0.8]])

    terms, solved = terms_of(order, couplings, overlapping), residual.copy()
    solve_coupled(solved, gamma, columns, gradient, motion_at(columns, gradient, terms), terms)
    system = np.eye(columns.size) - gamma * differenced_jacobian(columns, terms)
    span = np.linalg.qr(np.vstack([np.eye(2, 8), columns]).T).Q
    inside = np.kron(np.eye(2), span.T)
    np.testing.assert_allclose(inside @ system @ solved.ravel(), inside @ residual.ravel(), 1e-7)

    terms, solved = terms_of(order, couplings, np.eye(2)), residual.copy()
    solve_diagonal(solved, gamma, columns, motion_at(columns, gradient, terms), terms)
    pivots = 1 - gamma * differenced_jacobian(columns, terms).diagonal().reshape(columns.shape)
    np.testing.assert_allclose((pivots * solved)[:, :2], residual[:, :2], 1e-7)
