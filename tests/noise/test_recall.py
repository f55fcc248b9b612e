"""Recall from each estimator's own latest points."""

import numpy as np
import pytest

import multispike as ms
from multispike.kernels import recall
from multispike.kernels.rows import widened
from multispike.noise.archive import own_points
from multispike.noise.stored import StoredNoise, frame_of
from multispike.tensors.form import CpuForm


def unit_rows(rows):
    return widened(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def test_a_full_window_holds_just_what_its_latest_points_would(rng):
    memory = own_points(4, 1e-3).with_room(2, 21, 21)
    size = memory.window
    points, gradients = unit_rows(rng.random((3 * size, 21))), widened(rng.random((3 * size, 21)))
    recall.remember(memory, np.ones(len(points), int), points, gradients, 21)
    assert memory.sizes.tolist() == [0, size]
    factor, latest = memory.factor[1, :, :size], points[-size:]
    np.testing.assert_array_equal(factor, np.tril(factor))
    np.testing.assert_array_equal(memory.points[1, :, :24], latest)
    gram = (latest @ latest.T) ** 3 + memory.jitter**2 * np.eye(size)
    np.testing.assert_allclose(factor @ factor.T, gram, atol=1e-13)
    np.testing.assert_allclose(factor @ memory.responses[1, :, :24], gradients[-size:], atol=1e-12)


@pytest.mark.parametrize(("dimension", "order"), [(60, 2), (40, 3), (16, 5)])
def test_most_gradients_are_recalled_and_all_are_within_the_tolerance(rng, dimension, order):
    form, tolerance = CpuForm(order, dimension), 1e-5
    form.draw(1)
    noise = StoredNoise(form, frame_of(np.eye(dimension)), tolerance)
    waves = rng.standard_normal((40, dimension, 30))
    for step, time in enumerate(np.linspace(0, 2, 600)):
        # More estimators join on the way than one window could hold.
        points = unit_rows(waves[: 2 if step < 500 else 40] @ np.cos(np.arange(30) * time / 3))
        error = noise.gradient(points)[:, :dimension] - form.gradient(points)[:, :dimension]
        assert np.linalg.norm(error, axis=1).max() < 3 * tolerance * (order * dimension) ** 0.5
    assert noise.passes < 200
    assert order == 2 or noise.passes > noise.archive.memory.window + 10


@pytest.mark.parametrize("kind", ["lazy", "asymptotic", "stored"])
def test_any_point_of_the_path_can_be_observed_in_any_row_and_nothing_changes(kind):
    def problem():
        return ms.prepare(
            ms.Model(200 if kind == "stored" else 1000, 3, (2, 1), 4),
            noise=kind,
            device="cpu",
            t_end=8,
        )

    plain, probed = problem(), problem()
    start = widened(probed.start)
    plain.noise.gradient(start)
    first = probed.noise.gradient(start)

    def probe(*_):
        again = probed.noise.observe(widened(start[::-1]))[::-1]
        np.testing.assert_allclose(again, widened(first, again.shape[1]), atol=2e-3)

    probe()
    runs = ms.solve(plain), ms.solve(probed, probe)
    assert runs[0].rows > 3 * probed.noise.archive.memory.window
    np.testing.assert_array_equal(runs[0].correlations, runs[1].correlations)


def test_lazy_noise_stops_growing_once_it_knows_a_small_tensor():
    model, method = ms.Model(5, 3, (2, 1), 5), ms.Langevin(0.3, step=0.02)
    problem = ms.prepare(model, method=method, noise="lazy", t_end=25, memory_limit=1e6)
    assert ms.solve(problem).evaluations == 1250
