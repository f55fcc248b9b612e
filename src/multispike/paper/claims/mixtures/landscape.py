"""Short steps return to the ravine, and Polyak steps move along it, with mismatched weights."""

import itertools
import math

import numpy as np

from multispike.mixtures.clusters import Clusters
from multispike.mixtures.descent import DIGITS
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.ravine import onto_ravine
from multispike.paper.claims.estimates import Estimate, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import default_landscape, normal, on_ravine, tangents
from multispike.paper.claims.mixtures.tube import (
    CONTRACTION,
    DEEP_CORE,
    IN_THE_CORE,
    KAPPA,
    RADII,
    TAU,
    at_edges,
    distance_to_ravine,
    polyak_step,
    quartic_contraction,
    radius,
    short_step,
)
from multispike.paper.claims.mixtures.two_students import two_student_picture
from multispike.paper.claims.verdict import Check, Findings, Prediction, near
from multispike.support.arrays import Array


def normal_modes(landscape: Landscape) -> tuple[Array, Array]:
    """The Hessian's positive eigenvalues at the optimum, rising, and ± each eigenvector."""
    state = landscape.start
    values, vectors = np.linalg.eigh(landscape.hessian(state.at(0 * state.offsets)))
    rank = state.teacher.means.size
    directions = vectors.T[-rank:].reshape(-1, *state.offsets.shape)
    return values[-rank:], np.concatenate([directions, -directions])


def splitting_check(landscape: Landscape, points: list[Clusters]) -> Check:
    """The term of (79) in ρ is taken as small as it can be: its left side on the ravine."""
    values, directions = normal_modes(landscape)

    def worst_factor(size: float) -> Estimate:
        factors = []
        for point, direction in itertools.product(points, directions):
            offset = point.dispersion * direction
            on, off = (
                landscape.slope(point.at(point.offsets + each)).gradient for each in (0, offset)
            )
            left, residue = np.linalg.norm(offset - size * off), np.linalg.norm(size * on)
            factors.append((left - residue) / point.dispersion)
        return worst_error(factors, 1e-6)

    size = 1 / landscape.start.weights.max()
    return Check(
        statement="Mixtures: Eqs. (78), (79)",
        quantity="largest (‖ξ − ηg(y + ξ)‖ − η‖g(y)‖)/‖ξ‖ at ‖ξ‖ = D(y), against 1 − ηλ⁺(H)",
        prediction=near(1 - size * values[0], allowance=0.005),
        estimate=worst_factor(size),
        fault="η beyond 2/λmax",
        control=worst_factor(2.2 / values[-1]),
    )


def attraction_check(landscape: Landscape, points: list[Clusters]) -> Check:
    """The proof's factor is 1 − cη/2, and no c exceeds the smallest positive eigenvalue λ⁺."""
    values, directions = normal_modes(landscape)

    def worst_factor(kappa: float) -> Estimate:
        starts = [at_edges(*each, kappa=kappa) for each in itertools.product(points, directions)]
        before = [distance_to_ravine(landscape, each) for each in starts]
        after = [distance_to_ravine(landscape, short_step(landscape, each)) for each in starts]
        return worst_error(np.divide(after, before), 1e-3)

    return Check(
        statement="Mixtures: attraction, Eqs. (80) to (82)",
        quantity="largest factor of a short step on the distance to the ravine, from the edges of "
        "tube and core, against 1 − ηλ⁺(H)/2",
        prediction=Prediction(high=1 - values[0] / landscape.start.weights.max() / 2),
        estimate=worst_factor(KAPPA),
        fault=IN_THE_CORE,
        control=worst_factor(DEEP_CORE),
    )


def contraction_checks(landscape: Landscape, points: list[Clusters]) -> list[Check]:
    across = normal(landscape.start)

    def error(**edges: float) -> Estimate:
        ends = [polyak_step(landscape, at_edges(each, across, **edges)) for each in points]
        ratios = [
            radius(onto_ravine(landscape, end)) / radius(y)
            for end, y in zip(ends, points, strict=True)
        ]
        return worst_error(
            np.subtract(ratios, [quartic_contraction(landscape, y) for y in points]), 1e-5
        )

    quantity = "largest gap of a Polyak step's factor on ‖y − μ*‖ from √(1 − 7cos²θ/16) < 1"
    return [
        Check(
            statement="Mixtures: contraction, matched weights",
            quantity=f"{quantity}, from the tube's edge",
            prediction=CONTRACTION,
            estimate=error(kappa=math.inf),
            fault="start outside the tube",
            control=error(kappa=math.inf, tau=1e4 * TAU),
        ),
        Check(
            statement="Mixtures: contraction, Eq. (84)",
            quantity=f"{quantity}, from the edges of tube and core",
            prediction=CONTRACTION,
            estimate=error(),
            fault=IN_THE_CORE,
            control=error(kappa=DEEP_CORE),
        ),
    ]


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab, DIGITS)
    directions = tangents(lab, landscape.start, len(RADII))
    points = [
        on_ravine(landscape, size * each) for size, each in zip(RADII, directions, strict=True)
    ]
    checks = [
        splitting_check(landscape, points),
        attraction_check(landscape, points),
        *contraction_checks(landscape, points),
    ]
    return Findings(checks, {"mixture_landscape": two_student_picture()})
