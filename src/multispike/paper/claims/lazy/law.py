"""The law of a lazy path against an independent dense solver, on tensors of its own."""

from dataclasses import replace

import numpy as np

from multispike.model import reference
from multispike.model.spiked import Model
from multispike.model.stiefel import sample_stiefel
from multispike.paper.claims.estimates import distance_between, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.options import LOOSE
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

SNRS, SAMPLES, END = (1.0, 0.7), 0.3, 1.0
# At the smaller size of each order, the explored subspace fills the whole space.
SIZES = ((2, 5), (2, 60), (3, 5), (3, 30), (4, 4), (4, 12))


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


def study(lab: Lab) -> Findings:
    checks, parts = [], []
    for order, dimension in SIZES:
        model, panel = Model(dimension, order, SNRS, SAMPLES), f"p{order}_n{dimension}"
        dense, lazy = dense_outcomes(lab, model, 700), lazy_outcomes(lab, model, 700)
        faulty = lazy_outcomes(lab, replace(model, samples=3 * SAMPLES), 200)
        checks.append(
            Check(
                statement="Lazy noise: law",
                quantity=f"Kolmogorov distance of risk and m₁₁ to dense runs, p = {order}, N = {dimension}",
                prediction=near(0, resolution=0.27),
                estimate=distance_between(lazy, dense),
                fault="M tripled",
                control=distance_between(faulty, dense),
            )
        )
        fine, points = np.linspace(-7, 0, 57), np.linspace(-7, 0, 15)
        parts += [
            band(panel, "lazy", points, [proportion(lazy[:, 0] <= at) for at in points]),
            curve(panel, "M tripled", fine, (faulty[:, :1] <= fine).mean(0), tolerance=0.03),
            curve(
                panel, "theory: dense solver", fine, (dense[:, :1] <= fine).mean(0), tolerance=0.02
            ),
        ]
    return Findings(checks, {"lazy_law": stacked(*parts)})
