"""Mismatched weights put a floor of order Δ² under the loss."""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd

from multispike.mixtures import descend
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.landscape import Landscape
from multispike.paper.claims.estimates import (
    Estimate,
    fitted_exponent,
    worst_error,
)
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import (
    at_least,
    default_landscape,
    tangential,
    tilted,
)
from multispike.paper.claims.series import curve, log_curve, stacked
from multispike.paper.claims.verdict import ROUNDING, Check, Findings
from multispike.support.arrays import Array

MISMATCHES = np.geomspace(1e-8, 1e-3, 6)


def tangency_check(landscape: Landscape) -> Check:
    state = tilted(landscape.start, 0.1)

    def tangential_gradient(point: Clusters) -> Estimate:
        return worst_error(tangential(point, landscape.slope(point).gradient))

    return Check(
        statement="Mixtures: Eqs. (66), (67)",
        quantity="largest entry of the gradient's tangential part at μ*, for Δ = 0.1",
        prediction=ROUNDING,
        estimate=tangential_gradient(state.at(0 * state.offsets)),
        fault="means away from μ*",
        control=tangential_gradient(state),
    )


def weight_gradient_check(landscape: Landscape) -> Check:
    teacher, rule = landscape.start.teacher, landscape.nodes.whole()
    densities = rule.responsibilities / teacher.weights[:, None]

    def along_simplex(weights: Array) -> Estimate:
        gradient = -(densities / (weights @ densities)) @ rule.weights
        return worst_error(gradient - gradient.mean())

    return Check(
        statement="Mixtures: Eq. (41)",
        quantity="largest entry of the collapsed loss's weight gradient along the simplex",
        prediction=ROUNDING,
        estimate=along_simplex(teacher.weights),
        fault="mismatched weights",
        control=along_simplex(tilted(landscape.start, 0.1).cluster_weights),
    )


def best_iterate_checks(floors: Array, dispersions: Array) -> list[Check]:
    """Polyak steps near the floor are erratic, so the best iterate moves with rounding."""
    return [
        Check(
            statement="Mixtures: Eqs. (42), (43)",
            quantity="exponent in Δ of the best loss with frozen weights",
            prediction=at_least(2),
            estimate=replace(fitted_exponent(MISMATCHES, floors), rounding=0.02),
        ),
        Check(
            statement="Mixtures: our descent reaches the core",
            quantity="exponent in Δ of the best iterate's dispersion",
            prediction=at_least(2 / 3),
            estimate=replace(fitted_exponent(MISMATCHES, dispersions), rounding=0.15),
            ours=True,
        ),
    ]


def floor_figure(floors: Array, free: Array, dispersions: Array) -> pd.DataFrame:
    return stacked(
        curve("floor", "dots: frozen weights", MISMATCHES, floors, tolerance=0.2 * floors),
        curve("floor", "dots: updated weights", MISMATCHES, free, tolerance=1e-20),
        log_curve("floor", r"theory: $\Delta^2$", MISMATCHES, MISMATCHES**2),
        curve("core", "dots: best iterate", MISMATCHES, dispersions, tolerance=2 * dispersions),
        log_curve("core", r"theory: core, $\Delta^{2/3}$", MISMATCHES, MISMATCHES ** (2 / 3)),
        log_curve("core", r"theory: $\Delta$", MISMATCHES, MISMATCHES),
    )


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab)
    run = functools.partial(descend, landscape.start.teacher)
    students = [tilted(landscape.start, each).student for each in MISMATCHES]
    frozen = [run(each) for each in students]
    updated = [run(each, method="accelerated", update_weights=True) for each in students]
    floors = np.array([path.losses.min() for path in frozen])
    dispersions = np.array([path.best.dispersion for path in frozen])
    free = np.array([max(path.losses.min(), 1e-20) for path in updated])
    checks = [
        weight_gradient_check(landscape),
        tangency_check(landscape),
        *best_iterate_checks(floors, dispersions),
    ]
    return Findings(checks, {"mixture_floor": floor_figure(floors, free, dispersions)})
