"""The flow against an independent solver, closed forms, and the traps that catch naive solvers."""

import gc
import math
import tracemalloc
import weakref

import numpy as np
import pytest
from helpers import FIGURE_1, assert_follows_the_reference, own_arrays
from scipy.integrate import quad

import multispike as ms
from multispike.methods import flow as solver
from multispike.model import reference

TIMES = np.linspace(0, 3, 13)


@pytest.mark.parametrize("rank", [1, 2, 3, 4, 5])
@pytest.mark.parametrize(("dimension", "order"), [(21, 2), (19, 3), (9, 4), (5, 5)])
def test_path_matches_the_plain_implementation(device, dimension, order, rank):
    model = ms.Model(dimension, order, np.linspace(1.5, 0.8, rank), samples=20)
    assert_follows_the_reference(model, device, TIMES)


def test_reference_velocity_is_the_gradient_of_the_risk(rng):
    model = ms.Model(7, 3, (2, 1), samples=3)
    tensor, spikes, start = own_arrays(model).values()
    velocity = reference.velocity(model, tensor, spikes, start)
    risks = [reference.risk(model, tensor, spikes, start + h * velocity) for h in (1e-6, -1e-6)]
    assert (risks[0] - risks[1]) / 2e-6 == pytest.approx(-np.square(velocity).sum(), rel=1e-6)
    np.testing.assert_allclose(start.T @ velocity + velocity.T @ start, 0, atol=1e-12)


def test_default_tolerances_follow_a_tight_solve(device):
    model, errors = ms.Model(120, 3, (3, 2, 1), 120), []
    for seed in range(10):
        options = {
            "seed": seed,
            "noise": "stored",
            "device": device,
            "times": np.linspace(0, 20, 201),
        }
        tight = ms.simulate(model, tolerance=1e-8, noise_tolerance=0, **options)
        errors.append(np.abs(ms.simulate(model, **options).correlations - tight.correlations).max())
    assert sorted(errors)[8] < 1e-3


@pytest.mark.parametrize("order", [2, 3, 4])
@pytest.mark.parametrize("start", [0.3, 1e-3, 1e-6])
def test_hitting_time_matches_the_closed_form(order, start):
    model = ms.Model(1e12, order, (1,), 1)
    run = ms.simulate(model, noise="none", start_correlations=[[start]])

    def slowness(log_m):
        return math.exp((2 - order) * log_m) / (order * -math.expm1(2 * log_m))

    expected = quad(slowness, math.log(start), math.log(0.9))[0]
    assert run.hitting_times[0, 0] == pytest.approx(expected, rel=1e-3)


def test_a_start_far_below_the_typical_scale_arrives_on_time():
    run = ms.simulate(ms.Model(100, 3, (1,), 1), noise="none", start_correlations=[[1e-7]])
    assert run.hitting_times[0, 0] == pytest.approx(1e7 / 3, rel=1e-3)


@pytest.mark.parametrize("dimension", [1e3, 1e7, 1e12])
def test_hitting_times_of_several_spikes_follow_a_tight_solve(dimension):
    for seed in range(5):
        model = ms.Model(dimension, 3, (3, 2, 1), 1)
        default, tight = (
            ms.simulate(model, seed=seed, noise="none", tolerance=each) for each in (1e-6, 1e-10)
        )
        np.testing.assert_allclose(default.hitting_times, tight.hitting_times, rtol=1e-3)


@pytest.mark.parametrize("noise", ["lazy", "stored", "none"])
def test_risk_falls_and_the_columns_stay_orthonormal(noise):
    for seed in range(5):
        run = ms.simulate(ms.Model(90, 3, (3, 2, 1), 30), seed=seed, noise=noise, t_end=40)
        assert np.diff(run.risk).max() < 1e-5
        assert run.constraint_error < 1e-4


@pytest.mark.parametrize("noise", ["lazy", "stored", "none"])
def test_the_manifold_attracts_where_the_multiplier_is_negative(noise):
    for seed in range(20):
        run = ms.simulate(ms.Model(4, 3, (4, 3, 2, 1), 100), seed=seed, noise=noise, t_end=200)
        final = run.correlations[-1]
        np.testing.assert_allclose(final.T @ final, np.eye(4), atol=1e-4)


@pytest.mark.parametrize("noise", ["lazy", "stored", "none"])
def test_the_path_depends_on_neither_the_end_nor_the_sampled_times(noise):
    model = ms.Model(80, 3, (3, 2, 1), 80)
    long, short = (ms.simulate(model, seed=3, noise=noise, t_end=end) for end in (12, 7))
    np.testing.assert_array_equal(
        short.correlations[:-1], long.correlations[: len(short.times) - 1]
    )
    dense = ms.simulate(model, seed=3, noise=noise, times=np.arange(121) / 10)
    for run, index in ((short, 70), (long, 120)):
        np.testing.assert_array_equal(dense.correlations[index], run.correlations[-1])
        assert dense.risk[index] == run.risk[-1]


@pytest.mark.parametrize("noise", ["lazy", "none"])
def test_trapped_columns_do_not_cross_zero(noise):
    model = ms.Model(1000, 3, (3, 2, 1), 1e40)
    for seed in range(20):
        run = ms.simulate(model, seed=seed, noise=noise, t_end=1e9, keep_path=False)
        early = ms.simulate(model, seed=seed, noise=noise, t_end=1e6, keep_path=False)
        assert run.recovered == early.recovered


@pytest.mark.parametrize("order", [5, 6, 12, 20])
def test_a_transition_is_resolved_however_late_it_comes(order):
    starts = np.array([2e-6, 1e-6])
    model = ms.Model(1e12, order, (2, 1), 1)
    run = ms.simulate(model, noise="none", start_correlations=np.diag(starts))
    expected = starts ** (2 - order) / (order * (order - 2) * np.square(model.snrs))
    assert run.outcome == "recovered"
    np.testing.assert_allclose(run.hitting_times.diagonal(), expected, rtol=1e-3)


@pytest.mark.parametrize("gap", [3e-3, 2e-4])
def test_nearly_equal_snrs_at_order_two_sort_themselves_at_the_right_rate(gap):
    """Within the spikes' plane the angle obeys tan θ = tan θ₀·exp(−(λ₁ − λ₂)²t)."""
    model, angle = ms.Model(1000, 2, (1 + gap, 1), 1), 1.4
    turned = [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]
    run = ms.simulate(model, noise="none", start_correlations=turned)
    expected = math.log(math.tan(angle) / math.tan(math.acos(0.9))) / gap**2
    assert run.hitting_times[0, 0] == pytest.approx(expected, rel=2e-3)
    assert run.evaluations < 5000


@pytest.mark.parametrize(("snrs", "samples"), [((3, 2, 0.01), 1e10), ((3, 2.995, 1), 1e5)])
@pytest.mark.parametrize("t_end", [None, 1e9])
def test_stiff_models_of_order_two_finish(snrs, samples, t_end):
    for seed in range(3):
        run = ms.simulate(ms.Model(1000, 2, snrs, samples), seed=seed, t_end=t_end)
        assert sorted(run.recovered) == [(0, 0), (1, 1), (2, 2)]
        assert run.evaluations < 20_000


def test_a_slow_turn_past_a_spike_is_no_arrival():
    """Here the noise splits the two eigenvalues as much as the SNRs do."""
    for seed in range(4):
        default, long = (
            ms.simulate(ms.Model(1000, 2, (3, 2.995), 100), seed=seed, t_end=end)
            for end in (None, 1e9)
        )
        np.testing.assert_allclose(default.correlations[-1], long.correlations[-1], atol=0.01)


def test_a_finished_run_leaves_nothing_behind():
    def run(seed):
        problem = ms.prepare(ms.Model(20, 3, (2, 1), 100), seed=seed, noise="stored", t_end=1)
        ms.solve(problem)
        return weakref.ref(problem.noise)

    run(0)
    gc.disable()
    tracemalloc.start()
    try:
        assert not any(run(seed)() for seed in range(100))
        assert tracemalloc.get_traced_memory()[0] < 1e6
    finally:
        tracemalloc.stop()
        gc.enable()


def test_a_solver_that_gives_up_raises(monkeypatch):
    monkeypatch.setattr(solver, "MOST_EVALUATIONS", 50)
    with pytest.raises(ms.SolverError, match="gave up"):
        ms.simulate(FIGURE_1)


def test_a_run_at_a_minimum_stops_and_repeats_it():
    model = ms.Model(10, 3, (3, 2, 1), 1)
    for seed in range(5):
        run = ms.simulate(model, seed=seed, noise="stored", device="cpu", times=[0, 500, 1e9])
        assert run.evaluations < 3000
        np.testing.assert_allclose(run.correlations[1], run.correlations[2], atol=1e-4)


def test_a_slow_saddle_is_not_taken_for_a_minimum():
    model = ms.Model(1e12, 4, (3, 1), 1)
    run = ms.simulate(model, noise="none", start_correlations=np.diag([1, 1e-6]), t_end=1e12)
    assert run.recovered == [(0, 0), (1, 1)]
    assert run.hitting_times[1, 1] == pytest.approx(1e12 / 8, rel=1e-3)


def test_a_wrong_pairing_at_order_two_is_left_again():
    swapped = [[1e-9, 1], [1, -1e-9]]
    run = ms.simulate(
        ms.Model(50, 2, (3, 1), 1), noise="none", start_correlations=swapped, t_end=99
    )
    assert sorted(run.recovered) == [(0, 0), (1, 1)]


def test_stiffness_is_noticed_when_the_fast_columns_start_at_rest(rng):
    for _ in range(40):
        model = ms.Model(1e8, 4, 10 ** rng.uniform(-1, 0.5, 3), 1)
        start = np.diag([1 - 1e-10, 1, 1e-4])
        assert ms.simulate(model, noise="none", start_correlations=start).evaluations < 3000


def test_the_default_horizon_ends_soon_after_the_last_arrival():
    run = ms.simulate(ms.Model(1e6, 4, (3, 2, 1), 1e18))
    assert run.stop == "arrived"
    assert run.recovered == run.predicted
    assert run.times[-1] < 1.001 * run.hitting_times[run.recovered[-1]]
    assert all(abs(run.correlations[-1][pair]) > 0.999 for pair in run.recovered)


def test_a_recovered_correlation_levels_off_where_the_theory_says():
    run = ms.simulate(ms.Model(1e9, 3, (1,), 4), start_correlations=[[0.9]], t_end=30)
    m = run.correlations[-1, 0, 0]
    assert m**2 * (1 - m**2) == pytest.approx(1 / 12, rel=1e-3)


@pytest.mark.parametrize("snrs", [(0,), (2, 0)])
def test_a_zero_snr_is_never_predicted(snrs):
    run = ms.simulate(ms.Model(50, 4, snrs, 1e8))
    assert run.predicted == run.recovered == [(0, 0)] * (snrs[0] > 0)


def test_array_layouts_and_types_give_the_same_run(device):
    model = ms.Model(4, 3, (2, 1), 50)
    tensor = np.random.default_rng(0).integers(-3, 4, (4, 4, 4))
    spikes, start = np.array([[1, 1], [1, -1], [1, 1], [1, -1]]), 2 * np.eye(4, 2, dtype=int)
    expected = spikes.T @ reference.path(model, 1.0 * tensor, spikes, 1.0 * start, TIMES) / 4

    def sliced(array):
        return array.repeat(2, axis=-1)[..., ::2]

    for convert in (np.asarray, np.asfortranarray, np.float32, sliced, np.ndarray.tolist):
        arrays = {"noise": convert(tensor), "spikes": convert(spikes), "start": convert(start)}
        run = ms.simulate(model, times=TIMES, device=device, **arrays)
        np.testing.assert_allclose(run.correlations, expected, atol=1e-4)


def test_a_run_has_the_same_bits_on_any_number_of_threads():
    model = ms.Model(250, 3, (3, 2, 1), 250)
    one, three = (
        ms.simulate(model, noise="stored", device="cpu", t_end=5, threads=each) for each in (1, 3)
    )
    np.testing.assert_array_equal(one.correlations, three.correlations)


def test_a_seed_gives_the_same_path_on_both_devices(gpu):
    on_cpu, on_gpu = (
        ms.simulate(FIGURE_1, noise="stored", device=each, times=np.linspace(0, 20, 201))
        for each in ("cpu", "gpu")
    )
    assert on_gpu.device != "cpu"
    np.testing.assert_allclose(on_gpu.correlations, on_cpu.correlations, atol=1e-3)
