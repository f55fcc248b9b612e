"""The law of a lazy path against an independent dense solver, on tensors of its own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from multispike.model import reference
from multispike.model.spiked import Model
from multispike.model.stiefel import sample_stiefel
from multispike.paper.claims.estimates import Estimate, distance_between, mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.options import LOOSE
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

SNRS, SAMPLES, END = (1.0, 0.7), 0.3, 1.0
# At N = 5 the explored subspace fills the whole space.
SIZES = ((3, 5), (2, 60), (3, 30), (4, 12))
RUNS, FAULT = 1500, "M larger by half"


def dense_outcomes(lab: Lab, model: Model, planned: int) -> Array:
    """The final risk and m₁₁ of each run."""
    outcomes = []
    for _ in range(lab.size(planned)):
        tensor = lab.rng.standard_normal((model.dimension,) * model.order)
        spikes, start = sample_stiefel(model.dimension, model.rank, seed=lab.rng, size=2)
        (end,) = reference.path(model, tensor, spikes, start, np.array([END]), tolerance=1e-3)
        outcomes.append((reference.risk(model, tensor, spikes, end), spikes[:, 0] @ end[:, 0]))
    return np.array(outcomes) / model.dimension


def lazy_outcomes(lab: Lab, model: Model, planned: int) -> Array:
    runs = (
        simulate(model, seed=seed, noise="lazy", times=[END], **LOOSE)
        for seed in lab.seeds(planned)
    )
    return np.array([(run.risk[-1], run.correlations[-1, 0, 0]) for run in runs])


def risk_excess(first: list[Array], dense: list[Array]) -> Estimate:
    """The relative difference of the mean risks, over all sizes."""
    pairs = zip(first, dense, strict=True)
    return mean([(a[:, 0] - b[: len(a), 0]) / -b[:, 0].mean() for a, b in pairs])


def distributions(panel: str, lazy: Array, faulty: Array, dense: Array) -> pd.DataFrame:
    fine, points = np.linspace(-7, 0, 57), np.linspace(-7, 0, 15)
    return stacked(
        band(panel, "lazy", points, [proportion(lazy[:, 0] <= at) for at in points]),
        curve(panel, FAULT, fine, (faulty[:, :1] <= fine).mean(0), tolerance=0.03),
        curve(panel, "theory: dense solver", fine, (dense[:, :1] <= fine).mean(0), tolerance=0.02),
    )


def study(lab: Lab) -> Findings:
    checks, parts, samples = [], [], []
    for order, dimension in SIZES:
        model, panel = Model(dimension, order, SNRS, SAMPLES), f"p{order}_n{dimension}"
        dense = dense_outcomes(lab.stream(f"dense {panel}"), model, RUNS)
        lazy = lazy_outcomes(lab.stream(f"lazy {panel}"), model, RUNS)
        faulty = lazy_outcomes(
            lab.stream(f"fault {panel}"), replace(model, samples=1.5 * SAMPLES), 300
        )
        checks.append(
            Check(
                statement="Lazy noise: law",
                quantity="Kolmogorov distance of risk and m₁₁ to dense runs, "
                f"p = {order}, N = {dimension}",
                prediction=near(0, resolution=0.17),
                estimate=distance_between(lazy, dense),
                fault=FAULT,
                control=distance_between(faulty, dense),
            )
        )
        parts.append(distributions(panel, lazy, faulty, dense))
        samples.append((lazy, faulty, dense))
    all_lazy, all_faulty, all_dense = map(list, zip(*samples, strict=True))
    sharper = Check(
        statement="Lazy noise: law",
        quantity="relative difference of the mean risk from that of dense runs, over those sizes",
        prediction=near(0, resolution=0.025),
        estimate=risk_excess(all_lazy, all_dense),
        fault=FAULT,
        control=risk_excess(all_faulty, all_dense),
    )
    return Findings([*checks, sharper], {"lazy_law": stacked(*parts)})
