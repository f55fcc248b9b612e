"""Lemma A.4, which is Condition 0 at level ∞: the largest speed of a correlation in the noise.

The printed bound is C₁·NT·exp(−C₂γ²N). Once NT is large it exceeds 1 at every γ that samples can
reach, so three rows test a stronger one, without the factor N. The last row has NT < 1.
"""

import math

import numpy as np
import pandas as pd

from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.power_laws import mean_of_some, paired_exponent
from multispike.paper.claims.tensor.setups import run_on, with_drift
from multispike.paper.claims.verdict import Check, Findings, Prediction, Printed, near
from multispike.simulation.options import LOOSE
from multispike.support.arrays import Array

ORDER, DIMENSION, DIMENSIONS = 3, 1e6, (1e4, 1e6, 1e8)
BRIEF = 1e-9, 1e-7  # at both, NT < 1
TIMES = np.concatenate([[0, *BRIEF], np.geomspace(1e-5, 1e-2, 7), np.arange(1, 61) / 20])
SHORT, LONG = 0.3, 3.0
STATEMENT = "Lemma A.4, without its factor N"


def speeds(lab: Lab, dimension: float, planned: int, noise: float = 1, signal: float = 0) -> Array:
    """√N·|L₀m| of one estimator over its initial deviation √p, as [seed, interval of TIMES].

    A `signal` of order one leaves the spike in, to be found in a time of order one.
    """
    model = Model(dimension, ORDER, (1,), 1)
    objective = with_drift(model, signal * math.sqrt(dimension)).scaled(noise=noise)
    runs = (run_on(model, objective, seed=k, times=TIMES, **LOOSE) for k in lab.seeds(planned))
    paths = np.array([run.correlations[:, 0, 0] for run in runs])
    return math.sqrt(dimension / ORDER) * np.abs(np.diff(paths)) / np.diff(TIMES)


def peaks(values: Array, end: float = LONG) -> Array:
    return values[:, TIMES[1:] <= end * (1 + 1e-9)].max(axis=1)


def dimension_check(lab: Lab) -> Check:
    samples = [peaks(speeds(lab.stream("fair"), each, 40)) for each in DIMENSIONS]
    return Check(
        statement=STATEMENT,
        quantity="exponent in N of sup √N|L₀m| over t ≤ 3, N = 10⁴ to 10⁸",
        prediction=near(0, allowance=0.002, resolution=0.01),
        estimate=paired_exponent(DIMENSIONS, samples),
    )


def tail_check(lab: Lab, fair: Array) -> Check:
    """Under a tail exp(−γ²/2), the square exceeds a high level by 2 on average."""

    def excess(values: Array) -> Estimate:
        squares = peaks(values) ** 2
        return mean_of_some(squares[squares > 2] - 2)

    scales = np.sqrt(3 * lab.rng.exponential(size=lab.size(300)))
    mixed = np.vstack([speeds(lab, DIMENSION, 1, scale) for scale in scales])
    return Check(
        statement=STATEMENT,
        quantity="tail of that supremum: 1/C₂ over 2p, as the mean excess of its square beyond 2p",
        prediction=Prediction(high=1, resolution=0.2),
        estimate=excess(fair).times(0.5),
        fault="noise with a random, heavy-tailed scale",
        control=excess(mixed).times(0.5),
    )


def growth_check(lab: Lab, fair: Array) -> Check:
    def beyond_linear(values: Array) -> Estimate:
        return mean((peaks(values) > 2.5) - LONG / SHORT * (peaks(values, SHORT) > 2.5))

    return Check(
        statement=STATEMENT,
        quantity="growth in T of P(sup > 2.5√p): its value at T = 3 less ten times that at 0.3",
        prediction=Prediction(high=0, resolution=0.02),
        estimate=beyond_linear(fair),
        fault="the spike left in a weaker noise",
        control=beyond_linear(speeds(lab, DIMENSION, 1000, noise=0.1, signal=0.08)),
    )


def short_time_check(fair: Array) -> Check:
    """A bound proportional to T needs the probability to vanish at least like T."""
    early, late = (peaks(fair, end) > 1 for end in BRIEF)
    kept, shrink = proportion(early[late]), math.log(BRIEF[0] / BRIEF[1])
    with np.errstate(divide="ignore"):
        value, low, high = np.log([kept.value, kept.high, kept.low]) / shrink + 0.0
    return Check(
        statement="Definition 2.4, Lemma A.4, as T → 0",
        quantity="P(sup √N|L₀m| > √p) over t ≤ 10⁻³/N, against the Gaussian tail at t = 0",
        prediction=near(math.erfc(1 / math.sqrt(2)), allowance=0.005, resolution=0.07),
        estimate=proportion(early),
        printed=Printed(
            "a bound of √N·T or NT times a constant: the exponent in T, from NT = 0.001 to 0.1, "
            "is at least 1",
            Prediction(low=1),
            Estimate(value, low, high, kept.size),
        ),
    )


def figure(fair: Array) -> pd.DataFrame:
    levels, fine, ends = (
        np.arange(1, 7) / 2,
        np.linspace(0, 3.3, 34),
        (1e-4, 1e-2, 0.1, SHORT, 1, LONG),
    )
    tails = (
        band("tail", f"$T$ = {end:g}", levels, [proportion(peaks(fair, end) > at) for at in levels])
        for end in (1e-4, LONG)
    )
    growths = (
        band("growth", rf"$\gamma$ = {at}", ends, [proportion(peaks(fair, t) > at) for t in ends])
        for at in (1, 2)
    )
    bound = 2 * np.exp(-(fine**2) / 2)
    return stacked(
        *tails, curve("tail", r"theory: $2e^{-\gamma^2/2}$", fine, bound, tolerance=1e-9), *growths
    )


def study(lab: Lab) -> Findings:
    fair = speeds(lab.stream("fair"), DIMENSION, 3500)
    checks = [
        dimension_check(lab.stream("dimension")),
        tail_check(lab.stream("tail"), fair),
        growth_check(lab.stream("growth"), fair),
        short_time_check(fair),
    ]
    return Findings(checks, {"noise_flow": figure(fair)})
