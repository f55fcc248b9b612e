"""Choose the rank: add one spike at a time, refit all, and keep what the evidence supports."""

import functools
from collections.abc import Callable

import numpy as np

from multispike.fitting.checks import Checks
from multispike.fitting.floors import Floor, rounding_floor
from multispike.fitting.refinement import refine, rough
from multispike.fitting.residual import Residual, Spikes
from multispike.fitting.search import quick_search, thorough_search
from multispike.support.arrays import Array

_BEYOND = 24  # spikes to look for beyond a given rank


class Selection:
    """`fits[k]` is the best fit of k spikes so far. They end where no more could be significant."""

    def __init__(self, whole: Residual, floor: Floor, rng: np.random.Generator, most: int) -> None:
        self.whole, self.rng, self.most, self._floor = whole, rng, most, floor
        self.source = floor.source
        self.fits = [whole.taken]
        self._finished: dict[Spikes, Spikes] = {}
        self.checks = functools.cache(
            lambda spikes: Checks(whole.minus(spikes), self.floor(spikes))
        )

    def floor(self, spikes: Spikes) -> float:
        """The noise floor if `spikes` are all that the tensor holds."""
        if not spikes and len(self.fits) > 1:  # the floor that the first spike failed to clear
            spikes = self.fits[1]
        before = self.fits[min(max(len(spikes), 1), len(self.fits)) - 1]
        return max(self._floor(len(spikes), spikes.missed, before), rounding_floor(spikes))

    def grow(self, rank: int | None, report: Callable[[int], None]) -> None:
        """Add spikes while any could be significant. Beyond a given `rank`, search thoroughly only
        if the residual shows that something is left."""
        size = self.whole.dimension
        while len(last := self.fits[-1]) < min(size, (rank or size) + _BEYOND):
            if last.missed <= rounding_floor(last) ** 2:
                return
            residual, enough = self.whole.minus(last), rank is not None and len(last) >= rank
            row, weight = quick_search(residual, self.rng, self.floor(last))
            if weight <= self._floor(len(last) + 1, last.missed - weight**2, last):
                settled = enough and not self._hopeful(last, weight**2)
                if settled and not self.checks(self.finished(last)).objection:
                    return
                other, other_weight = thorough_search(residual, self.rng)
                row = other if other_weight > weight else row
            self.fits.append(new := rough(self.whole, np.vstack([last.rows, row]), self.most))
            report(len(new))
            gain = last.missed - new.missed
            if not self._hopeful(last, gain) or self._endless(new, gain, rank):
                return

    def supported(self) -> Spikes:
        """The largest fit that beats each smaller one by more than noise could."""
        while True:
            best = next(each for each in reversed(self.fits) if self._beats_smaller(each))
            if not best:
                return best
            # Without a spike that does less than it was credited with, a smaller fit improves.
            own = best.weights**2 / np.linalg.pinv(self._overlaps(best)).diagonal()
            smaller = self.fits[len(best) - 1]
            if own.min() < 0.9 * (smaller.missed - best.missed):
                fewer = rough(self.whole, np.delete(best.rows, own.argmin(), axis=0), self.most)
                if fewer.missed < smaller.missed - 0.05 * (smaller.missed - best.missed):
                    self.fits[len(fewer)] = fewer
                    continue
            return self.finished(best)

    def finished(self, spikes: Spikes) -> Spikes:
        if spikes not in self._finished:
            self._finished[spikes] = refine(self.whole, spikes.rows, self.most)
        return self._finished[spikes]

    def padded(self, spikes: Spikes, rank: int) -> Spikes:
        """`spikes` as they are, and the strongest directions of what they leave, up to `rank`.

        Fitted together, a surplus spike can take part of a real one and spoil its weight.
        """
        residual = self.whole.minus(spikes)
        while len(residual.taken) < rank:
            row = thorough_search(residual, self.rng)[0]
            residual = residual.minus(refine(residual, row[None], self.most))
        return residual.taken

    def _overlaps(self, spikes: Spikes) -> Array:
        return (spikes.rows @ spikes.rows.T) ** self.whole.order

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
        floors = (
            self._floor(each, before.missed - (each - len(before)) * gain, before)
            for each in (rank, most)
        )
        return gain > min(floors) ** 2

    def _endless(self, spikes: Spikes, gain: float, rank: int | None) -> bool:
        """Whether all the spikes to come could neither halve the residual nor even it out. Uneven
        noise has spikes above the floor without end, and none of them will be judged."""
        left = self.whole.dimension - len(spikes)
        if self.source == "null" or len(spikes) < max(rank or 0, 8):
            return False
        return (
            2 * left * gain < spikes.missed and self.checks(spikes).unevenness > 4 * left * gain**2
        )
