"""Lemmas A.1 to A.3, Conditions 1 and 2, and the ties of (1.9): the correlations of a start.

Each sample is the start of a run with that seed, which a row of `equations` confirms.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import integrate, stats

from multispike.model import starts, theory
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import ERROR_RATE, Estimate, distance_from_law, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.setups import NEARLY_ALL, SNRS, selection_is_defined
from multispike.paper.claims.verdict import Check, Findings, Prediction, Printed, near
from multispike.support.arrays import Array

DIMENSION, SMALL_DIMENSION, SAMPLES = 400, 5, 100_000
RANK, WEIGHTS = len(SNRS), np.outer(SNRS, SNRS)
TAILS, TIE_WIDTH = np.arange(1, 8) / 2, 0.2
ENTRIES = list(np.ndindex(RANK, RANK))
DISTINCT = list(itertools.combinations(ENTRIES, 2))
ACROSS = (0, 1), (1, 0)

Entry = tuple[int, ...]
Measure = Callable[[Array], Estimate]
LEAN, WIDE = "starts lean by a quarter of a deviation", "starts too wide by half"
SHARED, GRID = "a start's entries share a draw", "starts confined to a grid"
FAULTS: dict[str, Callable[[Array], Array]] = {
    LEAN: lambda samples: samples + 0.25,
    WIDE: lambda samples: 1.5 * samples,
    SHARED: lambda samples: 0.6 * samples + 0.8 * samples[:, 2:, :1],
    GRID: lambda samples: np.floor(4 * samples) / 4 + 1 / 8,
}


def scaled_starts(lab: Lab, dimension: int) -> Array:
    """√N·m₀ as [seed, spike, estimator]."""
    model = Model(dimension, 3, SNRS, 1)
    samples = [starts.start_correlations(model, seed) for seed in lab.seeds(SAMPLES)]
    return math.sqrt(dimension) * np.array(samples)


def start_check(
    samples: Array,
    statement: str,
    quantity: str,
    prediction: Prediction,
    measure: Measure,
    fault: str,
    printed: Printed | None = None,
) -> Check:
    return Check(
        statement=statement,
        quantity=quantity,
        prediction=prediction,
        estimate=measure(samples),
        fault=fault,
        control=measure(FAULTS[fault](samples)),
        printed=printed,
    )


def exact_law(dimension: int) -> stats.rv_continuous:
    """Of √N·m: the signed form of m² ~ Beta(1/2, (N−1)/2)."""
    shape, root = (dimension - 1) / 2, math.sqrt(dimension)
    return stats.beta(shape, shape, loc=-root, scale=2 * root)


def one_entry_each(samples: Array) -> Array:
    """Independent values that cover all r² entries."""
    seeds = np.arange(len(samples))
    return samples.reshape(len(samples), -1)[seeds, seeds % RANK**2]


def tail_constant(samples: Array) -> Estimate:
    """The smallest C with P(√N|m| > t) ≤ C·exp(−t²/2) on the grid of t."""
    sizes = np.abs(one_entry_each(samples))
    tails = [
        proportion(sizes > t, ERROR_RATE / len(TAILS)).times(math.exp(t * t / 2)) for t in TAILS
    ]
    value, low, high = np.max([(each.value, each.low, each.high) for each in tails], axis=0)
    return Estimate(value, low, high, len(sizes))


def ties(samples: Array, first: Entry, second: Entry, width: float, order: int = 3) -> Array:
    """The event of Lemma A.3: the ratio of two entries λᵢλⱼmᵢⱼ^(p−2) is within `width` of 1."""
    top, bottom = (WEIGHTS[at] * samples[:, at[0], at[1]] ** (order - 2) for at in (first, second))
    return np.abs(top - bottom) <= width * np.abs(bottom)


def cauchy_tie(first: Entry, second: Entry, width: float, order: int = 3) -> float:
    """Its probability, since the ratio of two normals is Cauchy. At even p either sign ties."""
    ends = (WEIGHTS[second] / WEIGHTS[first] * np.array([1 - width, 1 + width])) ** (
        1 / (order - 2)
    )
    return (2 - order % 2) * float(np.diff(np.arctan(ends))[0]) / math.pi


def any_tie(samples: Array, width: float, pairs: Iterable[tuple[Entry, ...]]) -> Estimate:
    """In either order, as Condition 2 has it."""
    both_ways = itertools.chain.from_iterable(map(itertools.permutations, pairs))
    return proportion(np.any([ties(samples, one, other, width) for one, other in both_ways], 0))


def within(samples: Array, low: float, high: float = 4.0) -> Estimate:
    return proportion(((low <= samples) & (samples < high)).all(axis=(1, 2)))


def gaussian_within(low: float | Array, high: float = 4.0) -> Array:
    return (2 * stats.norm.cdf(high) - 2 * stats.norm.cdf(low)) ** (RANK**2)


def gaussian_undefined() -> float:
    """The chance at p = 3 that no entry is positive, or none outside the first pair's lines."""

    def leads(size: float, i: int, j: int) -> float:
        rivals = np.concatenate([np.delete(WEIGHTS[i], j), np.delete(WEIGHTS[:, j], i)])
        return stats.norm.pdf(size) * stats.norm.cdf(size * WEIGHTS[i, j] / rivals).prod()

    first = sum(integrate.quad(leads, 0, math.inf, entry)[0] for entry in ENTRIES)
    return 0.5 ** (RANK**2) + 0.5 ** ((RANK - 1) ** 2) * first


def law_check(samples: Array, dimension: int) -> Check:
    return start_check(
        samples,
        "Lemma A.1",
        f"Kolmogorov distance of m from its exact Beta law, N = {dimension}",
        near(0, resolution=0.015),
        lambda each: distance_from_law(one_entry_each(each), exact_law(dimension)),
        LEAN,
    )


def size_checks(samples: Array) -> list[Check]:
    return [
        start_check(
            samples,
            "Lemma A.1",
            "smallest C with P(|m| > t) ≤ C·exp(−Nt²/2) for 0.5 ≤ t√N ≤ 3.5",
            Prediction(high=2),
            tail_constant,
            WIDE,
        ),
        start_check(
            samples,
            "Lemma A.2",
            "P(√N|m| < t)/t at t = 0.1, against the exact law, which is half the printed bound",
            near(10 * (2 * exact_law(DIMENSION).cdf(0.1) - 1), resolution=0.075),
            lambda each: proportion(np.abs(one_entry_each(each)) < 0.1).times(10),
            WIDE,
        ),
    ]


def tie_check(samples: Array, place: str, first: Entry, second: Entry, order: int) -> Check:
    # Within one row or column the ratio is Cauchy at any N, and otherwise in the limit.
    allowance = 0.003 * ((first, second) == ACROSS)
    limit = cauchy_tie(first, second, TIE_WIDTH, order) / TIE_WIDTH
    return start_check(
        samples,
        "Lemma A.3",
        f"P(two entries in {place} tie within t)/t at t = {TIE_WIDTH}, p = {order}, against Cauchy",
        near(limit, allowance=allowance, resolution=0.035),
        lambda each: proportion(ties(each, first, second, TIE_WIDTH, order)).times(1 / TIE_WIDTH),
        SHARED,
    )


def opposite_ties_check(samples: Array) -> Check:
    def opposite(each: Array) -> Estimate:
        tied = each[ties(each, *ACROSS, TIE_WIDTH, order=4)]
        return proportion(tied[:, 0, 1] * tied[:, 1, 0] < 0)

    return start_check(
        samples,
        "Proof of Lemma A.3",
        "share of those ties at p = 4 whose two correlations differ in sign",
        near(0.5, resolution=0.06),
        opposite,
        SHARED,
        Printed("tied correlations have one sign", near(0), opposite(samples)),
    )


def condition_checks(samples: Array) -> list[Check]:
    limit = near(float(gaussian_within(0.02)), allowance=0.005, resolution=0.01)
    # A tie in either order implies |a/b − 1| ≤ w/(1 − w) in one fixed order.
    union = sum(cauchy_tie(*pair, 0.002 / 0.998) for pair in DISTINCT)
    return [
        start_check(
            samples,
            "Condition 1, Lemma 2.5",
            "P(0.02 ≤ √N|mᵢⱼ| < 4 for all i, j), against (2Φ(γ₁) − 2Φ(γ₂))^(r²)",
            limit,
            lambda each: within(np.abs(each), 0.02),
            GRID,
            Printed("mᵢⱼ without absolute values", limit, within(samples, 0.02)),
        ),
        start_check(
            samples,
            "Condition 1, its signs",
            "share of starts whose r² correlations are all positive, against 2^(−r²)",
            near(0.5 ** (RANK**2), allowance=5e-5, resolution=0.0013),
            lambda each: within(each, 0, math.inf),
            LEAN,
        ),
        start_check(
            samples,
            "Condition 2, Lemma 2.5",
            "P(some two distinct entries tie within 0.002), p = 3, against the union bound",
            Prediction(high=union, resolution=0.004),
            lambda each: any_tie(each, 0.002, DISTINCT),
            GRID,
        ),
    ]


def selection_check(samples: Array) -> Check:
    model, some = Model(DIMENSION, 3, SNRS, 1), samples[: len(samples) // 5]

    def defined(each: Array) -> Estimate:
        pairs = (theory.predicted_pairs(model, start) for start in each)
        return proportion([selection_is_defined(model, found) for found in pairs])

    check = start_check(
        some,
        "Definition 1.3, Eq. (1.9)",
        "share of starts whose greedy selection meets no tied zeros, p = 3, λ = (3, 2, 1)",
        near(1 - gaussian_undefined(), allowance=0.002, resolution=0.02),
        defined,
        LEAN,
    )
    return replace(check, printed=Printed("defined for nearly all", NEARLY_ALL, check.estimate))


def figure(samples: Array) -> pd.DataFrame:
    sizes, law = np.abs(one_entry_each(samples)), exact_law(DIMENSION)
    fine, widths = np.linspace(0.25, 3.6, 40), np.geomspace(0.003, 0.3, 7)
    lows = np.geomspace(widths[0], widths[-1], 30)
    theories = (
        ("tail", "Beta law", fine, 2 * law.sf(fine)),
        ("tail", "$2e^{-t^2/2}$", fine, 2 * np.exp(-(fine**2) / 2)),
        ("ball", "Beta law", widths, 2 * law.cdf(widths) - 1),
        ("ball", "printed bound", widths, 4 * widths / math.sqrt(2 * math.pi)),
        ("one", "Gaussian limit", lows, gaussian_within(lows)),
        ("two", "Cauchy law", widths, [cauchy_tie(*ACROSS, each) for each in widths]),
    )
    across = [proportion(ties(samples, *ACROSS, t)) for t in widths]
    return stacked(
        band("tail", "sampled", TAILS, [proportion(sizes > t) for t in TAILS]),
        band("ball", "sampled", widths, [proportion(sizes < t) for t in widths]),
        band("one", "absolute values", widths, [within(np.abs(samples), low) for low in widths]),
        band("one", "signed, as printed", widths, [within(samples, low) for low in widths]),
        band("two", "any distinct pair", widths, [any_tie(samples, t, DISTINCT) for t in widths]),
        band("two", "$m_{12}$ and $m_{21}$", widths, across),
        *(curve(panel, f"theory: {name}", x, y, tolerance=1e-9) for panel, name, x, y in theories),
    )


def study(lab: Lab) -> Findings:
    samples = scaled_starts(lab.stream("fair"), DIMENSION)
    checks = [
        law_check(scaled_starts(lab.stream("small"), SMALL_DIMENSION), SMALL_DIMENSION),
        law_check(samples, DIMENSION),
        *size_checks(samples),
        tie_check(samples, "one row", (0, 0), (0, 1), 3),
        tie_check(samples, "one column", (1, 2), (2, 2), 3),
        tie_check(samples, "different rows and columns", *ACROSS, 3),
        tie_check(samples, "different rows and columns", *ACROSS, 4),
        opposite_ties_check(samples),
        *condition_checks(samples),
        selection_check(samples),
    ]
    return Findings(checks, {"concentration": figure(samples)})
