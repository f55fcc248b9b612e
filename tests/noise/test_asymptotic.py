"""Asymptotic noise against exact noise and known limits, and the choice between the two."""

import numpy as np
import pytest
from scipy import stats

import multispike as ms
from multispike.kernels.rows import widened
from multispike.model.theory import threshold_energy
from multispike.noise import asymptotic as asymptotic_noise
from multispike.noise import lazy as lazy_noise
from multispike.noise.asymptotic import AsymptoticNoise
from multispike.simulation.choice import settled
from multispike.simulation.options import LOOSE


@pytest.mark.parametrize("rough", [False, True])
def test_the_gradient_is_its_formula_on_more_axes_than_dimensions(rng, rough):
    """The ζₖ are read from the answers at the points, and the formula then predicts any other."""
    dimension, order, first, count = 12, 5, 3, 40
    noise = AsymptoticNoise(dimension, order, first, rng, 1e-6, 1e9, rough)
    points, gradients = np.zeros((2, count + 1, 88))
    axes = []
    for point, gradient in zip(points, gradients, strict=True):
        noise.normal_vector(rng)
        axes.append(noise.rows)
        point[: noise.rows] = 1 + rng.standard_normal(noise.rows)
        point /= np.linalg.norm(point)
        ask = noise.gradient if len(axes) <= count else noise.observe
        answer = ask(widened(point[None]))[0]
        gradient[: len(answer)] = answer
    known, length = points[:count], np.sqrt(order * (dimension - first))
    inverse = np.linalg.inv(np.linalg.cholesky((known @ known.T) ** (order - 1)))
    cosines, coefficients = points @ known.T, points[:, axes[:count]] / length
    memory = order * dimension * (order - 1) * (coefficients @ inverse * cosines ** (order - 2))
    rest, basis = gradients - memory @ known, cosines ** (order - 1) @ inverse.T
    draws = np.linalg.solve(basis[:count], rest[:count])
    np.testing.assert_allclose(rest[count], basis[count] @ draws, atol=1e-8)
    np.testing.assert_allclose(
        draws[:, first:], length * np.eye(88)[axes[:count], first:], atol=1e-8
    )
    assert stats.kstest(draws[:, :first].ravel(), "norm", (0, np.sqrt(order))).pvalue > 1e-3


def test_kicks_are_normal_on_the_first_axes_and_orthogonal_off_them(rng):
    noise = AsymptoticNoise(10, 3, 4, rng, 1e-5, 1e9, rough=True)
    kicks = np.array([np.pad(noise.normal_vector(rng), (0, 299 - k)) for k in range(300)])
    np.testing.assert_array_equal(kicks[:, 4:], np.sqrt(10 - 4) * np.eye(300))
    assert stats.kstest(kicks[:, :4].ravel(), "norm").pvalue > 1e-3


@pytest.mark.parametrize(
    ("model", "start"),
    [
        (ms.Model(1e12, 3, (1,), 4), [[0.4]]),
        (ms.Model(1e12, 4, (2, 1), 3), [[0.6, 0.1], [-0.2, 0.7]]),
        (ms.Model(1e12, 3, (1, 1), 5, (2, 1, 0.5), [[1, 0.3], [0.3, 1]]), np.eye(2, 3) / 2),
    ],
)
def test_macroscopic_paths_agree_with_lazy_noise(model, start):
    lazy, asymptotic = (
        ms.simulate(model, noise=each, start_correlations=start, times=np.linspace(0, 3, 31))
        for each in ("lazy", "asymptotic")
    )
    np.testing.assert_allclose(asymptotic.correlations, lazy.correlations, atol=1e-4)
    np.testing.assert_allclose(asymptotic.risk, lazy.risk, atol=2e-4)


@pytest.mark.parametrize("order", [3, 6, 10, 20])
def test_pure_noise_ages_towards_the_threshold_energy(order):
    model = ms.Model(1e12, order, (0,), 1, weights=(1,))
    half, whole = ms.simulate(model, noise="asymptotic", times=[20, 40], **LOOSE).risk
    shrink = 2 ** (-2 / 3)  # the gap closes like t^(−2/3)
    assert (whole - shrink * half) / (1 - shrink) == pytest.approx(
        threshold_energy(order), abs=5e-3
    )


def test_the_fluctuations_that_decide_recovery_have_the_law_of_lazy_noise():
    model, start = ms.Model(1000, 3, (0,), 1, weights=(1,)), [[0.05]]
    lazy, asymptotic = (
        ms.ensemble(model, 500, noise=each, start_correlations=start, t_end=2, workers=1, **LOOSE)
        for each in ("lazy", "asymptotic")
    )
    assert stats.ks_2samp(lazy.m_0_0, asymptotic.m_0_0).pvalue > 1e-3


def test_a_path_depends_on_neither_its_end_nor_its_times():
    model = ms.Model(1e6, 5, (3, 2), 100)
    short = ms.simulate(model, seed=3, t_end=7)
    dense = ms.simulate(model, seed=3, times=np.arange(121) / 10)
    assert short.noise == dense.noise == "asymptotic"
    np.testing.assert_array_equal(dense.correlations[70], short.correlations[-1])


def test_the_model_that_outgrows_lazy_noise_finishes_and_names_its_noise(tmp_path):
    model = ms.Model(1e6, 4, (3, 2, 1), 1e8)
    run = ms.simulate(model)
    run.save(tmp_path / "run.npz")
    assert "noise asymptotic" in run.summary()
    assert (
        ms.load(tmp_path / "run.npz").noise == ms.ensemble(model, 1, t_end=1).noise[0] == run.noise
    )
    assert run.times[-1] == pytest.approx(10 * 1e4)


@pytest.mark.parametrize(
    ("model", "method", "noise"),
    [
        ((1e12, 2, (3, 2, 1), 1), ms.GradientFlow(), "lazy"),
        ((1e12, 3, (3, 2, 1), 1), ms.GradientFlow(), "lazy"),
        ((1e6, 3, (30, 20, 10, 0.1), 1), ms.GradientFlow(), "asymptotic"),
        ((1e6, 4, (1,), 1), ms.GradientFlow(), "lazy"),
        ((1000, 4, (2, 1), 1e30), ms.GradientFlow(), "asymptotic"),
        ((206, 4, (2, 1), 1), ms.GradientFlow(), "lazy"),
        ((207, 4, (2, 1), 1), ms.GradientFlow(), "asymptotic"),
        ((29, 8, (1,), 1), ms.GradientFlow(), "asymptotic"),
        ((39, 8, (4, 3, 2, 1), 1), ms.GradientFlow(), "lazy"),
        ((310, 3, (1,), 1), ms.Langevin(0.1), "asymptotic"),
        ((310, 3, (1,), 1), ms.Langevin(0.1, 0.01), "stored"),
        ((100, 5, (1,), 1), ms.Langevin(0.1), "stored"),
        ((1e6, 3, (1,), 1), ms.Langevin(0.1), "asymptotic"),
        ((1e6, 2, (1,), 1), ms.Langevin(0.1), "lazy"),
        ((30, 3, (1,), 1), ms.Langevin(0.1), "stored"),
        ((1e6, 3, (1,), 1), ms.OnlineSGD(0.1), "fresh"),
        ((1e6, 4, (2, 1), 1), ms.PowerIteration(), "lazy"),
        ((999, 8, (2, 1), 1), ms.PowerIteration(), "lazy"),
        ((1000, 8, (2, 1), 1), ms.PowerIteration(), "asymptotic"),
    ],
)
def test_the_default_follows_from_the_model_and_the_method_alone(model, method, noise):
    for options in ({}, {"t_end": 0.01, "memory_limit": 1e12, **LOOSE}):
        assert settled(ms.Model(*model), ms.Options(method=method, **options)).noise == noise


@pytest.mark.parametrize("model", [(9, 3, (1,), 1), (1e6, 2, (1,), 1), (89, 3, [1] * 9, 1)])
def test_it_is_refused_where_it_does_not_hold(model):
    with pytest.raises(ValueError, match=r"asymptotic noise needs.*lazy"):
        ms.simulate(ms.Model(*model), noise="asymptotic")


def test_a_path_may_open_more_axes_than_dimensions_and_still_stays_uniform():
    """Under noise alone, rotation invariance keeps the mean of N·m² at 1."""
    model = ms.Model(45, 8, [0] * 8, 1, weights=(1,))
    runs = [ms.simulate(model, seed=k, t_end=10, keep_path=False, **LOOSE) for k in range(60)]
    assert all(run.rows > model.dimension and run.stop == "end" for run in runs)
    squares = [model.dimension * np.square(run.correlations[-1]).mean() for run in runs]
    assert np.mean(squares) == pytest.approx(1, abs=4 * stats.sem(squares))


def test_on_lazy_noise_a_default_run_ends_undecided_within_its_memory(monkeypatch):
    monkeypatch.setattr(lazy_noise, "_DEFAULT_LIMIT", 1e7)
    model = ms.Model(300, 5, (2, 1), 1)
    run = ms.simulate(model, noise="lazy", memory_limit=1e7)
    assert (run.noise, run.stop, run.outcome) == ("lazy", "budget", "undecided")
    assert "used up" in run.summary()
    with pytest.raises(MemoryError, match="outgrows"):
        ms.simulate(model, noise="lazy", memory_limit=1e7, t_end=5)


def test_a_default_run_ends_undecided_within_its_memory_and_any_other_is_refused(monkeypatch):
    monkeypatch.setattr(asymptotic_noise, "_DEFAULT_BUDGET", 9e4)
    model = ms.Model(1000, 8, (1, 1), 1e-3)
    run = ms.simulate(model, memory_limit=1e5)
    assert (run.noise, run.stop, run.outcome) == ("asymptotic", "budget", "undecided")
    with pytest.raises(MemoryError, match="outgrows memory_limit"):
        ms.simulate(model, memory_limit=1e5, t_end=0.1)
