"""Section 1.5: when the winner's rivals and the rest start to fall, and how far the rest dips."""

from functools import partial
from typing import Any

import numpy as np

from multispike.model.spiked import Model
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import stacked
from multispike.paper.claims.tensor.power_laws import paired_exponent, power_law, typical_exponent
from multispike.paper.claims.tensor.setups import SNRS, run_past, typical_seeds
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Check, Findings, Prediction, near
from multispike.simulation.options import LOOSE
from multispike.simulation.run import Run
from multispike.support.arrays import Array

DIMENSIONS = np.array([1e6, 1e8, 1e10])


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


def dipping_size(run: Run) -> float:
    """The winner's size when an entry outside its row and column first falls."""
    winner, _, rest = ascent(run)
    falling = (np.diff(rest, axis=0) < 0).any(axis=1)
    return float(winner[falling.argmax()]) if falling.any() else 0.0


def dip(run: Run) -> float:
    """The furthest that an entry outside the winner's row and column falls back."""
    rest = ascent(run)[2]
    return float((np.maximum.accumulate(rest) - rest).max(initial=0))


def ascents(lab: Lab, order: int, planned: int, noise: str = "none") -> Trials:
    """By dimension, then by seed. The solver is tight because a dip is only N^(−1/2) of m."""

    def row(model: Model, seed: int) -> dict[str, float]:
        run = run_past(model, seed, 0, **options)
        return {"turn": turning_size(run), "second": dipping_size(run), "dip": dip(run)}

    models = [Model(each, order, SNRS, each ** (order - 2.0)) for each in DIMENSIONS]
    options: dict[str, Any] = {"noise": noise} | ({"tolerance": 1e-9} if noise == "none" else LOOSE)
    seeds = typical_seeds(lab, models[-1], planned)
    return (partial(row, model, seed) for model in models for seed in seeds)


def trials(lab: Lab) -> dict[str, Trials]:
    planned = {3: 40, 4: 40, 5: 60}  # not every start shows each effect
    named = {f"order {p}": ascents(lab.stream(f"order {p}"), p, n) for p, n in planned.items()}
    return named | {"noisy": ascents(lab.stream("noisy"), 4, 30, "asymptotic")}


def threshold_check(what: str, order: int, power: float, sizes: dict[int, Array]) -> Check:
    """`sizes` has two orders, and the other one is the control."""
    (other,) = sizes.keys() - {order}
    return Check(
        statement="Section 1.5",
        quantity=f"median exponent in N of the winner's size as {what} to fall, p = {order}",
        prediction=near(power, allowance=0.01, resolution=0.04),
        estimate=typical_exponent(DIMENSIONS, sizes[order]),
        fault=f"drift of order {other}",
        control=typical_exponent(DIMENSIONS, sizes[other]),
    )


def dip_check(dips: Array, noisy: Array) -> Check:
    logs = np.log(DIMENSIONS)[:, None]
    return Check(
        statement="Section 1.5",
        quantity="exponent in N of the dip of the other entries over log N, p = 4",
        prediction=Prediction(high=-1, resolution=0.12),
        estimate=paired_exponent(DIMENSIONS, dips / logs),
        fault="noise at M = N^(p−2)",
        control=paired_exponent(DIMENSIONS, noisy / logs),
    )


def study(lab: Lab) -> Findings:
    def measured(name: str, size: str) -> Array:
        """As [dimension, seed]."""
        return tables[name][size].to_numpy().reshape(len(DIMENSIONS), -1)

    tables, checks, parts = lab.run(trials(lab)), [], []
    for panel, what, powers in (
        ("turn", "its rivals start", {p: -(p - 2) / (2 * p) for p in (3, 4)}),
        ("second", "the rest starts", {p: -(p - 3) / (2 * p - 2) for p in (4, 5)}),
    ):
        sizes = {order: measured(f"order {order}", panel) for order in powers}
        for order, power in powers.items():
            checks.append(threshold_check(what, order, power, sizes))
            parts.append(power_law(panel, f"$p$ = {order}", DIMENSIONS, sizes[order], power))
    dips = measured("order 4", "dip")
    checks.append(dip_check(dips, measured("noisy", "dip")))
    parts.append(power_law("dip", "$p$ = 4", DIMENSIONS, dips, -1))
    return Findings(checks, {"elimination": stacked(*parts)})
