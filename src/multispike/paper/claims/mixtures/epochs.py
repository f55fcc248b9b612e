"""Short steps return to the ravine, Polyak steps move along it, and together they contract."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from multispike.mixtures import Mixture, descend
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.descent import METHODS, step
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.ravine import onto_ravine
from multispike.paper.claims.estimates import Estimate, computed, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import default_landscape, tangential, unit
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction, near
from multispike.support.arrays import Array

_EPOCHS = 28  # every instance takes more to reach 1e-20


def attraction_check(landscape: Landscape, point: Clusters) -> Check:
    values, vectors = np.linalg.eigh(landscape.hessian(point.at(0 * point.offsets)))
    normal = slice(-point.teacher.means.size, None)

    def worst_factor(size: float) -> Estimate:
        """Of the distance to the ravine, over one short step from each normal direction."""
        factors = []
        for direction in vectors.T[normal]:
            before = point.at(point.offsets + 1e-6 * direction.reshape(point.offsets.shape))
            after = before.at(before.offsets - size * landscape.slope(before).gradient)
            factors.append(
                np.linalg.norm(after.offsets - onto_ravine(landscape, after).offsets) / 1e-6
            )
        return worst_error(factors)

    size = 1 / point.weights.max()
    return Check(
        statement="Mixtures: attraction",
        quantity="factor by which a short step shrinks the distance to the ravine, against 1 − ηλ⁺(H)",
        prediction=near(1 - size * values[normal][0], allowance=0.005),
        estimate=worst_factor(size),
        fault="η beyond 2/λmax",
        control=worst_factor(2.2 / values[-1]),
    )


def contraction_error(landscape: Landscape, point: Clusters, beside: Array | float = 0.0) -> float:
    """A Polyak step's contraction along the ravine, less √(1 − 7cos²θ/16) at the ravine's point."""
    cosine = (unit(landscape.slope(point).gradient) * unit(point.offsets)).sum()
    start = point.at(point.offsets + beside)
    loss, gradient = landscape.slope(start)[:2]
    end = start.offsets - loss / np.square(gradient).sum() * gradient
    before, after = (np.linalg.norm(tangential(point, each)) for each in (start.offsets, end))
    return float(after / before - np.sqrt(1 - 7 * cosine**2 / 16))


def two_student_picture() -> pd.DataFrame:
    """Level sets, ravine, tube and iterates for one teacher at 0 and weights 0.35 and 0.65."""
    state = Clusters(
        Mixture([0], [1]), np.zeros(2, int), np.array([[1.1], [-0.1]]), np.array([0.35, 0.65])
    )
    landscape, normal = Landscape(state, 10), unit(state.weights)
    axes, parts = np.array([[normal[1], -normal[0]], normal]), []

    def excess(radius: float, ray: Array, level: float) -> float:
        return landscape.slope(state.at(radius * ray[:, None])).loss - level

    def line(name: str, points: Array) -> None:
        parts.append(curve("landscape", name, *np.transpose(points), tolerance=1e-4))

    for level in (1e-4, 1e-3, 1e-2, 5e-2):
        angles = np.linspace(0, 2 * np.pi, 97)
        rays = np.column_stack([np.cos(angles), level**0.25 * np.sin(angles)]) @ axes
        line(
            f"guide: {level:g}",
            np.array([brentq(excess, 0, 9, (ray, level)) * ray for ray in rays]),
        )
    ravine = [
        onto_ravine(landscape, state.at(each * axes[0][:, None]))
        for each in np.linspace(-1.2, 1.2, 40)
    ]
    centre = np.array([each.offsets[:, 0] for each in ravine])
    width = 0.3 * np.outer([each.dispersion**1.5 for each in ravine], normal)
    line("theory: ravine", centre)
    line(r"theory: tube, $\tau$ = 0.3", np.vstack([centre + width, [[np.nan] * 2], centre - width]))
    iterates = [state]
    for _ in range(24):
        iterates.append(
            step(iterates[-1], landscape.slope(iterates[-1]), METHODS["polyak"], False)[0]
        )
    line("steps: iterates", np.array([each.offsets[:, 0] for each in iterates]))
    return stacked(*parts)


def study(lab: Lab) -> Findings:
    landscape = default_landscape(lab)
    state = landscape.start
    draws = lab.rng.standard_normal((8, *state.offsets.shape))
    points = [
        onto_ravine(landscape, state.at(1e-3 * unit(tangential(state, each)))) for each in draws
    ]
    outside = 1e-4 * unit(state.offsets - tangential(state, state.offsets))

    path = descend(state.teacher, state.student)
    crawl = descend(state.teacher, state.student, method="gd", max_calls=len(path.losses))
    ends = np.flatnonzero(path.long_steps)[: _EPOCHS + 1]

    def rate(distances: Array) -> Estimate:
        return computed((distances[ends[-1]] / distances[ends[-11]]) ** 0.1, rounding=0.02, size=10)

    checks = [
        attraction_check(landscape, points[0]),
        Check(
            statement="Mixtures: Polyak contraction",
            quantity="largest difference of the contraction on the ravine from √(1 − 7cos²θ/16)",
            prediction=Prediction(high=0.005),
            estimate=worst_error([contraction_error(landscape, each) for each in points], 1e-6),
            fault="start outside the tube",
            control=worst_error([contraction_error(landscape, each, outside) for each in points]),
        ),
        Check(
            statement="Mixtures: epoch rate",
            quantity="mean ratio of distances over ten late epochs; linear convergence keeps it below 0.9",
            prediction=Prediction(high=0.9),
            estimate=rate(path.distances),
            fault="gradient descent, for as many calls",
            control=rate(crawl.distances),
        ),
    ]
    epochs, ratios = np.arange(1, len(ends)), np.exp(np.diff(np.log(path.distances[ends])))
    figure = stacked(
        curve("rate", "steps: measured", epochs, ratios, tolerance=0.05),
        curve("rate", "theory: best case, 3/4", epochs[[0, -1]], 0.75, tolerance=0),
        curve("steps", "steps: measured", epochs, np.diff(ends) - 1, tolerance=5),
    )
    return Findings(checks, {"mixture_epochs": figure, "mixture_landscape": two_student_picture()})
