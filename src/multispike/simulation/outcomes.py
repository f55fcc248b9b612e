"""What counts as recovery. Runs, tables, plots, the command and the claims all ask here."""

import functools
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from multispike.model.objective import spike_coordinates
from multispike.model.spiked import Model
from multispike.model.theory import Pair, greedy_selection
from multispike.model.timescales import ties
from multispike.support.arrays import Array

ON_SPIKE = 0.75  # above 1/√2, so that no other estimator can be as near
_TIE = 1e-3  # correlations this close, in relative terms, may go to the lower index
CHANCE = 8  # standard deviations, which no correlation of a lost estimator reaches


class Outcome(StrEnum):
    """Of a run: "recovered" (every spike), "stuck", "undecided" or, in a table, "failed"."""

    RECOVERED = "recovered"  # every spike
    STUCK = "stuck"  # at rest without all the spikes
    UNDECIDED = "undecided"  # still moving when the run ended
    FAILED = "failed"  # only in tables: the run raised an error


class Stop(StrEnum):
    """Why a run ended: "end", "horizon", "budget", "arrived", "stationary" or "trapped"."""

    END = "end"  # reached the time asked for
    HORIZON = "horizon"  # reached the default horizon
    BUDGET = "budget"  # a limit on a default run's work cut it short
    ARRIVED = "arrived"  # as many spikes as can be have an estimator, which has settled there
    STATIONARY = "stationary"  # at a minimum; later times repeat it
    TRAPPED = "trapped"  # without noise, the other estimators can only approach the equator


_AT_REST = (Stop.ARRIVED, Stop.STATIONARY)


def strengths(order: int, correlations: Array) -> Array:
    """What a threshold is compared with. Only at even order is −v as good as v."""
    return correlations if order % 2 else np.abs(correlations)


def matching(order: int, correlations: Array, threshold: float) -> list[Pair]:
    """The pairs at or above the threshold, with each spike and estimator in one at most."""
    sizes = strengths(order, correlations)
    # An estimator can rest midway between two overlapping spikes, and rounding must not choose.
    favour = 1 - _TIE / sizes.size * np.arange(sizes.size).reshape(sizes.shape)
    return greedy_selection(np.where(sizes >= threshold, sizes * favour, 0))


@dataclass(frozen=True, eq=False)
class Group:
    """At order 2, spikes and estimators that belong together, though not in any one pairing."""

    spikes: Array
    estimators: Array
    whitening: Array  # turns the spikes' correlations into those of an orthonormal basis

    @property
    def single(self) -> bool:
        return len(self.spikes) == len(self.estimators) == 1

    def cosines(self, correlations: Array) -> Array:
        """Of the principal angles between the two spans, largest first."""
        return np.linalg.svdvals(self.whitening @ correlations[self.spikes][:, self.estimators])

    def __contains__(self, pair: Pair) -> bool:
        return pair[0] in self.spikes and pair[1] in self.estimators


@functools.lru_cache(maxsize=256)
def groups(model: Model) -> tuple[Group, ...]:
    """At order 2 the a-th strongest estimator ends on the a-th strongest spike. Where SNRs or
    weights tie, or spikes overlap, the risk determines only their span."""
    if model.order > 2:
        return ()
    size, rankings = max(model.rank, model.estimators), []
    linked = np.zeros(size, bool)
    for values in map(np.array, (model.snrs, model.weights)):
        rankings.append(np.argsort(-values, kind="stable")[: np.count_nonzero(values)])
        tied = ties(values[rankings[-1]])
        linked[: len(tied)] |= tied
    if model.spike_overlaps is not None:
        linked[: max(len(rankings[0]) - 1, 0)] = True
    found, coordinates = [], spike_coordinates(model)
    for places in np.split(np.arange(size), np.flatnonzero(~linked[:-1]) + 1):
        spikes, estimators = (each[places[0] : places[-1] + 1] for each in rankings)
        if spikes.size and estimators.size:
            turn, sizes, _ = np.linalg.svd(coordinates[spikes], full_matrices=False)
            spanning = sizes > 1e-7
            found.append(Group(spikes, estimators, (turn[:, spanning] / sizes[spanning]).T))
    return tuple(found)


def subspaces(model: Model) -> list[Group]:
    return [group for group in groups(model) if not group.single]


@dataclass(frozen=True)
class Recovery:
    """What a matrix of correlations amounts to."""

    pairs: list[Pair]
    spans: list[Group]  # that are recovered as subspaces
    count: int  # of spikes found, in either way

    @classmethod
    def of(cls, model: Model, correlations: Array, threshold: float) -> "Recovery":
        pairs, spans = matching(model.order, correlations, threshold), []
        count = len(pairs)
        for group in subspaces(model):
            near = group.cosines(correlations) >= threshold
            spans += [group] * bool(near.all())
            whole = near.sum() == len(group.whitening)
            paired = sum(i in group.spikes or j in group.estimators for i, j in pairs)
            count += max((len(group.spikes) if whole else int(near.sum())) - paired, 0)
        return cls(pairs, spans, min(count, model.rank))

    def __contains__(self, pair: Pair) -> bool:
        return pair in self.pairs or any(pair in group for group in self.spans)


def outcome_of(model: Model, recovery: Recovery, stop: Stop, trapped: bool = False) -> Outcome:
    if recovery.count == model.rank and stop is not Stop.BUDGET:
        return Outcome.RECOVERED
    return Outcome.STUCK if trapped or stop in _AT_REST else Outcome.UNDECIDED
