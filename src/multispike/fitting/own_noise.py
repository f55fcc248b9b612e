"""Tests of a spike against the noise along its own direction, whatever the noise's law."""

import math
from typing import Protocol

import numpy as np
from scipy import special

from multispike.fitting.floors import gaussian_peak
from multispike.fitting.refinement import influence, rough
from multispike.fitting.replicates import Replicates
from multispike.fitting.residual import Residual
from multispike.fitting.search import thorough_search
from multispike.support.arrays import Array

PATIENCE = 5  # further spikes that may all fail before a search ends
_HELD_OUT_ALARMS = 0.02 / PATIENCE  # of one test
_USUAL_PEAK = 0.8  # the largest weight of even noise, over its floor
_CHANCE = 0.005  # that noise passes a bound from its replicates


class Test(Protocol):
    source: str  # as in `Fit.floor_source`
    replicates: Replicates
    seen: Residual  # the tensor in which to look for spikes

    def passes(self, rows: Array) -> Array:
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

    def passes(self, rows: Array) -> Array:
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
        # gains less than among the many quiet ones. So a ratio is at least even noise's usual one.
        usual = _USUAL_PEAK * gaussian_peak(self.seen.dimension, self.seen.order)
        ratios = np.sqrt(peaks * (count - 1) / np.maximum(others, 1e-30 * peaks)).clip(usual)
        # So few tensors can underrate the noise along any one of the spikes that are tried.
        underrated = math.sqrt(count / special.chdtri(count, 1 - 2 * _CHANCE / PATIENCE))
        self.ratio = max(_prediction_bound(ratios), float(np.median(ratios)) * underrated)

    def passes(self, rows: Array) -> Array:
        weights = np.tensordot(influence(rows, self.seen.order), self.seen.contract(rows)[1])
        return np.abs(weights) > self.floors(rows)

    def floors(self, rows: Array) -> Array:
        own = self.ratio * standard_errors(self.replicates, rows)
        return np.minimum(own, self.weight * _amplification(influence(rows, self.seen.order), rows))


def standard_errors(replicates: Replicates, rows: Array) -> Array:
    """Of the weights of spikes that were fitted together. Infinite where they are undetermined."""
    effect = influence(rows, replicates.whole.order)
    errors = replicates.errors(replicates.weights(effect, rows))
    return np.where(effect.any(axis=(1, 2)), errors, np.inf)


def louder_along(replicates: Replicates, rows: Array) -> bool:
    """Whether the noise along one of these unit vectors is beyond its average level."""
    errors = replicates.errors((replicates.images(rows) * rows).sum(2))
    count = len(replicates.mixes)
    chance = special.chdtri(count, _CHANCE / max(len(rows), 1)) / count
    return bool((errors**2 > chance * replicates.level**2).any())


def _amplification(effect: Array, rows: Array) -> Array:
    """The standard error of each weight under even noise of unit size: 1 for a lone spike."""
    squares = np.einsum("jjn,jn->j", effect, rows)
    return np.sqrt(np.where(squares > 0, squares, np.inf))


def _prediction_bound(peaks: Array) -> float:
    """The largest of the peaks, or a log-normal bound on the next one if that is higher."""
    logs, count = np.log(np.maximum(peaks, np.finfo(float).tiny)), len(peaks)
    margin = -special.stdtrit(count - 1, _CHANCE) * math.sqrt(1 + 1 / count)
    return math.exp(max(logs.max(), logs.mean() + margin * logs.std(ddof=1)))
