"""The error of each way to integrate the loss, against 50-digit arithmetic."""

import numpy as np

from multispike.mixtures import clusters, loss_and_gradient, rules
from multispike.mixtures.descent import DIGITS
from multispike.mixtures.divergence import kullback_leibler
from multispike.mixtures.instances import instance
from multispike.mixtures.reference import high_precision
from multispike.paper.claims.estimates import worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.mixtures.setups import textbook
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import Check, Findings, Prediction


def study(lab: Lab) -> Findings:
    base = instance(1, 2, 5, seed=lab.seed()).centred()
    teacher, losses, errors, gradient_errors = base.teacher, [], [], []
    fine, coarse, sampled = (
        rules.rule_for(teacher, 14),
        rules.quadrature(teacher, DIGITS),
        rules.sobol(teacher, teacher.means),
    )
    for scale in np.geomspace(1e-5, 0.5, 12):
        student = base.at(scale * base.offsets / np.sqrt(base.dispersion)).student
        exact, exact_gradient = high_precision(teacher, student, spacing=0.08)
        (loss, gradient), state = loss_and_gradient(teacher, student), clusters(teacher, student)
        others = [kullback_leibler(rule, state).loss for rule in (coarse, sampled)]
        losses.append(exact)
        errors.append(np.abs(np.array([loss, *others, textbook(fine, state)[0]]) / exact - 1))
        gradient_errors.append(
            np.linalg.norm(gradient - exact_gradient) / np.linalg.norm(exact_gradient)
        )
    default, *_, plain = by_rule = np.transpose(errors).clip(1e-16)
    check = Check(
        statement="Mixtures: integration",
        quantity="largest relative error of the default loss and gradient, for losses down to 10⁻²⁰",
        prediction=Prediction(high=1e-8),
        estimate=worst_error([*default, *gradient_errors], 1e-9),
        fault="textbook integrand",
        control=worst_error(plain, np.inf),  # pure rounding, which differs between machines
    )
    names = ("default", "coarse lattice of descents", "Sobol nodes", "textbook integrand")
    slack = (1e-9, 1e-9 + 0.01 * by_rule[1], 0.01 * by_rule[2], np.inf)
    figure = stacked(
        *(
            curve("error", f"steps: {name}", losses, values, tolerance=tolerance)
            for name, values, tolerance in zip(names, by_rule, slack, strict=True)
        )
    )
    return Findings([check], {"mixture_integration": figure})
