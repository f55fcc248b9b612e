"""Which discrete steps are stable, and how many a run may take."""

import math
from decimal import ROUND_DOWN, Context

import numpy as np

from multispike.kernels.monomials import monomial_count
from multispike.methods.discrete import steps_until
from multispike.model.spiked import Model
from multispike.noise.asymptotic import FILLED

_CHAIN_STEPS, _TENSOR_STEPS = 10**9, 10**7
_ROUGH_POINTS = 3000  # a rough path needs a point for each estimator and step, at a cubic cost
_DEFAULT_SHARE = 0.01  # of the first two limits, which a default run may use
_DEFAULT_READS = 2e11  # coefficients that a default run may read from a tensor
_DEFAULT_ROUGH_POINTS = 2000
_LANGEVIN_ACCURACY = 0.004  # step times rate; tests hold the bias in m to 0.002


def fastest_rate(model: Model, *, noisy: bool) -> float:
    """The largest curvature that an estimator meets, on a spike or in the noise."""
    overlaps = np.eye(model.rank) if model.spike_overlaps is None else model.spike_overlaps
    signal = (np.abs(overlaps) ** model.order @ model.couplings).max()
    edge = 2 * max(model.weights) * math.sqrt(model.order * (model.order - 1) / model.samples)
    return float(max(signal + edge, 2 * edge) if noisy else signal)


def langevin_step(model: Model, temperature: float, *, noisy: bool) -> float:
    return _LANGEVIN_ACCURACY / ((fastest_rate(model, noisy=noisy) + temperature) or 1.0)


def require_stable(model: Model, step: float, temperature: float = 0.0, *, noisy: bool) -> None:
    rate = fastest_rate(model, noisy=noisy) + temperature
    if step * rate >= 2:
        raise ValueError(
            f"step {step:g} is unstable, because this model relaxes at a rate of {rate:.3g}: "
            f"take a step below {2 / rate:.3g}, such as {0.5 / rate:.2g}"
        )


def most_steps(model: Model, noise: str, *, rough: bool, default: bool = False) -> int:
    """The limit for a run that names its end, or the lower one for a `default` run."""
    if rough and noise in ("lazy", "asymptotic"):
        points = _DEFAULT_ROUGH_POINTS if default else _ROUGH_POINTS
        if noise == "asymptotic":  # each point opens two axes, and so do the start and the spikes
            points = min(points, int(FILLED * model.dimension - model.rank) // 2)
        return max(points // model.estimators - 2, 1)
    most = _CHAIN_STEPS if noise in ("none", "fresh") else _TENSOR_STEPS
    if not default:
        return most
    reads = monomial_count(model.dimension, model.order) if rough and noise != "none" else 1
    return math.ceil(min(_DEFAULT_SHARE * most, _DEFAULT_READS / reads))


def require_reachable(end: float, step: float, most: int, remedy: str) -> None:
    if (needed := steps_until(end, step)) > most:
        raise ValueError(
            f"t = {end:g} is {needed:.6g} steps of {step:g}, beyond the limit of {most} for this "
            f"method and noise: {remedy}, or end by t = {latest_end(step, most)}"
        )


def latest_end(step: float, most: int) -> str:
    """Rounded down, so that a run to the time as printed is accepted."""
    return f"{float(Context(3, ROUND_DOWN).create_decimal(f'{step * most:.12g}')):g}"
