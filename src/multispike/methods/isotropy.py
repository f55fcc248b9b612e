"""Whether a method treats all directions alike, found by trying it under a rotation.

Compact coordinates are right only for such a method. In them a spike is an axis, and any rule that
works coordinate by coordinate would find it at once.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from multispike.kernels.rows import widened
from multispike.methods.protocol import Course, Method, SolverError, Stepper
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.model.starts import uniform_start
from multispike.noise.protocol import Noise
from multispike.support.arrays import Array

_SPARE_AXES = 9
# Clipping may show only under a strong force, and a threshold only under a weak one.
_TRIALS = ((1.0, 200), (1e4, 3), (1e-4, 3))  # a factor on the force, and steps
_TOLERANCE = 1e-9  # of an adaptive solver, whose steps need not be isotropic
_ROUNDING, _SOLVER_ERROR = 1e-11, 1e-5
_JUMP = 1e3  # chaos parts two paths gradually, and a rule that sees the axes parts them at once
_known: dict[tuple[object, ...], bool] = {}


class _TurnedNoise(Noise):
    """A sum of powers of linear forms, in axes that are turned by an orthogonal matrix."""

    def __init__(self, order: int, turn: Array) -> None:
        self.dimension = self.rows = len(turn)
        self.order, self.turn, self.passes = order, turn, 0
        forms = np.random.default_rng(0).standard_normal((2 * self.rows, self.rows))
        self.forms = forms / math.sqrt(self.rows) @ turn

    def gradient(self, columns: Array) -> Array:
        values = columns[:, : self.rows] @ self.forms.T
        return widened(self.order * values ** (self.order - 1) @ self.forms)

    observe = gradient

    def draw_into(self, vector: Array, rng: np.random.Generator) -> None:
        vector[: self.rows] = rng.standard_normal(self.rows) @ self.turn


def is_isotropic(method: Method, model: Model) -> bool:
    """The trial runs once for each method and shape of model."""
    key = type(method), repr(method), model.order, model.rank, model.estimators
    if key not in _known:
        tiny = replace(model, dimension=model.rank + model.estimators + _SPARE_AXES)
        seen = [_follows_a_rotation(method, tiny, *each) for each in _TRIALS]
        _known[key] = True in seen and False not in seen
    return _known[key]


def _follows_a_rotation(method: Method, model: Model, strength: float, steps: int) -> bool | None:
    """None if the method could not take a step."""
    size, rank = model.dimension, model.rank
    turn = np.eye(size)  # the spikes keep their axes, as every method may assume
    turn[rank:, rank:] = np.linalg.qr(np.random.default_rng(1).normal(size=(size - rank,) * 2)).Q
    objective = Objective.of(model)
    # The noise must not vanish beside the signal, however many samples there are.
    noise_weights = np.maximum(objective.noise_weights, objective.couplings.max(0) / size)
    objective = replace(objective, noise_weights=noise_weights).scaled(
        signal=strength, noise=strength
    )
    start = widened(uniform_start(model, 0), size)[:, :size]

    def begun(axes: Array) -> Stepper:
        noise, rng = _TurnedNoise(model.order, axes), np.random.default_rng(2)
        return method.begin(Course(model, objective, noise, start @ axes, rng, _TOLERANCE, 1.0))

    error, follows = 0.0, None
    with suppress(SolverError, np.linalg.LinAlgError):  # the tiny model need not suit the method
        plain, turned = begun(np.eye(size)), begun(turn)
        for _ in range(steps):
            plain.step(math.inf)
            if not plain.smooth:
                turned.step(math.inf)
            while plain.smooth and turned.time < plain.time < math.inf:
                turned.step(math.inf)
            gap = plain.columns[:, :size] @ turn - turned.at(plain.time)[:, :size]
            before, error, follows = error, float(np.abs(gap).max()), True
            if error > (_SOLVER_ERROR if plain.smooth else _ROUNDING):
                return error < _JUMP * before
    return follows
