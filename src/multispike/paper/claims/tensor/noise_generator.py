"""Condition 0 at levels 1 to 3, and Lemmas 3.2 and 3.4: the size of the noise at any N.

L₀ is as in Section 3, so L₀ᵏm is the k-th time derivative of m along the noise-only flow at M = 1.
"""

import math

import numpy as np
import pandas as pd
from numpy.polynomial import polynomial

from multispike.methods.protocol import Course
from multispike.model import theory
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, mean, proportion, slope
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.power_laws import paired_exponent
from multispike.paper.claims.tensor.setups import run_on, typical_seeds, with_drift
from multispike.paper.claims.verdict import Check, Findings, Prediction, near
from multispike.simulation.options import LOOSE
from multispike.simulation.problem import prepare
from multispike.support.arrays import Array

ORDER, SNRS, DIMENSIONS = 3, np.array([1.0, 0.8, 0.6]), (1e3, 1e5, 1e7, 1e9)
LEVELS = {1: "L₀", 2: "L₀²", 3: "L₀³"}
VARIANCES = {1: ORDER, 2: ORDER**3}
_WINDOW = 0.03 * (1 - np.cos(np.linspace(0, math.pi, 9)))
_PATH = np.linspace(0, 3, 61)


def noise_only(dimension: float) -> tuple[Model, Objective]:
    model = Model(dimension, ORDER, SNRS, 1)
    return model, with_drift(model, 0)


def derivatives(lab: Lab, dimension: float, planned: int) -> Array:
    """√N·L₀ᵏmᵢⱼ/λⱼᵏ as [sample, k, entry], for k = 0 to 3."""
    setup, times, samples = noise_only(dimension), _WINDOW, []
    for seed in lab.seeds(planned):
        run = run_on(*setup, seed=seed, times=times, tolerance=1e-9, noise_tolerance=1e-6)
        taylor = polynomial.polyfit(times, run.correlations.reshape(len(times), -1), 5)
        samples.append([math.factorial(k) * taylor[k] / np.tile(SNRS, 3) ** k for k in range(4)])
    return math.sqrt(dimension) * np.array(samples)


def extremes(lab: Lab, dimension: float, planned: int) -> Array:
    """The largest |H₀|/N and ‖∇H₀‖/√N on each path, over Σλ."""
    setup, times = noise_only(dimension), _PATH
    risks = np.array(
        [run_on(*setup, seed=k, times=times, **LOOSE).risk for k in lab.seeds(planned)]
    )
    steepest = np.sqrt(-np.diff(risks).min(axis=1) / times[1])  # dH₀/dt = −‖∇H₀‖²
    return np.array([np.abs(risks).max(axis=1), steepest]) / SNRS.sum()


def growth_with_dimension(values: Array) -> Estimate:
    """From positive values as [dimension, sample]."""
    return slope(np.repeat(np.log(DIMENSIONS), values.shape[1]), np.log(values))


def condition_checks(samples: Array) -> list[Check]:
    """From the derivatives as [dimension, sample, k, entry]."""
    squares = np.square(samples).mean(3)
    level = 2.5 * np.sqrt(squares[0, :, 3].mean())
    variances = (
        Check(
            statement="Condition 0",
            quantity=f"variance of √N·{LEVELS[k]}mᵢⱼ over {formula}, N = 10³ to 10⁹",
            prediction=near(1, allowance=0.01, resolution=0.12),
            estimate=mean(squares[:, :, k] / VARIANCES[k]),
        )
        for k, formula in ((1, "pλⱼ²"), (2, "p³λⱼ⁴"))
    )
    exponent = Check(
        statement="Condition 0",
        quantity="exponent in N of the variance of √N·L₀³mᵢⱼ",
        prediction=near(0, allowance=0.005, resolution=0.025),
        estimate=growth_with_dimension(squares[:, :, 3]),
    )
    tail = Check(
        statement="Condition 0",
        quantity="share of L₀³m₁₁ beyond 2.5 deviations, against the sub-Gaussian bound",
        prediction=Prediction(high=2 * math.exp(-(2.5**2) / 2)),
        estimate=proportion(np.abs(samples[:, :, 3, 0]) > level),
    )
    return [*variances, exponent, tail]


def matrix_suprema(lab: Lab, dimension: int = 200) -> Estimate:
    """sup |H₀|/(N·Σλ) at p = 2, where the extreme eigenvectors attain it."""
    suprema = []
    for _ in range(lab.size(100)):
        matrix = lab.rng.standard_normal((dimension, dimension))
        values = np.linalg.eigvalsh(matrix + matrix.T) / (2 * math.sqrt(dimension))
        suprema.append(max(-SNRS @ values[:3], SNRS @ values[::-1][:3]) / SNRS.sum())
    return mean(suprema)


def regularity_checks(lab: Lab, sizes: Array) -> list[Check]:
    """From order 3 on the supremum is out of reach, and a path can only refute a bound on it."""
    whole = Check(
        statement="Lemma 3.2, at p = 2",
        quantity="sup |H₀|/(N·Σλ) over the whole manifold, against the spectral edge √2, N = 200",
        prediction=Prediction(high=math.sqrt(2)),
        estimate=matrix_suprema(lab.stream("matrices")),
    )
    along = (
        Check(
            statement="Lemma 3.2, along paths only",
            quantity=f"exponent in N of the largest {quantity} that a path meets, p = 3",
            prediction=near(0, allowance=0.002, resolution=0.002),
            estimate=growth_with_dimension(sizes[:, which]),
        )
        for which, quantity in enumerate(("|H₀|/N", "‖∇H₀‖/√N"))
    )
    return [whole, *along]


def bounding_constant(model: Model, seed: int) -> float:
    """The smallest K₁ of (3.3) for F = L₀m and n = 2, while one estimator climbs to N^(−1/4)."""
    problem, root = prepare(model, seed=seed, noise="lazy", **LOOSE), math.sqrt(model.dimension)
    parts = problem.objective, problem.noise, problem.start
    course = Course(model, *parts, np.random.default_rng(seed), LOOSE["tolerance"], 0.9)
    stepper, pulled, ratios = problem.options.method.begin(course), 0.0, []
    while stepper.columns[0, 0] < root**-0.5 and stepper.time < 1e3 * root:
        before = stepper.columns[0, 0]
        stepper.step(1e3 * root)
        point, gradient = stepper.columns[0], stepper.noise_gradient(stepper.columns)[0]
        radial = gradient[: len(point)] @ point[: len(gradient)]
        speed = (gradient[0] - point[0] * radial) / root
        time = stepper.time / math.sqrt(model.samples)
        pulled += ORDER * before * point[0] * stepper.length
        ratios.append(abs(speed) / ((1 + time) / root + time**2 + 2 * pulled))
    return max(ratios)


def bounding_check(lab: Lab) -> Check:
    models = [Model(size, ORDER, (1,), size**1.5) for size in DIMENSIONS[1:]]
    seeds = typical_seeds(lab.stream("fair"), models[-1], 400)
    constants = [[bounding_constant(model, seed) for seed in seeds] for model in models]
    return Check(
        statement="Lemma 3.4, Eq. (4.9)",
        quantity="exponent in N of the smallest K₁ that bounds L₀m on the flow, M = N^1.5, n = 2",
        prediction=Prediction(high=0, resolution=0.02),
        estimate=paired_exponent(DIMENSIONS[1:], constants),
    )


def figure(samples: Array, sizes: Array) -> pd.DataFrame:
    squares, ground = np.square(samples).mean(3), -theory.ground_energy(ORDER)
    return stacked(
        *(
            band("variance", f"$k$ = {k}", DIMENSIONS, [*map(mean, squares[:, :, k])])
            for k in LEVELS
        ),
        curve("variance", "theory: $p$", DIMENSIONS, VARIANCES[1], tolerance=0),
        curve("variance", "theory: $p^3$", DIMENSIONS, VARIANCES[2], tolerance=0),
        band("size", "$|H_0|/N$", DIMENSIONS, [*map(mean, sizes[:, 0])]),
        band("size", r"$\|\nabla H_0\|/\sqrt{N}$", DIMENSIONS, [*map(mean, sizes[:, 1])]),
        curve("size", "theory: ground state", DIMENSIONS, ground, tolerance=1e-9),
    )


def study(lab: Lab) -> Findings:
    samples = np.array([derivatives(lab.stream(f"fair {n:g}"), n, 250) for n in DIMENSIONS])
    sizes = np.array([extremes(lab.stream(f"sizes {n:g}"), n, 30) for n in DIMENSIONS])
    checks = [
        *condition_checks(samples),
        *regularity_checks(lab.stream("regularity"), sizes),
        bounding_check(lab.stream("bounding flows")),
    ]
    return Findings(checks, {"noise_generator": figure(samples, sizes)})
