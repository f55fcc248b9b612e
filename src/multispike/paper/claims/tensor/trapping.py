"""Theorem 1.2 at p = 3: how long the estimators that start trapped stay lost.

The signal pushes a negative correlation to the equator, where only the noise can carry it across.
Time is noise time, τ = λᵣt/√M, and the starts are unconditioned.
"""

import math
from dataclasses import replace

import numpy as np

from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.tensor.setups import NEARLY_ALL, SNRS, run_on
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.options import LOOSE
from multispike.simulation.outcomes import Recovery
from multispike.support.arrays import Array

NOISE_TIMES = 10 ** np.arange(-2, 3.1, 0.5)
MODELS = {
    "$N = 10^5$, $M = 100N^2$": Model(1e5, 3, SNRS, "100 N^2"),
    "$N = 10^5$, $M = N^3$": Model(1e5, 3, SNRS, "N^3"),
    "$N = 10^8$, $M = 100N^2$": Model(1e8, 3, SNRS, "100 N^2"),
    "$N = 10^8$, $M = N^3$": Model(1e8, 3, SNRS, "N^3"),
}
_SEEDS, _UNIT = 160, 4  # the index of τ = 1


def lost(lab: Lab, model: Model, planned: int, noise: float = 1, until: int = -1) -> Array:
    """Whether some spike is still missing, as [seed, time], with the noise multiplied."""
    objective, rows = Objective.of(model).scaled(noise=noise), []
    times = NOISE_TIMES[NOISE_TIMES[until] >= NOISE_TIMES] * math.sqrt(model.samples) / min(SNRS)
    kind = "asymptotic" if noise else "none"
    for seed in lab.seeds(planned):
        run = run_on(model, objective, seed=seed, times=times, noise=kind, **LOOSE)
        rows.append([Recovery.of(model, m, run.threshold).count for m in run.correlations])
    return np.array(rows) < model.rank


def extra_lost(first: Array, second: Array) -> Estimate:
    """At τ = 1, between runs from the same seeds."""
    return mean(first[:, _UNIT].astype(float) - second[:, _UNIT])


def study(lab: Lab) -> Findings:
    samples = {name: lost(lab.stream(name), model, _SEEDS) for name, model in MODELS.items()}
    (name, smallest), *_, (_, largest) = MODELS.items()
    first, (last, weak) = (
        samples[name],
        (lost(lab.stream(name), largest, _SEEDS, noise, _UNIT) for noise in (1, 1e-4)),
    )
    checks = [
        Check(
            statement="Theorem 1.2",
            quantity="share of runs that recover a permutation by t = 1000·√M/λᵣ, p = 3, "
            "N = 10⁵ and 10⁸, M = 100N² and N³",
            prediction=replace(NEARLY_ALL, resolution=0.06),
            estimate=proportion([~each[:, -1] for each in samples.values()]),
            fault="noise left out",
            control=proportion(~lost(lab.stream("no noise"), smallest, 60, noise=0)[:, -1]),
        ),
        Check(
            statement="Theorem 1.2, its time scale",
            quantity="difference in the share still short of a spike at t = √M/λᵣ, "
            "between M = 10²⁴ and 10¹², p = 3",
            prediction=near(0, allowance=0.02, resolution=0.15),
            estimate=extra_lost(last, first),
            fault="noise 10⁴ times too weak at the larger M",
            control=extra_lost(weak, first),
        ),
    ]
    figure = stacked(
        *(
            band("lost", name, NOISE_TIMES, [proportion(column, 0.05) for column in each.T])
            for name, each in samples.items()
        )
    )
    return Findings(checks, {"trapping": figure})
