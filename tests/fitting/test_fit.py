import numpy as np
import pytest
from helpers import planted_tensor

import multispike as ms


def overlaps(fit, spikes):
    return np.abs(np.diag(fit.spikes.T @ spikes))


@pytest.mark.parametrize(("dimension", "order"), [(23, 3), (9, 4), (6, 5), (3, 3)])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_an_exact_tensor_is_recovered_at_any_scale(device, dimension, order, scale):
    weights = scale * np.array([5, -3, 0.01])
    tensor, spikes = planted_tensor(dimension, order, weights)
    fit = ms.fit(tensor, rank=3, device=device)
    assert fit.converged
    assert fit.significant.all()
    assert fit.residual < 1e-5
    np.testing.assert_allclose(overlaps(fit, spikes), 1, atol=1e-6)
    signs = np.sign(np.diag(fit.spikes.T @ spikes)) ** order
    np.testing.assert_allclose(signs * fit.weights, weights, atol=1e-5 * scale)


def test_equal_weights_are_separated():
    tensor, spikes = planted_tensor(20, 4, [2, -2, 2, 2])
    found = np.abs(ms.fit(tensor, rank=4).spikes.T @ spikes)
    np.testing.assert_allclose(found.max(axis=0), 1, atol=1e-6)


@pytest.mark.parametrize("noise", [0, 1])
def test_surplus_spikes_stay_below_the_noise_floor(device, noise):
    tensor, spikes = planted_tensor(40, 3, [90, -60], noise)
    fit = ms.fit(tensor, rank=4, device=device)
    assert fit.converged
    assert fit.significant.tolist() == [True, True, False, False]
    assert (overlaps(fit, np.hstack([spikes, spikes]))[:2] > 0.98).all()
    np.testing.assert_allclose(fit.spikes.T @ fit.spikes, np.eye(4), atol=1e-12)


@pytest.mark.parametrize(("dimension", "order"), [(10, 3), (50, 3), (14, 4)])
def test_pure_noise_has_no_significant_spike(rng, dimension, order):
    for _ in range(5):
        fit = ms.fit(rng.standard_normal((dimension,) * order), rank=2)
        assert not fit.significant.any()
        assert fit.noise_floor < 2 * abs(fit.weights[0])


def test_weights_are_the_tensor_at_the_spikes():
    tensor, _ = planted_tensor(15, 3, [9, 7], noise=1)
    fit = ms.fit(tensor, rank=2)
    expected = np.einsum("ijk,ir,jr,kr->r", tensor, *[fit.spikes] * 3)
    np.testing.assert_allclose(fit.weights, expected, rtol=1e-5)


@pytest.mark.parametrize(("count", "order"), [(5, None), (8, 3)])
def test_a_stack_is_averaged(rng, count, order):
    stack = planted_tensor(8, 3, [20, 10])[0] + rng.standard_normal((count, 8, 8, 8))
    expected = ms.fit(stack.mean(axis=0), rank=2).weights
    np.testing.assert_allclose(ms.fit(stack, rank=2, order=order).weights, expected, rtol=1e-5)


def test_running_out_of_iterations_is_reported(rng):
    fit = ms.fit(rng.standard_normal((30, 30, 30)), rank=3, max_iterations=2)
    assert not fit.converged
    assert "NOT converged" in fit.summary()


@pytest.mark.parametrize(
    ("tensor", "rank", "message"),
    [
        (np.ones((4, 4)), 1, "eigendecomposition"),
        (np.ones((4, 5, 6)), 1, r"shape \(4, 5, 6\)"),
        (np.ones((4, 4, 4)), 5, "rank 5 exceeds"),
        (np.ones((4, 4, 4)), 0, "rank must be at least 1"),
        (np.zeros((4, 4, 4)), 1, "is zero"),
        (np.full((4, 4, 4), np.nan), 1, "NaN"),
        (np.ones((4, 4, 4), complex), 1, "real numbers"),
    ],
)
def test_bad_tensors_are_refused(tensor, rank, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ms.fit(tensor, rank=rank)


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
@pytest.mark.parametrize("layout", [np.float32, np.asfortranarray, lambda each: each.astype(">i2")])
def test_files_are_memory_mapped(tmp_path, rng, save, layout):
    tensor, path = layout(9 * rng.standard_normal((5, 5, 5))), tmp_path / "tensor"
    with path.open("wb") as file:
        save(file, tensor)
    opened = ms.open_tensor(path)
    assert isinstance(opened, np.memmap)
    np.testing.assert_array_equal(opened, tensor)
    path.with_name("cut").write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match="truncated"):
        ms.open_tensor(path.with_name("cut"))


def test_an_archive_of_several_arrays_needs_a_key(tmp_path):
    np.savez(tmp_path / "both.npz", tensor=np.ones((2, 2, 2)), labels=np.array([{}]))
    assert ms.open_tensor(tmp_path / "both.npz", "tensor").shape == (2, 2, 2)
    for key, message in ((None, "tensor, labels"), ("tenser", "'tensor'"), ("labels", "numbers")):
        with pytest.raises(ValueError, match=message):
            ms.open_tensor(tmp_path / "both.npz", key)
