"""Condition 0 at level ∞, and Lemmas A.4 and A.5: the noise-only flow stays uniform.

Lazy noise has this by construction, so every sample here is a stored tensor of its own.
"""

import math
from typing import Any

import numpy as np
from scipy import stats

from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, distance_from_law, proportion, slope
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.concentration import exact_law
from multispike.paper.claims.tensor.setups import run_on, with_drift
from multispike.paper.claims.verdict import ALMOST_ALWAYS, Check, Findings, Printed, near
from multispike.support.arrays import Array

SNRS, DIMENSIONS, TIMES = (1.0, 0.7), (16, 40, 100), np.linspace(0, 3, 61)
FAULT = "spikes left in the noise"


def paths(lab: Lab, dimension: int, planned: int, signal: float = 0.0) -> tuple[Array, Array]:
    """√N·m₁₁ and H₀/N, as [sample, time]. A `signal` of order one lets the spikes be found."""
    model = Model(dimension, 3, SNRS, 1)
    objective = with_drift(model, signal * math.sqrt(dimension))
    options: dict[str, Any] = {"noise": "stored", "device": "cpu", "threads": 1, "tolerance": 1e-5}
    runs = [
        run_on(model, objective, seed=seed, times=TIMES, **options) for seed in lab.seeds(planned)
    ]
    scaled = math.sqrt(dimension) * np.array([run.correlations[:, 0, 0] for run in runs])
    return scaled, np.array([run.risk for run in runs])


def peaks(scaled: Array) -> Array:
    """sup over time of √N·|L₀m₁₁|."""
    return np.abs(np.diff(scaled)).max(axis=-1) / TIMES[1]


def peak_exponent(scaled: list[Array]) -> Estimate:
    return slope(np.repeat(np.log(DIMENSIONS), len(scaled[0])), np.log(peaks(np.array(scaled))))


def never_rises(values: Array, slack: float | Array) -> Estimate:
    return proportion((values - np.minimum.accumulate(values, axis=1) <= slack).all(axis=1))


def study(lab: Lab) -> Findings:
    scaled, energies = zip(*(paths(lab, each, 700) for each in DIMENSIONS), strict=True)
    spiked = [paths(lab, each, 500, signal=2)[0] for each in DIMENSIONS]
    energy = np.vstack(energies)
    squared_gradient = -np.diff(energy) / TIMES[1]

    def uniformity(samples: list[Array] | tuple[Array, ...]) -> Estimate:
        ranks = [
            exact_law(size).cdf(each[:, -1]) for size, each in zip(DIMENSIONS, samples, strict=True)
        ]
        return distance_from_law(ranks, stats.uniform)

    checks = [
        Check(
            statement="Condition 0 at level ∞, Lemma A.4",
            quantity="exponent in N of sup √N|L₀m₁₁| over t ≤ 3, N = 16 to 100",
            prediction=near(0, allowance=0.05, resolution=0.15),
            estimate=peak_exponent(list(scaled)),
            fault=FAULT,
            control=peak_exponent(spiked),
        ),
        Check(
            statement="Lemma A.5",
            quantity="Kolmogorov distance of m₁₁ at t = 3 from its law under the uniform measure",
            prediction=near(0, resolution=0.11),
            estimate=uniformity(scaled),
            fault=FAULT,
            control=uniformity(spiked),
        ),
        Check(
            statement="Proof of Lemma A.4",
            quantity="share of noise-only paths on which H₀ never rises",
            prediction=ALMOST_ALWAYS,
            estimate=never_rises(energy, 1e-4),
            fault="time reversed",
            control=never_rises(energy[:, ::-1], 1e-4),
            printed=Printed(
                "‖∇H₀‖ never rises",
                ALMOST_ALWAYS,
                never_rises(squared_gradient, 0.01 * squared_gradient[:, :1]),
            ),
        ),
    ]
    levels, points = np.arange(1.0, 7.0), np.linspace(-2.5, 2.5, 11)
    figure = stacked(
        *(
            band("peak", f"$N$ = {size}", levels, [proportion(peaks(each) > at) for at in levels])
            for size, each in zip(DIMENSIONS, scaled, strict=True)
        ),
        band("law", "noise only", points, [proportion(scaled[1][:, -1] <= at) for at in points]),
        band("law", FAULT, points, [proportion(spiked[1][:, -1] <= at) for at in points]),
        curve("law", "theory: uniform measure", points, exact_law(40).cdf(points), tolerance=1e-9),
    )
    return Findings(checks, {"noise_flow": figure})
