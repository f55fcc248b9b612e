"""Lazy noise is the finite-N model. The claims table repeats these proofs with planted faults."""

import json
import platform

import numpy as np
import pytest
from helpers import FIGURE_1, run_python
from scipy import stats

import multispike as ms
from multispike.kernels.rows import widened
from multispike.noise.lazy import LazyNoise


def lazy_noise(dimension, order, seed, tolerance=1e-5):
    return LazyNoise(dimension, order, 1, 2, np.random.default_rng(seed), tolerance, 1e9)


@pytest.mark.parametrize(("dimension", "order"), [(2, 3), (30, 2), (12, 3), (7, 4), (5, 5)])
def test_every_answer_is_a_gradient_of_the_completed_tensor(rng, dimension, order):
    noise, asked = lazy_noise(dimension, order, 0), []
    for _ in range(12):
        points = rng.standard_normal((2, noise.rows))
        points = widened(points / np.linalg.norm(points, axis=1, keepdims=True), dimension)
        asked.append((points, widened(noise.gradient(points), dimension)[:, :dimension]))
    whole = noise.completed(dimension)
    for points, answer in asked:
        np.testing.assert_allclose(whole.gradient(points)[:, :dimension], answer, atol=1e-4)


@pytest.mark.parametrize("order", [2, 3, 4])
def test_the_value_beside_the_subspace_is_right_to_first_order(order):
    noise, shift = lazy_noise(9, order, 0), 1e-3
    noise.gradient(widened(np.array([[0.6, 0.8]])))
    beside = widened(np.array([[0.6, 0.8, shift]]), 9) / np.hypot(1, shift)
    found = widened(noise.look_up(beside[:, :8]), 9)[0] @ beside[0]
    true = noise.completed(9).gradient(beside)[0] @ beside[0]
    assert found / order == pytest.approx(true / order, abs=shift / 20)


@pytest.mark.parametrize("order", [2, 3, 4])
def test_adaptive_queries_leave_the_tensor_standard_normal(order):
    dimension, values = 5, []
    probes = widened(np.array([[1, 0, 0, 0, 0], [0.6, 0, 0, 0.8, 0], [0.4, 0.4, 0.2, 0, 0.8]]))
    for seed in range(400):
        noise, point = lazy_noise(dimension, order, seed), widened(np.array([[0.6, 0.8]]))
        for _ in range(3):
            point = point + noise.gradient(point) / 4
            point /= np.linalg.norm(point)
        # The axes follow the gradients, so only what ignores their orientation has a known law.
        whole = noise.completed(dimension)
        top = whole.gradient(probes[:1])[0]
        values.append((top[0] / order, np.square(top[1:]).sum() / order))
    along, across = np.transpose(values)
    assert stats.kstest(along, "norm").pvalue > 1e-4
    assert stats.kstest(across, "chi2", (dimension - 1,)).pvalue > 1e-4


@pytest.mark.parametrize(("dimension", "rank"), [(3, 3), (4, 3), (50, 3), (1, 1)])
def test_a_seed_gives_the_same_start_under_every_noise(dimension, rank):
    model = ms.Model(dimension, 3, range(rank, 0, -1), 10)
    lazy, stored, none = (
        ms.simulate(model, seed=5, noise=noise, t_end=0.1) for noise in ("lazy", "stored", "none")
    )
    np.testing.assert_array_equal(lazy.correlations[0], stored.correlations[0])
    np.testing.assert_array_equal(lazy.correlations[0], none.correlations[0])
    spikes, start = ms.sample_start(model, seed=5)
    np.testing.assert_allclose(spikes.T @ start / dimension, lazy.correlations[0], atol=1e-14)
    again = ms.simulate(model, seed=5, noise="stored", t_end=0.1, spikes=spikes, start=start)
    np.testing.assert_allclose(again.estimate, stored.estimate, atol=1e-4)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 kernels of OpenBLAS")
def test_another_blas_kernel_gives_the_same_bits():
    code = (
        "import json, multispike as ms\n"
        "models = [ms.Model(1000, 3, (3, 2, 1), 1000), ms.Model(1e9, 2, (2, 1), 3)]\n"
        "runs = [ms.simulate(m, seed=s, t_end=40) for m in models for s in range(8)]\n"
        "print(json.dumps([run.correlations[-2].tolist() for run in runs]))"
    )
    first, second = (
        json.loads(run_python(code, OPENBLAS_CORETYPE=kernel).stdout)
        for kernel in ("Sandybridge", "Haswell")
    )
    assert first == second


def test_the_state_does_not_grow_with_the_dimension():
    rows = [ms.simulate(ms.Model(size, 3, (3, 2, 1), size)).rows for size in (1e3, 1e12)]
    assert rows[1] < 2 * rows[0] < 1000


def test_outgrowing_the_memory_limit_names_the_remedies():
    with pytest.raises(MemoryError, match=r"memory_limit.*noise_tolerance"):
        ms.simulate(FIGURE_1, memory_limit=1e5)
