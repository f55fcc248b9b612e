"""Remark 1.8: at p = 2, separated SNRs give each spike and equal ones give their span.

That holds for a solver with the wrong noise or temperature too, so the rows ask for more: the
exact distance at which the estimators settle as N → ∞. The j-th eigenvector of the data has
the overlap 1 − 1/(2Mλ²) with its spike (Baik, Ben Arous and Péché), and at temperature T an
estimator keeps the share 1 − T/(2λ²) of its squared norm on that eigenvector.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from multispike.methods.catalogue import Langevin
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.tensor.setups import SNRS
from multispike.paper.claims.verdict import Check, Findings, Prediction
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

DIMENSION, SAMPLES, TEMPERATURE, END = 1e8, 100, 0.02, 40
EQUAL = (1.0, 1.0, 1.0)
# Each has its temperature, and the keywords of its runs.
DYNAMICS: dict[str, tuple[float, dict[str, Any]]] = {
    "gradient flow": (0, {"noise": "lazy"}),
    "Langevin dynamics": (TEMPERATURE, {"noise": "lazy", "method": Langevin(TEMPERATURE)}),
    "Langevin's Euler steps without noise": (
        TEMPERATURE,
        {"noise": "none", "method": Langevin(TEMPERATURE, step=1e-3)},
    ),
}


def limit(snrs: ArrayLike, dynamics: str) -> Array:
    """Of 1 − m²."""
    (temperature, options), strengths = DYNAMICS[dynamics], 2 * np.square(snrs)
    lost_to_noise = (options["noise"] != "none") / (SAMPLES * strengths)
    return 1 - (1 - lost_to_noise) * (1 - temperature / strengths)


def distances(lab: Lab, snrs: tuple[float, ...], dynamics: str) -> Array:
    """As [seed, estimator]: 1 − mⱼⱼ², or for equal SNRs the squared sines between the spans."""
    model, (_, options) = Model(DIMENSION, 2, snrs, SAMPLES), DYNAMICS[dynamics]
    runs = (simulate(model, seed=seed, times=[END], **options) for seed in lab.seeds(4))
    ends = np.array([run.correlations[-1] for run in runs])
    return 1 - (np.linalg.svdvals(ends) if snrs == EQUAL else np.linalg.diagonal(ends)) ** 2


def study(lab: Lab) -> Findings:
    checks, parts, fine = [], [], np.geomspace(0.9, 3.3, 20)
    for dynamics in DYNAMICS:
        for snrs, what in ((SNRS, "1 − mⱼⱼ², λ = (3, 2, 1)"), (EQUAL, "the span's sin², equal λ")):
            found = distances(lab.stream(f"{dynamics} {snrs}"), snrs, dynamics)
            checks.append(
                Check(
                    statement="Remark 1.8",
                    quantity=f"largest relative error of {what}, against its limit at p = 2, "
                    f"under {dynamics}",
                    prediction=Prediction(high=0.03),
                    estimate=worst_error(found / limit(snrs, dynamics) - 1, 0.005),
                )
            )
            if snrs == SNRS:
                means = found.mean(axis=0)
                parts.append(curve("gap", f"dots: {dynamics}", snrs, means, tolerance=means / 100))
        theory = limit(fine, dynamics)
        parts.append(curve("gap", f"theory: limit, {dynamics}", fine, theory, tolerance=1e-12))
    return Findings(checks, {"matrix_case": stacked(*parts)})
