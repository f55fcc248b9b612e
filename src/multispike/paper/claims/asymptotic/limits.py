"""At N = 10¹², asymptotic noise follows lazy noise, ages towards the threshold energy, and keeps a
uniform start uniform."""

from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from multispike.model import theory
from multispike.model.spiked import Model
from multispike.noise.asymptotic import AsymptoticNoise
from multispike.paper.claims.estimates import mean, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.lazy.limits import DIMENSION, TIMES, extrapolated
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction, near
from multispike.simulation.driver import solve
from multispike.simulation.options import LOOSE
from multispike.simulation.problem import prepare
from multispike.simulation.run import Run
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

ORDERS, FAULT, WEAKENED = np.arange(3, 11), "memory term 5% too weak", 0.95
NO_DRAWS = "the draws along the spikes removed"
PATH_TIMES = np.linspace(0, 3, 31)
PATHS = (
    (Model(DIMENSION, 3, (1,), 4), [[0.4]]),
    (Model(DIMENSION, 4, (2, 1), 3), [[0.6, 0.1], [-0.2, 0.7]]),
    (Model(DIMENSION, 3, (1, 1), 5, (2, 1, 0.5), [[1, 0.3], [0.3, 1]]), np.eye(2, 3) / 2),
)


def run_with_memory(model: Model, factor: float, **options: Any) -> Run:
    problem = prepare(model, noise="asymptotic", **options)
    noise = cast(AsymptoticNoise, problem.noise)
    noise.draws = noise.draws._replace(memory_weight=factor * noise.draws.memory_weight)
    return solve(problem)


def run_with_draws(model: Model, *, kept: bool, **options: Any) -> Run:
    problem = prepare(model, noise="asymptotic", keep_path=False, **LOOSE, **options)
    if not kept:
        cast(Any, problem.noise).rng = SimpleNamespace(standard_normal=np.zeros)
    return solve(problem)


def squared_correlations(lab: Lab, *, kept: bool) -> Array:
    """N·m² after a noise time of 3, as each run's mean over 16 spikes that do not pull."""
    model = Model(DIMENSION, 4, [0] * 16, 1, weights=(1,))
    runs = (run_with_draws(model, kept=kept, seed=seed, t_end=3) for seed in lab.seeds(150))
    return np.array([DIMENSION * np.square(run.correlations[-1]).mean() for run in runs])


def path_errors(lab: Lab, factor: float) -> Array:
    """The largest difference in m from lazy noise, as [path, time]."""
    errors = []
    for model, start in PATHS:
        options: dict[str, Any] = {"start_correlations": start, "times": PATH_TIMES}
        lazy = simulate(model, noise="lazy", seed=lab.seed(), **options)
        ours = run_with_memory(model, factor, seed=lab.seed(), **options)
        errors.append(np.abs(ours.correlations - lazy.correlations).max(axis=(1, 2)))
    return np.array(errors)


def final_energies(lab: Lab, factor: float) -> Array:
    models = (Model(DIMENSION, order, (0,), 1, weights=(1,)) for order in ORDERS.tolist())
    options = {"times": TIMES, "noise_tolerance": 1e-4}
    runs = (run_with_memory(model, factor, seed=lab.seed(), **options) for model in models)
    return np.array([extrapolated(run.risk).value for run in runs])


def study(lab: Lab) -> Findings:
    errors, faulty_errors = (path_errors(lab.stream("paths"), each) for each in (1, WEAKENED))
    energies, faulty_energies = (
        final_energies(lab.stream("energies"), each) for each in (1, WEAKENED)
    )
    thresholds = np.vectorize(theory.threshold_energy)(ORDERS)
    checks = [
        Check(
            statement="Asymptotic noise: paths",
            quantity="largest difference in m from lazy noise on three macroscopic paths, N = 10¹²",
            prediction=Prediction(high=1e-4),
            estimate=worst_error(errors, 5e-5),
            fault=FAULT,
            control=worst_error(faulty_errors, 5e-5),
        ),
        Check(
            statement="Asymptotic noise: threshold energy",
            quantity="largest difference of the limit of H₀/N from −2√((p−1)/p), p = 3 to 10",
            prediction=Prediction(high=0.01),
            estimate=worst_error(energies - thresholds, 1e-3),
            fault=FAULT,
            control=worst_error(faulty_energies - thresholds, 1e-3),
        ),
        Check(
            statement="Asymptotic noise: fluctuations",
            quantity="mean of N·m² under noise alone, which rotation invariance fixes, N = 10¹²",
            prediction=near(1, resolution=0.27),
            estimate=mean(squared_correlations(lab.stream("uniform"), kept=True)),
            fault=NO_DRAWS,
            control=mean(squared_correlations(lab.stream("uniform"), kept=False)),
        ),
    ]
    figure = stacked(
        curve("path", "asymptotic noise", PATH_TIMES[1:], errors.max(0)[1:], tolerance=5e-5),
        curve("path", FAULT, PATH_TIMES[1:], faulty_errors.max(0)[1:], tolerance=5e-5),
        curve("energy", "dots: asymptotic noise", ORDERS, energies, tolerance=1e-3),
        curve("energy", f"dots: {FAULT}", ORDERS, faulty_energies, tolerance=1e-3),
        curve("energy", "theory: threshold", ORDERS, thresholds, tolerance=1e-9),
    )
    return Findings(checks, {"asymptotic_limits": figure})
