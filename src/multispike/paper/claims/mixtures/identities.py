"""Exact statements: derivatives, the Hessian at the optimum, and two elementary lemmas."""

from dataclasses import replace

import numpy as np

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


def derivative_checks(landscape: Landscape) -> list[Check]:
    state, step = landscape.start, 1e-5
    slope, hessian = landscape.slope(state), landscape.hessian(state)
    rule = landscape.nodes.whole()
    uniform = replace(state, weights=np.full_like(state.weights, 1 / len(state.weights)))
    moves = step * np.eye(state.offsets.size).reshape(-1, *state.offsets.shape)
    ends = np.array(
        [
            [
                landscape.slope(state.at(state.offsets + sign * move)).gradient.ravel()
                for move in moves
            ]
            for sign in (1, -1)
        ]
    )
    differences = (ends[0] - ends[1]) / (2 * step)
    return [
        Check(
            statement="Mixtures: gradient",
            quantity="largest difference between E[δψ(X − μ)] and −E[ψ(X − μ)]",
            prediction=ROUNDING,
            estimate=worst_error(slope.gradient - textbook(rule, state)[1]),
            fault="responsibilities without the weights",
            control=worst_error(slope.gradient - textbook(rule, uniform)[1]),
        ),
        Check(
            statement="Mixtures: Hessian",
            quantity="largest difference from central differences of the gradient",
            prediction=Prediction(high=1e-8),
            estimate=worst_error(hessian - differences, 1e-9),
            fault="the term E[ψ]·I dropped",
            control=worst_error(hessian - np.diag(slope.mass.repeat(2)) - differences),
        ),
    ]


def optimum_checks(lab: Lab, state: Clusters, hessian: Array) -> list[Check]:
    teacher, gamma = state.teacher, fisher_matrix(state.teacher)
    plain = state.membership / state.membership.sum(1, keepdims=True)
    merged = Mixture(teacher.means[[0, 0, 2]], teacher.weights)
    alone = instance(2, 1, 5, seed=lab.seed())
    single = mixtures.hessian(alone.teacher, alone.at(0 * alone.offsets).student).matrix

    def residual(averaging: Array) -> Estimate:
        lifted = np.kron(averaging, np.eye(2))
        return worst_error(hessian - lifted.T @ gamma @ lifted)

    def kernel(averaging: Array) -> Estimate:
        """The dimension that the Hessian's kernel shares with that of the averaging map."""
        both = np.vstack([hessian, np.kron(averaging, np.eye(2))])
        return computed(len(hessian) - np.linalg.matrix_rank(both, 1e-9), rounding=0)

    return [
        Check(
            statement="Mixtures: factorisation",
            quantity="largest entry of H − AᵀΓA at the optimum",
            prediction=ROUNDING,
            estimate=residual(state.averaging),
            fault=UNWEIGHTED,
            control=residual(plain),
        ),
        Check(
            statement="Mixtures: factorisation",
            quantity="smallest eigenvalue of Γ",
            prediction=Prediction(low=1e-8),
            estimate=computed(np.linalg.eigvalsh(gamma)[0], rounding=1e-8),
            fault="coincident teachers",
            control=computed(np.linalg.eigvalsh(fisher_matrix(merged))[0], rounding=1e-8),
        ),
        Check(
            statement="Mixtures: kernel",
            quantity="dimension of ker H ∩ ker A, against (n − m)d",
            prediction=near(state.offsets.size - teacher.means.size),
            estimate=kernel(state.averaging),
            fault=UNWEIGHTED,
            control=kernel(plain),
        ),
        Check(
            statement="Mixtures: one teacher",
            quantity="largest entry of H − ππᵀ⊗I at the optimum",
            prediction=ROUNDING,
            estimate=worst_error(
                single - np.kron(np.outer(alone.weights, alone.weights), np.eye(2))
            ),
            fault="diag(π) for ππᵀ",
            control=worst_error(single - np.kron(np.diag(alone.weights), np.eye(2))),
        ),
    ]


def decomposition_check(state: Clusters) -> Check:
    total = state.weights @ np.square(state.offsets).sum(1)
    centres = state.membership @ state.offsets / state.membership.sum(1, keepdims=True)
    plain = state.cluster_weights @ np.square(centres).sum(1)
    plain += state.weights @ np.square(state.offsets - centres[state.owner]).sum(1)
    return Check(
        statement="Mixtures: bias and dispersion",
        quantity="Σπᵢ‖uᵢ‖² less the bias and the dispersion",
        prediction=ROUNDING,
        estimate=worst_error(total - state.bias - state.dispersion),
        fault="unweighted cluster means",
        control=worst_error(total - plain),
    )


def lemma_checks(lab: Lab) -> list[Check]:
    x, y = np.exp(lab.rng.standard_normal((2, lab.size(10_000))))
    secants = np.abs(np.log(x / y) / (x - y))
    count = 4
    matrices = lab.rng.standard_normal((lab.size(2000), count * 3, count * 3))
    blocks = matrices.reshape(-1, count, 3, count, 3).swapaxes(2, 3)
    ratios = np.linalg.matrix_norm(matrices, ord=2) / np.linalg.matrix_norm(blocks, ord=2).max(
        (1, 2)
    )
    return [
        Check(
            statement="Mixtures: log lemma",
            quantity="largest |log x − log y|·min(x, y)/|x − y|",
            prediction=Prediction(high=1),
            estimate=worst_error(secants * np.minimum(x, y)),
            fault="max for min",
            control=worst_error(secants * np.maximum(x, y)),
        ),
        Check(
            statement="Mixtures: block lemma",
            quantity="largest ‖B‖/(n·max‖Bᵢⱼ‖) over unsymmetric matrices",
            prediction=Prediction(high=1),
            estimate=worst_error(ratios / count),
            fault="the factor n left out",
            control=worst_error(ratios),
        ),
    ]


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab)
    state = landscape.start
    hessian = landscape.hessian(state.at(0 * state.offsets))
    checks = [
        *derivative_checks(landscape),
        *optimum_checks(lab, state, hessian),
        decomposition_check(state),
        *lemma_checks(lab),
    ]
    along, index = unit(tangential(state, state.offsets)), np.arange(1, len(hessian) + 1)
    spectra = {
        name: np.sort(np.abs(np.linalg.eigvalsh(landscape.hessian(state.at(scale * along)))))[::-1]
        for name, scale in (
            ("at the optimum", 0),
            ("0.001 along $T$", 1e-3),
            ("0.1 along $T$", 0.1),
        )
    }
    figure = stacked(
        *(
            curve(
                "spectrum",
                f"dots: {name}",
                index,
                values.clip(1e-16),
                tolerance=1e-9 + 1e-4 * values,
            )
            for name, values in spectra.items()
        )
    )
    return Findings(checks, {"mixture_spectrum": figure})
