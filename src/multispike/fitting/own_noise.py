"""Judge each spike by the noise along its own direction, whatever the noise's law.

Spikes are added one at a time, as for a floor. But noise can outweigh a real spike that lies in a
quiet direction, so the search goes on past those that fail, and they stay in the fit as company.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from multispike.fitting.floors import gaussian_peak, rounding_floor
from multispike.fitting.judgement import NOT_ORTHOGONAL, Judgement, too_large
from multispike.fitting.orthogonal import polish
from multispike.fitting.refinement import cancelling, influence, refine, rough
from multispike.fitting.replicates import Replicates
from multispike.fitting.residual import Residual, Spikes
from multispike.fitting.search import orthogonal_search, padded, quick_search, thorough_search
from multispike.fitting.selection import search_limit
from multispike.support.arrays import Array

_PATIENCE = 5  # further spikes that may all fail before the search ends
_HELD_OUT_ALARMS = 0.02 / _PATIENCE  # of one test
_CHANCE = 0.005  # that noise passes a bound from its replicates
_MISFIT = 4.0  # a squared residual of this many times the noise's is not noise


class Test(Protocol):
    source: str  # as in `Fit.floor_source`
    replicates: Replicates
    seen: Residual  # the tensor in which to look for spikes

    def first(self, rows: Array) -> Array:
        """Which spikes of a fit to `seen` pass."""

    def floors(self, rows: Array) -> Array:
        """The weight that each spike of a fit to the whole tensor must exceed."""


class HeldOut:
    """Fit half of a stack, and take Student's t of each weight on the other half."""

    source = "held out"

    def __init__(self, replicates: Replicates, rng: np.random.Generator) -> None:
        self.replicates, shares = replicates, replicates.shares
        self.unseen = rng.permutation(len(shares)) % 2 == 1
        whole, seen = replicates.whole, np.where(self.unseen, 0, shares)
        self.seen = whole.like(whole.tensor.coefficients + replicates.mixed(seen / seen.sum()))
        self.threshold = -special.stdtrit(len(shares) - 2, _HELD_OUT_ALARMS)

    def first(self, rows: Array) -> Array:
        effect, shares = influence(rows, self.seen.order), self.replicates.shares
        weights = self.replicates.weights(effect, rows)
        weights += np.tensordot(effect, self.replicates.whole.contract(rows)[1])
        seen, unseen = (
            np.average(weights, 0, shares * half) for half in (~self.unseen, self.unseen)
        )
        # Both halves show the scatter. The choice of a spike can only inflate it in the seen one.
        scatter = shares @ (weights - np.where(self.unseen[:, None], unseen, seen)) ** 2
        errors = np.sqrt(scatter / (len(shares) - 2) / shares[self.unseen].sum())
        return np.sign(seen) * unseen > self.threshold * errors

    def floors(self, rows: Array) -> Array:
        return self.threshold * standard_errors(self.replicates, rows)


class AgainstNulls:
    """A spike must outdo the strongest spike of each null tensor, either in weight or in its ratio
    to the noise along it."""

    source = "null"

    def __init__(self, replicates: Replicates, rng: np.random.Generator) -> None:
        self.replicates, self.seen = replicates, replicates.whole
        count, strongest = len(replicates.parts), []
        for part in replicates.parts:
            null = self.seen.like(part)
            strongest.append(rough(null, thorough_search(null, rng)[0][None]).rows[0])
        rows = np.array(strongest)
        squares = (replicates.images(rows) * rows).sum(2) ** 2
        peaks, others = squares.diagonal(), squares.sum(0, where=~np.eye(count, dtype=bool))
        self.weight = _prediction_bound(np.sqrt(peaks))
        # A null tensor's strongest spike may lie in one of a few loud directions, where the search
        # gains less than among the many quiet ones. So the ratio is at least that of even noise.
        even = gaussian_peak(self.seen.dimension, self.seen.order)
        ratios = np.sqrt(peaks * (count - 1) / np.maximum(others, 1e-30 * peaks))
        underrated = math.sqrt(count / special.chdtri(count, 0.95))
        self.ratio = max(_prediction_bound(np.maximum(ratios, even)), even * underrated)

    def first(self, rows: Array) -> Array:
        weights = np.tensordot(influence(rows, self.seen.order), self.seen.contract(rows)[1])
        return np.abs(weights) > self.floors(rows)

    def floors(self, rows: Array) -> Array:
        own = self.ratio * standard_errors(self.replicates, rows)
        return np.minimum(own, self.weight * _amplification(influence(rows, self.seen.order), rows))


def standard_errors(replicates: Replicates, rows: Array) -> Array:
    """Of the weights of spikes that were fitted together. Infinite where no weight is determined."""
    effect = influence(rows, replicates.whole.order)
    errors = replicates.errors(replicates.weights(effect, rows))
    return np.where(effect.any(axis=(1, 2)), errors, np.inf)


def louder_along(replicates: Replicates, rows: Array) -> bool:
    """Whether the noise along one of these unit vectors is beyond its average level."""
    errors = replicates.errors((replicates.images(rows) * rows).sum(2))
    count = len(replicates.mixes)
    chance = special.chdtri(count, _CHANCE / max(len(rows), 1)) / count
    return bool((errors**2 > chance * replicates.level**2).any())


@dataclass(frozen=True)
class Search:
    """How to look for spikes, as the caller of `fit` asked."""

    rank: int | None
    orthogonal: bool
    rng: np.random.Generator
    most: int
    report: Callable[[int], None]


def judge_by(test: Test, search: Search) -> Judgement:
    """Refit the spikes that pass to all the data, and cut or pad them to a given rank."""
    replicates, rank = test.replicates, search.rank
    whole = replicates.whole
    full, passed, floors = _best_fit(test, search)
    doubt, voids = _doubt(test, full, passed, search)
    noise = whole.level(full)
    count = int(passed.sum())
    if voids:
        passed[:] = False
        count = 0
    kept = np.lexsort((-np.abs(full.weights), ~passed))[: rank or count]
    floor = floors[passed].min() if count else floors.min()
    if rank and rank > len(full):
        full = padded(whole, full, rank, search.rng, search.most)
        kept, passed = np.arange(rank), np.pad(passed, (0, rank - len(passed)))
    return Judgement(
        whole.some_of(full, kept),
        passed[kept],
        floor,
        test.source,
        noise,
        max(count - len(kept), 0),
        doubt,
        np.delete(full.rows, kept, axis=0),
    )


def _best_fit(test: Test, search: Search) -> tuple[Spikes, Array, Array]:
    """The fit to all the data in which most spikes pass, which do, and their floors. Of equal fits,
    the smallest that has the given rank, or else the largest."""
    rank, seen, whole = search.rank or 1, test.seen, test.replicates.whole
    best, passed, floors = whole.taken, np.zeros(0, bool), np.array([np.inf])
    for spikes in (_orthogonal_fits if search.orthogonal else _free_fits)(seen, search):
        needed = passed.sum() + (len(best) >= rank)
        if not cancelling(spikes, seen.order) and (now := test.first(spikes.rows)).sum() >= needed:
            # A surplus spike can pass by a fit's curvature, but it does not survive a refit.
            full = (polish if search.orthogonal else refine)(whole, spikes.rows, search.most)
            limits = np.maximum(test.floors(full.rows), rounding_floor(full))
            now &= np.abs(full.weights) > limits
            if now.sum() >= needed and not cancelling(full, seen.order):
                best, passed, floors = full, now, limits
        search.report(int(passed.sum()))
        ends = max(len(best) * passed.any(), rank - 1) + _PATIENCE
        if len(spikes) >= min(ends, search_limit(search.rank)) or _endless(test, spikes):
            break
    return best, passed, floors


def _free_fits(seen: Residual, search: Search) -> Iterator[Spikes]:
    spikes = seen.taken
    while len(spikes) < seen.dimension and spikes.missed > rounding_floor(spikes) ** 2:
        residual = seen.minus(spikes)
        found = quick_search(residual, search.rng, math.inf), thorough_search(residual, search.rng)
        row = max(found, key=lambda each: each[1])[0]
        yield (spikes := rough(seen, np.vstack([spikes.rows, row]), search.most))


def _orthogonal_fits(seen: Residual, search: Search) -> Iterator[Spikes]:
    spikes, gram = seen.taken, seen.gram()
    while len(spikes) < seen.dimension:
        row = orthogonal_search(seen, gram, spikes.rows, len(spikes) + 1, search.rng)
        yield (spikes := polish(seen, np.vstack([spikes.rows, row]), min(search.most, 100)))


def _endless(test: Test, spikes: Spikes) -> bool:
    """Whether null tensors are so small that no spikes to come could leave a residual like them."""
    if test.source != "null" or len(spikes) < 8:
        return False
    to_come = (test.seen.dimension - len(spikes)) * np.min(spikes.weights**2)
    return bool(spikes.missed - to_come > _MISFIT * test.replicates.gram.diagonal().max())


def _doubt(test: Test, full: Spikes, passed: Array, search: Search) -> tuple[str, bool]:
    """A doubt or "", and whether it voids the verdicts of the spikes that passed."""
    replicates, whole = test.replicates, test.replicates.whole
    if search.orthogonal and passed.sum() > 1:
        cost = full.missed - rough(whole, full.rows).missed
        slopes = np.tensordot(replicates.mixes, replicates.images(full.rows), 1)
        by_chance = whole.order * np.vdot(slopes, slopes) / len(slopes)
        if cost > _MISFIT * by_chance + 0.05 * (whole.tensor.square - full.missed):
            return NOT_ORTHOGONAL, True
    most = max(_MISFIT * replicates.gram.diagonal().max(), rounding_floor(full) ** 2)
    if test.source == "null" and full.missed > most:
        return too_large("null"), True
    if whole.some_of(full, np.flatnonzero(passed)).missed > most:
        return (
            "the significant spikes leave more than the noise explains. The rest may be a spike "
            "that needs more data, or terms that are no spikes, as dependent sources give"
        ), False
    return "", False


def _amplification(effect: Array, rows: Array) -> Array:
    """The standard error of each weight under even noise of unit size: 1 for a lone spike."""
    squares = np.einsum("jjn,jn->j", effect, rows)
    return np.sqrt(np.where(squares > 0, squares, np.inf))


def _prediction_bound(peaks: Array) -> float:
    """The largest of the peaks, or a log-normal bound on the next one if that is higher."""
    logs, count = np.log(np.maximum(peaks, np.finfo(float).tiny)), len(peaks)
    margin = -special.stdtrit(count - 1, _CHANCE) * math.sqrt(1 + 1 / count)
    return math.exp(max(logs.max(), logs.mean() + margin * logs.std(ddof=1)))
