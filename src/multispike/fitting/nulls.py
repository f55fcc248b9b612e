"""A noise floor from a caller's tensors of the noise alone."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from multispike.fitting.floors import FALSE_ALARMS
from multispike.fitting.refinement import refine, rough
from multispike.fitting.residual import Residual, Spikes
from multispike.fitting.search import thorough_search
from multispike.support.arrays import Array

FEWEST_NULLS = 10  # noise outdoes all of n null tensors once in n + 1 times


class NullFloor:
    """What one more spike gains when the spikes so far are planted in each null tensor.

    Uneven noise is often largest along the spikes themselves, where their fit absorbs it. The null
    tensors' own largest weights would therefore hide weaker spikes.
    """

    source = "null"

    def __init__(self, nulls: list[Array], whole: Residual, rng: np.random.Generator) -> None:
        self.nulls, self.whole, self.rng = nulls, whole, rng
        self.known: dict[int, float] = {}
        self.longest = 0.0  # the largest squared length of a null tensor
        self(1, whole.taken.missed, whole.taken)  # reads them all, so that a bad one fails early

    def __call__(self, rank: int, missed: float, before: Spikes) -> float:
        if len(before) not in self.known:
            peaks = np.array([self._peak(null, before) for null in self.nulls])
            self.known[len(before)] = _prediction_bound(peaks)
        return self.known[len(before)]

    def most_missed(self, rank: int) -> float:
        return 4 * self.longest

    def _peak(self, null: Array, before: Spikes) -> float:
        device, tensor = "cpu" if self.whole.device == "cpu" else "auto", self.whole.tensor
        noise = Residual.of("a null tensor", null[None], device, tensor.threads)
        ratio = noise.tensor.scale / tensor.scale
        self.longest = max(self.longest, ratio**2 * noise.tensor.square)
        planted = noise.minus(Spikes(before.rows, -before.weights / ratio, 0.0))
        planted = replace(planted, taken=replace(planted.taken, missed=planted.powers[0]))
        fewer = refine(planted, before.rows, most=100)
        row, weight = thorough_search(planted.minus(fewer), self.rng)
        more = rough(planted, np.vstack([fewer.rows, row]))
        return ratio * math.sqrt(max(fewer.missed - more.missed, weight**2))


def _prediction_bound(peaks: Array) -> float:
    """The largest of the peaks, or a log-normal bound on the next one if that is higher."""
    logs, count = np.log(np.maximum(peaks, np.finfo(float).tiny)), len(peaks)
    margin = -special.stdtrit(count - 1, FALSE_ALARMS) * math.sqrt(1 + 1 / count)
    return math.exp(max(logs.max(), logs.mean() + margin * logs.std(ddof=1)))
