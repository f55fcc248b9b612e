"""Exact statements: the derivatives, the Hessian at the optimum, and bias against dispersion."""

from dataclasses import replace

import numpy as np
import pandas as pd

from multispike import mixtures
from multispike.mixtures import rules
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.instances import instance
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.mixture import Mixture
from multispike.paper.claims.estimates import Estimate, computed, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import default_landscape, tangential, textbook, unit
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import ROUNDING, Check, Findings, Prediction, near
from multispike.support.arrays import Array

UNWEIGHTED = "unweighted averages"


def fisher_matrix(teacher: Mixture) -> Array:
    """Γ, of shape (md, md)."""
    rule = rules.rule_for(teacher, 12)
    scores = (rule.nodes - teacher.means[:, :, None]) * rule.responsibilities[:, None]
    scores = scores.reshape(teacher.means.size, -1)
    return scores * rule.weights @ scores.T


def unweighted_averaging(state: Clusters) -> Array:
    return state.membership / state.membership.sum(1, keepdims=True)


def gradient_check(landscape: Landscape) -> Check:
    state, rule = landscape.start, landscape.nodes.whole()
    gradient = landscape.slope(state).gradient
    uniform = replace(state, weights=np.full_like(state.weights, 1 / len(state.weights)))
    return Check(
        statement="Mixtures: gradient",
        quantity="largest difference of −E[ψ(X − μ)] from the gradient of the loss",
        prediction=ROUNDING,
        estimate=worst_error(gradient - textbook(rule, state)[1]),
        fault="responsibilities without the weights",
        control=worst_error(gradient - textbook(rule, uniform)[1]),
    )


def hessian_check(landscape: Landscape) -> Check:
    state, step = landscape.start, 1e-5

    def gradient(move: Array) -> Array:
        return landscape.slope(state.at(state.offsets + move)).gradient.ravel()

    moves = step * np.eye(state.offsets.size).reshape(-1, *state.offsets.shape)
    differences = np.array([gradient(move) - gradient(-move) for move in moves]) / (2 * step)
    return Check(
        statement="Mixtures: Proposition 7",
        quantity="largest difference of the Hessian from central differences of the gradient",
        prediction=Prediction(high=1e-8),
        estimate=worst_error(landscape.hessian(state) - differences, 1e-9),
    )


def factorisation_check(state: Clusters, hessian: Array) -> Check:
    gamma = fisher_matrix(state.teacher)

    def residual(averaging: Array) -> Estimate:
        lifted = np.kron(averaging, np.eye(2))
        return worst_error(hessian - lifted.T @ gamma @ lifted)

    return Check(
        statement="Mixtures: Proposition 7",
        quantity="largest entry of H − AᵀΓA at the optimum",
        prediction=ROUNDING,
        estimate=residual(state.averaging),
        fault=UNWEIGHTED,
        control=residual(unweighted_averaging(state)),
    )


def definiteness_check(teacher: Mixture) -> Check:
    """Coincident teachers are identifiable too, so the control also shows the gap in the proof."""

    def smallest(mixture: Mixture) -> Estimate:
        return computed(np.linalg.eigvalsh(fisher_matrix(mixture))[0], rounding=1e-8)

    return Check(
        statement="Mixtures: Lemma 5",
        quantity="smallest eigenvalue of Γ, which rounding must not explain",
        prediction=Prediction(low=1e-8),
        estimate=smallest(teacher),
        fault="coincident teachers",
        control=smallest(Mixture(teacher.means[[0, 0, 2]], teacher.weights)),
    )


def kernel_check(state: Clusters, hessian: Array) -> Check:
    def shared_dimension(averaging: Array) -> Estimate:
        both = np.vstack([hessian, np.kron(averaging, np.eye(2))])
        return computed(len(hessian) - np.linalg.matrix_rank(both, 1e-9), rounding=0)

    return Check(
        statement="Mixtures: kernel",
        quantity="dimension of ker H ∩ ker A, against (n − m)d",
        prediction=near(state.offsets.size - state.teacher.means.size),
        estimate=shared_dimension(state.averaging),
        fault=UNWEIGHTED,
        control=shared_dimension(unweighted_averaging(state)),
    )


def one_teacher_check(lab: Lab) -> Check:
    state = instance(2, 1, 5, seed=lab.seed())
    hessian = mixtures.hessian(state.teacher, state.at(0 * state.offsets).student).matrix
    return Check(
        statement="Mixtures: one-teacher Hessian",
        quantity="largest entry of H − ππᵀ⊗I at the optimum",
        prediction=ROUNDING,
        estimate=worst_error(hessian - np.kron(np.outer(state.weights, state.weights), np.eye(2))),
    )


def decomposition_check(state: Clusters) -> Check:
    total = state.weights @ np.square(state.offsets).sum(1)
    centres = unweighted_averaging(state) @ state.offsets
    plain = state.cluster_weights @ np.square(centres).sum(1)
    plain += state.weights @ np.square(state.offsets - centres[state.owner]).sum(1)
    return Check(
        statement="Mixtures: Corollary 3",
        quantity="Σπᵢ‖uᵢ‖² less the bias and the dispersion",
        prediction=ROUNDING,
        estimate=worst_error(total - state.bias - state.dispersion),
        fault="unweighted cluster means",
        control=worst_error(total - plain),
    )


def spectra(landscape: Landscape) -> pd.DataFrame:
    state, parts = landscape.start, []
    along = unit(tangential(state, state.offsets))
    for scale in (0, 1e-3, 0.1):
        values = np.linalg.eigvalsh(landscape.hessian(state.at(scale * along)))
        values = np.sort(np.abs(values))[::-1].clip(1e-16)
        name = f"dots: {scale:g} along $T$" if scale else "dots: at the optimum"
        index = np.arange(len(values)) + 1
        parts.append(curve("spectrum", name, index, values, tolerance=1e-9 + 1e-4 * values))
    return stacked(*parts)


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab)
    state = landscape.start
    hessian = landscape.hessian(state.at(0 * state.offsets))
    checks = [
        gradient_check(landscape),
        hessian_check(landscape),
        factorisation_check(state, hessian),
        definiteness_check(state.teacher),
        kernel_check(state, hessian),
        one_teacher_check(lab.stream("one teacher")),
        decomposition_check(state),
    ]
    return Findings(checks, {"mixture_spectrum": spectra(landscape)})
