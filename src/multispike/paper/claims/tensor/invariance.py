"""Lemma A.5: the noise-only flow stays uniform. Also what falls along it.

Lazy noise is invariant by construction, and so is any correlation with uniform spikes. So each
sample here has a whole tensor of its own, and the spikes are fixed on the first axes.
"""

import math
from typing import Any

import numpy as np

from multispike.methods.catalogue import Langevin
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import ERROR_RATE, Estimate, distance_from_law, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.concentration import exact_law
from multispike.paper.claims.tensor.setups import NEARLY_ALL, run_on, with_drift
from multispike.paper.claims.verdict import Check, Findings, Printed, near
from multispike.simulation.options import LOOSE
from multispike.simulation.run import Run
from multispike.support.arrays import Array

DIMENSION, SNRS, TIMES = 12, (1.0, 0.7), np.linspace(0, 3, 61)
BIAS = -5.0
FAULT = f"{BIAS:g} added to one entry of the tensor"


def noise_only(dimension: int, seed: int, **options: Any) -> Run:
    model = Model(dimension, 3, SNRS, 1)
    return run_on(model, with_drift(model, 0), seed=seed, times=TIMES, **options)


def fixed_spike_runs(lab: Lab, planned: int, bias: float = 0, **options: Any) -> list[Run]:
    spikes, runs = math.sqrt(DIMENSION) * np.eye(DIMENSION, len(SNRS)), []
    options |= {"spikes": spikes, "device": "cpu", "threads": 1, "tolerance": 1e-5}
    for seed in lab.seeds(planned):
        tensor = lab.rng.standard_normal((DIMENSION,) * 3)
        tensor[0, 0, 0] += bias
        runs.append(noise_only(DIMENSION, seed, noise=tensor, **options))
    return runs


def ends(runs: list[Run]) -> Array:
    return math.sqrt(DIMENSION) * np.array([run.correlations[-1, 0, 0] for run in runs])


def never_rises(values: Array, slack: float | Array, error_rate: float = ERROR_RATE) -> Estimate:
    rises = values - np.minimum.accumulate(values, axis=1)
    return proportion((rises <= slack).all(axis=1), error_rate)


def energy_falls(runs: list[Run]) -> Estimate:
    return never_rises(np.array([run.risk for run in runs]), 1e-4)


def gradient_falls(runs: list[Run], error_rate: float = ERROR_RATE) -> Estimate:
    """To within 1% of the first ‖∇H₀‖², which is −dH₀/dt."""
    squares = -np.diff([run.risk for run in runs])
    return never_rises(squares, 0.01 * squares[:, :1], error_rate)


def study(lab: Lab) -> Findings:
    fair, law = fixed_spike_runs(lab.stream("fair"), 2000), exact_law(DIMENSION)
    biased = fixed_spike_runs(lab.stream("biased"), 350, BIAS)
    thermal = fixed_spike_runs(lab.stream("thermal"), 8, method=Langevin(0.5, step=0.01))
    checks = [
        Check(
            statement="Lemma A.5",
            quantity="Kolmogorov distance of m₁₁ at t = 3 from its uniform law, with the spikes "
            "fixed, N = 12",
            prediction=near(0, resolution=0.095),
            estimate=distance_from_law(ends(fair), law),
            fault=FAULT,
            control=distance_from_law(ends(biased), law),
        ),
        Check(
            statement="Proof of Lemma A.4",
            quantity="share of noise-only paths on which H₀ never rises, N = 12",
            prediction=NEARLY_ALL,
            estimate=energy_falls(fair),
            fault="thermal noise added",
            control=energy_falls(thermal),
            printed=Printed("‖∇H₀‖ never rises, at N = 12", NEARLY_ALL, gradient_falls(fair)),
        ),
    ]
    points, sizes = np.linspace(-3, 3, 13), (12, 40, 120, 400, 1200)
    paths = ([noise_only(n, k, **LOOSE) for k in lab.stream(str(n)).seeds(40)] for n in sizes)
    figure = stacked(
        *(
            band("law", name, points, [proportion(ends(runs) <= at) for at in points])
            for name, runs in (("Gaussian tensor", fair), ("planted fault", biased))
        ),
        curve("law", "theory: uniform measure", points, law.cdf(points), tolerance=1e-9),
        band("gradient", "noise only", sizes, [gradient_falls(each, 0.05) for each in paths]),
    )
    return Findings(checks, {"invariance": figure})
