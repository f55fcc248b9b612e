"""The packed tensor against the dense one, on every path that reads it."""

import importlib

import numpy as np
import pytest
from fitting.tensors import planted_tensor, symmetrised

import multispike as ms
from multispike.fitting.residual import Residual, Spikes
from multispike.tensors import symmetric
from multispike.tensors.symmetric import SymmetricTensor, Unfolding


@pytest.fixture
def xp(device):
    return np if device == "cpu" else importlib.import_module("cupy")


@pytest.mark.parametrize(("dimension", "order"), [(19, 3), (9, 4), (4, 5), (3, 6)])
def test_gram_and_trace_match_the_dense_residual(rng, xp, dimension, order):
    signal, spikes = planted_tensor(dimension, order, [30, -20], cosine=0.5)
    noise = rng.standard_normal(signal.shape)
    tensor = SymmetricTensor.mean_of("T", (signal + noise)[None])
    unfolding, weights = Unfolding(tensor, xp), np.array([30, -20]) / tensor.scale
    left = symmetrised(noise).reshape(dimension, -1) / tensor.scale
    gram = unfolding.gram(weights, spikes.T)
    np.testing.assert_allclose(gram, left @ left.T, atol=1e-5 * gram.max())
    np.testing.assert_allclose(
        unfolding.sampled_gram(weights, spikes.T), gram, atol=1e-4 * gram.max()
    )
    trace = symmetrised(signal + noise) / tensor.scale
    while trace.ndim > 2:
        trace = trace.trace()
    np.testing.assert_allclose(unfolding.trace[0], np.atleast_2d(trace), atol=1e-9)


@pytest.mark.parametrize("size", [30, 3e5])
@pytest.mark.parametrize("order", [3, 4])
def test_a_residuals_gram_is_true_however_large_the_spikes(rng, order, size):
    signal, spikes = planted_tensor(9, order, [size, -size], cosine=0.5)
    noise = rng.standard_normal(signal.shape)
    whole = Residual.of("T", (signal + noise)[None], "cpu", 1)
    left = symmetrised(noise).reshape(9, -1) / whole.tensor.scale
    weights = np.array([size, -size]) / whole.tensor.scale
    residual = whole.minus(Spikes(spikes.T, weights, np.vdot(left, left)))
    for gram in (residual.gram(), residual.sampled_gram()):
        np.testing.assert_allclose(gram, left @ left.T, atol=1e-4 * gram.max())


@pytest.mark.parametrize("order", [3, 4, 5])
def test_the_variance_of_the_trace_is_that_under_unit_noise(order):
    """The trace is linear, so its variance is the sum of its squares over a basis."""
    basis = np.eye(3**order).reshape(-1, 1, *(3,) * order)
    tensors = [SymmetricTensor.mean_of("T", each) for each in basis]
    squares = sum((each.scale * Unfolding(each).trace[0]) ** 2 for each in tensors)
    np.testing.assert_allclose(Unfolding(tensors[0]).trace[1], squares, rtol=1e-6)


def test_powers_are_those_of_the_orthonormal_coordinates(rng):
    signal, spikes = planted_tensor(19, 3, [30, -20], cosine=0.5)
    noise = symmetrised(rng.standard_normal(signal.shape))
    tensor = SymmetricTensor.mean_of("T", (signal + noise)[None])
    i, j, k = np.indices(noise.shape)
    orderings = np.array([6, 3, 0, 1])[(i == j).astype(int) + (j == k) + (i == k)]
    found = tensor.powers(np.array([30, -20]) / tensor.scale, spikes.T)
    expected = (noise**2).sum() / tensor.scale**2, (orderings * noise**4).sum() / tensor.scale**4
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def coefficients(stack, threads=1):
    tensor = SymmetricTensor.mean_of("T", stack, threads)
    return tensor.scale * tensor.coefficients.astype(float)


@pytest.mark.parametrize("shape", [(21,) * 3, (10,) * 4])
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray])
def test_blocks_threads_and_symmetry_change_nothing(rng, monkeypatch, shape, layout):
    dense = rng.standard_normal((1, *shape))
    copied = symmetrised(dense[0])[None]
    assert SymmetricTensor.mean_of("T", copied).exactly_symmetric
    expected = [coefficients(layout(each)) for each in (dense, copied)]
    np.testing.assert_allclose(*expected, atol=1e-6)
    for name, size in (("_COPIED", 2000), ("_IN_PLACE", 3000), ("_PER_THREAD", 100)):
        monkeypatch.setattr(symmetric, name, size)
    for each, whole in zip((dense, copied), expected, strict=True):
        np.testing.assert_array_equal(coefficients(layout(each), threads=3), whole)


@pytest.mark.parametrize(
    "entries", [[(3, 17, 9)], [(3, 17, 9), (17, 3, 9)], [(3, 17, 9), (17, 9, 3), (9, 3, 17)]]
)
def test_a_few_asymmetric_entries_are_not_overlooked(rng, entries):
    """One entry; a pair that the swap leaves alone; and three that the rotation does."""
    dense = symmetrised(rng.standard_normal((40,) * 3))
    dense[tuple(np.transpose(entries))] += 1e-3
    expected = coefficients(symmetrised(dense)[None])
    np.testing.assert_allclose(coefficients(dense[None]), expected, atol=1e-5)


@pytest.mark.parametrize("count", [1, 10])
def test_the_gpu_path_gives_the_cpu_fit(gpu, monkeypatch, rng, count):
    signal, _ = planted_tensor(12, 3, [300, 250, 200], cosine=0.5)
    sizes = np.linspace(1, 3, count)[:, None, None, None]  # so that observations are held out
    stack = signal + sizes * rng.standard_normal((count, *signal.shape))
    expected = ms.fit(stack, device="cpu")
    if count == 1:  # half of so small a stack stays on the CPU
        monkeypatch.delattr(symmetric.fibres, "gather")
    fit = ms.fit(stack, device="gpu")
    assert fit.device != "cpu"
    assert fit.floor_source == expected.floor_source == ("held out" if count > 1 else "residual")
    np.testing.assert_allclose(fit.spikes, expected.spikes, atol=1e-4)
