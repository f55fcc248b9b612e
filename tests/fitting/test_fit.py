"""The spikes and weights that a fit returns."""

import functools
import gc
import weakref

import numpy as np
import pytest
from fitting.tensors import planted_tensor, symmetrised
from helpers import ROOT
from threadpoolctl import threadpool_info, threadpool_limits

import multispike as ms
from multispike.files import storage
from multispike.fitting import head_start, search
from multispike.fitting.residual import Residual


def overlaps(fit, spikes):
    return np.abs(np.diag(fit.spikes.T @ spikes))


@pytest.mark.parametrize(("dimension", "order"), [(23, 3), (9, 4), (6, 5), (3, 3)])
@pytest.mark.parametrize(("scale", "orthogonal"), [(1e-200, False), (1, True), (1e200, False)])
def test_an_exact_tensor_is_recovered_at_any_scale(device, dimension, order, scale, orthogonal):
    weights = scale * np.array([5, -3, 0.01])
    tensor, spikes = planted_tensor(dimension, order, weights)
    fit = ms.fit(tensor, rank=3, device=device, orthogonal=orthogonal)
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
@pytest.mark.parametrize("orthogonal", [False, True])
def test_surplus_spikes_stay_below_the_noise_floor(device, noise, orthogonal):
    tensor, spikes = planted_tensor(40, 3, [90, -60], noise)
    fit = ms.fit(tensor, rank=4, device=device, orthogonal=orthogonal)
    assert fit.converged
    assert fit.significant.tolist() == [True, True, False, False]
    assert (overlaps(fit, np.hstack([spikes, spikes]))[:2] > 0.98).all()
    assert np.allclose(fit.spikes.T @ fit.spikes, np.eye(4), atol=1e-12) == orthogonal


def test_orthogonal_weights_are_the_tensor_at_the_spikes():
    tensor, _ = planted_tensor(15, 3, [9, 7], noise=1)
    fit = ms.fit(tensor, rank=2, orthogonal=True)
    expected = np.einsum("ijk,ir,jr,kr->r", tensor, *[fit.spikes] * 3)
    np.testing.assert_allclose(fit.weights, expected, rtol=1e-5)


@pytest.mark.parametrize(("count", "order"), [(5, None), (8, 3)])
def test_a_stack_is_averaged(rng, count, order):
    stack = planted_tensor(8, 3, [20, 10])[0] + rng.standard_normal((count, 8, 8, 8))
    expected = ms.fit(stack.mean(axis=0), rank=2).weights
    np.testing.assert_allclose(ms.fit(stack, rank=2, order=order).weights, expected, rtol=1e-5)


@pytest.mark.parametrize("orthogonal", [False, True])
def test_running_out_of_iterations_is_reported(rng, orthogonal):
    fit = ms.fit(rng.standard_normal((30, 30, 30)), 3, max_iterations=2, orthogonal=orthogonal)
    assert not fit.converged
    assert "NOT converged" in fit.summary()


@pytest.mark.parametrize(
    ("dimension", "order", "cosine", "weights"),
    [
        (30, 3, 0.5, [300, 250, 200]),
        (30, 3, 0.9, [3000, 2500, 2000, 1500]),
        (12, 4, 0.9, [3000, -2500, 2000]),
    ],
)
def test_correlated_spikes_reach_the_least_squares_fit(
    rng, device, dimension, order, cosine, weights
):
    signal, spikes = planted_tensor(dimension, order, weights, cosine=cosine)
    tensor = signal + rng.standard_normal(signal.shape)
    fit = ms.fit(tensor, device=device)
    assert fit.significant.tolist() == [True] * len(weights)
    assert (overlaps(fit, spikes) > 0.999).all()
    np.testing.assert_allclose(fit.weights, weights, rtol=0.1)
    left = symmetrised(tensor - fit.reconstruct())
    assert np.linalg.norm(left) < np.linalg.norm(symmetrised(tensor - signal))
    for spike in fit.spikes.T:  # at the true spikes this slope would be about √(N/p)
        assert np.linalg.norm(functools.reduce(np.dot, [spike] * (order - 1), left)) < 0.05


def test_exact_correlated_spikes_come_out_to_rounding():
    tensor, _ = planted_tensor(20, 3, [4, -3, 2, 1], cosine=0.9)
    fit = ms.fit(tensor)
    assert fit.converged
    np.testing.assert_allclose(fit.weights, [4, 3, 2, 1], rtol=1e-3)
    np.testing.assert_allclose(fit.reconstruct(), tensor, atol=1e-6)


@pytest.mark.parametrize(("dimension", "cosine"), [(4, 0.3), (20, 0)])
def test_as_many_spikes_as_dimensions_are_found(dimension, cosine):
    for seed in range(10):
        signs = np.random.default_rng(seed).choice([-1, 1], dimension)
        tensor, _ = planted_tensor(dimension, 3, signs, seed=seed, cosine=cosine)
        assert ms.fit(tensor, seed=seed).significant.sum() == dimension


def test_equal_diagonal_spikes_are_found_from_any_seed():
    """Their trace is a saddle point."""
    tensor = np.zeros((20,) * 3)
    np.fill_diagonal(tensor, 1)
    assert {ms.fit(tensor, seed=seed).significant.sum() for seed in range(20)} == {20}


def test_surplus_spikes_leave_the_real_ones_alone():
    for seed in range(5):
        tensor, _ = planted_tensor(10, 3, [60], noise=1, seed=seed)
        assert ms.fit(tensor, 4).weights[0] == pytest.approx(ms.fit(tensor).weights[0], abs=0.01)


@pytest.mark.parametrize("diagonal", [[6, 5, 4, 3, 2, 1], [1] * 6, [1] * 12, [1] * 40])
@pytest.mark.parametrize("orthogonal", [False, True])
def test_a_small_rank_does_not_turn_spikes_into_noise(diagonal, orthogonal):
    tensor = np.zeros((len(diagonal),) * 3)
    np.fill_diagonal(tensor, diagonal)
    fit = ms.fit(tensor, 3, orthogonal=orthogonal)
    np.testing.assert_allclose(fit.weights, diagonal[:3], rtol=1e-5)
    assert fit.significant.all()
    assert fit.omitted == len(diagonal) - 3
    assert f"at least {len(diagonal)} spikes" in fit.summary()


def test_a_search_that_was_stopped_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(search, "_BEYOND", 1)
    monkeypatch.setattr(search, "_AT_LEAST", 1)
    assert "stopped at 2" in ms.fit(planted_tensor(30, 3, [90, 80, 70], noise=1)[0], 1).doubt


def test_a_small_rank_does_not_merge_correlated_spikes():
    fit = ms.fit(planted_tensor(30, 3, [300, 250, 200], noise=1, cosine=0.5)[0], 1)
    assert fit.weights == pytest.approx([300], abs=6)
    assert fit.noise == pytest.approx(1, abs=0.05)


def test_a_spike_that_the_trace_misses_is_found(rng):
    """Spikes at 120° cancel in the trace, and these are too weak for random starts."""
    plane = ms.sample_stiefel(100, 2, seed=rng) / 10
    spikes = plane @ np.array([[1, -0.5, -0.5], [0, 0.75**0.5, -(0.75**0.5)]])
    tensor = 30 * np.einsum("ir,jr,kr->ijk", *[spikes] * 3) + rng.standard_normal((100,) * 3)
    assert np.linalg.norm(ms.fit(tensor).spikes[:, 0] @ plane) > 0.9


@pytest.mark.parametrize("options", [{}, {"rank": 1}, {"rank": 4}, {"orthogonal": True}])
@pytest.mark.parametrize(("dimension", "order"), [(15, 3), (8, 4)])
def test_the_residual_and_asymmetry_are_those_of_the_dense_tensor(dimension, order, options):
    tensor, _ = planted_tensor(dimension, order, [40, -30], noise=1)
    fit, symmetric = ms.fit(tensor, **options), symmetrised(tensor)
    missed, norm = np.linalg.norm(symmetric - fit.reconstruct()), np.linalg.norm
    assert fit.residual == pytest.approx(missed / norm(symmetric))
    assert fit.asymmetry == pytest.approx(norm(tensor - symmetric) / norm(tensor))


def test_one_thread_binds_blas_too():
    def note(*_):
        seen.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    seen = set()
    with threadpool_limits(2):
        ms.fit(planted_tensor(10, 3, [50])[0], threads=1, progress=note)
        assert seen == {1}
        note()
    assert seen == {1, 2}


def test_the_packed_tensor_is_freed_without_the_garbage_collector(monkeypatch):
    def noting(*arguments, load=Residual.of):
        packed.append(weakref.ref((whole := load(*arguments)).tensor))
        return whole

    packed = []
    monkeypatch.setattr(Residual, "of", noting)
    gc.disable()
    try:
        ms.fit(planted_tensor(10, 3, [50], noise=1)[0])
        assert packed[0]() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("cosine", "weights"),
    [(0, [200, 150, 18]), (0.9, [900, 800, 700]), (0.97, [150, 100]), (0.5, [1e6, 90, 80])],
)
def test_the_shortcuts_for_large_tensors_change_no_result(monkeypatch, cosine, weights):
    tensor, _ = planted_tensor(64, 3, weights, noise=1, cosine=cosine)
    monkeypatch.setattr(search, "_LARGE", 0)
    quick = ms.fit(tensor)
    monkeypatch.undo()
    monkeypatch.setattr(head_start, "_SMALLEST", 65)
    plain = ms.fit(tensor)
    assert quick.verdicts.tolist() == plain.verdicts.tolist()
    np.testing.assert_allclose(quick.spikes, plain.spikes, atol=0.005)


def test_strong_spikes_of_a_large_tensor_take_few_passes(monkeypatch):
    def counted(self, rows, contract=Residual.contract):
        passes.append(len(rows))
        return contract(self, rows)

    passes = []
    monkeypatch.setattr(Residual, "contract", counted)
    ms.fit(planted_tensor(64, 3, [900, 800, 700], noise=1, cosine=0.9)[0], 3)
    assert len(passes) < 15  # one at a time, about fifty


@pytest.mark.parametrize(
    "tensor",
    [
        np.ones((1, 1, 1)),
        planted_tensor(9, 3, [50, 40], 1)[0],
        [planted_tensor(5, 3, [0], 1, seed)[0] + 1 for seed in range(10)],
    ],
)
def test_a_fit_comes_back_whole(tmp_path, tensor):
    fit = ms.fit(tensor)
    fit.save(tmp_path / "fit.npz")
    loaded = ms.load(tmp_path / "fit.npz")
    np.testing.assert_equal(vars(loaded) | {"provenance": {}}, vars(fit))
    assert loaded.reconstruct().shape == np.shape(tensor)[-3:]


def test_a_file_of_format_version_1_means_what_it_meant(tmp_path):
    old = ms.load(ROOT / "tests/files/data/fit_v1.npz")
    old.save(tmp_path / "again.npz")
    for fit in (old, ms.load(tmp_path / "again.npz")):
        assert fit.orthogonal
        assert fit.significant.tolist() == [True]
        assert fit.noise_floor == pytest.approx(8e-5)
        assert (fit.noise, fit.asymmetry, fit.provenance["multispike"]) == (None, None, "0.1.0")
        assert "not checked" in fit.summary()
        np.testing.assert_allclose(fit.reconstruct(), np.ones((4, 4, 4)))


@pytest.mark.parametrize(
    ("name", "verdicts"), [("fit_v2", ["significant", "noise"]), ("fit_v2_doubted", ["unknown"])]
)
def test_a_file_of_format_version_2_opens_whole(name, verdicts):
    path = ROOT / f"tests/files/data/{name}.npz"
    fit, (_, saved) = ms.load(path), storage.read(path)
    np.testing.assert_equal({field: getattr(fit, field) for field in saved}, saved)
    assert fit.verdicts.tolist() == verdicts
    assert fit.standard_errors is None
