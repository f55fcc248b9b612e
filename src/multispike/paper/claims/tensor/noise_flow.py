"""Lemma A.4, which is Condition 0 at level ∞: the largest speed of a correlation in the noise."""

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
TIMES = np.concatenate([[0], np.geomspace(1e-5, 1e-2, 7), np.arange(1, 61) / 20])
SHORT, LONG = 0.3, 3.0
STATEMENT, STRONG = "Lemma A.4, Definition 2.4", "noise too strong by N^0.05"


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
    def exponent(name: str, excess: float) -> Estimate:
        samples = (speeds(lab.stream(name), n, 40, (n / DIMENSION) ** excess) for n in DIMENSIONS)
        return paired_exponent(DIMENSIONS, [peaks(each) for each in samples])

    return Check(
        statement=STATEMENT,
        quantity="exponent in N of sup √N|L₀m| over t ≤ 3, N = 10⁴ to 10⁸",
        prediction=near(0, allowance=0.002, resolution=0.01),
        estimate=exponent("fair", 0),
        fault=STRONG,
        control=exponent("fault", 0.05),
    )


def tail_check(lab: Lab, fair: Array) -> Check:
    """Under a tail exp(−γ²/2), the square exceeds a high level by 2 on average."""

    def excess(values: Array) -> Estimate:
        squares = peaks(values) ** 2
        return mean_of_some(squares[squares > 2] - 2)

    scales = np.sqrt(3 * lab.rng.exponential(size=lab.size(600)))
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


def short_time_check(lab: Lab, fair: Array) -> Check:
    """A bound proportional to T needs the probability to vanish at least like T."""
    kept = proportion(peaks(fair, 1e-4)[peaks(fair, 1e-2) > 1] > 1)
    with np.errstate(divide="ignore"):
        value, low, high = np.log([kept.value, kept.high, kept.low]) / math.log(1e-2) + 0.0
    return Check(
        statement=STATEMENT,
        quantity="P(sup √N|L₀m| > √p) over t ≤ 10⁻⁴, against the Gaussian tail at t = 0",
        prediction=near(math.erfc(1 / math.sqrt(2)), allowance=0.005, resolution=0.07),
        estimate=proportion(peaks(fair, 1e-4) > 1),
        fault=STRONG,
        control=proportion(peaks(speeds(lab, DIMENSION, 250, DIMENSION**0.05), 1e-4) > 1),
        printed=Printed(
            "a prefactor NT or √N·T: the exponent in T from 10⁻⁴ to 10⁻² is at least 1",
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
        short_time_check(lab.stream("short"), fair),
    ]
    return Findings(checks, {"noise_flow": figure(fair)})
