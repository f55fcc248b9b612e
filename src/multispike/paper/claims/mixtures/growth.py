"""The loss grows at fourth order along the ravine, and at second order across it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from multispike.mixtures import loss_and_gradient
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.instances import instance
from multispike.mixtures.landscape import Landscape
from multispike.paper.claims.estimates import Estimate, fitted_exponent
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import (
    SLOPE_ALLOWANCE,
    at_least,
    default_landscape,
    normal,
    on_ravine,
    tangential,
    tangents,
    unit,
)
from multispike.paper.claims.series import log_curve, stacked
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.support.arrays import Array

# Weights match only to rounding, which shifts the ravine by 1e-17. Fourth powers must dwarf that.
DISTANCES = np.geomspace(2e-3, 2e-2, 6)


def profile(landscape: Landscape, points: list[Clusters]) -> Array:
    """L, ‖g‖ and D at each point, as [quantity, point]."""
    slopes = [landscape.slope(each) for each in points]
    norms = [np.linalg.norm(each.gradient) for each in slopes]
    return np.array([[each.loss for each in slopes], norms, [each.dispersion for each in points]])


def straight_profile(landscape: Landscape, direction: Array) -> Array:
    return profile(landscape, [landscape.start.at(each * direction) for each in DISTANCES])


def growth_checks(along: Array, across: Array, flat: Array) -> list[Check]:
    def check(statement: str, name: str, order: int, values: Array) -> Check:
        return Check(
            statement=f"Mixtures: {statement}",
            quantity=f"exponent in the distance along the ravine of {name}, least of 4 directions",
            prediction=near(order, allowance=SLOPE_ALLOWANCE),
            estimate=fitted_exponent(DISTANCES, values),
        )

    return [
        replace(
            check("Theorem 9, Eq. (53)", "L", 4, along[0]),
            fault="across the ravine",
            control=fitted_exponent(DISTANCES, across[0]),
        ),
        replace(
            check("Eqs. (54), (61)", "‖g‖", 3, along[1]),
            fault="along the flat tangent space",
            control=fitted_exponent(DISTANCES, flat[1]),
        ),
        check("Eqs. (52), (59)", "D", 2, along[2]),
    ]


def projection_check(landscape: Landscape) -> Check:
    state = landscape.start
    starts = [each * unit(state.offsets) for each in DISTANCES]
    ends = [on_ravine(landscape, each).offsets for each in starts]

    def remainder(averaging: Array) -> Estimate:
        linear = [tangential(state, each, averaging) for each in starts]
        return fitted_exponent(DISTANCES, np.linalg.matrix_norm(np.subtract(ends, linear)))

    return Check(
        statement="Mixtures: Eqs. (51), (58), (65)",
        quantity="exponent in ‖μ − μ*‖ of the gap between the projections on the ravine and on T",
        prediction=at_least(2),
        estimate=remainder(state.averaging),
        fault="unweighted averages",
        control=remainder(state.membership.astype(float)),
    )


def one_teacher_check(lab: Lab) -> Check:
    """The bound's constant is unspecified, so this asks whether the best one tends to zero."""
    state = instance(2, 1, 5, seed=lab.seed()).centred()

    def exponent(scales: Array) -> Estimate:
        offsets = [each * unit(state.offsets) for each in scales]
        losses = [loss_and_gradient(state.teacher, state.at(each).student).loss for each in offsets]
        moments = [np.linalg.norm(each.T * state.weights @ each, 2) for each in offsets]
        return fitted_exponent(moments, losses)

    return Check(
        statement="Mixtures: Proposition 11",
        quantity="exponent of L in the largest Σπᵢ⟨μᵢ, v⟩² over unit v, as centred means shrink",
        prediction=near(2, allowance=SLOPE_ALLOWANCE),
        estimate=exponent(DISTANCES),
        fault="means far from the teacher, at distances 30 to 60",
        control=exponent(np.array([30.0, 60.0])),
    )


def growth_figure(along: Array, across: Array) -> pd.DataFrame:
    panels = {
        "loss": {"along": (along[0], 4), "across": (across[0], 2)},
        "gradient": {"along": (along[1], 3), "across": (across[1], 1)},
        "dispersion": {"along": (along[2], 2)},
    }
    parts = []
    for panel, series in panels.items():
        for name, (values, order) in series.items():
            guide = values[0] * (DISTANCES / DISTANCES[0]) ** order
            parts.append(log_curve(panel, f"dots: {name}", DISTANCES, values))
            parts.append(log_curve(panel, f"theory: slope {order}", DISTANCES, guide))
    return stacked(*parts)


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab)
    directions = tangents(lab, landscape.start, 4)
    paths = [[on_ravine(landscape, size * each) for size in DISTANCES] for each in directions]
    along = np.min([profile(landscape, each) for each in paths], axis=0)
    across = straight_profile(landscape, normal(landscape.start))
    checks = [
        *growth_checks(along, across, straight_profile(landscape, directions[0])),
        projection_check(landscape),
        one_teacher_check(lab.stream("one teacher")),
    ]
    return Findings(checks, {"mixture_growth": growth_figure(along, across)})
