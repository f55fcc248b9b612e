"""The retraction of Lemma A.5 as the proof of Lemma A.4 uses it, and that proof's inequalities.

These need whole paths in N dimensions, so they come from the dense reference solver.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from multispike.model import reference
from multispike.model.spiked import Model
from multispike.model.stiefel import sample_stiefel
from multispike.paper.claims.estimates import Estimate, computed, mean, slope, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.verdict import ROUNDING, Check, Findings, Prediction, Printed, near
from multispike.support.arrays import Array

SNRS, DIMENSIONS, TIMES = (1.0, 0.7), (20, 40, 80), np.linspace(0, 1, 11)


class Path(NamedTuple):
    """Each as [time, N, r]."""

    points: Array
    gradients: Array  # Uₜ = ∇H₀(Xₜ)
    euclidean: Array


def path(lab: Lab, dimension: int, weights: tuple[float, ...] = SNRS) -> Path:
    model = Model(dimension, 3, [0] * len(weights), 1, weights)
    tensor = lab.rng.standard_normal((dimension,) * 3)
    spikes, start = sample_stiefel(dimension, len(weights), seed=lab.rng, size=2)
    points = reference.path(model, tensor, spikes, start, TIMES, tolerance=1e-3)
    euclidean = -np.array([reference.force(model, tensor, spikes, each) for each in points])
    return Path(points, np.array(list(map(reference.tangent_part, points, euclidean))), euclidean)


def paths(lab: Lab, dimension: int, planned: int) -> list[Path]:
    return [path(lab, dimension) for _ in range(lab.size(planned))]


def retracted(point: Array, vectors: Array) -> Array:
    """(X + U)(I + UᵀU/N)^(−1/2)."""
    values, axes = np.linalg.eigh(vectors.mT @ vectors / vectors.shape[1])
    return (point + vectors) @ (axes / np.sqrt(1 + values)[:, None]) @ axes.mT


def grams(points: Array) -> Array:
    return points.mT @ points / points.shape[1]


def gaps(values: Array) -> Array:
    """The Frobenius distances between the values at all pairs of times s < t."""
    early, late = np.triu_indices(len(TIMES), 1)
    return np.linalg.norm(values[late] - values[early], axis=(1, 2))


def manifold_check(sample: list[Path]) -> Check:
    def error(points: list[Array]) -> Estimate:
        return worst_error(grams(np.vstack(points)) - np.eye(len(SNRS)))

    printed = error([retracted(each.points[0], each.gradients) for each in sample])
    return Check(
        statement="Lemma A.5, its retraction",
        quantity="largest entry of RᵀR/N − I for the retraction of ∇H₀(Xₜ) at Xₜ",
        prediction=ROUNDING,
        estimate=error([retracted(each.points, each.gradients) for each in sample]),
        fault="the Euclidean gradient",
        control=error([retracted(each.points, each.euclidean) for each in sample]),
        printed=Printed("the retraction at X₀, where ∇H₀(Xₜ) is not tangent", ROUNDING, printed),
    )


def continuity_ratio(each: Path, turns: Array) -> float:
    """The largest left side of (A.4) over its right side, with the rotation H at each time."""
    start, gradients = each.points[0], each.gradients
    (dimension, rank), late = start.shape, np.triu_indices(len(TIMES), 1)[1]
    sizes = np.linalg.norm(start + gradients, axis=(1, 2))[late] / math.sqrt(dimension)
    bound = rank * (sizes * np.sqrt(gaps(gradients.mT @ gradients)) + gaps(gradients))
    return float((gaps(retracted(start, gradients) @ turns) / bound).max())


def continuity_check(lab: Lab, sample: list[Path]) -> Check:
    def largest(count: int) -> Estimate:
        turns = (stats.ortho_group.rvs(len(SNRS), count, lab.rng) for _ in sample)
        return computed(max(map(continuity_ratio, sample, turns)), rounding=0.01, size=len(sample))

    return Check(
        statement="Eq. (A.4)",
        quantity="largest ratio of its left side to its right side",
        prediction=Prediction(high=1),
        estimate=largest(1),
        fault="the rotation H drawn anew at each time",
        control=largest(len(TIMES)),
    )


def cauchy_schwarz_check(lab: Lab, sample: list[Path]) -> Check:
    """With Z = R·H, the proof bounds ⟨R, [v]ⱼ⟩ by Z's terms. Here v is along the first axis."""
    rank = len(SNRS)
    along = np.array([retracted(each.points[0], each.gradients)[-1, 0] for each in sample])
    turned = np.abs(np.vecmat(along, stats.ortho_group.rvs(rank, len(sample), lab.rng)))

    def obeyed(bound: Array) -> Estimate:
        share = (np.abs(along) <= bound).all(axis=1).mean()  # one exception refutes it
        return computed(share, rounding=0.05, size=len(sample))

    always = Prediction(low=1)
    return Check(
        statement="Proof of Lemma A.4, its Cauchy–Schwarz step",
        quantity="share of paths with |⟨R, [v]ⱼ⟩| ≤ √r·maxₖ |⟨Zₜ, [v]ₖ⟩| for every j, at t = 1",
        prediction=always,
        estimate=obeyed(math.sqrt(rank) * turned.max(axis=1, keepdims=True)),
        printed=Printed("r·|⟨Zₜ, [v]ⱼ⟩| on the right", always, obeyed(rank * turned)),
    )


def holder_exponent(samples: list[list[Path]]) -> Estimate:
    waits = np.sqrt(gaps(TIMES[:, None, None]))
    constants = [
        [(gaps(retracted(each.points[0], each.gradients)) / waits).max() for each in sample]
        for sample in samples
    ]
    logs = np.log(constants) - np.log(DIMENSIONS)[:, None] / 2
    return slope(np.repeat(np.log(DIMENSIONS), logs.shape[1]), logs)


def normaliser_check(lab: Lab) -> Check:
    sample = [path(lab, DIMENSIONS[-1], (1.0,)) for _ in range(lab.size(20))]

    def smallest(sign: int) -> Estimate:
        squares = [grams(each.points[0] + sign * each.gradients) for each in sample]
        return computed(np.min(squares), rounding=0.01, size=len(sample))

    return Check(
        statement="Remark A.6",
        quantity="smallest ‖X₀ + ∇H₀(Xₜ)‖²/N on the sphere, t ≤ 1, N = 80",
        prediction=Prediction(low=1),
        estimate=smallest(1),
        fault="the gradient's sign reversed",
        control=smallest(-1),
    )


def study(lab: Lab) -> Findings:
    fair = [paths(lab.stream(f"fair {size}"), size, 60) for size in DIMENSIONS]
    checks = [
        manifold_check(fair[-1]),
        continuity_check(lab.stream("rotations"), fair[-1]),
        Check(
            statement="Eq. (A.5)",
            quantity="exponent in N of the largest ‖Zₜ − Zₛ‖/√(N(t − s)), N = 20 to 80",
            prediction=near(0, allowance=0.05, resolution=0.08),
            estimate=holder_exponent(fair),
        ),
        cauchy_schwarz_check(lab.stream("turns"), fair[-1]),
        normaliser_check(lab.stream("sphere")),
    ]
    parts = []
    for size, sample in zip(DIMENSIONS, fair, strict=True):
        norms = [grams(retracted(each.points[0], each.gradients))[:, 0, 0] for each in sample]
        parts.append(
            band("norm", f"$N$ = {size}", TIMES[1:], list(map(mean, np.transpose(norms)[1:])))
        )
    return Findings(checks, {"retraction": stacked(*parts)})
