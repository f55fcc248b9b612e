"""Whether a run's pairs are final, though it may still be moving."""

import math

import numpy as np

from multispike.model import timescales
from multispike.simulation.outcomes import CHANCE, ON_SPIKE, groups, matching, strengths
from multispike.simulation.problem import Problem
from multispike.simulation.recording import Hits
from multispike.support.arrays import Array

STAY = 10  # relaxation times
_SLIPPING = 10  # tolerances: a fall by this much shows that a pair has not settled
_DRIFTING = 1e-3  # and so does any correlation of its estimator that moves this far
_EARLIER_STAYS = 10  # a pair that has fallen back must now stay this many times as long


class Arrival:
    """As many spikes as can be have an estimator, and have held it for a while.

    The stay starts again whenever one of those pairs crosses the threshold, which `hits` sees at
    every step, or a look finds that a deterministic method has moved one.
    """

    def __init__(self, problem: Problem, hits: Hits) -> None:
        model, options, method = problem.model, problem.options, problem.options.method
        self.hits, self.order, self.random = hits, model.order, method.random
        self.threshold, self.level = options.threshold, max(options.threshold, ON_SPIKE)
        self.slack, self.groups = _SLIPPING * options.tolerance, groups(model)
        self.rates = problem.objective.couplings
        self.needed = min(np.count_nonzero(self.rates.any(axis=axis)) for axis in (0, 1))
        self._levels = np.where(self.rates > 0, self.level, math.inf)
        self.slowest = timescales.slowest_sorting(model) if model.order == 2 else math.inf
        if method.counts_iterations:
            self.rates = timescales.iteration_rate(model) * (self.rates > 0)
            self.slowest = math.inf
        # At order 2, overlapping spikes are spanned long before their pairs are final. Those leave
        # a wrong pairing from as near as a start is to zero.
        self.sorting = model.order == 2 and model.spike_overlaps is not None and not self.random
        self.stay = STAY + self.sorting * math.log(model.dimension) / 2
        wanders = self.random or not options.kind.silent
        self.chance = wanders * CHANCE * model.typical_correlation
        self.waited, self.holding = 0.0, False
        self._since = self._peaks = self._anchor = np.zeros(0)

    def has_settled(self, correlations: Array) -> bool:
        goals = self._spans(correlations) if self.order == 2 else self._pairs(correlations)
        was_holding, self.holding = self.holding, goals is not None
        if goals is None:
            return False
        heights, since, steady, rate = goals
        same = was_holding and np.array_equal(since, self._since)
        if same and not self.random:
            slipped = (heights < self._peaks - self.slack).any()
            same = not slipped and np.abs(steady - self._anchor).max(initial=0) < _DRIFTING
        if not same:
            self.waited, self._since, self._peaks, self._anchor = 0.0, since, heights, steady
        self._peaks = np.maximum(self._peaks, heights)
        earlier = _EARLIER_STAYS * self.hits.longest_stays[np.isfinite(since[0])].max()
        return self.waited * rate > self.stay and self.waited > self.random * earlier

    def _pairs(self, correlations: Array) -> tuple[Array, Array, Array, float] | None:
        """The pairs' heights, their hitting times, what else must be steady, and the least rate."""
        sizes = strengths(self.order, correlations)
        if not 0 < self.needed <= np.count_nonzero(sizes >= self._levels):
            return None
        pairs = tuple(np.array(matching(self.order, correlations, self.threshold)).T)
        if np.count_nonzero(sizes[pairs] >= self._levels[pairs]) < self.needed:
            return None
        # Nothing holds a pair without a pull, such as a spike of SNR zero and a spare estimator.
        if not (rates := self.rates[pairs]).all() or self._chance_decides(sizes, *pairs):
            return None
        since = np.full(sizes.shape, math.inf)
        since[pairs] = self.hits.times[pairs]
        # Which spike is whose matters too, and with a low threshold a hitting time cannot tell.
        marks = np.vstack([since.min(0), since.argmin(0)])
        order = np.argsort(pairs[1])
        steady = correlations[:, pairs[1][order]]
        return sizes[pairs][order], marks, steady, float(rates.min())

    def _spans(self, correlations: Array) -> tuple[Array, Array, Array, float] | None:
        """The same at order 2, where a wrong pairing is only a saddle."""
        heights = np.array([group.cosines(correlations)[-1] for group in self.groups])
        if not self.needed or heights.min() < self.level:
            return None
        spikes, estimators = (
            np.concatenate([getattr(group, side) for group in self.groups])
            for side in ("spikes", "estimators")
        )
        if self._chance_decides(np.abs(correlations), spikes, estimators):
            return None
        since, rate = self.hits.subspace_times.copy(), self.slowest
        for group, height in zip(self.groups, heights, strict=True):
            rate = min(rate, self.rates[group.spikes][:, group.estimators].min())
            if group.single:
                since[group.estimators] = self.hits.times[group.spikes, group.estimators]
            elif not self.random and height - self.threshold < self.chance * (1 - height):
                return None  # the noise slowly turns a subspace, which changes its distance
        steady = correlations[:, estimators] if self.sorting else np.zeros(0)
        return heights, since[None], steady, rate

    def _chance_decides(self, sizes: Array, spikes: Array, estimators: Array) -> bool:
        """Whether an estimator and a spike that are left over may yet pass the threshold."""
        left = np.delete(np.delete(sizes, spikes, 0), estimators, 1)
        return left.size > 0 and max(2 * np.abs(left).max(), self.chance) > self.threshold
