"""The error of each way to integrate the loss, against 50-digit arithmetic."""

import numpy as np
import pandas as pd

from multispike.mixtures import clusters, loss_and_gradient, rules
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.descent import DIGITS
from multispike.mixtures.divergence import kullback_leibler
from multispike.mixtures.instances import instance
from multispike.mixtures.reference import high_precision
from multispike.paper.claims.estimates import worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import textbook
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction


def errors_at(state: Clusters) -> dict[str, float]:
    """The exact loss, each rule's relative error in it, and the default gradient's."""
    teacher, student = state.teacher, state.student
    exact, exact_gradient = high_precision(teacher, student, spacing=0.08)
    (loss, gradient), state = loss_and_gradient(teacher, student), clusters(teacher, student)
    losses = {
        "default": loss,
        "coarse": kullback_leibler(rules.quadrature(teacher, DIGITS), state).loss,
        "sobol": kullback_leibler(rules.sobol(teacher, teacher.means), state).loss,
        "textbook": textbook(rules.rule_for(teacher, 14), state)[0],
    }
    error = float(np.linalg.norm(gradient - exact_gradient) / np.linalg.norm(exact_gradient))
    errors = {name: max(abs(each / exact - 1), 1e-16) for name, each in losses.items()}
    return {"loss": exact, "gradient": error, **errors}


def error_figure(errors: pd.DataFrame) -> pd.DataFrame:
    series = (
        ("default", errors.default, 1e-9),
        ("coarse lattice of descents", errors.coarse, 1e-9 + 0.01 * errors.coarse),
        ("Sobol nodes", errors.sobol, 0.01 * errors.sobol),
        ("textbook integrand", errors.textbook, np.inf),
    )
    return stacked(
        *(
            curve("error", f"steps: {name}", errors.loss, values, tolerance=slack)
            for name, values, slack in series
        )
    )


def study(lab: Lab) -> Findings:
    base = instance(1, 2, 5, seed=lab.stream("instance").seed()).centred()
    scales = np.geomspace(1e-5, 0.5, 12) / np.sqrt(base.dispersion)
    errors = pd.DataFrame([errors_at(base.at(each * base.offsets)) for each in scales])
    check = Check(
        statement="Mixtures: our integration",
        quantity="largest relative error of the default loss and gradient, down to L = 10⁻²⁰",
        prediction=Prediction(high=1e-8),
        estimate=worst_error([*errors.default, *errors.gradient], 1e-9),
        fault="textbook integrand",
        control=worst_error(errors.textbook, np.inf),  # pure rounding, which depends on the machine
        ours=True,
    )
    return Findings([check], {"mixture_integration": error_figure(errors)})
