"""Remarks 1.8 and 2.8: what separated and equal SNRs recover."""

from dataclasses import replace
from typing import Any

import numpy as np

from multispike.methods.catalogue import Langevin
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.tensor.setups import proven_regime, run_past, typical_seeds
from multispike.paper.claims.verdict import ALMOST_ALWAYS, Check, Findings, Prediction, Printed
from multispike.simulation.options import LOOSE
from multispike.simulation.run import Run
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

RATIOS = (1.0, 10.0, 100.0, 1e4)
FLAT_DRIFT = "equal SNRs"


def exact(runs: list[Run]) -> Estimate:
    return proportion([sum(i == j for i, j in run.recovered) == run.model.rank for run in runs])


def subspace_overlaps(runs: list[Run]) -> Array:
    """The cosine of the largest angle between the spans of the spikes and the estimators."""
    return np.linalg.svdvals([run.correlations[-1] for run in runs])[:, -1]


def matrix_runs(lab: Lab, model: Model, planned: int) -> list[Run]:
    return [simulate(model, seed=seed, times=[20], **LOOSE) for seed in lab.seeds(planned)]


def langevin_runs(lab: Lab, model: Model, planned: int) -> list[Run]:
    """On stored tensors of dimension 100, at T = 1/√M."""
    small, method = replace(model, dimension=100), Langevin(model.samples**-0.5, step=0.05)
    options: dict[str, Any] = {"method": method, "times": [20], "device": "cpu", "threads": 1}
    return [simulate(small, seed=seed, **options) for seed in lab.seeds(planned)]


def separated_runs(
    lab: Lab, order: int, ratio: float, planned: int, *, positive: bool = False, flat: bool = False
) -> list[Run]:
    model = proven_regime(1e8, order, (1, 1 / ratio, 1 / ratio**2))
    if order % 2 and not positive:
        # A trapped strong estimator wanders in the noise until the weakest is due, at a cost.
        model = proven_regime(1e5, order, model.snrs[:2])
    fault = Objective.of(replace(model, snrs=model.snrs[-1:] * 3)) if flat else None
    seeds = typical_seeds(lab, model, planned, lambda m: not positive or m.diagonal().min() > 0)
    return [run_past(model, seed, -1, fault, keep_path=False, **LOOSE) for seed in seeds]


def study(lab: Lab) -> Findings:
    separated, equal = Model(1e6, 2, (3, 2, 1), 1e4), Model(1e6, 2, (1, 1, 1), 1e4)
    planned = dict.fromkeys(RATIOS, 60) | {RATIOS[-1]: 200}  # only the last is judged
    ladders = {
        "$p$ = 4": [exact(separated_runs(lab, 4, ratio, planned[ratio])) for ratio in RATIOS],
        "$p$ = 3, positive diagonal": [
            exact(separated_runs(lab, 3, ratio, planned[ratio], positive=True)) for ratio in RATIOS
        ],
        "$p$ = 3, two spikes": [exact(separated_runs(lab, 3, ratio, 60)) for ratio in RATIOS],
    }
    even, positive, odd = (ladder[-1] for ladder in ladders.values())
    # Near-ties still cost about 4·(2/π)·ratio^(−1/2) of the starts at p = 4.
    nearly_always = Prediction(0.95, 1.0, resolution=0.12)
    samples = (0.25, 2.0, 8.0, 32.0)
    weak = [
        subspace_overlaps(matrix_runs(lab, replace(equal, samples=each), 12)) for each in samples
    ]
    checks = [
        Check(
            statement="Remark 1.8",
            quantity="share of runs with exact recovery, p = 2, λ = (3, 2, 1)",
            prediction=ALMOST_ALWAYS,
            estimate=exact(matrix_runs(lab, separated, 200)),
            fault=FLAT_DRIFT,
            control=exact(matrix_runs(lab, equal, 30)),
        ),
        Check(
            statement="Remark 1.8",
            quantity="share of runs that recover the subspace to 0.99, p = 2, equal SNRs",
            prediction=ALMOST_ALWAYS,
            estimate=proportion(subspace_overlaps(matrix_runs(lab, equal, 200)) >= 0.99),
            fault="M below the spectral threshold",
            control=proportion(weak[0] >= 0.99),
        ),
        Check(
            statement="Remark 1.8, under Langevin dynamics",
            quantity="share of runs with exact recovery, p = 2, λ = (3, 2, 1), N = 100",
            prediction=ALMOST_ALWAYS,
            estimate=exact(langevin_runs(lab, separated, 200)),
            fault=FLAT_DRIFT,
            control=exact(langevin_runs(lab, equal, 30)),
        ),
        Check(
            statement="Remark 1.8, under Langevin dynamics",
            quantity="share of runs that recover the subspace to 0.99, p = 2, equal SNRs, N = 100",
            prediction=ALMOST_ALWAYS,
            estimate=proportion(subspace_overlaps(langevin_runs(lab, equal, 200)) >= 0.99),
            fault="M = 4, with its temperature",
            control=proportion(
                subspace_overlaps(langevin_runs(lab, replace(equal, samples=4), 30)) >= 0.99
            ),
        ),
        Check(
            statement="Remark 2.8",
            quantity="share of identity permutations at λᵢ/λᵢ₊₁ = 10⁴, p = 4",
            prediction=nearly_always,
            estimate=even,
            fault=FLAT_DRIFT,
            control=exact(separated_runs(lab, 4, RATIOS[-1], 30, flat=True)),
        ),
        Check(
            statement="Remark 2.8",
            quantity="share of identity permutations at λᵢ/λᵢ₊₁ = 10⁴, p = 3, given a positive diagonal",
            prediction=nearly_always,
            estimate=positive,
            fault=FLAT_DRIFT,
            control=exact(separated_runs(lab, 3, RATIOS[-1], 30, positive=True, flat=True)),
            printed=Printed("from a uniform start at odd p", nearly_always, odd),
        ),
    ]
    figure = stacked(
        *(band("identity", name, RATIOS, ladder) for name, ladder in ladders.items()),
        band("subspace", "equal SNRs", samples, [mean(each) for each in weak]),
    )
    return Findings(checks, {"separation": figure})
