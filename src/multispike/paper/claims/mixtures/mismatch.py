"""What mismatched weights do: a perturbation of order Δ, and a floor of order Δ²."""

from dataclasses import replace

import numpy as np

from multispike.mixtures import descend
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.landscape import Landscape
from multispike.paper.claims.estimates import Estimate, fitted_exponent, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import SLOPE_ALLOWANCE, default_landscape, tangential
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import ROUNDING, Check, Findings, Prediction, Printed, near
from multispike.support.arrays import Array

MISMATCHES = np.geomspace(1e-8, 1e-3, 6)
AT_MOST_ONE = Prediction(high=1)


def tilted(state: Clusters, mismatch: float) -> Clusters:
    """Weight moves from the second cluster to the first, so that Δ = |mismatch|."""
    due = state.teacher.weights
    shift = mismatch * np.array([1, -1, 0]) * due[:2].min() / due
    return replace(state, weights=state.weights * (1 + shift[state.owner]))


def perturbation_checks(landscape: Landscape) -> list[Check]:
    state, sizes = landscape.start, np.geomspace(1e-6, 1e-5, 3)

    def changes(point: Clusters, signs: tuple[int, ...], steps: Array = sizes) -> Array:
        """‖Σ over signs of the change‖ in L, g and H, as [quantity, mismatch]."""

        def derivatives(each: Clusters) -> Array:
            return np.array([*landscape.slope(each)[:2], landscape.hessian(each)], object)

        base = derivatives(point)
        sums = [
            sum(derivatives(tilted(point, sign * size)) - base for sign in signs) for size in steps
        ]
        return np.vectorize(np.linalg.norm)(np.array(sums).T)

    first, at_optimum = changes(state, (1,)), changes(state.at(0 * state.offsets), (1,))
    second = changes(state, (1, -1), 1e3 * sizes)
    faults = [("at u = 0", at_optimum[0]), *(("second differences", each) for each in second[1:])]
    wide = np.geomspace(1e-6, 0.4, 8)
    ratios = changes(state, (1,), wide)[0] * state.teacher.weights.min() / 2
    return [
        *(
            Check(
                statement="Mixtures: perturbation",
                quantity=f"exponent in Δ of the change in {name}",
                prediction=near(1, allowance=SLOPE_ALLOWANCE),
                estimate=fitted_exponent(sizes, values),
                fault=fault,
                control=fitted_exponent(sizes, faulty),
            )
            for name, values, (fault, faulty) in zip("LgH", first, faults, strict=True)
        ),
        Check(
            statement="Mixtures: explicit bound",
            quantity="largest change in L over 2Δ/min π*",
            prediction=AT_MOST_ONE,
            estimate=worst_error(ratios / wide),
            fault="Δ² for Δ",
            control=worst_error(ratios / wide**2),
        ),
    ]


def weight_checks(lab: Lab, landscape: Landscape) -> list[Check]:
    state, rule = landscape.start, landscape.nodes.whole()
    draws = lab.rng.dirichlet(100 * state.weights, lab.size(500))
    states = [replace(state, weights=each) for each in draws]
    moved = np.array([np.abs(each.rebalanced().weights - each.weights).sum() for each in states])
    ratios = moved / [each.mismatch for each in states]
    absolute = [np.abs(each.excess * state.teacher.weights).max() for each in states]
    tilt = tilted(state, 0.1)

    def tangential_gradient(point: Clusters) -> Estimate:
        return worst_error(tangential(point, landscape.slope(point).gradient))

    def weight_gradient(weights: Array) -> Array:
        """−E[φℓ/p] of the collapsed model, at the teacher's means."""
        densities = rule.responsibilities / state.teacher.weights[:, None]
        return -(densities / (weights @ densities)) @ rule.weights

    level, sloped = weight_gradient(state.teacher.weights), weight_gradient(tilt.cluster_weights)
    return [
        Check(
            statement="Mixtures: rebalancing, Eq. (43)",
            quantity="largest ‖π̄ − π‖₁/Δ",
            prediction=AT_MOST_ONE,
            estimate=worst_error(ratios),
            fault="absolute mismatch as Δ",
            control=worst_error(moved / absolute),
            printed=Printed("equality in (43)", near(1, allowance=1e-9), worst_error(ratios.min())),
        ),
        Check(
            statement="Mixtures: tangency",
            quantity="largest entry of the gradient's tangential part at u = 0, Δ = 0.1",
            prediction=ROUNDING,
            estimate=tangential_gradient(tilt.at(0 * tilt.offsets)),
            fault="u ≠ 0",
            control=tangential_gradient(tilt),
        ),
        Check(
            statement="Mixtures: Eq. (41)",
            quantity="largest entry of the weight gradient along the simplex",
            prediction=ROUNDING,
            estimate=worst_error(level - level.mean()),
            fault="mismatched weights",
            control=worst_error(sloped - sloped.mean()),
            printed=Printed("the whole weight gradient vanishes", ROUNDING, worst_error(level)),
        ),
    ]


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab)
    teacher, students = (
        landscape.start.teacher,
        [tilted(landscape.start, each).student for each in MISMATCHES],
    )
    frozen = [descend(teacher, each) for each in students]
    updated = [
        descend(teacher, each, method="accelerated", update_weights=True) for each in students
    ]
    floors = np.array([path.losses.min() for path in frozen])
    dispersions = np.array([path.best.dispersion for path in frozen])
    free = np.array([max(path.losses.min(), 1e-20) for path in updated])
    # Polyak steps near the floor are erratic, so the best iterate moves with rounding.
    core = replace(fitted_exponent(MISMATCHES, dispersions), rounding=0.15)
    checks = [
        *weight_checks(lab, landscape),
        *perturbation_checks(landscape),
        Check(
            statement="Mixtures: floor",
            quantity="exponent in Δ of the best loss",
            prediction=near(2, allowance=SLOPE_ALLOWANCE),
            estimate=replace(fitted_exponent(MISMATCHES, floors), rounding=0.02),
            fault="weights updated",
            control=fitted_exponent(MISMATCHES, free),
        ),
        Check(
            statement="Mixtures: core",
            quantity="exponent in Δ of the best iterate's dispersion",
            prediction=Prediction(low=2 / 3 - SLOPE_ALLOWANCE),
            estimate=core,
            fault="the bound read as two-sided",
            control=core,
            faulty_prediction=near(2 / 3, allowance=SLOPE_ALLOWANCE),
        ),
    ]
    figure = stacked(
        curve("floor", "dots: frozen weights", MISMATCHES, floors, tolerance=0.2 * floors),
        curve(
            "floor",
            "dots: updated weights",
            MISMATCHES,
            free,
            tolerance=1e-20,
        ),
        curve("floor", r"theory: $\Delta^2$", MISMATCHES, MISMATCHES**2, tolerance=0),
        curve("core", "dots: best iterate", MISMATCHES, dispersions, tolerance=2 * dispersions),
        curve(
            "core", r"theory: core, $\Delta^{2/3}$", MISMATCHES, MISMATCHES ** (2 / 3), tolerance=0
        ),
        curve("core", r"theory: $\Delta$", MISMATCHES, MISMATCHES, tolerance=0),
    )
    return Findings(checks, {"mixture_floor": figure})
