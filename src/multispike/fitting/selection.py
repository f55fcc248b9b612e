"""Choose the rank: add one spike at a time, refit all, and keep what the evidence supports."""

import numpy as np

from multispike.fitting.checks import Checks
from multispike.fitting.floors import Floor, rounding_floor
from multispike.fitting.head_start import strong_fits
from multispike.fitting.refinement import own_gains, refine, rough
from multispike.fitting.residual import Residual, Spikes
from multispike.fitting.search import Search, is_large, quick_search, thorough_search


class Selection:
    """`fits[k]` is the best fit of k spikes so far. They end where no more could be significant."""

    def __init__(self, whole: Residual, floor: Floor, search: Search) -> None:
        self.whole, self.noise, self.search = whole, floor, search
        self.rng, self.most = search.rng, search.most
        self.fits = [whole.taken]
        self.cut_short = False  # by a rank far below the number of spikes
        self._finished: dict[Spikes, Spikes] = {}
        self._checks: dict[Spikes, Checks] = {}

    def checks(self, spikes: Spikes) -> Checks:
        if spikes not in self._checks:
            self._checks[spikes] = Checks(self.whole.minus(spikes), self.floor(spikes))
        return self._checks[spikes]

    def floor(self, spikes: Spikes) -> float:
        """The noise floor if `spikes` are all that the tensor holds."""
        if not spikes and len(self.fits) > 1:  # the floor that the first spike failed to clear
            spikes = self.fits[1]
        return max(self.noise(len(spikes), spikes.missed), rounding_floor(spikes))

    def grow(self) -> None:
        """Add spikes while any could be significant. Beyond a given rank, search thoroughly only
        if the residual shows that something is left."""
        rank = self.search.rank
        if strong := strong_fits(self.whole, self.noise, self.rng, self.most):
            self.fits += strong
            self._finished[strong[-1]] = strong[-1]
        while len(last := self.fits[-1]) < self.whole.dimension:
            self.cut_short = len(last) >= self.search.limit
            if self.cut_short or last.missed <= rounding_floor(last) ** 2:
                return
            residual, enough = self.whole.minus(last), rank is not None and len(last) >= rank
            row, weight = quick_search(residual, self.rng, self.floor(last))
            if weight <= self.noise(len(last) + 1, last.missed - weight**2):
                settled = enough and not self._hopeful(last, weight**2)
                if settled and not self.checks(self.finished(last)).objection:
                    return
                other, other_weight = thorough_search(residual, self.rng)
                row, weight = (other, other_weight) if other_weight > weight else (row, weight)
                if is_large(residual) and not self._hopeful(last, (2 * weight) ** 2):
                    return  # a refit would take thirty passes, and cannot double the weight
            self.fits.append(new := rough(self.whole, np.vstack([last.rows, row]), self.most))
            self.search.report(len(new))
            gain = last.missed - new.missed
            if len(new) == self.whole.dimension > 1 and self._improves_smaller(new):
                self.fits.pop()  # a wasted spike held the last place
            elif not self._hopeful(last, gain) or self._endless(rank):
                return

    def supported(self) -> Spikes:
        """The largest fit that beats each smaller one by more than noise could."""
        while True:
            best = next(each for each in reversed(self.fits) if self._beats_smaller(each))
            if not best:
                return best
            if not self._improves_smaller(best):
                return self.finished(best)

    def finished(self, spikes: Spikes) -> Spikes:
        if spikes not in self._finished:
            self._finished[spikes] = refine(self.whole, spikes.rows, self.most)
        return self._finished[spikes]

    def _improves_smaller(self, spikes: Spikes) -> bool:
        """Drop a spike that does less than the last was credited with, and keep the result if it
        beats the fit of that size. Adding one at a time can leave such a spike behind."""
        smaller, own = self.fits[len(spikes) - 1], own_gains(spikes, self.whole.order)
        credited = smaller.missed - spikes.missed
        if own.min() >= 0.9 * credited:
            return False
        fewer = rough(self.whole, np.delete(spikes.rows, own.argmin(), axis=0), self.most)
        if fewer.missed >= smaller.missed - 0.05 * credited:
            return False
        self.fits[len(fewer)] = fewer
        return True

    def _beats_smaller(self, spikes: Spikes) -> bool:
        return all(
            smaller.missed - spikes.missed > (len(spikes) - len(smaller)) * self.floor(spikes) ** 2
            for smaller in self.fits[: len(spikes)]
        )

    def _hopeful(self, before: Spikes, gain: float) -> bool:
        """Whether a next spike of this `gain` could be significant. Spikes not yet found raise the
        floor, so suppose that there are as many more of its size as any rank allows."""
        size, rank = self.whole.dimension, len(before) + 1
        most = max(min(size, (self.whole.freedom(0) - 1) // size), rank)
        if most > rank and self.whole.freedom(2 * most) < 0:
            return True  # so few coefficients are left that a later spike can gain far more
        floors = (
            self.noise(each, before.missed - (each - len(before)) * gain) for each in (rank, most)
        )
        return gain > min(floors) ** 2

    def _endless(self, rank: int | None) -> bool:
        """Whether all the spikes to come could not leave noise of the kind that the floor assumes.
        Other noise has spikes above the floor without end, and none of them will be judged."""
        spikes = self.fits[-1]
        if len(spikes) < max(rank or 0, 8):
            return False
        # One search can end at a saddle point, so go by the best of the last few.
        gain = -np.diff([each.missed for each in self.fits[-4:]]).min()
        left = self.whole.dimension - len(spikes)
        if 2 * left * gain >= spikes.missed:
            return False
        if self.noise.source == "residual":
            return self.checks(spikes).unevenness > 4 * left * gain**2
        return spikes.missed - left * gain > self.noise.most_missed(len(spikes))
