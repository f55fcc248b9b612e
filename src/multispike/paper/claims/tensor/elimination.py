"""Section 1.5: when the winner's row and column start to fall, and how far the rest dips."""

from dataclasses import replace
from typing import Any

import numpy as np

from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, mean, slope
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.setups import SNRS, run_past, typical_seeds
from multispike.paper.claims.verdict import Check, Findings, Prediction, near
from multispike.simulation.run import Run
from multispike.support.arrays import Array

DIMENSIONS = np.array([1e4, 1e6, 1e8])


def ascent(run: Run) -> tuple[Array, Array, Array]:
    """Until the first arrival: the winner, its row and column, and the rest, signed to grow."""
    path = run.correlations[run.times <= run.hitting_times.min()]
    path = path * np.sign(path[0]) if run.model.order % 2 == 0 else path
    i, j = np.unravel_index(path[-1].argmax(), path.shape[1:])
    rows, columns = np.indices(path.shape[1:])
    shared, growing = (rows == i).astype(int) + (columns == j), path[0] > 0
    return path[:, i, j], path[:, (shared == 1) & growing], path[:, (shared == 0) & growing]


def turning_size(run: Run) -> float:
    """The winner's size when the first of its rivals peaks."""
    winner, rivals, _ = ascent(run)
    return float(winner[rivals.argmax(axis=0).min()]) if rivals.size else 0.0


def dip(run: Run) -> float:
    """The furthest that an entry outside the winner's row and column falls back."""
    rest = ascent(run)[2]
    return float((np.maximum.accumulate(rest) - rest).max(initial=0))


def ascents(lab: Lab, order: int, planned: int, noise: str = "none") -> list[list[Run]]:
    """Runs by dimension. The solver is tight because the effects are as small as N^(−1/2) of m."""
    base = Model(DIMENSIONS[0], order, SNRS, 1)
    models = [replace(base, dimension=each, samples=each ** (order - 2.0)) for each in DIMENSIONS]
    options: dict[str, Any] = {
        "tolerance": 1e-8 if noise == "none" else 1e-5,
        "noise_tolerance": 1e-3,
    }
    return [
        [
            run_past(model, seed, 0, noise=noise, **options)
            for seed in typical_seeds(lab, model, planned)
        ]
        for model in models
    ]


def exponent(values: Array) -> Estimate:
    """In N, of values as [dimension, sample], among the runs that show the effect."""
    shown = values > 0
    return slope(np.log(DIMENSIONS)[shown.nonzero()[0]], np.log(values[shown]))


def study(lab: Lab) -> Findings:
    runs = {order: ascents(lab, order, 150) for order in (3, 4)}
    sizes = {order: np.vectorize(turning_size)(each) for order, each in runs.items()}
    linear = np.vectorize(turning_size)(ascents(lab, 2, 30))
    dips, noisy = (np.vectorize(dip)(each) for each in (runs[4], ascents(lab, 4, 200, "lazy")))
    checks = [
        *(
            Check(
                statement="Section 1.5",
                quantity=f"exponent in N of the winner's size when its rivals start to fall, p = {order}",
                prediction=near(-(order - 2) / (2 * order), allowance=0.01, resolution=0.06),
                estimate=exponent(sizes[order]),
                fault="drift of order 2",
                control=exponent(linear),
            )
            for order in runs
        ),
        Check(
            statement="Section 1.5",
            quantity="exponent in N of the dip of the other entries over log N, p = 4",
            prediction=Prediction(high=-1, resolution=0.25),
            estimate=exponent(dips / np.log(DIMENSIONS)[:, None]),
            fault="noise at M = N^(p−2)",
            control=exponent(noisy / np.log(DIMENSIONS)[:, None]),
        ),
    ]
    parts = []
    for panel, name, values, power in (
        ("turn", "$p$ = 3", sizes[3], -1 / 6),
        ("turn", "$p$ = 4", sizes[4], -1 / 4),
        ("dip", "$p$ = 4", dips, -1),
    ):
        logs = [mean(np.log10(each[each > 0])) for each in values]
        line = logs[1].value + power * np.log10(DIMENSIONS / DIMENSIONS[1])
        parts += [
            band(panel, name, DIMENSIONS, logs),
            curve(
                panel, f"theory: slope ${power:.3g}$", DIMENSIONS, line, tolerance=logs[1].tolerance
            ),
        ]
    return Findings(checks, {"elimination": stacked(*parts)})
