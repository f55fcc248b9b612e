"""Mixtures: accuracy against mpmath, speed against SciPy's optimisers, and random starts."""

import functools
import statistics

import numpy as np
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits

from benchmarks.timing import duration, show, timed
from multispike import mixtures
from multispike.mixtures.descent import DIGITS
from multispike.mixtures.divergence import density_ratio
from multispike.mixtures.instances import instance
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.peers import lbfgs_losses
from multispike.mixtures.reference import high_precision

TARGET, BUDGET, SEEDS = 1e-20, 10_000, range(1000, 1009)


def accuracy_row(dimension, gap):
    base, losses, errors = instance(dimension, 2, 4, seed=SEEDS[0], gap=gap), [], []
    along = base.centred().offsets / base.dispersion**0.5
    for offsets in (1.2 * along, 1e-2 * along, 1e-5 * along, 1e-10 * base.offsets):
        student = base.at(offsets).student
        if gap < 2 and offsets.max() > gap:  # keep a student with each teacher
            student = base.at(
                base.offsets + 0.3 * (2 * base.owner[:, None] - 1) * np.eye(1, dimension)
            ).student
        loss, gradient = mixtures.loss_and_gradient(base.teacher, student)
        exact, slope = high_precision(base.teacher, student, spacing=0.09 if gap > 2 else 0.25)
        losses.append(exact)
        errors.append(
            (abs(loss / exact - 1), np.linalg.norm(gradient - slope) / np.linalg.norm(slope))
        )
    worst = [f"{each:.0e}" for each in np.max(errors, axis=0)]
    return dimension, gap, f"{max(losses):.0e} to {min(losses):.0e}", *worst


def descent(method, state):
    return mixtures.descend(state.teacher, state.student, method=method, max_calls=BUDGET).losses


def gauss_newton(state):
    """On χ², in three dimensions or fewer. Each call also builds a Jacobian."""
    landscape, losses = Landscape(state, DIGITS), []
    rule, start = landscape.nodes.whole(), landscape.start
    everyone = np.ones(len(state.weights), bool)
    roots = np.sqrt(rule.weights)

    def residuals(offsets):
        values = (
            roots * density_ratio(rule, start.at(offsets.reshape(start.offsets.shape)), everyone)[0]
        )
        losses.append(values @ values / 2)
        return values * (losses[-1] > TARGET)  # zero stops it

    def jacobian(offsets):
        point = start.at(offsets.reshape(start.offsets.shape))
        shares = roots * np.exp(density_ratio(rule, point, everyone)[1])
        return (
            (shares[:, None] * (rule.nodes - point.means[:, :, None])).reshape(offsets.size, -1).T
        )

    least_squares(
        residuals, start.offsets.ravel(), jacobian, ftol=None, xtol=1e-15, gtol=None, max_nfev=500
    )
    return np.array(losses)


def race_cell(solve, states):
    """Median calls and time to the target, and the most calls."""
    runs = [timed(functools.partial(solve, state)) for state in states]
    calls = [len(losses) if losses.min() <= TARGET else np.inf for _, losses in runs]
    seconds = statistics.median(seconds for seconds, _ in runs)
    return f"{statistics.median(calls):g} ({max(calls):g}), {duration(seconds)}"


@threadpool_limits.wrap(1)
def main():
    rows = [accuracy_row(dimension, gap) for dimension in (1, 2) for gap in (0.5, 4, 10)]
    show("Worst relative error against mpmath", ("d", "Gap", "Losses", "Loss", "Gradient"), rows)

    lbfgs = functools.partial(lbfgs_losses, target=TARGET, max_calls=BUDGET)
    solvers = {
        "Accelerated": functools.partial(descent, "accelerated"),
        "GD + Polyak": functools.partial(descent, "polyak"),
        "L-BFGS-B, memory 10": functools.partial(lbfgs, memory=10),
        "L-BFGS-B, memory 50": functools.partial(lbfgs, memory=50),
        "Gauss–Newton on χ²": gauss_newton,
    }
    cases = {
        "(2, 3, 9)": ((2, 3, 9), 4),
        "(50, 3, 12)": ((50, 3, 12), 4),
        "(20, 2, 7)": ((20, 2, 7), 4),
        "(2, 2, 6), gap 1": ((2, 2, 6), 1),
    }
    rows = [
        [name]
        + [
            "not run"
            if solve is gauss_newton and size[0] > 3
            else race_cell(solve, [instance(*size, seed=seed, gap=gap) for seed in SEEDS])
            for size, gap in cases.values()
        ]
        for name, solve in solvers.items()
    ]
    show("To a loss of 1e-20: median calls (most), median time", ("(d, m, n)", *cases), rows)

    rows = []
    for size in ((2, 3, 12), (50, 3, 12), (7, 2, 9)):
        teachers = {seed: instance(*size, seed=seed).teacher for seed in range(1000, 1030)}
        runs = [
            timed(functools.partial(mixtures.descend_from_random_start, each, size[2], seed=seed))
            for seed, each in teachers.items()
        ]
        calls = [len(path.losses) for _, path in runs if path.stop == "target"]
        seconds = duration(statistics.median(seconds for seconds, _ in runs))
        rows.append(
            (size, f"{len(calls)} of {len(runs)}", f"{statistics.median(calls):g}", seconds)
        )
    headers = "(d, m, n)", "Reach 1e-20", "Median calls, both stages", "Median time"
    show("Random starts", headers, rows)
