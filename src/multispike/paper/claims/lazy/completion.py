"""Draw the rest of a lazy tensor, and rerun the path on the whole of it."""

from dataclasses import replace
from typing import cast

import numpy as np

from multispike.model.spiked import Model
from multispike.noise.lazy import LazyNoise
from multispike.paper.claims.estimates import Estimate, mean, proportion, slope
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction
from multispike.simulation.driver import solve
from multispike.simulation.problem import prepare
from multispike.support.arrays import Array

MODEL, TIMES = Model(60, 3, (3, 2, 1), 60), np.linspace(0, 6, 61)
TOLERANCES = (1e-3, 1e-4, 1e-5)  # the last is the default
FAULT = "lazy gradients 5% too large"


def completion_error(model: Model, seed: int, tolerance: float, inflation: float = 1.0) -> float:
    """The largest difference in m between a lazy path and a tight solve on its completed tensor."""
    problem = prepare(model, seed=seed, noise="lazy", noise_tolerance=tolerance, times=TIMES)
    first = solve(replace(problem, objective=problem.objective.scaled(noise=inflation)))
    whole = cast(LazyNoise, problem.noise).completed(problem.start.shape[1])
    second = solve(replace(problem, noise=whole, options=replace(problem.options, tolerance=1e-8)))
    return float(np.abs(first.correlations - second.correlations).max())


def errors(lab: Lab, planned: tuple[int, ...], inflation: float) -> list[Array]:
    """For each tolerance, with its planned number of seeds."""
    return [
        np.array([completion_error(MODEL, seed, each, inflation) for seed in lab.seeds(count)])
        for each, count in zip(TOLERANCES, planned, strict=True)
    ]


def order_of_convergence(values: list[Array]) -> Estimate:
    counts = [len(each) for each in values]
    return slope(np.repeat(np.log(TOLERANCES), counts), np.log(np.concatenate(values)))


def study(lab: Lab) -> Findings:
    good = errors(lab.stream("fair"), (60, 20, 110), 1.0)  # the last also gives a share
    bad = errors(lab.stream("fault"), (18, 6, 18), 1.05)
    checks = [
        Check(
            statement="Lazy noise: completion",
            quantity="exponent in ε of the error against the completed tensor",
            prediction=Prediction(low=0.8, resolution=0.15),
            estimate=order_of_convergence(good),
            fault=FAULT,
            control=order_of_convergence(bad),
        ),
        Check(
            statement="Lazy noise: completion",
            quantity="share of seeds within 10⁻³ of the completed tensor's path at the default ε",
            prediction=Prediction(0.9, 1.0, resolution=0.05),
            estimate=proportion(good[-1] <= 1e-3),
            fault=FAULT,
            control=proportion(bad[-1] <= 1e-3),
        ),
    ]
    figure = stacked(
        band("error", "lazy noise", TOLERANCES, [mean(np.log10(each), 0.05) for each in good]),
        band("error", "planted fault", TOLERANCES, [mean(np.log10(each), 0.05) for each in bad]),
    )
    return Findings(checks, {"lazy_completion": figure})
