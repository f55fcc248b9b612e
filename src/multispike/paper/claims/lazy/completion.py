"""Draw the rest of a lazy tensor, and rerun the path on the whole of it."""

import numpy as np

from multispike.model import starts
from multispike.model.objective import Dynamics
from multispike.model.spiked import Model
from multispike.noise.lazy import LazyNoise
from multispike.paper.claims.estimates import Estimate, mean, proportion, slope
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction
from multispike.simulation.driver import Schedule, follow
from multispike.support.arrays import Array

MODEL, TIMES = Model(100, 3, (3, 2, 1), 100), np.linspace(0, 10, 201)
TOLERANCES = (1e-3, 1e-4, 1e-5)  # the last is the default
FAULT = "lazy gradients 5% too large"


class Inflated(LazyNoise):
    def gradient(self, columns: Array) -> Array:
        return 1.05 * super().gradient(columns)


def completion_error(
    model: Model, seed: int, tolerance: float, kind: type[LazyNoise] = LazyNoise
) -> float:
    """The largest difference in m between a lazy path and a tight solve on its completed tensor."""
    start, rng = starts.uniform_start(model, seed), starts.stream(seed, starts.Stream.NOISE)
    lazy = kind(model.dimension, model.order, model.rank, start.shape[1], rng, tolerance, 1e9)
    dynamics, schedule = Dynamics.of(model), Schedule(TIMES[-1], TIMES)
    first = follow(dynamics, lazy, start, schedule, tolerance=1e-6, threshold=0.9)
    whole = lazy.completed(start.shape[1])
    second = follow(dynamics, whole, start, schedule, tolerance=1e-8, threshold=0.9)
    return float(np.abs(first.correlations - second.correlations).max())


def errors(lab: Lab, planned: int, kind: type[LazyNoise]) -> Array:
    """As [tolerance, sample]."""
    return np.array(
        [
            [completion_error(MODEL, seed, each, kind) for seed in lab.seeds(planned)]
            for each in TOLERANCES
        ]
    )


def order_of_convergence(values: Array) -> Estimate:
    return slope(np.repeat(np.log(TOLERANCES), values.shape[1]), np.log(values))


def study(lab: Lab) -> Findings:
    good, bad = errors(lab, 70, LazyNoise), errors(lab, 25, Inflated)
    checks = [
        Check(
            "Lazy noise: completion",
            "exponent in ε of the error against the completed tensor",
            Prediction(low=0.7, resolution=0.55),
            order_of_convergence(good),
            FAULT,
            order_of_convergence(bad),
        ),
        Check(
            "Lazy noise: completion",
            "share of seeds within 10⁻³ of the completed tensor's path at the default ε",
            Prediction(0.9, 1.0, resolution=0.3),
            proportion(good[-1] <= 1e-3),
            FAULT,
            proportion(bad[-1] <= 1e-3),
        ),
    ]
    figure = stacked(
        band("error", "lazy noise", TOLERANCES, [mean(np.log10(each)) for each in good]),
        band("error", "planted fault", TOLERANCES, [mean(np.log10(each)) for each in bad]),
    )
    return Findings(checks, {"lazy_completion": figure})
