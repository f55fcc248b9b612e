"""The proofs' own epochs, with mismatched weights and the true tube, until the core."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from multispike.mixtures.clusters import Clusters
from multispike.mixtures.descent import DIGITS
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.ravine import onto_ravine
from multispike.paper.claims.estimates import Estimate, fitted_exponent, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import (
    at_least,
    default_landscape,
    on_ravine,
    tangents,
    tilted,
)
from multispike.paper.claims.mixtures.tube import (
    CONTRACTION,
    KAPPA,
    RADII,
    TAU,
    polyak_step,
    quartic_contraction,
    radius,
    short_step,
)
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import Check, Findings

MISMATCH = 1e-14
_MOST_EPOCHS, _MOST_STEPS = 15, 200

Step = Callable[[Landscape, Clusters], Clusters]


def settle(landscape: Landscape, state: Clusters) -> tuple[list[Clusters], bool]:
    """The iterates of short steps until the tube or the core, and whether it is the core."""
    path = [state]
    while True:
        point = onto_ravine(landscape, path[-1])
        in_core = point.dispersion <= KAPPA * MISMATCH ** (2 / 3)
        in_tube = np.linalg.norm(path[-1].offsets - point.offsets) <= TAU * point.dispersion**1.5
        if in_core or in_tube or len(path) > _MOST_STEPS:
            return path, in_core
        path.append(short_step(landscape, path[-1]))


def epochs(landscape: Landscape, state: Clusters, first_step: Step) -> pd.DataFrame:
    """One row for each epoch that ends outside the core. One that never ends has no ratio."""
    rows = []
    for _ in range(_MOST_EPOCHS):
        path, in_core = settle(landscape, first_step(landscape, state))
        if in_core:
            break
        ratio = radius(path[-1]) / radius(state) if len(path) <= _MOST_STEPS else np.nan
        predicted = quartic_contraction(landscape, onto_ravine(landscape, state))
        rows.append((ratio, predicted, len(path) - 1))
        state = path[-1]
    return pd.DataFrame(rows, columns=["ratio", "predicted", "steps"])


def rate_check(run: pd.DataFrame, crawl: pd.DataFrame) -> Check:
    def gap(table: pd.DataFrame) -> Estimate:
        return worst_error((table.ratio - table.predicted).to_numpy(), 1e-4)

    return Check(
        statement="Mixtures: epochs, Eqs. (84) to (91)",
        quantity="largest gap of an epoch's factor on ‖μ − μ*‖ from √(1 − 7cos²θ/16) < 1, "
        "until the core, for Δ = 10⁻¹⁴",
        prediction=CONTRACTION,
        estimate=gap(run),
        fault="a short step for the Polyak step",
        control=gap(crawl),
    )


def locality_check(landscape: Landscape, starts: list[Clusters]) -> Check:
    paths = [settle(landscape, polyak_step(landscape, each))[0] for each in starts]
    return Check(
        statement="Mixtures: epochs stay local",
        quantity="exponent of the largest ‖μ − μ*‖ within an epoch, in that at its start",
        prediction=at_least(1),
        estimate=fitted_exponent(RADII, [max(map(radius, path)) for path in paths]),
    )


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab, DIGITS)
    (along,) = tangents(lab, landscape.start, 1)
    starts = [tilted(on_ravine(landscape, each * along), MISMATCH) for each in RADII]
    run, crawl = (epochs(landscape, starts[-1], each) for each in (polyak_step, short_step))
    index = run.index + 1
    figure = stacked(
        curve("rate", "dots: measured", index, run.ratio, tolerance=1e-3),
        curve(
            "rate", r"theory: $\sqrt{1 - 7\cos^2\theta/16}$", index, run.predicted, tolerance=1e-3
        ),
        curve("steps", "steps: measured", index, run.steps, tolerance=1),
    )
    checks = [rate_check(run, crawl), locality_check(landscape, starts)]
    return Findings(checks, {"mixture_epochs": figure})
