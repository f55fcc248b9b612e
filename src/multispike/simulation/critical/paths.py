"""Independent copies of x = √N·m for one estimator, each followed until it blows up.

x obeys the bath's equation with the signal p·g·x^(p−1) added, where g = λ√c. Within a step of the
bath, the past's force is a straight line in time. What is left is a scalar equation, which we split
after Strang into a linear part and the signal. Both have closed forms, and the signal's gives the
time of a blow-up.
"""

import math

import numpy as np
from scipy.special import exprel

from multispike.simulation.critical.bath import Bath, curvature
from multispike.support.arrays import Array

PACE = 0.1  # a step, as a share of the time in which the process can change
MOST_STEPS = 1500  # the bath's work is cubic in them
LONGEST_NOISE_TIME = 10_000  # the paths' work is linear in it
_BLOCK = 12  # steps for which the older past's force is one matrix product
_MOST_HEATED = 16  # substeps for the sake of thermal kicks


def time_grid(order: int, strength: float, temperature: float, end: float, pace: float) -> Array:
    """Noise times from 0 until past `end`, or as far as the two limits allow.

    Steps grow geometrically from the time scale of the strongest signal. They then follow the
    estimator's age, since the Hessian's negative edge shrinks like τ^(−2/3), but never outgrow the
    time in which heat acts.
    """
    rate, times = curvature(order), [0.0]
    first = 1 / (rate + order * (order - 2) * strength)
    heated = 3 / order / (temperature + math.sqrt(temperature)) if temperature else math.inf
    while (now := times[-1]) < min(end, LONGEST_NOISE_TIME) and len(times) <= MOST_STEPS:
        times.append(now + pace * min(first + now, (1 + rate * now) ** (2 / 3) / rate, heated))
    return np.array(times)


class Paths:
    """Those that still matter. `labels` tells the caller which they are."""

    def __init__(
        self, bath: Bath, start: Array, strengths: Array, pace: float, rng: np.random.Generator
    ) -> None:
        self.bath, self.pace, self.rng, self.step = bath, pace, rng, 0
        self.labels, self.x = np.arange(len(start)), start
        self.rates = bath.order * (bath.order - 2) * strengths  # x lasts 1/(rate·x^(p−2)) alone
        self.strongest = float(strengths.max(initial=0))
        # As [time, x or normal number, path]. Single precision halves the cost of the memory.
        self.past = np.array([[start, rng.standard_normal(len(start))]], np.float32)
        self.force = bath.field[0, 0] * self.past[0, 1].astype(float)

    @property
    def time(self) -> float:
        """The noise time up to which every blow-up is known."""
        finished = self.step == len(self.bath.times) - 1 or not len(self.x)
        return math.inf if finished else float(self.bath.times[self.step])

    def keep(self, wanted: Array) -> None:
        self.labels, self.x = self.labels[wanted], self.x[wanted]
        self.rates, self.force = self.rates[wanted], self.force[wanted]
        self.past = self.past.compress(wanted, axis=2)

    def advance(self) -> Array:
        """A block of steps. Returns each path's noise time of blow-up in it, or infinity."""
        bath, count, known = self.bath, len(self.x), self.step + 1
        steps = range(known, min(known + _BLOCK, len(bath.times)))
        rows = slice(steps.start, steps.stop), slice(steps.stop)
        weights = np.stack([bath.memory[rows], bath.field[rows]], axis=2, dtype=np.float32)
        past = np.concatenate([self.past, np.zeros((len(steps), 2, count), np.float32)])
        past[known:, 1] = self.rng.standard_normal((len(steps), count), np.float32)
        forces = weights.reshape(len(steps), -1) @ past.reshape(-1, count)
        blown = np.full(count, math.inf)
        for row, n in enumerate(steps):
            self._cross(n, forces[row] + weights[row, known:n, 0] @ past[known:n, 0], blown)
            past[n, 0] = self.x
        self.past, self.step = past, steps[-1]
        return blown

    def _cross(self, n: int, coming: Array, blown: Array) -> None:
        """The step to time n, where F will be `coming` + `instant`·x."""
        bath, began, instant = self.bath, self.bath.times[n - 1], self.bath.memory[n, n]
        length, damping = bath.times[n] - began, bath.damping[n] - instant
        count = self._substeps(length)
        each = length / count
        kept, gain = math.exp(-damping * each), each * exprel(-damping * each)
        kick = math.sqrt(2 * bath.temperature * each * exprel(-2 * damping * each))
        push = gain * (self.force - instant * self.x)
        rise = (gain * coming - push) / count
        push += rise / 2
        self._grow(began, each / 2, blown)
        for done in range(1, count + 1):
            self.x = kept * self.x + push
            if kick:
                self.x += kick * self.rng.standard_normal(len(push), np.float32)
            self._grow(began + (done - 0.5) * each, each / 2 if done == count else each, blown)
            push += rise
        self.force = coming + instant * self.x

    def _substeps(self, length: float) -> int:
        """They resolve the bath's relaxation, and the time in which kicks reach a blow-up."""
        order, share = self.bath.order, 2 / self.bath.order
        escape = self.bath.temperature ** (1 - share) * (order * self.strongest) ** share
        heated = min(order * escape * length / self.pace, _MOST_HEATED)
        return math.ceil(max(curvature(order) * length / self.pace, heated))

    def _grow(self, began: float, length: float, blown: Array) -> None:
        """Under the signal alone. A path that blows up is noted, and goes on idly from zero."""
        power = self.bath.order - 2
        left = 1 - length * self.rates * self.x**power  # the share of its life that remains
        if left.min() <= 0:
            blowing = np.flatnonzero(left <= 0)
            blown[blowing] = np.minimum(blown[blowing], began + length / (1 - left[blowing]))
            left[blowing] = math.inf
        self.x = self.x / left ** (1 / power)
