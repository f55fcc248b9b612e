"""Theorem 1.2 at p = 3: how long the estimators that start trapped stay lost.

The signal pushes a negative correlation to the equator, where only the noise can carry it across.
Time is noise time, τ = λᵣt/√M, and the starts are unconditioned.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.tensor.setups import NEARLY_ALL, SNRS, run_on
from multispike.paper.claims.trials import Trials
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


def lost(lab: Lab, model: Model, planned: int, noise: float = 1, until: float = 1000) -> Trials:
    """Whether some spike is still missing, as [seed, time], with the noise multiplied."""
    objective, kind = Objective.of(model).scaled(noise=noise), "asymptotic" if noise else "none"
    times = NOISE_TIMES[until >= NOISE_TIMES] * math.sqrt(model.samples) / min(SNRS)

    def row(seed: int) -> Array:
        run = run_on(model, objective, seed=seed, times=times, noise=kind, **LOOSE)
        counts = [Recovery.of(model, m, run.threshold).count for m in run.correlations]
        return np.array(counts) < model.rank

    return (partial(row, seed) for seed in lab.seeds(planned))


def trials(lab: Lab) -> dict[str, Trials]:
    smallest, *_, largest = MODELS.values()
    scales = {"small": (smallest, 1), "large": (largest, 1), "weak": (largest, 1e-4)}
    return {
        **{name: lost(lab.stream(name), model, 150) for name, model in MODELS.items()},
        "no noise": lost(lab.stream("no noise"), smallest, 60, noise=0),
        **{
            name: lost(lab.stream("time scale").stream(name), model, 400, noise, until=10)
            for name, (model, noise) in scales.items()
        },
    }


def time_scale_check(missing: dict[str, Array]) -> Check:
    small, large, weak = (missing[name][:, -1].astype(float) for name in ("small", "large", "weak"))
    return Check(
        statement="Theorem 1.2, its time scale",
        quantity="difference in the share still short of a spike at t = 10·√M/λᵣ, "
        "between M = 10²⁴ and 10¹², p = 3",
        prediction=near(0, allowance=0.02, resolution=0.16),
        estimate=mean(large - small),
        fault="noise 10⁴ times too weak at the larger M",
        control=mean(weak - small),
    )


def study(lab: Lab) -> Findings:
    missing = {name: table.to_numpy() for name, table in lab.run(trials(lab)).items()}
    samples, noiseless = {name: missing[name] for name in MODELS}, missing["no noise"]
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
        time_scale_check(missing),
    ]
    figure = stacked(
        *(
            band("lost", name, NOISE_TIMES, [proportion(column, 0.05) for column in each.T])
            for name, each in samples.items()
        )
    )
    return Findings(checks, {"trapping": figure})
