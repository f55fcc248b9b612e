"""Choose the rank when each spike is judged by its own noise.

Spikes are added one at a time, as for one floor. But noise can outweigh a real spike that lies in a
quiet direction, so the search goes on past those that fail, and they stay in the fit as company.
"""

import math
from collections.abc import Iterator

import numpy as np

from multispike.fitting.floors import rounding_floor
from multispike.fitting.judgement import NOT_ORTHOGONAL, Judgement, too_large
from multispike.fitting.orthogonal import polish
from multispike.fitting.own_noise import PATIENCE, Test
from multispike.fitting.refinement import cancelling, refine, rough
from multispike.fitting.residual import Residual, Spikes
from multispike.fitting.search import (
    Search,
    orthogonal_search,
    padded,
    quick_search,
    thorough_search,
)
from multispike.support.arrays import Array

_MISFIT = 4.0  # a squared residual of this many times the noise's is not noise


def judge_by(test: Test, search: Search) -> Judgement:
    """Report the spikes that pass, fitted to all the data, and cut or padded to a given rank."""
    whole, rank = test.replicates.whole, search.rank
    full, passed, floors = _best_fit(test, search)
    count, noise, void = int(passed.sum()), whole.level(full), _void(test, full, passed, search)
    doubt = void or _incomplete(test, full, passed)
    floor = floors[passed].min() if count else floors.min()
    kept = np.lexsort((-np.abs(full.weights), ~passed))[: rank or count]
    if rank and rank > len(full):
        full = padded(whole, full, rank, search.rng, search.most)
        kept, passed = np.arange(rank), np.pad(passed, (0, rank - len(passed)))
    return Judgement(
        spikes=whole.some_of(full, kept),
        significant=passed[kept] & (not void),
        floor=floor,
        source=test.source,
        noise=noise,
        omitted=0 if void else max(count - len(kept), 0),
        doubt=doubt,
        company=np.delete(full.rows, kept, axis=0),
    )


def _best_fit(test: Test, search: Search) -> tuple[Spikes, Array, Array]:
    """The fit to all the data in which most spikes pass, which do, and their floors. Of equal fits,
    the smallest that has the given rank, or else the largest."""
    rank, seen, whole = search.rank or 1, test.seen, test.replicates.whole
    best, passed, floors = whole.taken, np.zeros(0, bool), np.array([np.inf])
    for spikes in (_orthogonal_fits if search.orthogonal else _free_fits)(seen, search):
        needed = passed.sum() + (len(best) >= rank)
        if not cancelling(spikes, seen.order) and (now := test.passes(spikes.rows)).sum() >= needed:
            # A surplus spike can pass by the fit's curvature, but it does not survive a refit.
            full = (polish if search.orthogonal else refine)(whole, spikes.rows, search.most)
            limits = np.maximum(test.floors(full.rows), rounding_floor(full))
            now &= np.abs(full.weights) > limits
            if now.sum() >= needed and not cancelling(full, seen.order):
                best, passed, floors = full, now, limits
        search.report(int(passed.sum()))
        ends = max(len(best) if passed.any() else 0, rank - 1) + PATIENCE
        if len(spikes) >= min(ends, search.limit) or _endless(test, spikes, rank):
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
    spikes = seen.taken
    while len(spikes) < seen.dimension:
        row = orthogonal_search(seen, spikes.rows, len(spikes) + 1, search.rng)
        yield (spikes := polish(seen, np.vstack([spikes.rows, row]), min(search.most, 100)))


def _most_missed(test: Test) -> float:
    return _MISFIT * test.replicates.gram.diagonal().max()


def _endless(test: Test, spikes: Spikes, rank: int) -> bool:
    """Whether many spikes could follow, and yet leave far more than noise. Then the tensor holds
    something else, which has spikes above the noise without end."""
    left = test.seen.dimension - len(spikes)
    if len(spikes) < max(rank, 8) or left < 16:
        return False
    unit = test.seen.tensor.scale / test.replicates.whole.tensor.scale
    return unit**2 * (spikes.missed - 2 * left * np.min(spikes.weights**2)) > _most_missed(test)


def _void(test: Test, full: Spikes, passed: Array, search: Search) -> str:
    """Why even the spikes that passed have no verdict, or ""."""
    replicates, whole = test.replicates, test.replicates.whole
    if search.orthogonal and passed.sum() > 1:
        cost = full.missed - rough(whole, full.rows).missed
        slopes = np.tensordot(replicates.mixes, replicates.images(full.rows), 1)
        by_chance = whole.order * np.vdot(slopes, slopes) / len(slopes)
        if cost > _MISFIT * by_chance + 0.05 * (whole.tensor.square - full.missed):
            return NOT_ORTHOGONAL
    if test.source == "null" and full.missed > max(_most_missed(test), rounding_floor(full) ** 2):
        return too_large("null")
    return ""


def _incomplete(test: Test, full: Spikes, passed: Array) -> str:
    """Why the tensor may hold more than the spikes that passed, or ""."""
    sizes = np.abs(full.weights)
    if passed.any() and sizes[~passed].max(initial=0) > sizes[passed].min():
        return (
            "a spike that outweighs a significant one is within its own noise. Give more data, or "
            f"rank={len(full)} to see it"
        )
    if full.missed > max(_most_missed(test), rounding_floor(full) ** 2):
        return (
            "the spikes leave more than the noise explains. The rest may be terms that are no "
            "spikes, as dependent sources give, or noise that all the observations share"
        )
    return ""
