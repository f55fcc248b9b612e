"""The paper's normalisations and time change, and Lemmas 3.5 and 3.6."""

import functools
import math
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

from multispike.model import reference
from multispike.model.spiked import Model
from multispike.model.stiefel import sample_stiefel
from multispike.paper.claims.estimates import Estimate, computed, mean, worst_error
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import curve, stacked
from multispike.paper.claims.verdict import ROUNDING, Check, Findings, Prediction, Printed, near
from multispike.simulation.single import simulate
from multispike.support.arrays import Array

DIMENSION, SNRS = 6, np.array([3.0, 2.0, 1.0])
_TIMES = np.linspace(0.02, 0.3, 15)


def random_pair(lab: Lab) -> Array:
    return sample_stiefel(DIMENSION, len(SNRS), seed=lab.rng, size=2)


def drifts(lab: Lab, order: int, constraint: float = 1.0) -> tuple[Array, Array]:
    """The signal's part of dm/dt at a random point: from (1.6), and from Lemma 3.5."""
    model, (spikes, point) = Model(DIMENSION, order, SNRS, 1), random_pair(lab)
    velocity = reference.velocity(model, np.zeros((DIMENSION,) * order), spikes, point)
    m = spikes.T @ point / DIMENSION
    pulls = SNRS * m ** (order - 2)
    correction = np.einsum("k,kj,kl,il,kjl->ij", SNRS, m, m, m, pulls[:, :, None] + pulls[:, None])
    lemma = order * np.outer(SNRS, SNRS) * m ** (order - 1) - constraint * order / 2 * correction
    return (spikes.T @ velocity / DIMENSION).ravel(), lemma.ravel()


def signal_ratio(lab: Lab, spike_scale: float) -> Estimate:
    """The loss of a noiseless observation with this factor on λv^⊗3, over the risk (1.3)."""
    spikes, point = random_pair(lab)
    observation = spike_scale * np.einsum("r,ir,jr,kr->ijk", SNRS, *[spikes] * 3) / DIMENSION
    loss = -np.einsum("r,ijk,ir,jr,kr->", SNRS, observation, *[point] * 3)
    risk = reference.risk(Model(DIMENSION, 3, SNRS, 1), 0 * observation, spikes, point)
    return computed(loss / risk, rounding=1e-10)


def noise_energies(lab: Lab, order: int, power: float) -> Array:
    """H₀²/Σλ² for fresh tensors, with N^(−power) in front of (1.4)."""
    point = random_pair(lab)[0]
    weights = sum(
        snr * functools.reduce(np.kron, [x] * order) for snr, x in zip(SNRS, point.T, strict=True)
    )
    energies = lab.rng.standard_normal((lab.size(100_000), DIMENSION**order)) @ weights
    return (energies * DIMENSION**-power) ** 2 / (SNRS @ SNRS)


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


def squared_correlations(lab: Lab, radius: float) -> Estimate:
    """N·m² with m = ⟨v, x⟩/N, between uniform points with columns of this norm."""
    pairs = sample_stiefel(DIMENSION, 1, seed=lab.rng, size=2 * lab.size(100_000))[..., 0]
    spikes, points = np.split(pairs * radius / math.sqrt(DIMENSION), 2)
    return mean((spikes * points).sum(1) ** 2 / DIMENSION)


def time_change_error(lab: Lab, power: float, samples: float = 9.0) -> Estimate:
    """The reference solver on H = √M·R at τ, against the simulator on R at t = M^power·τ."""
    tensor, (spikes, start) = lab.rng.standard_normal((DIMENSION,) * 3), random_pair(lab)
    hamiltonian = Model(DIMENSION, 3, math.sqrt(samples) * SNRS, 1, weights=SNRS)
    expected = spikes.T @ reference.path(hamiltonian, tensor, spikes, start, _TIMES) / DIMENSION
    given: dict[str, Any] = {"noise": tensor, "spikes": spikes, "start": start, "device": "cpu"}
    model, times = Model(DIMENSION, 3, SNRS, samples), samples**power * _TIMES
    run = simulate(model, times=times, tolerance=1e-9, **given)
    return worst_error(run.correlations - expected, 1e-5)


def normalisation_checks(lab: Lab) -> list[Check]:
    one, exactly_one = near(1, resolution=0.04), near(1, allowance=1e-9)
    energies = noise_energies(lab.stream("energies"), 3, 1.0)
    return [
        Check(
            statement="Eqs. (1.1), (1.3)",
            quantity="loss of the signal √N·λ(v/√N)^⊗p over the risk (1.3) with m = ⟨v, x⟩/N",
            prediction=exactly_one,
            estimate=signal_ratio(lab.stream("signal"), 1 / DIMENSION),
            fault="the factor √N left out",
            control=signal_ratio(lab.stream("signal"), DIMENSION**-1.5),
            printed=Printed(
                "signal λv^⊗p with ‖v‖ = √N", exactly_one, signal_ratio(lab.stream("signal"), 1.0)
            ),
        ),
        Check(
            statement="Eq. (1.2)",
            quantity="mean of N·m² at a uniform start, with m = ⟨v, x⟩/N",
            prediction=one,
            estimate=squared_correlations(lab.stream("squares"), math.sqrt(DIMENSION)),
            fault="columns of norm 1",
            control=squared_correlations(lab.stream("unit columns"), 1),
        ),
        Check(
            statement="Covariance, after (1.4)",
            quantity="variance of H₀ over N·Σλ²",
            prediction=one,
            estimate=mean(energies / DIMENSION),
            fault="N^(−p/2) in (1.4)",
            control=mean(noise_energies(lab.stream("weak energies"), 3, 1.5) / DIMENSION),
            printed=Printed("prefactor 1/N", one, mean(energies * DIMENSION)),
        ),
        Check(
            statement="Eq. (2.1)",
            quantity="largest difference in m between the flow of H at τ and that of R at t = √M·τ",
            prediction=Prediction(high=1e-5),
            estimate=time_change_error(lab.stream("time change"), 0.5),
            fault="t = M·τ",
            control=time_change_error(lab.stream("time change"), 1.0),
        ),
    ]


def drift_errors(lab: Lab, constraint: float) -> Array:
    """The largest at each of five points for each order."""
    orders = [order for order in (2, 3, 4, 5) for _ in range(5)]
    return np.abs([np.subtract(*drifts(lab, order, constraint)) for order in orders]).max(axis=1)


def study(lab: Lab) -> Findings:
    errors, wrong = drift_errors(lab.stream("drift"), 1), drift_errors(lab.stream("doubled"), 2)
    checks = [
        *normalisation_checks(lab),
        Check(
            statement="Lemma 3.5",
            quantity="largest difference between the r×r drift and the full gradient, p = 2 to 5",
            prediction=ROUNDING,
            estimate=worst_error(errors),
            fault="constraint term doubled",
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
        curve("drift", "dots: constraint term doubled", cases, wrong, tolerance=1e-6),
        curve("comparison", "$df/dt = f^3 + 0.3$", _TIMES, growth(3, 0.3), tolerance=1e-6),
        curve("comparison", "$df/dt = f^3 - 0.3$", _TIMES, growth(3, -0.3), tolerance=1e-6),
        curve("comparison", "theory: bound", _TIMES, comparison(3), tolerance=1e-9),
    )
    return Findings(checks, {"equations": figure})
