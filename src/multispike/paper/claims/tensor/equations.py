"""The simulator against the paper's equations, written out again here, and Lemma 3.6."""

import itertools
import math
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

from multispike.kernels.flow import motion_at
from multispike.kernels.rows import widened
from multispike.model import reference, starts
from multispike.model.spiked import Model
from multispike.model.stiefel import sample_stiefel
from multispike.paper.claims.estimates import Estimate, computed, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import ROUNDING, Check, Findings, Prediction, Printed, near
from multispike.simulation.problem import prepare
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

DIMENSION, SNRS = 6, np.array([3.0, 2.0, 1.0])
_TIMES = np.linspace(0.02, 0.3, 15)
# A dimension, and the keywords of a run.
_EVERY_NOISE: list[tuple[int, dict[str, Any]]] = [
    (40, {"noise": "stored", "device": "cpu"}),
    *((4000, {"noise": noise}) for noise in ("lazy", "asymptotic", "none")),
    (4000, {"noise": "fresh", "method": "online_sgd", "step": 1e-3}),
]


def random_pair(lab: Lab) -> Array:
    return sample_stiefel(DIMENSION, len(SNRS), seed=lab.rng, size=2)


def drift_error(lab: Lab, order: int, constraint: float) -> float:
    """The largest difference between the solver's dm/dt at a random point and Lemma 3.5."""
    model, (spikes, point) = Model(DIMENSION, order, SNRS, 1), random_pair(lab)
    problem = prepare(model, noise="none", spikes=spikes, start=point, t_end=1)
    columns = widened(problem.start)
    velocity = motion_at(columns, np.zeros(columns.shape), problem.objective.terms).velocity
    m = spikes.T @ point / DIMENSION
    pulls = SNRS * m ** (order - 2)
    correction = np.einsum("k,kj,kl,il,kjl->ij", SNRS, m, m, m, pulls[:, :, None] + pulls[:, None])
    lemma = order * np.outer(SNRS, SNRS) * m ** (order - 1) - constraint * order / 2 * correction
    return float(np.abs(problem.objective.correlations(velocity) - lemma).max())


def first_risk(model: Model, point: Array, **options: Any) -> float:
    """R at the start of a run."""
    return DIMENSION * simulate(model, start=point, times=[0], device="cpu", **options).risk[0]


def signal_check(lab: Lab) -> Check:
    (spikes, point), one = random_pair(lab), near(1, allowance=1e-9)
    observation = np.einsum("r,ir,jr,kr->ijk", SNRS, *[spikes] * 3) / DIMENSION  # as printed
    loss = -np.einsum("r,ijk,ir,jr,kr->", SNRS, observation, *[point] * 3)
    ratio = loss / first_risk(Model(DIMENSION, 3, SNRS, 1), point, spikes=spikes, noise="none")
    return Check(
        statement="Eqs. (1.1), (1.3)",
        quantity="loss of the signal √N·λ(v/√N)^⊗p over a run's risk, with m = ⟨v, x⟩/N",
        prediction=one,
        estimate=computed(ratio / DIMENSION, rounding=1e-10),
        printed=Printed("signal λv^⊗p with ‖v‖ = √N", one, computed(ratio, rounding=1e-10)),
    )


def covariance_check(lab: Lab) -> Check:
    """H₀ is linear in W, so its covariance is a sum over the tensors with a single entry of 1."""
    model, (x, y), one = (
        Model(DIMENSION, 3, 0 * SNRS, 1, SNRS),
        random_pair(lab),
        near(1, allowance=1e-4),
    )
    units = np.eye(DIMENSION**3).reshape(-1, *[DIMENSION] * 3)
    y = reference.nearest_point(x + y / 2)  # near enough for the covariance not to vanish
    covariance = sum(first_risk(model, x, noise=w) * first_risk(model, y, noise=w) for w in units)
    ratio = covariance / (SNRS @ (x.T @ y / DIMENSION) ** 3 @ SNRS)
    return Check(
        statement="Covariance, after (1.4)",
        quantity="covariance of the runs' H₀ at two points over N·Σλᵢλⱼ(⟨xᵢ, yⱼ⟩/N)^p",
        prediction=one,
        estimate=computed(ratio / DIMENSION, rounding=1e-5),
        printed=Printed("prefactor 1/N", one, computed(ratio * DIMENSION, rounding=1e-3)),
    )


def start_check(lab: Lab) -> Check:
    """Ties the starts that `concentration` samples to those of runs."""
    errors = []
    for (dimension, options), seed in itertools.product(_EVERY_NOISE, lab.seeds(3)):
        model = Model(dimension, 3, SNRS, 1e4)
        spikes, point = starts.sample_start(model, seed=seed)
        sampled = starts.start_correlations(model, seed)
        errors += [
            point.T @ point / dimension - np.eye(model.rank),
            spikes.T @ point / dimension - sampled,
            simulate(model, seed=seed, times=[0], **options).correlations[0] - sampled,
        ]
    return Check(
        statement="Eq. (1.2)",
        quantity="largest error of XᵀX/N = I, and of a run's first m against the start that the "
        "rows of Lemma 2.5 sample, on each kind of noise",
        prediction=ROUNDING,
        estimate=worst_error(errors),
        ours=True,
    )


def growth(exponent: float, forcing: float) -> Array:
    """The solution of f' = f^γ + forcing with f(0) = 1."""
    options = {"t_eval": _TIMES, "rtol": 1e-11, "atol": 1e-11, "method": "DOP853"}
    return solve_ivp(
        lambda _, f: f**exponent + forcing, _TIMES[[0, -1]] * [0, 1], [1], **options
    ).y[0]


def comparison(exponent: float) -> Array:
    return (1 - (exponent - 1) * _TIMES) ** (-1 / (exponent - 1))


def violation(shift: float) -> Estimate:
    """How far forced solutions end up on the wrong side of the bound for exponent γ + shift."""
    gaps = [
        sign * (comparison(exponent + shift) - growth(exponent, sign * size))
        for exponent in (0.5, 2, 3)
        for sign in (1, -1)
        for size in (0, 0.3)
    ]
    return worst_error(np.maximum(gaps, 0), 1e-8)


def time_change_check(lab: Lab, samples: float = 9.0) -> Check:
    """The reference solver on H = √M·R at τ, against the simulator on R at t = √M·τ."""
    tensor, (spikes, start) = lab.rng.standard_normal((DIMENSION,) * 3), random_pair(lab)
    hamiltonian = Model(DIMENSION, 3, math.sqrt(samples) * SNRS, 1, weights=SNRS)
    expected = spikes.T @ reference.path(hamiltonian, tensor, spikes, start, _TIMES) / DIMENSION
    given: dict[str, Any] = {"noise": tensor, "spikes": spikes, "start": start, "device": "cpu"}
    model, times = Model(DIMENSION, 3, SNRS, samples), math.sqrt(samples) * _TIMES
    run = simulate(model, times=times, tolerance=1e-9, **given)
    return Check(
        statement="Eq. (2.1)",
        quantity="largest difference in m between the flow of H at τ and that of R at t = √M·τ",
        prediction=Prediction(high=1e-5),
        estimate=worst_error(run.correlations - expected, 1e-5),
    )


def drift_errors(lab: Lab, constraint: float) -> Array:
    """At five points for each order."""
    return np.array([drift_error(lab, order, constraint) for order in np.repeat([2, 3, 4, 5], 5)])


def study(lab: Lab) -> Findings:
    errors, wrong = drift_errors(lab.stream("drift"), 1), drift_errors(lab.stream("drift"), 1.1)
    checks = [
        signal_check(lab.stream("signal")),
        start_check(lab.stream("starts")),
        covariance_check(lab.stream("covariance")),
        time_change_check(lab.stream("time change")),
        Check(
            statement="Lemma 3.5",
            quantity="largest difference between its drift and the solver's dm/dt, p = 2 to 5",
            prediction=ROUNDING,
            estimate=worst_error(errors),
            fault="constraint term 10% off",
            control=worst_error(wrong),
        ),
        Check(
            statement="Lemma 3.6",
            quantity="largest violation of either bound, γ = 0.5, 2, 3",
            prediction=Prediction(high=1e-8),
            estimate=violation(0),
            fault="exponent γ + 0.1 in the bound",
            control=violation(0.1),
        ),
    ]
    cases = np.arange(1, len(errors) + 1)
    figure = stacked(
        curve("drift", "dots: Lemma 3.5", cases, errors.clip(math.ulp(1) / 8), tolerance=1e-10),
        curve("drift", "dots: constraint term 10% off", cases, wrong, tolerance=1e-6),
        curve("comparison", "$df/dt = f^3 + 0.3$", _TIMES, growth(3, 0.3), tolerance=1e-6),
        curve("comparison", "$df/dt = f^3 - 0.3$", _TIMES, growth(3, -0.3), tolerance=1e-6),
        curve("comparison", "theory: bound", _TIMES, comparison(3), tolerance=1e-9),
    )
    return Findings(checks, {"equations": figure})
