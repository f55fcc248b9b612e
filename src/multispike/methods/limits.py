"""Which discrete steps are stable, and how many fit into a time."""

from __future__ import annotations

import math
from decimal import ROUND_DOWN, Context
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from multispike.model.spiked import Model

ON_GRID = 1e-9  # of a step: 0.3 is three steps of 0.1, though 3 × 0.1 > 0.3


def steps_until(time: float, length: float) -> float:
    """How many whole steps fit."""
    count = time / length * (1 + 4e-16) + ON_GRID
    return math.floor(count) if count < math.inf else count


def fastest_rate(model: Model, *, noisy: bool) -> float:
    """The largest curvature that an estimator meets, on a spike or in the noise."""
    import numpy as np

    overlaps = np.eye(model.rank) if model.spike_overlaps is None else model.spike_overlaps
    signal = (np.abs(overlaps) ** model.order @ model.couplings).max()
    edge = 2 * max(model.weights) * math.sqrt(model.order * (model.order - 1) / model.samples)
    return float(max(signal + edge, 2 * edge) if noisy else signal)


def require_stable(model: Model, step: float, temperature: float = 0.0, *, noisy: bool) -> None:
    rate = fastest_rate(model, noisy=noisy) + temperature
    if step * rate >= 2:
        raise ValueError(
            f"step {step:g} is unstable, because this model relaxes at a rate of {rate:.3g}: "
            f"take a step below {2 / rate:.3g}, such as {0.5 / rate:.2g}"
        )


def require_reachable(end: float, step: float, most: int, remedy: str) -> None:
    if (needed := steps_until(end, step)) > most:
        raise ValueError(
            f"t = {end:g} is {needed:.6g} steps of {step:g}, beyond the limit of {most} for this "
            f"method and noise: {remedy}, or end by t = {latest_end(step, most)}"
        )


def latest_end(step: float, most: int) -> str:
    """Rounded down, so that a run to the time as printed is accepted."""
    return f"{float(Context(3, ROUND_DOWN).create_decimal(f'{step * most:.12g}')):g}"
