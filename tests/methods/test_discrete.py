"""The discrete methods against plain dense ones, exact identities and the flow."""

import numpy as np
import pytest
from helpers import own_arrays
from scipy import stats

import multispike as ms
from multispike.model import reference
from multispike.simulation import recording


def general(dimension, order, samples=5):
    return ms.Model(dimension, order, (1.5, 1), samples, (1.2, 0.7, 0.4), [[1, 0.3], [0.3, 1]])


def dense_step(model, tensor, spikes, point, step, kick=0.0):
    move = step * reference.force(model, tensor, spikes, point) + kick
    return reference.nearest_point(point + reference.tangent_part(point, move))


def same_law(runs, dense):
    ours = np.array([run.correlations[-1].ravel() for run in runs])
    return stats.ks_2samp(ours, np.reshape(dense, (len(dense), -1))).pvalue.min() > 1e-4


@pytest.mark.parametrize(("dimension", "order"), [(12, 2), (11, 3), (6, 4)])
@pytest.mark.parametrize("method", [ms.GradientDescent(0.05), ms.PowerIteration()], ids=repr)
def test_deterministic_methods_follow_the_dense_path(device, method, dimension, order):
    model, step = general(dimension, order), getattr(method, "step", None)
    arrays = own_arrays(model)
    tensor, spikes, point = arrays.values()
    run = ms.simulate(
        model, method=method, times=np.arange(7) * (step or 1), device=device, **arrays
    )
    for correlations, risk in zip(run.correlations, run.risk, strict=True):
        np.testing.assert_allclose(correlations, spikes.T @ point / dimension, atol=1e-4)
        assert risk == pytest.approx(
            reference.risk(model, tensor, spikes, point) / dimension, abs=1e-4
        )
        if step:
            point = dense_step(model, tensor, spikes, point, step)
        else:
            point = reference.nearest_point(reference.force(model, tensor, spikes, point))


def test_descent_without_noise_follows_the_dense_path_and_holds_between_steps():
    model = general(9, 3)
    tensor, spikes, point = own_arrays(model).values()
    options = {"noise": "none", "spikes": spikes, "start": point}
    run = ms.simulate(model, method=ms.GradientDescent(0.1), times=[0.35, 20, 20.09], **options)
    for _ in range(200):
        point = dense_step(model, 0 * tensor, spikes, point, 0.1)
    np.testing.assert_allclose(run.estimate, point, atol=1e-9)
    assert run.evaluations == 200


@pytest.mark.parametrize(("dimension", "order"), [(3, 3), (6, 3), (7, 2), (12, 2), (12, 3)])
def test_online_sgd_has_the_law_of_dense_sgd(rng, dimension, order):
    model, one_batch, dense = general(dimension, order, 2.5), general(dimension, order, 0.5), []
    _, spikes, start = own_arrays(model).values()
    for _ in range(400):
        point = start
        for _ in range(5):
            tensor = rng.standard_normal((dimension,) * order)
            point = dense_step(one_batch, tensor, spikes, point, 0.2)
        dense.append(spikes.T @ point / dimension)
    options = {"method": ms.OnlineSGD(0.2, 0.5), "start_correlations": spikes.T @ start / dimension}
    assert same_law([ms.simulate(model, seed=seed, **options) for seed in range(800)], dense)


@pytest.mark.parametrize(("noise", "order"), [("none", 3), ("given", 3), ("lazy", 2)])
def test_langevin_has_the_law_of_the_dense_scheme(rng, noise, order):
    model, method, dense = general(9, order), ms.Langevin(0.8, step=0.1), []
    tensor, spikes, start = own_arrays(model).values()
    for _ in range(400):
        point = start
        tensor = rng.standard_normal(tensor.shape) if noise == "lazy" else tensor
        for length in (0.1, 0.1, 0.1, 0.05):
            kick = np.sqrt(1.6 * length) * rng.standard_normal(start.shape)
            point = dense_step(model, tensor * (noise != "none"), spikes, point, length, kick)
        dense.append(spikes.T @ point / 9)
    options = {"noise": tensor if noise == "given" else noise, "spikes": spikes, "start": start}
    runs = [ms.simulate(model, method=method, seed=s, t_end=0.35, **options) for s in range(400)]
    assert same_law(runs, dense)


def test_langevin_splits_a_step_to_land_on_a_time_and_keeps_its_grid():
    model = general(9, 3)
    tensor, spikes, point = (arrays := own_arrays(model)).values()
    run = ms.simulate(model, method=ms.Langevin(0, 0.1), times=[0.03, 0.2], **arrays)
    for length in (0.03, 0.07, 0.1):
        point = dense_step(model, tensor, spikes, point, length)
    np.testing.assert_allclose(run.estimate, point, atol=1e-5)


def test_the_kicks_are_independent_of_the_tensor():
    """Were they one stream, a step's kick would repeat or cancel the noise's push."""
    model, method = ms.Model(1e12, 3, (0,), 3, weights=(1,)), ms.Langevin(5e-3, 0.01)
    options = {"method": method, "start_correlations": [[0]], "t_end": 0.01, "workers": 1}
    moves = ms.ensemble(model, 100, **options).m_0_0 * 1e6
    assert moves.var() == pytest.approx(2e-4, rel=0.45)  # η²p/M + 2Tη, to three standard errors


def test_langevin_on_asymptotic_noise_agrees_with_lazy_noise():
    model, start = ms.Model(1e12, 3, (1, 1), 2), [[0.5, 0.1], [0, 0.4]]
    options = {"method": ms.Langevin(0.3, 0.05), "start_correlations": start, "times": [0.5, 1.02]}
    lazy, asymptotic = (
        ms.simulate(model, noise=each, **options) for each in ("lazy", "asymptotic")
    )
    np.testing.assert_allclose(asymptotic.correlations, lazy.correlations, atol=1e-4)
    np.testing.assert_allclose(asymptotic.risk, lazy.risk, atol=1e-4)


def test_at_the_bayes_temperature_the_spikes_are_in_equilibrium(device):
    """From X = V at T = 1/M, the mean of R/N stays at −Σλ²."""
    model = ms.Model(10, 3, (1, 0.7), 2)
    options = {"noise": "stored", "device": device, "start_correlations": np.eye(2), "t_end": 0.6}
    for temperature, holds in ((0.5, True), (0.25, False)):
        method = ms.Langevin(temperature, 0.005)
        risks = ms.ensemble(model, 120, method=method, workers=1, **options).risk
        assert (abs(risks.mean() + 1.49) < 4 * risks.sem()) == holds


@pytest.mark.parametrize("kind", [ms.GradientDescent, lambda step: ms.Langevin(1e-14, step)])
def test_descent_and_cold_langevin_tend_to_the_flow_at_first_order(kind):
    model, options = general(15, 3), {"noise": "stored", "seed": 1, "times": np.arange(5) / 2}
    flow = ms.simulate(model, tolerance=1e-9, **options).correlations
    errors = [
        np.abs(ms.simulate(model, method=kind(step), **options).correlations - flow).max()
        for step in (0.01, 0.005, 0.0025)
    ]
    np.testing.assert_allclose(np.divide(errors[:-1], errors[1:]), 2, rtol=0.05)


def test_a_seed_keeps_its_start_and_its_tensor_across_methods():
    model, methods = general(10, 3), (ms.GradientFlow(), ms.Langevin(1), ms.PowerIteration())
    runs = [ms.simulate(model, seed=7, noise="stored", method=each, t_end=0.01) for each in methods]
    assert [run.risk[0] for run in runs] == pytest.approx([runs[0].risk[0]] * 3, rel=1e-5)
    sgd = ms.simulate(model, seed=7, method=ms.OnlineSGD(0.1))
    np.testing.assert_array_equal(sgd.start_correlations, runs[0].start_correlations)


@pytest.mark.parametrize(("t_end", "steps"), [(None, 300), (1, 100), (50, 300)])
def test_online_sgd_ends_with_its_samples(t_end, steps):
    run = ms.simulate(ms.Model(1e12, 3, (1,), 1200), method=ms.OnlineSGD(0.01, 4), t_end=t_end)
    assert (run.evaluations, run.times[-1]) == (steps, pytest.approx(steps / 100))


def test_a_chain_is_the_same_however_it_is_sampled_and_times_its_hits_to_the_step():
    model, method = ms.Model(1e4, 4, (2, 1), 1e14), ms.OnlineSGD(0.05, 1e10)
    options = {"method": method, "start_correlations": np.diag([0.05, -0.06])}
    run = ms.simulate(model, **options)
    dense = ms.simulate(model, times=np.arange(10_001) * 0.05, **options)
    np.testing.assert_array_equal(dense.correlations[-1], run.correlations[-1])
    first = dense.times[(np.abs(dense.correlations[:, 1, 1]) >= 0.9).argmax()]
    assert (run.outcome, run.hitting_times[1, 1]) == ("recovered", pytest.approx(first))
    assert len(run.times) < 500


@pytest.mark.parametrize("method", [ms.GradientDescent(0.1), ms.PowerIteration()], ids=repr)
def test_a_default_run_stops_once_it_has_arrived_or_rests(method):
    options = {"method": method, "start_correlations": [[0.3]]}
    assert ms.simulate(ms.Model(1e6, 3, (1,), 1e4), **options).stop == "arrived"
    resting = ms.simulate(ms.Model(1e6, 3, (1,), 1e2), threshold=0.999, **options)
    assert (resting.outcome, resting.stop) == ("stuck", "stationary")


def test_a_long_run_keeps_a_bounded_number_of_samples_and_reports_progress(monkeypatch):
    monkeypatch.setattr(recording, "MOST_SAMPLES", 50)
    reports, options = [], {"method": ms.Langevin(0.1, 0.01), "t_end": 7}
    run = ms.simulate(general(9, 3), progress=lambda *both: reports.append(both), **options)
    assert 25 <= len(run.times) <= 50
    assert np.diff(run.times).max() < 0.3
    assert np.diff(reports, axis=0)[:, 0].max() < 7 / 20
    assert reports[-1] == (7, 7)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (ms.GradientDescent(0.1), {}, r"unstable.*below 0.074"),
        (ms.OnlineSGD(0.1), {}, "unstable"),
        (ms.Langevin(300, 0.01), {}, "unstable"),
        (ms.OnlineSGD(0.01), {}, r"1e\+12 steps.*raise batch"),
        (ms.OnlineSGD(0.01, 1e13), {}, "exceeds the model's"),
        (ms.OnlineSGD(0.01, 1e10), {"times": [2]}, "ends at t = 1"),
        (ms.OnlineSGD(0.01, 1e10), {"noise": "stored"}, "cannot use stored"),
        (ms.GradientDescent(0.01), {"t_end": 1e6}, "beyond the limit"),
        (ms.Langevin(0.1, 0.01), {"t_end": 100}, "beyond the limit of 1498"),
        (ms.GradientFlow(), {"noise": "fresh"}, "cannot use fresh"),
        (ms.Langevin, {}, "an object such as"),
        (ms.Langevin(1), {"step": 0.1}, "to the method itself"),
    ],
)
def test_what_cannot_work_is_refused_before_the_work(method, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ms.prepare(ms.Model(1e6, 3, (3, 1), 1e12), method=method, **options)


def test_power_iteration_refuses_an_estimator_without_a_force():
    with pytest.raises(ValueError, match="spare estimator"):
        ms.simulate(general(9, 3), method=ms.PowerIteration(), noise="none")
    with pytest.raises(ms.SolverError, match="linearly dependent"):
        ms.simulate(
            ms.Model(9, 3, (1,), 1),
            method="power_iteration",
            noise="none",
            start_correlations=[[0]],
        )
