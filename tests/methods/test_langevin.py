"""Langevin dynamics with its own steps, against exact laws, the flow and the Euler chain."""

import numpy as np
import pytest
from helpers import own_arrays
from scipy import integrate

import multispike as ms
from multispike.methods import langevin
from multispike.model import reference, timescales

OVERLAPS = [[1, 0.3], [0.3, 1]]


def simulate(model, temperature, step=None, **options):
    return ms.simulate(model, method=ms.Langevin(temperature, step), **options)


@pytest.mark.parametrize(
    ("model", "start", "end"),
    [
        (ms.Model(1e12, 3, (1,), 10), [[0.25]], 4),
        (ms.Model(1e12, 2, (1,), 4), [[0.1]], 4),
        (ms.Model(1e12, 4, (1.5, 1), 20, (1.2, 0.7), OVERLAPS), [[0.5, 0.1], [0.1, 0.5]], 3),
    ],
)
def test_a_macroscopic_path_is_the_limit_of_the_euler_chain(model, start, end):
    options = {"start_correlations": start, "times": np.linspace(0, end, 11)}
    coarse, middle, fine = (
        simulate(model, 0.1, end / steps, **options).correlations for steps in (50, 100, 200)
    )
    limit = (8 * fine - 6 * middle + coarse) / 3
    for temperature, holds in ((0.1, True), (0.2, False)):
        error = np.abs(simulate(model, temperature, **options).correlations - limit).max()
        assert (error < 0.003) == holds


def test_a_lower_tolerance_shortens_the_steps_and_the_error_falls_at_second_order():
    """A lost estimator takes the longest steps. Here m only shows how it forgets its start."""
    model = ms.Model(1e12, 3, (0,), 1, (1,))
    options = {"start_correlations": [[0.009]], "times": np.linspace(0, 2, 9)}
    usual, finer, finest = (
        simulate(model, 0.5, tolerance=1e-6 / each**4, **options).correlations for each in (1, 2, 6)
    )
    errors = [np.abs(each - finest).max() / 0.009 for each in (usual, finer)]
    assert 3 * errors[1] < errors[0] < 0.01


def test_a_hitting_time_within_a_step_is_that_of_the_mean_path():
    model, temperature = ms.Model(1e12, 3, (1,), 1), 0.1
    time, _ = integrate.quad(lambda m: 1 / (3 * m**2 * (1 - m**2) - temperature * m), 0.1, 0.9)
    run = simulate(model, temperature, noise="none", start_correlations=[[0.1]])
    assert run.hitting_times[0, 0] == pytest.approx(time, rel=1e-4)


def test_so_is_the_time_at_which_a_subspace_is_reached():
    model, start = ms.Model(1e12, 2, (1, 1), 1), [[0.02, 0.03], [0.03, -0.02]]
    options = {"noise": "none", "start_correlations": start}
    cold, flow = simulate(model, 1e-12, **options), ms.simulate(model, **options)
    np.testing.assert_allclose(cold.subspace_times, flow.subspace_times, rtol=1e-3)


@pytest.mark.parametrize(
    ("model", "start"),
    [
        (ms.Model(1e12, 4, (3, 2, 1), 1), np.diag([1e-2, 1e-4, -1e-6])),
        (ms.Model(1e12, 2, (1000, 1), 1), [[1e-6, 1e-6], [-1e-6, 1e-6]]),
        (ms.Model(1e6, 3, (2, 1), 1, (1, 0.5, 2), OVERLAPS), [[1e-2, 1e-5, 0], [0, 1e-5, 0]]),
    ],
)
def test_in_the_cold_it_is_the_flow_however_long_an_estimator_waits(model, start):
    options = {"noise": "none", "start_correlations": start}
    cold, flow = simulate(model, 1e-40, **options), ms.simulate(model, tolerance=1e-9, **options)
    assert cold.outcome == "recovered"
    np.testing.assert_allclose(cold.hitting_times, flow.hitting_times, rtol=1e-4)


def test_without_heat_it_is_the_flow_itself():
    model = ms.Model(1e4, 3, (2, 1), 1e5)
    np.testing.assert_array_equal(simulate(model, 0).correlations, ms.simulate(model).correlations)


@pytest.mark.parametrize(("factor", "holds"), [(1, True), (2, False)])
def test_the_stationary_law_at_small_dimension_is_gibbs(factor, holds):
    dimension, temperature = 5, 1.5
    m = np.linspace(-1, 1, 2001)
    density = (1 - m**2) ** ((dimension - 3) / 2) * np.exp(dimension * m**3 / temperature)
    options = {"noise": "none", "times": np.arange(1, 501), "threshold": 0.9999}
    run = simulate(ms.Model(dimension, 3, (1,), 1), factor * temperature, **options)
    blocks = run.correlations.reshape(20, -1).mean(1)
    gap = blocks.mean() - m @ density / density.sum()
    assert (abs(gap) < 4 * blocks.std(ddof=1) / np.sqrt(20)) == holds


@pytest.mark.parametrize(("factor", "holds"), [(1, True), (2, False)])
def test_estimators_that_rest_for_ages_keep_the_gibbs_law(factor, holds):
    """Their substeps grow with the stay, and their mobilities differ a hundredfold. Each direction
    has the variance T/N over its stiffness."""
    model, temperature = ms.Model(50, 3, (10, 1), 1), 1e-4
    options = {"noise": "none", "start_correlations": np.eye(2)}
    run = simulate(model, factor * temperature, times=np.geomspace(1e3, 1e50, 400), **options)
    m, (strong, weak) = run.correlations, np.diag(model.couplings)
    unit = temperature / model.dimension
    assert (np.mean(m[:, 0, 1] ** 2) / unit * (strong + weak) < 1.3) == holds
    assert np.mean(m[:, 0, 1] ** 2) / unit * (strong + weak) > 0.7
    for j, pull in enumerate((strong, weak)):
        outside = np.mean(1 - np.square(m[:, :, j]).sum(1)) / (48 * unit / pull)
        assert (abs(outside - 1) < 0.04) == holds


@pytest.mark.parametrize(("temperature", "holds"), [(0.5, True), (1, False)])
def test_at_the_bayes_temperature_the_spikes_are_in_equilibrium(temperature, holds):
    """From X = V at T = 1/M, the mean of R/N stays at −Σλ²."""
    options = {"noise": "stored", "device": "cpu", "start_correlations": np.eye(2), "t_end": 0.6}
    model, method = ms.Model(10, 3, (1, 0.7), 2), ms.Langevin(temperature)
    risks = ms.ensemble(model, 60, method=method, workers=1, **options).risk
    assert (abs(risks.mean() + 1.49) < 4 * risks.sem()) == holds


@pytest.mark.parametrize(("temperature", "holds"), [(0.5, True), (1, False)])
def test_at_large_dimension_the_bayes_risk_stays_put_on_every_path(temperature, holds):
    options = {"start_correlations": [[1]], "times": np.linspace(0, 0.5, 6)}
    run = simulate(ms.Model(1e12, 4, (1,), 2), temperature, **options)
    assert (np.abs(run.risk + 1).max() < 0.002) == holds
    assert run.correlations[-1, 0, 0] < 0.95


@pytest.mark.parametrize(("temperature", "holds"), [(0.5, True), (1, False)])
@pytest.mark.parametrize("dimension", [4, 9, 1e12])
def test_brownian_motion_forgets_its_start_at_the_exact_rate(dimension, temperature, holds):
    model, start = ms.Model(dimension, 3, (0, 0, 0), 1, (1, 1, 1)), np.eye(3)
    options = {"noise": "none", "start_correlations": start, "t_end": 1, "keep_path": False}
    runs = (simulate(model, temperature, seed=seed, **options) for seed in range(40))
    kept = [np.trace(run.correlations[-1]) / 3 for run in runs]
    gap = np.mean(kept) - np.exp(-0.5 * (1 - 2 / dimension))
    assert (abs(gap) < 3 * np.std(kept) / np.sqrt(40) + 1e-4) == holds


@pytest.mark.parametrize("time", [1e-4, 1])
def test_brownian_motion_spreads_at_the_exact_rate_also_within_a_substep(time):
    """Each of many spikes that pull on nothing sees its own draw of √N·m."""
    model = ms.Model(1e12, 3, (0,) * 400, 1, (1,))
    run = simulate(model, 0.5, noise="none", start_correlations=np.zeros((400, 1)), t_end=time)
    assert np.mean(run.correlations[-1] ** 2) * 1e12 == pytest.approx(1 - np.exp(-time), rel=0.25)


@pytest.mark.parametrize("dimension", [2, 3, 5, 9, 30])
def test_the_estimate_has_the_correlations_and_the_risk_that_the_run_reports(dimension):
    model = ms.Model(dimension, 3, (1.5, 1), 5, (1.2, 0.7), OVERLAPS)
    tensor, spikes, _ = (arrays := own_arrays(model)).values()
    run = simulate(model, 0.2, t_end=0.7, device="cpu", **arrays)
    np.testing.assert_allclose(spikes.T @ run.estimate / dimension, run.correlations[-1], atol=1e-9)
    risk = reference.risk(model, tensor, spikes, run.estimate) / dimension
    assert run.risk[-1] == pytest.approx(risk, abs=1e-5)
    assert run.constraint_error < 1e-12


@pytest.mark.parametrize("noise", ["asymptotic", "lazy", "stored", "none"])
def test_the_path_depends_on_neither_the_end_nor_the_samples(noise):
    model = ms.Model(40 if noise == "stored" else 1e4, 3, (2, 1), 1e3)
    free = simulate(model, 0.02, noise=noise, t_end=12)
    times = np.union1d(free.times[:-1:3], np.linspace(0, 9, 17))
    sampled = simulate(model, 0.02, noise=noise, times=times)
    shared = np.isin(times, free.times)
    np.testing.assert_array_equal(
        sampled.correlations[shared], free.correlations[np.isin(free.times, times)]
    )


@pytest.mark.parametrize(("snr", "start"), [(0, 0), (100, 1)])
def test_kept_states_forget_each_other_at_the_exact_rate(snr, start):
    """Lost, an estimator turns at the rate T. On its spike, the rest of it turns at the pull."""
    model, rate = ms.Model(1e12, 3, (snr,), 1e20, (1,)), 3 * snr or 0.5
    times = (400 * start + np.arange(1, 5)) / rate
    run = simulate(model, 0.5, start_correlations=[[start]], times=times, keep_states=True)
    beside = run.states[:, 0, 1:] / np.linalg.norm(run.states[:, 0, 1:], axis=1, keepdims=True)
    np.testing.assert_allclose(beside @ beside[0], np.exp(-np.arange(4)), atol=0.01)


@pytest.mark.parametrize(("dimension", "order"), [(1e6, 3), (1e12, 4)])
def test_a_default_run_finds_three_spikes_at_any_dimension_in_few_steps(dimension, order):
    run = simulate(
        ms.Model(dimension, order, (3, 2, 1), 100 * dimension ** (order - 2)), "M^(-1/2)"
    )
    assert (run.outcome, run.stop, run.method.step) == ("recovered", "arrived", None)
    assert run.evaluations < 300


@pytest.mark.parametrize("noise", ["none", "asymptotic"])
def test_a_run_that_heat_keeps_lost_ends_undecided_at_the_thermal_time(noise):
    run = simulate(ms.Model(1e8, 3, (1,), 1e12), 0.1, noise=noise)
    assert (run.outcome, run.stop) == ("undecided", "horizon")
    assert run.times[-1] == pytest.approx(timescales.THERMAL_TIME / 0.1)


def test_a_correlation_that_hovers_below_the_threshold_never_arrives():
    options = {"noise": "none", "start_correlations": [[0.85]], "keep_path": False}
    for seed in range(4):
        run = simulate(ms.Model(100, 3, (1,), 1e4), 0.62, seed=seed, **options)
        assert run.outcome == "undecided"


def test_a_run_that_uses_up_its_substeps_says_so(monkeypatch):
    monkeypatch.setattr(langevin, "DEFAULT_SUBSTEPS", 200)
    monkeypatch.setattr(langevin, "MOST_SUBSTEPS", 1000)
    model = ms.Model(1e8, 3, (1,), 1)
    run = simulate(model, 1e-2, noise="none")
    assert (run.outcome, run.stop) == ("undecided", "budget")
    with pytest.raises(ms.SolverError, match=r"gave up.*shorten the run"):
        simulate(model, 1e-2, noise="none", t_end=1e4)


def test_an_end_that_is_sure_to_be_out_of_reach_is_refused_at_once():
    with pytest.raises(ValueError, match=r"substeps.*end well before t ="):
        ms.prepare(ms.Model(100, 3, (1,), 100), method=ms.Langevin(1), t_end=1e12)
