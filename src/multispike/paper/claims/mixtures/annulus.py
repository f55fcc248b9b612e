"""In the annulus, the mismatched loss, gradient and Polyak step follow the rebalanced ones.

The gaps are linear in Δ, so a control that changed Δ would only read that change back.
"""

import numpy as np
import pandas as pd

from multispike.mixtures.clusters import Clusters
from multispike.mixtures.descent import DIGITS
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.ravine import onto_ravine
from multispike.paper.claims.estimates import Estimate, fitted_exponent, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import (
    SLOPE_ALLOWANCE,
    at_least,
    default_landscape,
    normal,
    on_ravine,
    tangents,
)
from multispike.paper.claims.mixtures.tube import (
    KAPPA,
    RADII,
    at_edges,
    polyak_step,
    radius,
)
from multispike.paper.claims.series import log_curve, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction
from multispike.support.arrays import Array

KAPPAS = np.geomspace(10, KAPPA, 4)
GAPS = {
    "gradient": ("Eq. (73)", "the change in the gradient, over the rebalanced gradient"),
    "step": ("Eqs. (71), (74) to (76)", "the gap between the two Polyak steps, over ‖y − μ*‖"),
}


def gaps(landscape: Landscape, states: list[Clusters]) -> pd.DataFrame:
    """What rebalancing changes at each state."""
    rows = []
    for state in states:
        pair = state, state.rebalanced()
        own, reference = map(landscape.slope, pair)
        ends = [polyak_step(landscape, each).offsets for each in pair]
        change = np.linalg.norm(own.gradient - reference.gradient)
        size = np.linalg.norm(reference.gradient)
        apart = np.linalg.norm(ends[0] - ends[1]) / radius(onto_ravine(landscape, state))
        rows.append((abs(own.loss - reference.loss), change / size, apart))
    return pd.DataFrame(rows, columns=["loss", "gradient", "step"])


def kappa_check(name: str, widening: pd.DataFrame) -> Check:
    return Check(
        statement=f"Mixtures: {GAPS[name][0]}",
        quantity=f"exponent in 1/κ of {GAPS[name][1]}, at the core's edge",
        prediction=at_least(1.5),
        estimate=fitted_exponent(1 / KAPPAS, widening[name]),
    )


def uniformity_check(name: str, edge: pd.DataFrame) -> Check:
    return Check(
        statement=f"Mixtures: {GAPS[name][0]}",
        quantity=f"exponent in ‖y − μ*‖ of {GAPS[name][1]}, at the core's edge",
        prediction=at_least(0),
        estimate=fitted_exponent(RADII, edge[name]),
    )


def loss_check(landscape: Landscape, points: list[Clusters], across: Array) -> Check:
    """On both sides of the ravine, since the terms of (62) may cancel on one."""
    sides = [
        gaps(landscape, [at_edges(y, side) for y in points]).loss for side in (across, -across)
    ]
    return Check(
        statement="Mixtures: Eqs. (62) to (64), (68), (72)",
        quantity="exponent in D(y) of the change in the loss, at the core's edge",
        prediction=at_least(2.5),
        estimate=fitted_exponent([each.dispersion for each in points], np.max(sides, axis=0)),
    )


def tube_checks(landscape: Landscape, points: list[Clusters], across: Array) -> list[Check]:
    def dispersion_change(states: list[Clusters]) -> Estimate:
        pairs = zip(states, points, strict=True)
        return worst_error([state.dispersion / y.dispersion - 1 for state, y in pairs])

    edge = [at_edges(each, across).rebalanced() for each in points]
    norms = [np.linalg.norm(landscape.slope(each).gradient) for each in edge]
    return [
        Check(
            statement="Mixtures: dispersion in the tube",
            quantity="largest |D(μ)/D(y) − 1| at the tube's edge",
            prediction=Prediction(high=0.5),
            estimate=dispersion_change(edge),
            fault="start far outside the tube",
            control=dispersion_change([each.at(each.offsets + 0.3 * across) for each in points]),
        ),
        Check(
            statement="Mixtures: Eq. (55)",
            quantity="exponent in D(y) of the rebalanced gradient at the tube's edge",
            prediction=Prediction(high=1.5 + SLOPE_ALLOWANCE),
            estimate=fitted_exponent([each.dispersion for each in points], norms),
        ),
    ]


def annulus_figure(widening: pd.DataFrame, edge: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for name, label in (("gradient", "steps: gradient"), ("step", "steps: Polyak step")):
        parts.append(log_curve("kappa", label, KAPPAS, widening[name]))
        parts.append(log_curve("radius", label, RADII, edge[name]))
    return stacked(*parts, log_curve("kappa", r"theory: $\kappa^{-3/2}$", KAPPAS, KAPPAS**-1.5))


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab, DIGITS)
    (along,), across = tangents(lab, landscape.start, 1), normal(landscape.start)
    points = [on_ravine(landscape, each * along) for each in RADII]
    widening = gaps(landscape, [at_edges(points[-1], across, kappa=each) for each in KAPPAS])
    edge = gaps(landscape, [at_edges(each, across) for each in points])
    checks = [
        *tube_checks(landscape, points, across),
        loss_check(landscape, points, across),
        *(uniformity_check(name, edge) for name in GAPS),
        *(kappa_check(name, widening) for name in GAPS),
    ]
    return Findings(checks, {"mixture_annulus": annulus_figure(widening, edge)})
