"""Lemmas A.1 to A.3, and Conditions 1 and 2: the correlations of a uniform start."""

import itertools
import math
from collections.abc import Iterable

import numpy as np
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

Entry = tuple[int, ...]


def scaled_correlations(lab: Lab, dimension: int, lean: float = 0.0) -> Array:
    """√N·m from the full N×r sampler. A `lean` biases the samples towards the spikes."""
    spikes, batches = sample_stiefel(dimension, RANK, seed=lab.rng), []
    for _ in range(20):
        points = sample_stiefel(dimension, RANK, seed=lab.rng, size=lab.size(SAMPLES // 20))
        points += lean * spikes.sum(1, keepdims=True) / math.sqrt(dimension)
        batches.append(spikes.T @ points / np.linalg.norm(points, axis=1, keepdims=True))
    return np.concatenate(batches)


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


def study(lab: Lab) -> Findings:
    fair, leaning = scaled_correlations(lab, DIMENSION), scaled_correlations(lab, DIMENSION, 1.0)
    values, law, lean = (
        one_entry_each(fair),
        exact_law(DIMENSION),
        "sampler leans towards the spikes",
    )
    coarse = np.floor(4 * fair) / 4 + 1 / 8
    small = [one_entry_each(scaled_correlations(lab, 5, each)) for each in (0, 1)]
    entries = list(np.ndindex(RANK, RANK))
    distinct = list(itertools.permutations(entries, 2))
    limit = near(float(gaussian_within(0.02)), allowance=0.005, resolution=0.01)
    # A tie in either order implies |a/b − 1| ≤ w/(1 − w) in one fixed order.
    union = sum(cauchy_tie(*pair, 0.002 / 0.998) for pair in itertools.combinations(entries, 2))
    separated = Prediction(high=union, resolution=0.01)

    def ball(samples: Array) -> Estimate:
        return proportion(np.abs(samples) < 0.1).times(10)

    checks = [
        *(
            Check(
                statement="Lemma A.1",
                quantity=f"Kolmogorov distance of m from its exact Beta law, N = {dimension}",
                prediction=near(0, resolution=0.016),
                estimate=distance_from_law(good, exact_law(dimension)),
                fault=lean,
                control=distance_from_law(bad, exact_law(dimension)),
            )
            for dimension, good, bad in (
                (5, small[0], small[1]),
                (DIMENSION, values, one_entry_each(leaning)),
            )
        ),
        Check(
            statement="Lemma A.1",
            quantity="smallest C with P(|m| > t) ≤ C·exp(−Nt²/2) for 0.5 ≤ t√N ≤ 3.5",
            prediction=Prediction(high=2),
            estimate=tail_constant(values),
            fault="start of size N^(−0.4)",
            control=tail_constant(values * DIMENSION**0.1),
        ),
        Check(
            statement="Lemma A.2",
            quantity="P(√N|m| < t)/t at t = 0.1, against the exact law",
            prediction=near(10 * (2 * law.cdf(0.1) - 1), resolution=0.08),
            estimate=ball(values),
            fault=lean,
            control=ball(one_entry_each(leaning)),
        ),
        Check(
            statement="Lemma A.2",
            quantity="P(√N|m| < t)/t at t = 0.1, against the printed bound 4/√(2π)",
            prediction=Prediction(high=4 / math.sqrt(2 * math.pi)),
            estimate=ball(values),
            fault="start of size N^(−0.7)",
            control=ball(values * DIMENSION**-0.2),
        ),
        *(
            Check(
                statement="Lemma A.3",
                quantity=f"P(two entries of I₀ in {place} tie within t)/t at t = {width}, against Cauchy",
                prediction=near(
                    cauchy_tie(*pair, width) / width, allowance=allowance, resolution=resolution
                ),
                estimate=proportion(ties(fair, *pair, width)).times(1 / width),
                fault=lean,
                control=proportion(ties(leaning, *pair, width)).times(1 / width),
            )
            for place, pair, width, allowance, resolution in (
                ("one row", ((0, 0), (0, 1)), 0.2, 0, 0.035),
                ("one column", ((1, 2), (2, 2)), 0.2, 0, 0.035),
                ("different rows and columns", ((0, 1), (1, 0)), 0.2, 0.003, 0.035),
                ("different rows and columns", ((0, 1), (1, 0)), 0.05, 0.003, 0.07),
            )
        ),
        Check(
            statement="Condition 1, Lemma 2.5",
            quantity="P(0.02 ≤ √N|mᵢⱼ| < 4 for all i, j), against (2Φ(γ₁) − 2Φ(γ₂))^(r²)",
            prediction=limit,
            estimate=within(np.abs(fair), 0.02),
            fault=lean,
            control=within(np.abs(leaning), 0.02),
            printed=Printed("mᵢⱼ without absolute values", limit, within(fair, 0.02)),
        ),
        Check(
            statement="Condition 2, Lemma 2.5",
            quantity="P(some two distinct entries of I₀ tie within 0.002), against the union bound",
            prediction=separated,
            estimate=any_tie(fair, 0.002, distinct),
            fault="sampler confined to a grid",
            control=any_tie(coarse, 0.002, distinct),
            printed=Printed(
                "every i, j, k, ℓ, so an entry ties with itself",
                separated,
                any_tie(fair, 0.002, list(itertools.product(entries, repeat=2))),
            ),
        ),
    ]
    fine, widths = np.linspace(0.25, 3.6, 40), np.geomspace(0.003, 0.3, 7)
    lows = np.geomspace(widths[0], widths[-1], 30)
    figure = stacked(
        band("tail", "sampled", TAILS, [proportion(np.abs(values) > t) for t in TAILS]),
        curve("tail", "theory: Beta law", fine, 2 * law.sf(fine), tolerance=1e-9),
        curve("tail", "theory: $2e^{-t^2/2}$", fine, 2 * np.exp(-(fine**2) / 2), tolerance=1e-9),
        band("ball", "sampled", widths, [proportion(np.abs(values) < t) for t in widths]),
        curve("ball", "theory: Beta law", widths, 2 * law.cdf(widths) - 1, tolerance=1e-9),
        curve(
            "ball",
            "theory: printed bound",
            widths,
            4 * widths / math.sqrt(2 * math.pi),
            tolerance=1e-9,
        ),
        band("one", "absolute values", widths, [within(np.abs(fair), low) for low in widths]),
        band("one", "signed, as printed", widths, [within(fair, low) for low in widths]),
        curve("one", "theory: Gaussian limit", lows, gaussian_within(lows), tolerance=1e-9),
        band(
            "two", "any distinct pair", widths, [any_tie(fair, each, distinct) for each in widths]
        ),
        band(
            "two",
            "$m_{12}$ and $m_{21}$",
            widths,
            [any_tie(fair, each, [((0, 1), (1, 0))]) for each in widths],
        ),
        curve(
            "two",
            "theory: Cauchy law",
            widths,
            [cauchy_tie((0, 1), (1, 0), each) for each in widths],
            tolerance=1e-9,
        ),
    )
    return Findings(checks, {"concentration": figure})
