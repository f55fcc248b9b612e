"""The loss grows at fourth order along the ravine, and at second order across it."""

import numpy as np

from multispike.mixtures import Mixture, loss_and_gradient
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.ravine import onto_ravine
from multispike.paper.claims.estimates import Estimate, computed, fitted_exponent
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import (
    SLOPE_ALLOWANCE,
    default_landscape,
    tangential,
    unit,
)
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction, Printed, near

# Weights match only to rounding, which shifts the ravine by 1e-17. Fourth powers must dwarf that.
DISTANCES = np.geomspace(2e-3, 2e-2, 6)


def one_teacher_constant(offset: float) -> Estimate:
    """L/(Σπᵢμᵢ²)² for two students at ±offset."""
    loss = loss_and_gradient(Mixture([0], [1]), Mixture([-offset, offset], [0.5, 0.5])).loss
    return computed(loss / offset**4, rounding=1e-6)


def distance_after_step(landscape: Landscape, state: Clusters) -> float:
    moved = state.at(state.offsets - landscape.slope(state).gradient / state.weights.max())
    return float(np.linalg.norm(moved.offsets - onto_ravine(landscape, moved).offsets))


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab)
    state = landscape.start
    along = unit(tangential(state, state.offsets))
    across = unit(state.offsets - tangential(state, state.offsets))
    ravine = [onto_ravine(landscape, state.at(each * along)) for each in DISTANCES]
    losses, gradients = zip(*(landscape.slope(point)[:2] for point in ravine), strict=True)
    norms, dispersions = (
        np.linalg.norm(gradients, axis=(1, 2)),
        [each.dispersion for each in ravine],
    )
    steep = [landscape.slope(state.at(each * across)).loss for each in DISTANCES]
    flat = [np.linalg.norm(landscape.slope(state.at(each * along)).gradient) for each in DISTANCES]
    beside = [
        point.at(point.offsets + each**3 * across)
        for point, each in zip(ravine, DISTANCES, strict=True)
    ]
    left, strayed = (
        [distance_after_step(landscape, each) for each in points] for points in (ravine, beside)
    )

    quarter, fourth_order = near(0.25, allowance=0.01), near(4, allowance=SLOPE_ALLOWANCE)
    checks = [
        *(
            Check(
                statement="Mixtures: quartic growth",
                quantity=f"exponent of {name} in the distance along the ravine",
                prediction=near(exponent, allowance=SLOPE_ALLOWANCE),
                estimate=fitted_exponent(DISTANCES, values),
                fault=fault,
                control=fitted_exponent(DISTANCES, faulty),
            )
            for name, exponent, values, fault, faulty in (
                ("L", 4, losses, "across the ravine", steep),
                ("‖g‖", 3, norms, "along the flat tangent space", flat),
                ("D", 2, dispersions, "norms for squared norms", np.sqrt(dispersions)),
            )
        ),
        Check(
            statement="Mixtures: one-teacher bound",
            quantity="L/(Σπᵢ⟨μᵢ, v⟩²)² for bounded means, ±0.01",
            prediction=quarter,
            estimate=one_teacher_constant(0.01),
            fault="means ±6",
            control=one_teacher_constant(6),
            printed=Printed(
                "bounded weights suffice; means ±60", Prediction(low=1e-3), one_teacher_constant(60)
            ),
        ),
        Check(
            statement="Mixtures: Eq. (79)",
            quantity="exponent of the distance to the ravine after a short step from it",
            prediction=fourth_order,
            estimate=fitted_exponent(DISTANCES, left),
            fault="start beside the ravine",
            control=fitted_exponent(DISTANCES, strayed),
            printed=Printed(
                "η‖g‖ ≤ ρη‖y − μ*‖³ for any small ρ",
                Prediction(low=3 + SLOPE_ALLOWANCE),
                fitted_exponent(DISTANCES, norms),
            ),
        ),
    ]
    series = {"$L$ across the ravine": steep, "$D$": dispersions, r"$\|g\|$": norms, "$L$": losses}
    figure = stacked(
        *(
            curve("growth", f"steps: {name}", DISTANCES, values, tolerance=1e-3 * np.array(values))
            for name, values in series.items()
        )
    )
    return Findings(checks, {"mixture_growth": figure})
