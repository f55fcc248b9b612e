"""The law of a lazy path against an independent dense solver, on tensors of its own."""

from functools import partial

import numpy as np
import pandas as pd

from multispike.model import reference
from multispike.model.spiked import Model
from multispike.model.stiefel import sample_stiefel
from multispike.paper.claims.estimates import Estimate, distance_between, mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.options import LOOSE
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

SNRS, SAMPLES, END = (1.0, 0.7), 0.3, 1.0
# At N = 5 the explored subspace fills the whole space.
MODELS = {
    f"p{order}_n{dimension}": Model(dimension, order, SNRS, SAMPLES)
    for order, dimension in ((3, 5), (2, 60), (3, 30), (4, 12))
}
DENSE_RUNS, LAZY_RUNS = 1100, 1700  # a dense run costs several lazy ones


def dense_outcomes(lab: Lab, model: Model, planned: int) -> Trials:
    """The final risk and m₁₁ of each run."""

    def row(tensor: Array, spikes: Array, start: Array) -> Array:
        (end,) = reference.path(model, tensor, spikes, start, np.array([END]), tolerance=1e-3)
        risk = reference.risk(model, tensor, spikes, end)
        return np.array([risk, spikes[:, 0] @ end[:, 0]]) / model.dimension

    for _ in range(lab.size(planned)):
        tensor = lab.rng.standard_normal((model.dimension,) * model.order)
        spikes, start = sample_stiefel(model.dimension, model.rank, seed=lab.rng, size=2)
        yield partial(row, tensor, spikes, start)


def lazy_outcomes(lab: Lab, model: Model, planned: int) -> Trials:
    def row(seed: int) -> Array:
        run = simulate(model, seed=seed, noise="lazy", times=[END], **LOOSE)
        return np.array([run.risk[-1], run.correlations[-1, 0, 0]])

    return (partial(row, seed) for seed in lab.seeds(planned))


def trials(lab: Lab) -> dict[str, Trials]:
    return {
        name: outcomes(lab.stream(name), model, planned)
        for panel, model in MODELS.items()
        for name, outcomes, planned in (
            (f"dense {panel}", dense_outcomes, DENSE_RUNS),
            (f"lazy {panel}", lazy_outcomes, LAZY_RUNS),
        )
    }


def risk_excess(samples: list[tuple[Array, Array]]) -> Estimate:
    """The relative difference of the mean risks, over all sizes."""
    return mean(
        [(lazy[: len(dense), 0] - dense[:, 0]) / -dense[:, 0].mean() for lazy, dense in samples]
    )


def distributions(panel: str, lazy: Array, dense: Array) -> pd.DataFrame:
    fine, points = np.linspace(-7, 0, 57), np.linspace(-7, 0, 15)
    return stacked(
        band(panel, "lazy", points, [proportion(lazy[:, 0] <= at) for at in points]),
        curve(panel, "theory: dense solver", fine, (dense[:, :1] <= fine).mean(0), tolerance=0.02),
    )


def study(lab: Lab) -> Findings:
    tables, checks, parts, samples = lab.run(trials(lab)), [], [], []
    for panel, model in MODELS.items():
        dense, lazy = (tables[f"{kind} {panel}"].to_numpy() for kind in ("dense", "lazy"))
        checks.append(
            Check(
                statement="Lazy noise: law",
                quantity="Kolmogorov distance of risk and m₁₁ to dense runs, "
                f"p = {model.order}, N = {model.dimension}",
                prediction=near(0, resolution=0.17),
                estimate=distance_between(lazy, dense),
            )
        )
        parts.append(distributions(panel, lazy, dense))
        samples.append((lazy, dense))
    sharper = Check(
        statement="Lazy noise: law",
        quantity="relative difference of the mean risk from that of dense runs, over those sizes",
        prediction=near(0, resolution=0.025),
        estimate=risk_excess(samples),
    )
    return Findings([*checks, sharper], {"lazy_law": stacked(*parts)})
