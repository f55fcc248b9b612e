"""Known limits N → ∞, which one lazy path at N = 10¹² shows without averaging."""

import numpy as np

from multispike.model import theory
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, computed, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.tensor.setups import run_on, with_drift
from multispike.paper.claims.verdict import Check, Findings, Prediction, near
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

DIMENSION = 1e12
TIMES = 0.05 * 2 ** (np.arange(39) / 4)  # to 36
STRENGTHS = np.array([0.25, 1, 2, 4, 8])  # Mλ², on both sides of the threshold 1/2
# At Mλ² = 1, m grows like exp(0.18·t) from the start's part along the top eigenvector. That part is
# normal, and too small for t = 90 in 3% of seeds. Each further 13 divides the share by ten.
SETTLED = 180


def energies(lab: Lab, order: int) -> Array:
    model = Model(DIMENSION, order, (1,), 1)
    return run_on(
        model, with_drift(model, 0), seed=lab.seed(), times=TIMES, noise_tolerance=1e-4
    ).risk


def extrapolated(energy: Array) -> Estimate:
    """From the last doubling of time, given that the gap closes like t^(−2/3)."""
    shrink = 2 ** (-2 / 3)
    return computed((energy[-1] - shrink * energy[-5]) / (1 - shrink), rounding=1e-3)


def series(times: Array) -> Array:
    """At p = 3, from the Cugliandolo–Kurchan equations."""
    return -3 * times + 9 * times**3 - 43.2 * times**5


def overlaps(lab: Lab) -> Array:
    models = (Model(DIMENSION, 2, (1,), each) for each in STRENGTHS)
    runs = (simulate(model, seed=lab.seed(), times=[SETTLED]) for model in models)
    return np.array([run.correlations[-1, 0, 0] ** 2 for run in runs])


def bbp(strengths: Array) -> Array:
    return np.maximum(0, 1 - 1 / (2 * strengths))


def study(lab: Lab) -> Findings:
    energy, squares = energies(lab.stream("energy"), 3), overlaps(lab.stream("overlap"))
    early, threshold = TIMES <= 0.1, theory.threshold_energy(3)
    checks = [
        Check(
            statement="Lazy noise: threshold energy",
            quantity="limit of H₀/N on the noise-only flow, against −2√((p−1)/p) at p = 3",
            prediction=near(threshold, allowance=0.01),
            estimate=extrapolated(energy),
        ),
        Check(
            statement="Lazy noise: short times",
            quantity="largest difference of H₀/N from −3t + 9t³ − 43.2t⁵ for t ≤ 0.1",
            prediction=Prediction(high=1e-4),  # the next term is of order 200·t⁷
            estimate=worst_error((energy - series(TIMES))[early], 2e-5),
        ),
        Check(
            statement="Lazy noise: BBP overlap",
            quantity="largest difference of m² from max(0, 1 − 1/(2Mλ²)) at p = 2",
            prediction=Prediction(high=1e-3),
            estimate=worst_error(squares - bbp(STRENGTHS), 1e-4),
        ),
    ]
    fine = np.geomspace(0.25, 8, 41)
    figure = stacked(
        curve("energy", "lazy noise", TIMES, energy, tolerance=1e-3),
        curve("energy", "theory: threshold", TIMES[[0, -1]], threshold, tolerance=1e-9),
        curve("energy", "theory: series", TIMES[:13], series(TIMES[:13]), tolerance=1e-9),
        curve("overlap", "dots: lazy noise", STRENGTHS, squares, tolerance=1e-3),
        curve("overlap", "theory: BBP", fine, bbp(fine), tolerance=1e-9),
    )
    return Findings(checks, {"lazy_limits": figure})
