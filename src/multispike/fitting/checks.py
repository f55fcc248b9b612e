"""Whether a residual looks like the noise that the floor assumes: Gaussian, and even.

Each check objects only to a departure that could raise the noise's largest weight, and only if it
is beyond chance and large enough to matter (the first term of each limit).
"""

import functools
import math

import numpy as np
from scipy import special

from multispike.fitting.floors import rounding_floor
from multispike.fitting.residual import Residual
from multispike.support.arrays import Array

_SIGMAS, _WARY_SIGMAS = 3.0, 2.5
_NEAR = 3.0  # floors: how far uneven noise can raise its spikes without being plainly uneven
# In squared floors, for each spike; and the extra for each but the first, per share in the trace.
# Pilots chose them so that third moments of 100 samples at N = 4 to 10 raise false alarms under 5%.
_BEYOND_TRACE, _FURTHER = 0.56, 2.5


class Checks:
    """The checks of one residual. Limits allow for the share of the noise that spikes have `used`.

    They are tighter if every spike is near the `floor`, since less would then explain them all.
    """

    def __init__(self, residual: Residual, floor: float) -> None:
        self.weights = np.abs(residual.taken.weights) / (floor or 1)
        self.floor = floor
        self.wary = bool(residual.taken) and self.weights.max() < _NEAR
        self.sigmas = _WARY_SIGMAS if self.wary else _SIGMAS
        self.chance = special.ndtr(-self.sigmas)
        self.residual, self.size = residual, residual.dimension
        self.freedom = residual.freedom(len(residual.taken))
        self.used = residual.freedom(0) / max(self.freedom, 1) - 1
        self.ranks = residual.unfolding.sample

    @functools.cached_property
    def objection(self) -> str:
        """How the residual differs from such noise, or "" if it does not."""
        if self.freedom <= 0 or self.residual.powers[0] <= rounding_floor(self.residual.taken) ** 2:
            return ""
        if self._scales_differ():
            return "its size differs from feature to feature"
        if self._tails_are_heavy():
            return "it has heavy tails or outliers"
        if self._trace_is_large() or self._trace_rivals_spikes():
            return "it is too large where indices repeat, as in a moment that is not a cumulant"
        if self._grows_along_spikes():
            return "it is larger along the spikes, as the sampling noise of a moment is"
        if self._directions_differ():
            return "it is larger in some directions than in others"
        if self.wary and len(self.weights) > 2 and self.used > 0.1 and self.weights.min() < 1.5:
            return "many spikes fade into it without a gap, as those of sampling noise do"
        return ""

    @property
    def unevenness(self) -> float:
        """The squared length of the unfolding's Gram matrix, less its mean and chance's part."""
        mean = self.residual.powers[0] / self.size
        return (self._spread - self._chance_spread) * self.size * mean**2

    @functools.cached_property
    def _gram(self) -> Array:
        """Of an even sample of the unfolding's columns, with eigenvalues of mean one."""
        gram = self.residual.sampled_gram()
        return gram * (self.size / np.trace(gram)) if gram.any() else gram

    @property
    def _spread(self) -> float:
        """The variance of the eigenvalues: John's statistic for sphericity."""
        return float(np.vdot(self._gram, self._gram)) / self.size - 1

    @property
    def _chance_spread(self) -> float:
        return (self.size + 1) / self._columns

    @property
    def _columns(self) -> float:
        return len(self.ranks) / (1 + self.used)

    def _scales_differ(self) -> bool:
        chance = special.chdtri(self._columns, self.chance / self.size) / self._columns
        return self._gram.diagonal().max() > (0.1 + chance) * (1 + self.used)

    def _tails_are_heavy(self) -> bool:
        second, fourth = self.residual.powers
        kurtosis = self.freedom * fourth / second**2
        return kurtosis > 3.25 + self.sigmas * math.sqrt(24 / self.freedom)

    def _trace_is_large(self) -> bool:
        trace = self.residual.trace
        variances = self.residual.unfolding.trace[1] * self.residual.powers[0] / self.freedom
        count = (trace.size + self.size) / 2
        if np.mean(trace**2 / variances) > 0.25 + special.chdtri(count, self.chance) / count:
            return True
        # A spike that mimics such a term leaves the rest of it along its own trace.
        own = self.residual.taken.trace(self.residual.order)
        # Entries off the diagonal of a matrix come in equal pairs.
        pairs = 1 if len(own) == 1 else 2 - np.eye(self.size)
        return bool(
            np.vdot(trace, own) > self.sigmas * math.sqrt(np.sum(pairs * variances * own**2))
        )

    def _trace_rivals_spikes(self) -> bool:
        """At odd order, a moment's noise has a term such as v⊗I, with N parameters like a spike.
        Weak spikes must explain clearly more of the tensor than such a term would."""
        if not self.wary or self.residual.order % 2 == 0:
            return False
        asymmetry, expected = _asymmetry(self.residual)
        if asymmetry > expected / 2:
            return False  # a moment is symmetric
        trace, variances = self.residual.unfolding.trace
        lead = (
            self.residual.tensor.square - self.residual.taken.missed - np.sum(trace**2 / variances)
        )
        share, count = 1 / variances.mean(), len(self.weights)  # of a spike, in such a term
        needed = count * min(_BEYOND_TRACE, 0.9 * (1 - share)) + (count - 1) * _FURTHER * share
        return bool(lead < needed * self.floor**2)

    def _grows_along_spikes(self) -> bool:
        rows, order = self.residual.taken.rows, self.residual.order
        # Each spike's own fit empties N of the coordinates that its direction sees.
        room = 1 - (order + (order - 1) * (self.size - 1)) / self.residual.unfolding.columns
        columns = max(room * len(self.ranks), 1)
        chance = special.chdtri(columns, self.chance / max(len(rows), 1)) / columns
        seen = (rows @ self._gram * rows).sum(1).max(initial=0)
        return bool(seen > (0.2 + chance) * max(room, 0.25) * (1 + self.used))

    def _directions_differ(self) -> bool:
        emptied = len(self.residual.taken) * self.size * (self.size / self.residual.freedom(0)) ** 2
        if self._spread > 0.01 + emptied + self._chance_spread + self.sigmas * 2 / self._columns:
            return True
        height, width = math.sqrt(self.size), math.sqrt(self._columns)
        wobble = (1 / height + 1 / width) ** (1 / 3) / 4  # on Tracy and Widom's scale
        edge = (height + width + self.sigmas * wobble) ** 2 / self._columns
        try:  # succeeds if no eigenvalue passes the limit, at a tenth of the cost of finding them
            np.linalg.cholesky((0.05 + edge) * (1 + self.used) * np.eye(self.size) - self._gram)
        except np.linalg.LinAlgError:
            return True
        return False


def asymmetry_exceeds_noise(residual: Residual) -> bool:
    """Whether the tensor is further from symmetric than independent noise would take it, by enough
    to matter beside the spikes."""
    tensor, (asymmetry, expected) = residual.tensor, _asymmetry(residual)
    outside = tensor.dimension**tensor.order - residual.freedom(0)
    freedom = max(residual.freedom(len(residual.taken)), 1)
    chance = special.fdtri(max(outside, 1), freedom, special.ndtr(_SIGMAS))
    matters = 0.05 * (tensor.square - residual.taken.missed) + 0.01 * expected
    return bool(asymmetry > chance * expected + matters)


def _asymmetry(residual: Residual) -> tuple[float, float]:
    """The squared length outside the symmetric part, and what independent noise would put there."""
    tensor, freedom = residual.tensor, max(residual.freedom(len(residual.taken)), 1)
    outside = tensor.dimension**tensor.order - residual.freedom(0)
    return tensor.dense_square - tensor.square, max(residual.taken.missed, 0) * outside / freedom
