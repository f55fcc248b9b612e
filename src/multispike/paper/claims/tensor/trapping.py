"""Theorem 1.2 at p = 3: how long the estimators that start trapped stay lost.

The signal pushes a negative correlation to the equator, where only the noise can carry it across.
Time is noise time, τ = λᵣt/√M, and the starts are unconditioned.
"""

import math
from dataclasses import replace

import numpy as np

from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.tensor.setups import NEARLY_ALL, SNRS, run_on
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.options import LOOSE
from multispike.simulation.outcomes import Recovery
from multispike.support.arrays import Array

NOISE_TIMES = np.outer(10.0 ** np.arange(-2, 4), (1, 3)).ravel()[:-1]
MODELS = {
    "$N = 10^5$, $M = 100N^2$": Model(1e5, 3, SNRS, "100 N^2"),
    "$N = 10^5$, $M = N^3$": Model(1e5, 3, SNRS, "N^3"),
    "$N = 10^8$, $M = 100N^2$": Model(1e8, 3, SNRS, "100 N^2"),
    "$N = 10^8$, $M = N^3$": Model(1e8, 3, SNRS, "N^3"),
}


def lost(lab: Lab, model: Model, planned: int, noise: float = 1, until: float = 1000) -> Array:
    """Whether some spike is still missing, as [seed, time], with the noise multiplied."""
    objective, rows = Objective.of(model).scaled(noise=noise), []
    times = NOISE_TIMES[until >= NOISE_TIMES] * math.sqrt(model.samples) / min(SNRS)
    kind = "asymptotic" if noise else "none"
    for seed in lab.seeds(planned):
        run = run_on(model, objective, seed=seed, times=times, noise=kind, **LOOSE)
        rows.append([Recovery.of(model, m, run.threshold).count for m in run.correlations])
    return np.array(rows) < model.rank


def time_scale_check(lab: Lab) -> Check:
    def at_ten(name: str, model: Model, noise: float = 1) -> Array:
        return lost(lab.stream(name), model, 400, noise, until=10)[:, -1].astype(float)

    smallest, *_, largest = MODELS.values()
    small = at_ten("small", smallest)
    return Check(
        statement="Theorem 1.2, its time scale",
        quantity="difference in the share still short of a spike at t = 10·√M/λᵣ, "
        "between M = 10²⁴ and 10¹², p = 3",
        prediction=near(0, allowance=0.02, resolution=0.16),
        estimate=mean(at_ten("large", largest) - small),
        fault="noise 10⁴ times too weak at the larger M",
        control=mean(at_ten("weak", largest, 1e-4) - small),
    )


def study(lab: Lab) -> Findings:
    samples = {name: lost(lab.stream(name), model, 150) for name, model in MODELS.items()}
    noiseless = lost(lab.stream("no noise"), next(iter(MODELS.values())), 60, noise=0)
    checks = [
        Check(
            statement="Theorem 1.2",
            quantity="share of runs that recover a permutation by t = 1000·√M/λᵣ, p = 3, "
            "N = 10⁵ and 10⁸, M = 100N² and N³",
            prediction=replace(NEARLY_ALL, resolution=0.06),
            estimate=proportion([~each[:, -1] for each in samples.values()]),
            fault="noise left out",
            control=proportion(~noiseless[:, -1]),
        ),
        time_scale_check(lab.stream("time scale")),
    ]
    figure = stacked(
        *(
            band("lost", name, NOISE_TIMES, [proportion(column, 0.05) for column in each.T])
            for name, each in samples.items()
        )
    )
    return Findings(checks, {"trapping": figure})
