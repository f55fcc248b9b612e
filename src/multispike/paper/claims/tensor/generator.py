"""Condition 0 at levels 1 to 3, and Lemma 3.2: the size of the noise at any N.

L₀ is as in Section 3, so L₀ᵏm is the k-th time derivative of m along the noise-only flow at M = 1.
"""

import math

import numpy as np
from numpy.polynomial import polynomial

from multispike.model import theory
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, mean, proportion, slope
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.setups import run_on, with_drift
from multispike.paper.claims.verdict import Check, Findings, Prediction, Printed, near
from multispike.simulation.options import LOOSE
from multispike.support.arrays import Array

ORDER, SNRS, DIMENSIONS = 3, np.array([1.0, 0.8, 0.6]), (1e3, 1e5, 1e7, 1e9)
LEVELS = {1: "L₀", 2: "L₀²", 3: "L₀³"}
FAULT = "noise too strong by N^0.05"
_WINDOW = 0.03 * (1 - np.cos(np.linspace(0, math.pi, 9)))
_PATH = np.linspace(0, 3, 61)


def noise_only(dimension: float, excess: float) -> tuple[Model, Objective]:
    model = Model(dimension, ORDER, SNRS, 1)
    return model, with_drift(model, 0).scaled(noise=dimension**excess)


def derivatives(lab: Lab, dimension: float, planned: int, excess: float = 0.0) -> Array:
    """√N·L₀ᵏmᵢⱼ/λⱼᵏ as [sample, k, entry], for k = 0 to 3."""
    setup, times, samples = noise_only(dimension, excess), _WINDOW / dimension**excess, []
    for seed in lab.seeds(planned):
        run = run_on(*setup, seed=seed, times=times, tolerance=1e-9, noise_tolerance=1e-6)
        taylor = polynomial.polyfit(times, run.correlations.reshape(len(times), -1), 5)
        samples.append([math.factorial(k) * taylor[k] / np.tile(SNRS, 3) ** k for k in range(4)])
    return math.sqrt(dimension) * np.array(samples)


def extremes(lab: Lab, dimension: float, planned: int, excess: float = 0.0) -> Array:
    """The largest |H₀|/N and ‖∇H₀‖/√N on each path, over Σλ. They bound the suprema from below."""
    setup, times = noise_only(dimension, excess), _PATH / dimension**excess
    risks = np.array(
        [run_on(*setup, seed=k, times=times, **LOOSE).risk for k in lab.seeds(planned)]
    )
    steepest = np.sqrt(-np.diff(risks).min(axis=1) / times[1])  # dH₀/dt = −‖∇H₀‖²
    return np.array([np.abs(risks).max(axis=1), steepest]) / SNRS.sum()


def growth_with_dimension(values: Array) -> Estimate:
    """From positive values as [dimension, sample]."""
    return slope(np.repeat(np.log(DIMENSIONS), values.shape[1]), np.log(values))


def study(lab: Lab) -> Findings:
    good = np.array([derivatives(lab, each, 250) for each in DIMENSIONS])
    bad = np.array([derivatives(lab, each, 100, 0.05) for each in DIMENSIONS])
    sizes = np.array([extremes(lab, each, 30) for each in DIMENSIONS])
    bad_sizes = np.array([extremes(lab, each, 10, 0.05) for each in DIMENSIONS])
    squares, bad_squares = np.square(good).mean(3), np.square(bad).mean(3)
    variances = {1: ORDER, 2: ORDER**3}
    free_of_n = near(0, allowance=0.005, resolution=0.04)

    def beyond(samples: Array, k: int, deviations: float) -> Estimate:
        return proportion(
            np.abs(samples[:, :, k, 0]) > deviations * np.sqrt(squares[0, :, k].mean())
        )

    def exceeds(samples: Array) -> Estimate:
        return proportion(np.abs(samples[:, :, 1, 0]) > math.sqrt(ORDER))

    checks = [
        *(
            Check(
                statement="Condition 0",
                quantity=f"variance of √N·{LEVELS[k]}mᵢⱼ over {formula}, N = 10³ to 10⁹",
                prediction=near(1, allowance=0.01, resolution=0.15),
                estimate=mean(squares[:, :, k] / variances[k]),
                fault=FAULT,
                control=mean(bad_squares[:, :, k] / variances[k]),
            )
            for k, formula in ((1, "pλⱼ²"), (2, "p³λⱼ⁴"))
        ),
        *(
            Check(
                statement="Condition 0",
                quantity=f"exponent in N of the variance of √N·{LEVELS[k]}mᵢⱼ",
                prediction=free_of_n,
                estimate=growth_with_dimension(squares[:, :, k]),
                fault=FAULT,
                control=growth_with_dimension(bad_squares[:, :, k]),
            )
            for k in (1, 2, 3)
        ),
        Check(
            statement="Condition 0",
            quantity="share of L₀³m₁₁ beyond 2.5 deviations, against the sub-Gaussian bound",
            prediction=Prediction(high=2 * math.exp(-(2.5**2) / 2)),
            estimate=beyond(good, 3, 2.5),
            fault=FAULT,
            control=beyond(bad, 3, 2.5),
        ),
        Check(
            statement="Lemma A.4, Definition 2.4",
            quantity="P(sup √N|L₀m₁₁| > λ₁√p) as T → 0, against the Gaussian tail",
            prediction=near(math.erfc(1 / math.sqrt(2)), allowance=0.005, resolution=0.13),
            estimate=exceeds(good),
            fault=FAULT,
            control=exceeds(bad),
            printed=Printed(
                "a prefactor NT or √N·T, which vanishes with T", near(0), exceeds(good)
            ),
        ),
        *(
            Check(
                statement=statement,
                quantity=f"exponent in N of the largest {quantity} on a path",
                prediction=near(0, allowance=0.005, resolution=0.01),
                estimate=growth_with_dimension(sizes[:, which]),
                fault=FAULT,
                control=growth_with_dimension(bad_sizes[:, which]),
            )
            for which, (statement, quantity) in enumerate(
                (("Lemma 3.2", "|H₀|/N"), ("Lemma 3.2, Eq. (3.2)", "‖∇H₀‖/√N"))
            )
        ),
        Check(
            statement="Lemma 3.2",
            quantity="smallest C₁ that the paths allow, against the ground state energy",
            prediction=Prediction(high=-theory.ground_energy(ORDER)),
            estimate=mean(sizes[:, 0]),
            fault=FAULT,
            control=mean(bad_sizes[:, 0]),
        ),
    ]
    figure = stacked(
        *(
            band("variance", f"$k$ = {k}", DIMENSIONS, [mean(each) for each in squares[:, :, k]])
            for k in (1, 2, 3)
        ),
        curve("variance", "theory: $p$", DIMENSIONS, variances[1], tolerance=0),
        curve("variance", "theory: $p^3$", DIMENSIONS, variances[2], tolerance=0),
        band("size", "$|H_0|/N$", DIMENSIONS, [mean(each) for each in sizes[:, 0]]),
        band(
            "size", r"$\|\nabla H_0\|/\sqrt{N}$", DIMENSIONS, [mean(each) for each in sizes[:, 1]]
        ),
        curve(
            "size", "theory: ground state", DIMENSIONS, -theory.ground_energy(ORDER), tolerance=1e-9
        ),
    )
    return Findings(checks, {"noise_generator": figure})
