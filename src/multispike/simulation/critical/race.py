"""The pairs race to blow up. One that does takes its spike and its estimator out of the race."""

import math
from dataclasses import dataclass

import numpy as np

from multispike.simulation.critical.bath import Bath, solve_bath
from multispike.simulation.critical.paths import Paths, time_grid
from multispike.support.arrays import Array

NO_SPIKE = -1
_MOST_STATES = 25_000_000  # paths × steps at once. Each takes 8 bytes, twice while it is copied


class Selection:
    """The greedy selection of times, the earliest first, for many draws at once."""

    def __init__(self, times: Array) -> None:
        self.offers = times  # as [draw, spike, estimator]; infinite if there is none
        self.open = np.ones(times.shape, bool)  # pairs whose spike and estimator are both free
        self.spikes = np.full(times.shape[::2], NO_SPIKE)  # as [draw, estimator]
        self.times = np.full(times.shape[::2], math.inf)

    def settle(self, until: float = math.inf) -> "Selection":
        """Accept the offers before a time. No earlier one may be made afterwards."""
        draws = np.unique(np.nonzero(self.offers < until)[0])
        while len(draws):
            offers = np.where(self.open[draws], self.offers[draws], math.inf)
            best = offers.reshape(len(draws), -1).argmin(1)
            spike, estimator = np.unravel_index(best, offers.shape[1:])
            in_time = offers[np.arange(len(draws)), spike, estimator] < until
            self.offers[draws] = offers
            draws, spike, estimator = draws[in_time], spike[in_time], estimator[in_time]
            self.spikes[draws, estimator] = spike
            self.times[draws, estimator] = self.offers[draws, spike, estimator]
            self.open[draws, spike] = self.open[draws, :, estimator] = False
        return self


@dataclass(frozen=True)
class Race:
    """The model in the limit. Time is t/√M, and a weight times that is noise time."""

    order: int
    strengths: Array  # λ√c
    weights: Array
    temperature: float  # T√M
    ends: Array  # for each estimator
    pace: float

    @property
    def pulled(self) -> list[int]:
        """The estimators that can arrive."""
        return np.flatnonzero(self.weights * self.ends > 0).tolist() * bool(self.strengths.any())

    def grid(self, estimator: int) -> Array:
        weight, strongest = self.weights[estimator], self.strengths.max()
        end = weight * self.ends[estimator]
        return time_grid(self.order, strongest, self.temperature / weight, end, self.pace)

    def run(self, starts: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """From √N·m as [draw, spike, estimator]: each estimator's spike, and when it arrives."""
        baths = self._baths()
        states = len(starts) * len(self.strengths) * sum(len(b.times) for b in baths.values())
        chunks = np.array_split(starts, min(states // _MOST_STATES + 1, len(starts)))
        results = [self._run_chunk(baths, chunk, rng) for chunk in chunks]
        spikes, times = (np.concatenate(each) for each in zip(*results, strict=True))
        late = times > self.ends
        return np.where(late, NO_SPIKE, spikes), np.where(late, math.inf, times)

    def _baths(self) -> dict[int, Bath]:
        """Estimators at one temperature, as all are under the flow, share the longest one's."""
        longest: dict[float, Array] = {}
        heats = {j: float(self.temperature / self.weights[j]) for j in self.pulled}
        for j, heat in heats.items():
            longest[heat] = max(longest.get(heat, np.zeros(0)), self.grid(j), key=len)
        solved = {heat: solve_bath(self.order, heat, times) for heat, times in longest.items()}
        return {j: solved[heat].until(len(self.grid(j))) for j, heat in heats.items()}

    def _run_chunk(
        self, baths: dict[int, Bath], starts: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """The estimator that lags goes next, so that pairs leave the race as soon as they can."""
        selection, rank = Selection(np.full(starts.shape, math.inf)), starts.shape[1]
        strengths = np.tile(self.strengths, len(starts))
        paths = {
            j: Paths(bath, starts[:, :, j].ravel(), strengths, self.pace, rng)
            for j, bath in baths.items()
        }
        while clocks := {j: each.time / self.weights[j] for j, each in paths.items()}:
            j = min(clocks, key=clocks.__getitem__)
            if math.isinf(clocks[j]):
                break
            selection.settle(clocks[j])
            pairs = (*np.divmod(paths[j].labels, rank), j)
            racing = selection.open[pairs] & np.isinf(selection.offers[pairs])
            paths[j].keep(racing & (paths[j].rates > 0))
            if len(paths[j].labels):
                pairs = (*np.divmod(paths[j].labels, rank), j)
                selection.offers[pairs] = paths[j].advance() / self.weights[j]
        return selection.settle().spikes, selection.times
