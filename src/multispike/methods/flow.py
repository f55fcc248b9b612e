"""Step the flow with LSODA, on a state that widens as the noise takes axes into use."""

import math
from collections.abc import Callable

import numpy as np
from scipy.integrate import LSODA

from multispike.kernels.rows import widened
from multispike.model.objective import Dynamics, jacobian_diagonal
from multispike.noise.protocol import Noise
from multispike.support.arrays import Array

MOST_EVALUATIONS = 300_000
_WATCH_STEPS = 50
_UNRESOLVED_MOVE = 1000  # local tolerances


class SolverError(RuntimeError):
    """The solver cannot continue at the accuracy asked for. This says nothing about recovery."""


class _Outgrown(Exception):
    """The noise needs more axes than the solver's state has."""


class Solver:
    """Steps that depend on neither the end time nor what is observed, so paths share prefixes."""

    def __init__(self, dynamics: Dynamics, noise: Noise, start: Array, tolerance: float) -> None:
        self.dynamics, self.noise, self.tolerance = dynamics, noise, tolerance
        self.rank, self.time, self.steps, self.evaluations = len(start), 0.0, 0, 0
        self.rates = np.zeros((self.rank, self.rank + 1))
        self.columns = widened(start)
        gradient = noise.gradient(self.columns)
        push = dynamics.noise_weights[:, None] * gradient
        self._first_step = 4e-6 / (max(dynamics.couplings.max(), np.abs(push).max()) or 1.0)
        first_move = self._first_step * dynamics.velocity(self.columns, gradient, self.rates)
        self._scales = np.maximum(
            _correlation_scales(dynamics, self.correlations, push[:, : self.rank]),
            np.abs(first_move[:, : self.rank]),
        )
        self._watched_size = 0.0
        self._restart()

    @property
    def correlations(self) -> Array:
        """m at the current time, transposed like `columns`."""
        return self.columns[:, : self.rank]

    def step(self) -> None:
        if self.steps % _WATCH_STEPS == _WATCH_STEPS - 1:
            self._restart_if_stuck()
        previous, origin = self.time, self.columns
        self._advance()
        while self.time == previous:  # harmless in the short steps after a restart
            if self.columns.shape != origin.shape:
                origin = self.columns
            if self.distance_from(origin) > _UNRESOLVED_MOVE:
                raise SolverError(
                    f"time has outgrown float64: at t = {previous:.6g} the flow moves faster than "
                    "t can resolve. Lower the dimension or the order, start from larger "
                    "correlations, or end the run earlier"
                )
            self._advance()
        self.steps += 1

    def interpolant(self) -> Callable[[float], Array]:
        """The columns at any time within the last step."""
        polynomial, epoch = self._lsoda.dense_output(), self._epoch
        return lambda time: polynomial(time - epoch).reshape(self.rank, -1)

    def distance_from(self, columns: Array) -> float:
        """How far the state is from an earlier one, in units of the local error allowed."""
        if columns.shape != self.columns.shape:
            return math.inf
        allowed = self._floor + self.tolerance * np.abs(columns)
        return float((np.abs(self.columns - columns) / allowed).max())

    def _advance(self) -> None:
        try:
            failure = self._lsoda.step()
        except _Outgrown:
            self._restart()
            return
        self.time, self.columns = self._epoch + self._lsoda.t, self._lsoda.y.reshape(self.rank, -1)
        if self.evaluations > MOST_EVALUATIONS:
            failure = f"{MOST_EVALUATIONS} evaluations"
        if failure or not math.isfinite(self._lsoda.y.sum()):
            raise SolverError(
                f"the solver gave up at t = {self.time:.6g} ({failure or 'overflow'}): "
                f"shorten the run or raise tolerance (now {self.tolerance:g})"
            )

    def _restart_if_stuck(self) -> None:
        """LSODA can miss stiffness for good when the fast modes start at rest and its step lands
        on their stability limit. Starting from another step size gets it past that."""
        size, earlier = self._lsoda.step_size, self._watched_size
        self._watched_size = size
        if math.isclose(size, earlier, rel_tol=1e-6) and 0.4 < -size * self.rates.min() < 4:
            self._first_step *= 0.6
            self._restart()

    def _restart(self) -> None:
        """LSODA starts out explicit, so it needs a short step, and its own clock to take it."""
        spare = (
            32 * self.rank + min(self.noise.rows // 2, 64 * self.rank) if self.noise.passes else 0
        )
        self.columns = widened(self.columns, self.noise.rows + spare)
        magnitudes = self.noise.magnitudes(self.columns.shape[1])
        self._epoch, self._floor = self.time, np.tile(self.tolerance * magnitudes, (self.rank, 1))
        self._floor[:, : self.rank] *= self._scales
        self._lsoda = LSODA(
            self._velocity,
            0.0,
            self.columns.ravel(),
            math.inf,
            first_step=self._first_step,
            rtol=self.tolerance,
            atol=self._floor.ravel(),
            jac=self._jacobian,
            lband=0,
            uband=0,
        )

    def _velocity(self, _: float, state: Array) -> Array:
        columns = state.reshape(self.rank, -1)
        gradient = self.noise.gradient(columns)
        if self.noise.rows > columns.shape[1]:
            raise _Outgrown
        self.evaluations += 1
        return self.dynamics.velocity(columns, gradient, self.rates).ravel()

    def _jacobian(self, _: float, state: Array) -> Array:
        return jacobian_diagonal(self.rates, len(state) // self.rank).reshape(1, -1)


def _correlation_scales(dynamics: Dynamics, start: Array, push: Array) -> Array:
    """The size down to which each correlation is resolved in relative terms.

    A correlation that starts tiny must be resolved from there, or it arrives at the wrong time.
    A trapped one creeps towards zero until the noise's `push` holds it, or without noise for as
    long as float64 can count; if solver error took it across zero, it would seem to recover.
    """
    order = dynamics.order
    typical_push = np.sqrt(np.square(push).mean(1, keepdims=True))
    held = (typical_push / np.maximum(dynamics.couplings.T, 1e-150)) ** (1 / (order - 1))
    floor = np.maximum(held, 1e-16 ** (1 / max(order - 2, 1)))
    return np.clip(np.where(start == 0, floor, np.minimum(np.abs(start), floor)), 1e-150, 1.0)
