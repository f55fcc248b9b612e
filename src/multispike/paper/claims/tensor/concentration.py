"""Lemmas A.1 to A.3, and Conditions 1 and 2: the correlations of a uniform start."""

import itertools
import math
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from scipy import stats

from multispike.model.stiefel import sample_stiefel
from multispike.paper.claims.estimates import ERROR_RATE, Estimate, distance_from_law, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction, Printed, near
from multispike.support.arrays import Array

DIMENSION, SNRS, SAMPLES = 400, np.array([3.0, 2.0, 1.0]), 100_000
RANK, WEIGHTS = len(SNRS), np.outer(SNRS, SNRS)
TAILS = np.arange(1, 8) / 2
ENTRIES = list(np.ndindex(RANK, RANK))
DISTINCT = list(itertools.permutations(ENTRIES, 2))

Entry = tuple[int, ...]
Fault = Callable[[Array], Array]
LEAN, GRID = "sampler leans towards the spikes", "sampler confined to a grid along the spikes"
WIDE, NARROW = "sampler too wide along the spikes", "sampler too narrow along the spikes"
FAULTS: dict[str, Fault] = {
    LEAN: lambda along: along + 1,
    GRID: lambda along: np.floor(4 * along) / 4 + 1 / 8,
    WIDE: lambda along: 1.5 * along,
    NARROW: lambda along: along / 3,
}


def scaled_correlations(
    lab: Lab, dimension: int, planned: int = SAMPLES, fault: Fault | None = None
) -> Array:
    """√N·m from the full N×r sampler. A `fault` changes the points' parts along the spikes."""
    spikes, batches = sample_stiefel(dimension, RANK, seed=lab.rng), []
    axes = spikes / math.sqrt(dimension)
    for _ in range(20):
        points = sample_stiefel(dimension, RANK, seed=lab.rng, size=lab.size(planned // 20))
        if fault:
            points += axes @ (fault(axes.T @ points) - axes.T @ points)
        batches.append(spikes.T @ points / np.linalg.norm(points, axis=1, keepdims=True))
    return np.concatenate(batches)


def faulty(lab: Lab, name: str, dimension: int = DIMENSION, planned: int = SAMPLES // 10) -> Array:
    return scaled_correlations(lab.stream(f"{name} {dimension}"), dimension, planned, FAULTS[name])


def exact_law(dimension: int) -> stats.rv_continuous:
    """Of √N·m: the signed form of m² ~ Beta(1/2, (N−1)/2)."""
    shape, root = (dimension - 1) / 2, math.sqrt(dimension)
    return stats.beta(shape, shape, loc=-root, scale=2 * root)


def one_entry_each(samples: Array) -> Array:
    """Independent values that cover all r² entries."""
    return samples.reshape(len(samples), -1)[
        np.arange(len(samples)), np.arange(len(samples)) % RANK**2
    ]


def tail_constant(values: Array) -> Estimate:
    """The smallest C with P(√N|m| > t) ≤ C·exp(−t²/2) on the grid of t."""
    tails = [
        proportion(np.abs(values) > t, ERROR_RATE / len(TAILS)).times(math.exp(t * t / 2))
        for t in TAILS
    ]
    value, low, high = np.max([(each.value, each.low, each.high) for each in tails], axis=0)
    return Estimate(value, low, high, len(values))


def ties(samples: Array, first: Entry, second: Entry, width: float) -> Array:
    """Whether two entries of λᵢλⱼmᵢⱼ, which is I₀ at p = 3 before zeroing, nearly tie."""
    top, bottom = (WEIGHTS[entry] * samples[:, entry[0], entry[1]] for entry in (first, second))
    return np.abs(top - bottom) <= width * np.abs(bottom)


def cauchy_tie(first: Entry, second: Entry, width: float) -> float:
    ratio = WEIGHTS[second] / WEIGHTS[first]
    return (math.atan(ratio * (1 + width)) - math.atan(ratio * (1 - width))) / math.pi


def within(samples: Array, low: float, high: float = 4.0) -> Estimate:
    return proportion(((low <= samples) & (samples < high)).all(axis=(1, 2)))


def gaussian_within(low: float | Array, high: float = 4.0) -> Array:
    return (2 * stats.norm.cdf(high) - 2 * stats.norm.cdf(low)) ** (RANK**2)


def any_tie(samples: Array, width: float, pairs: Iterable[tuple[Entry, ...]]) -> Estimate:
    return proportion(np.any([ties(samples, first, second, width) for first, second in pairs], 0))


def tail_checks(lab: Lab, values: Array, leaning: Array) -> list[Check]:
    small = scaled_correlations(lab.stream("small"), 5), faulty(lab, LEAN, 5)
    sizes = {5: tuple(map(one_entry_each, small)), DIMENSION: (values, leaning)}
    laws = (
        Check(
            statement="Lemma A.1",
            quantity=f"Kolmogorov distance of m from its exact Beta law, N = {dimension}",
            prediction=near(0, resolution=0.015),
            estimate=distance_from_law(good, exact_law(dimension)),
            fault=LEAN,
            control=distance_from_law(bad, exact_law(dimension)),
        )
        for dimension, (good, bad) in sizes.items()
    )
    bound = Check(
        statement="Lemma A.1",
        quantity="smallest C with P(|m| > t) ≤ C·exp(−Nt²/2) for 0.5 ≤ t√N ≤ 3.5",
        prediction=Prediction(high=2),
        estimate=tail_constant(values),
        fault=WIDE,
        control=tail_constant(one_entry_each(faulty(lab, WIDE))),
    )
    return [*laws, bound]


def ball_checks(lab: Lab, values: Array, leaning: Array) -> list[Check]:
    exact = near(10 * (2 * exact_law(DIMENSION).cdf(0.1) - 1), resolution=0.075)
    bound, narrow = Prediction(high=4 / math.sqrt(2 * math.pi)), one_entry_each(faulty(lab, NARROW))
    return [
        Check(
            statement="Lemma A.2",
            quantity=f"P(√N|m| < t)/t at t = 0.1, against {against}",
            prediction=prediction,
            estimate=proportion(np.abs(values) < 0.1).times(10),
            fault=fault,
            control=proportion(np.abs(bad) < 0.1).times(10),
        )
        for against, prediction, fault, bad in (
            ("the exact law", exact, LEAN, leaning),
            ("the printed bound 4/√(2π)", bound, NARROW, narrow),
        )
    ]


def tie_checks(fair: Array, leaning: Array) -> list[Check]:
    return [
        Check(
            statement="Lemma A.3",
            quantity=f"P(two entries of I₀ in {place} tie within t)/t at t = {width}, "
            "against Cauchy",
            prediction=near(cauchy_tie(*pair, width) / width, allowance=slack, resolution=reach),
            estimate=proportion(ties(fair, *pair, width)).times(1 / width),
            fault=LEAN,
            control=proportion(ties(leaning, *pair, width)).times(1 / width),
        )
        for place, pair, width, slack, reach in (
            ("one row", ((0, 0), (0, 1)), 0.2, 0, 0.035),
            ("one column", ((1, 2), (2, 2)), 0.2, 0, 0.035),
            ("different rows and columns", ((0, 1), (1, 0)), 0.2, 0.003, 0.035),
            ("different rows and columns", ((0, 1), (1, 0)), 0.05, 0.003, 0.07),
        )
    ]


def condition_checks(lab: Lab, fair: Array, leaning: Array) -> list[Check]:
    limit = near(float(gaussian_within(0.02)), allowance=0.005, resolution=0.01)
    # A tie in either order implies |a/b − 1| ≤ w/(1 − w) in one fixed order.
    union = sum(cauchy_tie(*pair, 0.002 / 0.998) for pair in itertools.combinations(ENTRIES, 2))
    separated = Prediction(high=union, resolution=0.004)
    every = any_tie(fair, 0.002, itertools.product(ENTRIES, repeat=2))
    return [
        Check(
            statement="Condition 1, Lemma 2.5",
            quantity="P(0.02 ≤ √N|mᵢⱼ| < 4 for all i, j), against (2Φ(γ₁) − 2Φ(γ₂))^(r²)",
            prediction=limit,
            estimate=within(np.abs(fair), 0.02),
            fault=LEAN,
            control=within(np.abs(leaning), 0.02),
            printed=Printed("mᵢⱼ without absolute values", limit, within(fair, 0.02)),
        ),
        Check(
            statement="Condition 2, Lemma 2.5",
            quantity="P(some two distinct entries of I₀ tie within 0.002), against the union bound",
            prediction=separated,
            estimate=any_tie(fair, 0.002, DISTINCT),
            fault=GRID,
            control=any_tie(faulty(lab, GRID), 0.002, DISTINCT),
            printed=Printed("every i, j, k, ℓ, so an entry ties with itself", separated, every),
        ),
    ]


def figure(fair: Array) -> pd.DataFrame:
    sizes, law, pair = np.abs(one_entry_each(fair)), exact_law(DIMENSION), ((0, 1), (1, 0))
    fine, widths = np.linspace(0.25, 3.6, 40), np.geomspace(0.003, 0.3, 7)
    lows = np.geomspace(widths[0], widths[-1], 30)
    theories = (
        ("tail", "Beta law", fine, 2 * law.sf(fine)),
        ("tail", "$2e^{-t^2/2}$", fine, 2 * np.exp(-(fine**2) / 2)),
        ("ball", "Beta law", widths, 2 * law.cdf(widths) - 1),
        ("ball", "printed bound", widths, 4 * widths / math.sqrt(2 * math.pi)),
        ("one", "Gaussian limit", lows, gaussian_within(lows)),
        ("two", "Cauchy law", widths, [cauchy_tie(*pair, each) for each in widths]),
    )
    return stacked(
        band("tail", "sampled", TAILS, [proportion(sizes > t) for t in TAILS]),
        band("ball", "sampled", widths, [proportion(sizes < t) for t in widths]),
        band("one", "absolute values", widths, [within(np.abs(fair), low) for low in widths]),
        band("one", "signed, as printed", widths, [within(fair, low) for low in widths]),
        band("two", "any distinct pair", widths, [any_tie(fair, t, DISTINCT) for t in widths]),
        band("two", "$m_{12}$ and $m_{21}$", widths, [any_tie(fair, t, [pair]) for t in widths]),
        *(curve(panel, f"theory: {name}", x, y, tolerance=1e-9) for panel, name, x, y in theories),
    )


def study(lab: Lab) -> Findings:
    fair = scaled_correlations(lab.stream("fair"), DIMENSION)
    leaning = faulty(lab, LEAN, planned=SAMPLES)
    values = one_entry_each(fair), one_entry_each(leaning)
    checks = [
        *tail_checks(lab, *values),
        *ball_checks(lab, *values),
        *tie_checks(fair, leaning),
        *condition_checks(lab, fair, leaning),
    ]
    return Findings(checks, {"concentration": figure(fair)})
