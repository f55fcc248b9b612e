"""How long each estimator needs, which sets the default length of a run."""

import math

import numpy as np

from multispike.model import theory
from multispike.model.spiked import Model
from multispike.support.arrays import Array

# Noise time is μt/√M: in one unit of it, the noise turns an estimator through a large angle.
NOISE_TIME = 10  # what the weakest estimator gets
LONGEST_NOISE_TIME = 300  # what any gets while it is lost; the cost of the noise grows with it
THERMAL_TIME = 100  # T·t: heat redraws a lost estimator's correlations in each unit of it
TIED = 1e-4  # at order 2, SNRs or weights this close in relative terms count as equal
_FOLDS = 60  # at order 2, e-folds of the slowest mode to converge and be seen at rest
_NOISELESS_MARGIN = 1e8  # steps lengthen geometrically without noise, so a long wait is cheap
_LATEST = 1e300
_ITERATIONS = 50  # ten times more at order 2, which converges slowly
_ITERATION_RATE = 3.0  # from order 3 on, each power iteration at least squares the error


def horizon(model: Model, correlations: Array, *, noisy: bool) -> float:
    """A time by which every estimator has had its chance."""
    weakest = min((weight for weight in model.weights if weight), default=0)
    if not weakest or not (noisy or any(model.snrs)):
        return 1.0  # nothing moves
    if model.order == 2 and (rate := slowest_sorting(model)) < math.inf:
        return (math.log(model.dimension) + _FOLDS) / rate
    if noisy:
        return NOISE_TIME * math.sqrt(model.samples) / weakest
    couplings = model.couplings
    typical = model.dimension ** (model.order / 2 - 1) / couplings[couplings > 0].min()
    times = theory.predicted_times(model, correlations)
    latest = float(max(typical, times[np.isfinite(times)].max(initial=0)))
    return min(_NOISELESS_MARGIN * latest, _LATEST)


def thermal_horizon(model: Model, temperature: float) -> float:
    """A time by which an estimator that heat keeps from its spike has had its chance.

    At order 2 no barrier hides a spike, unless the heat outweighs its pull.
    """
    couplings = model.couplings
    if model.order == 2 and temperature < couplings[couplings > 0].min(initial=math.inf) < math.inf:
        return math.inf
    return THERMAL_TIME / temperature if temperature else math.inf


def noise_times(model: Model) -> Array:
    """How long each estimator may wander in a default run with noise."""
    end = horizon(model, np.zeros((model.rank, model.estimators)), noisy=True)
    times = np.array(model.weights) * (end / math.sqrt(model.samples))
    return np.minimum(times, LONGEST_NOISE_TIME)


def iteration_rate(model: Model) -> float:
    """What stands for the slowest relaxation rate where time counts power iterations."""
    if model.order > 2 or not model.couplings.any():
        return _ITERATION_RATE
    return min(_ITERATION_RATE, 2 * slowest_sorting(model) / model.couplings.max())


def iterations(model: Model) -> float:
    """The horizon where time counts iterations."""
    sorting = (model.order == 2) * (math.log(model.dimension) + _FOLDS) / iteration_rate(model)
    return float(max(_ITERATIONS * (10 if model.order == 2 else 1), math.ceil(sorting)))


def ties(falling: Array) -> Array:
    """Whether each value but the last counts as equal to the next."""
    return falling[1:] >= (1 - TIED) * falling[:-1]


def slowest_sorting(model: Model) -> float:
    """At order 2, the slowest rate at which two estimators that do not tie sort themselves."""
    rates = _sorting_rates(model)
    return float(rates[rates > 0].min(initial=math.inf))


def settling_rates(model: Model) -> Array:
    """For each estimator on its spike, a rate of relaxation that may lie below the signal's pull.

    There is one only at order 2, where it is zero for an estimator that ties with another.
    """
    if model.order > 2:
        return np.full(model.estimators, math.inf)
    rates = _sorting_rates(model)
    rates += rates.T
    np.fill_diagonal(rates, math.inf)
    places = np.argsort(np.argsort(-np.array(model.weights), kind="stable"))
    return rates.min(1)[places]


def _sorting_rates(model: Model) -> Array:
    """The a-th and the b-th strongest estimator sort themselves at (λₐ − λ_b)(μₐ − μ_b), for a < b.

    Here λ runs over the signal's eigenvalues, and both lists are padded with zeros.
    """
    snrs, size = np.array(model.snrs), max(model.rank, model.estimators) + 1
    if model.spike_overlaps is not None:
        snrs = np.linalg.eigvalsh(np.sqrt(np.outer(snrs, snrs)) * model.spike_overlaps)
        snrs[snrs < 1e-12 * snrs.max()] = 0
    rates = np.ones((size, size))
    for values in (snrs, np.array(model.weights)):
        falling = np.pad(np.sort(values)[::-1], (0, size - len(values)))
        gaps = falling[:, None] - falling
        rates *= np.where(gaps > TIED * falling[:, None], gaps, 0)
    return rates
