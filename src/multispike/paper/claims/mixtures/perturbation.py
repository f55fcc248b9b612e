"""Mismatched weights move the loss and its derivatives by order Δ, and two lemmas for that."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from multispike.mixtures.clusters import Clusters
from multispike.mixtures.landscape import Landscape
from multispike.paper.claims.estimates import fitted_exponent, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import at_least, default_landscape, tilted
from multispike.paper.claims.series import log_curve, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction, Printed, near
from multispike.support.arrays import Array

MISMATCHES = np.geomspace(1e-6, 0.4, 12)
SMALL = slice(3)
AT_MOST_ONE = Prediction(high=1 + 1e-10)
EQUALISED = "rebalancing that also equalises the weights in a cluster"
NAMES = ("loss", "gradient", "Hessian")

Rebalancing = Callable[[Clusters], Clusters]


def equalised(state: Clusters) -> Clusters:
    shares = state.teacher.weights / state.membership.sum(1)
    return replace(state, weights=shares[state.owner])


def changes(landscape: Landscape, rebalance: Rebalancing) -> Array:
    """The size of the change in L, g and H, as [quantity, mismatch]."""

    def derivatives(state: Clusters) -> Array:
        return np.array([*landscape.slope(state)[:2], landscape.hessian(state)], object)

    states = [tilted(landscape.start, each) for each in MISMATCHES]
    differences = [derivatives(each) - derivatives(rebalance(each)) for each in states]
    return np.vectorize(np.linalg.norm)(np.array(differences).T)


def order_check(name: str, values: Array, faulty: Array) -> Check:
    return Check(
        statement="Mixtures: perturbation",
        quantity=f"exponent in Δ of the change in the {name} when the weights are rebalanced",
        prediction=at_least(1),
        estimate=fitted_exponent(MISMATCHES[SMALL], values[SMALL]),
        fault=EQUALISED,
        control=fitted_exponent(MISMATCHES[SMALL], faulty[SMALL]),
    )


def rebalancing_check(lab: Lab, state: Clusters) -> Check:
    draws = lab.rng.dirichlet(100 * state.weights, lab.size(500))
    states = [replace(state, weights=each) for each in draws]

    def ratios(rebalance: Rebalancing) -> list[float]:
        return [
            np.abs(rebalance(each).weights - each.weights).sum() / each.mismatch for each in states
        ]

    measured = ratios(Clusters.rebalanced)
    return Check(
        statement="Mixtures: rebalancing, Eq. (43)",
        quantity="largest ‖π̄ − π‖₁/Δ, where ‖π̄ − π‖₁ = ‖π̂ − π*‖₁",
        prediction=AT_MOST_ONE,
        estimate=worst_error(measured),
        fault=EQUALISED,
        control=worst_error(ratios(equalised)),
        printed=Printed("‖π̂ − π*‖₁² = Δ²", near(1, allowance=1e-9), worst_error(min(measured))),
    )


def logarithm_check(lab: Lab) -> Check:
    x, y = np.exp(lab.rng.standard_normal((2, lab.size(10_000))))
    return Check(
        statement="Mixtures: log lemma",
        quantity="largest |log x − log y|·min(x, y)/|x − y|",
        prediction=AT_MOST_ONE,
        estimate=worst_error(np.log(x / y) / (x - y) * np.minimum(x, y)),
    )


def block_check(lab: Lab) -> Check:
    """Equal blocks attain the bound, so the draws run from those to independent ones."""
    count, size = 4, lab.size(2000)
    common = np.tile(lab.rng.standard_normal((size, 3, 3)), (count, count))
    noise = np.geomspace(1e-3, 10, size)[:, None, None] * lab.rng.standard_normal(common.shape)
    blocks = (common + noise).reshape(-1, count, 3, count, 3).swapaxes(2, 3)
    largest = np.linalg.matrix_norm(blocks, ord=2).max((1, 2))
    return Check(
        statement="Mixtures: block lemma",
        quantity="largest ‖B‖/(n·max‖Bᵢⱼ‖), from independent to nearly equal blocks",
        prediction=AT_MOST_ONE,
        estimate=worst_error(np.linalg.matrix_norm(common + noise, ord=2) / (count * largest)),
    )


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab)
    measured, faulty = changes(landscape, Clusters.rebalanced), changes(landscape, equalised)
    bound = 2 * MISMATCHES / landscape.start.teacher.weights.min()
    checks = [
        logarithm_check(lab.stream("log lemma")),
        block_check(lab.stream("block lemma")),
        rebalancing_check(lab.stream("rebalancing"), landscape.start),
        Check(
            statement="Mixtures: Eqs. (31) to (39)",
            quantity="largest change in the loss over 2Δ/min π*, for Δ from 10⁻⁶ to 0.4",
            prediction=AT_MOST_ONE,
            estimate=worst_error(measured[0] / bound),
            fault=EQUALISED,
            control=worst_error(faulty[0] / bound),
        ),
        *map(order_check, NAMES, measured, faulty),
    ]
    figure = stacked(
        *(
            log_curve("change", f"steps: {name}", MISMATCHES, each)
            for name, each in zip(NAMES, measured, strict=True)
        ),
        log_curve("change", "theory: bound on the loss", MISMATCHES, bound),
    )
    return Findings(checks, {"mixture_perturbation": figure})
