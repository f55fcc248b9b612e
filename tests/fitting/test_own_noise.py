"""Verdicts and standard errors from a stack's scatter, or from null tensors."""

import tracemalloc

import numpy as np
import pytest
from fitting.tensors import at_most, moment, planted_tensor

import multispike as ms
from multispike.fitting.refinement import influence, refine
from multispike.fitting.replicates import Replicates
from multispike.fitting.residual import Residual
from multispike.tensors import symmetric


def fourth_cumulant(samples):
    pairs = (samples[:, :, None] * samples[:, None]).reshape(len(samples), -1)
    gaussian = np.multiply.outer(*[samples.T @ samples / len(samples)] * 2)
    fourth = (pairs.T @ pairs / len(samples)).reshape(gaussian.shape)
    return fourth - gaussian - gaussian.swapaxes(1, 2) - gaussian.swapaxes(1, 3)


def uneven(rng, count, size):
    return np.array([moment(rng.standard_normal((10, size))) for _ in range(count)])


@pytest.mark.parametrize(("sensors", "blocks"), [(8, 40), (8, 10), (20, 47)])
def test_three_sources_on_noiseless_sensors_give_three_spikes(rng, sensors, blocks):
    mixing = 1 + rng.standard_normal((3, sensors))
    data = (rng.exponential(size=(40_000, 3)) - 1) @ mixing
    stack = np.array([moment(block) for block in np.array_split(data, blocks)])
    fit = ms.fit(stack)
    assert (fit.verdicts.tolist(), fit.doubt) == (["significant"] * 3, "")
    truth = np.sort(2 * np.linalg.norm(mixing, axis=1) ** 3)[::-1]
    assert (np.abs(fit.weights - truth) < 4 * fit.standard_errors).all()
    # The spikes use all the data, and no given rank changes them.
    np.testing.assert_allclose(fit.weights, ms.fit(stack.mean(0)).weights[:3], rtol=1e-3)
    cut = ms.fit(stack, 2)
    assert cut.omitted == 1
    np.testing.assert_allclose(cut.standard_errors, fit.standard_errors[:2], rtol=1e-3)
    assert ms.fit(stack, 5).significant.sum() == 3


@pytest.mark.parametrize("orthogonal", [False, True])
@pytest.mark.parametrize("route", ["held out", "null"])
def test_a_loud_source_hides_no_other(rng, route, orthogonal):
    size = 40_000
    loud, gaussian = rng.lognormal(size=size), rng.standard_normal(size)
    sources = np.column_stack([loud, rng.laplace(size=size), rng.random((size, 3)), gaussian])
    white = np.linalg.svd(sources - sources.mean(0), full_matrices=False).U * size**0.5
    stack = np.array([fourth_cumulant(block) for block in np.split(white, 40)])
    null = [np.tensordot(rng.permutation([1, -1] * 20), stack, 1) / 40 for _ in range(20)]
    fit = ms.fit(stack, null=null if route == "null" else None, orthogonal=orthogonal)
    found = np.abs(np.corrcoef(sources.T, (white @ fit.spikes).T)[:6, 6:]).max(axis=1) > 0.95
    assert fit.floor_source == route
    assert fit.significant.all()
    assert found.tolist()[1:] == [True, True, True, True, False]
    assert found[0] or "within its own noise" in fit.doubt


def test_a_heavy_spike_that_is_lost_in_its_own_noise_raises_a_doubt(rng):
    quiet, spikes = planted_tensor(6, 3, [0, 5])
    sizes = 50 + 300 * np.resize([1, -1], 20)
    stack = quiet + np.multiply.outer(sizes, moment(spikes.T[:1]))
    stack += rng.standard_normal(stack.shape)
    fit = ms.fit(stack)
    assert fit.weights == pytest.approx([5], abs=1)
    assert "rank=2" in fit.doubt
    assert ms.fit(stack, 2).verdicts.tolist() == ["unknown", "significant"]


@pytest.mark.parametrize("law", ["moments", "scales"])
def test_a_stack_of_small_moments_or_uneven_features_seldom_gives_spikes(rng, law):
    scales = moment(np.linspace(0.7, 1.4, 14)[None])
    stacks = (
        uneven(rng, 10, 5) if law == "moments" else scales * rng.standard_normal((10, 14, 14, 14))
        for _ in range(20)
    )
    fits = [ms.fit(stack) for stack in stacks]
    assert {fit.floor_source for fit in fits} == {"held out"}
    assert at_most(sum(fit.rank > 0 or fit.doubt != "" for fit in fits), 20, 0.03)


def test_holding_out_costs_no_power_in_gaussian_noise(rng):
    signal, _ = planted_tensor(8, 3, [2.3 * 8**0.5])
    stacks = signal + 10**0.5 * rng.standard_normal((24, 10, 8, 8, 8))
    stacked, averaged = ([ms.fit(x).significant.any() for x in y] for y in (stacks, stacks.mean(1)))
    assert sum(stacked) >= sum(averaged) > 12


def test_one_loud_direction_among_many_is_not_taken_for_a_spike(rng):
    """Too little of this noise is uneven for a test of sphericity to see."""
    stack = 10**0.5 * rng.standard_normal((10, 40, 40, 40))
    stack += np.multiply.outer(np.resize([0, 2], 10), planted_tensor(40, 3, [15])[0])
    assert Replicates.of_stack(stack, Residual.of("T", stack, "cpu", 1)).look_even()
    assert ms.fit(stack).floor_source == "held out"


def test_standard_errors_match_the_scatter_of_close_spikes_weights(rng):
    signal, _ = planted_tensor(5, 3, [300, 200], cosine=0.85)
    fits = [ms.fit(signal + uneven(rng, 12, 5), 2) for _ in range(30)]
    scores = [(fit.weights - [300, 200]) / fit.standard_errors for fit in fits]
    assert 0.7 < np.sqrt(np.mean(np.square(scores))) < 1.6


@pytest.mark.parametrize("order", [3, 4])
def test_influence_is_the_derivative_of_the_fitted_weights(rng, order):
    signal, spikes = planted_tensor(6, order, [300, 200, 100], cosine=0.7)
    change, rows = planted_tensor(6, order, [1, -0.5, 0.5], seed=1)[0], spikes.T
    images = [change for _ in rows]
    for _ in range(order - 1):
        images = [image @ row for image, row in zip(images, rows, strict=True)]
    whole = Residual.of("T", (signal + change)[None], "cpu", 1)
    expected = whole.tensor.scale * refine(whole, rows, 50).weights - [300, 200, 100]
    np.testing.assert_allclose(np.tensordot(influence(rows, order), images), expected, atol=0.005)


def test_four_spikes_in_three_dimensions_have_no_determined_weight(rng):
    rows = rng.standard_normal((4, 3)) @ rng.standard_normal((3, 7))
    assert not influence(rows / np.linalg.norm(rows, axis=1, keepdims=True), 3).any()


@pytest.mark.parametrize("own", [0, 0.3])
def test_noise_that_all_observations_share_is_not_taken_for_spikes(rng, own):
    tensor, _ = planted_tensor(12, 3, [40], noise=1)
    fit = ms.fit(tensor + own * rng.standard_normal((10, 12, 12, 12)))
    assert (fit.verdicts.tolist(), fit.floor_source) == (["significant"], "residual")


def test_correlated_spikes_in_uneven_noise_are_not_called_orthogonal(rng):
    fit = ms.fit(
        planted_tensor(8, 3, [90, 70], cosine=0.6)[0] + uneven(rng, 10, 8), orthogonal=True
    )
    assert fit.rank
    assert not fit.significant.any()
    assert "not orthogonal" in fit.doubt


def test_fewer_than_ten_observations_give_no_standard_errors(rng):
    assert ms.fit(1 + uneven(rng, 9, 4)).standard_errors is None


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_scale_and_observations_of_zero_change_nothing(rng, scale):
    stack = planted_tensor(4, 3, [30])[0] + uneven(rng, 30, 4)
    stack[3] = 0
    fit, scaled = ms.fit(stack), ms.fit(scale * stack)
    assert fit.significant.tolist() == scaled.significant.tolist() == [True]
    np.testing.assert_allclose(scaled.standard_errors / scale, fit.standard_errors, rtol=1e-3)


def test_a_stack_in_a_file_is_never_in_memory(tmp_path, rng, monkeypatch):
    stack = (1 + rng.standard_normal((3000, 8, 8, 8))).astype(np.float32)
    np.save(tmp_path / "stack.npy", stack)
    monkeypatch.setattr(symmetric, "_COPIED", 200)
    expected = ms.fit(stack)
    tracemalloc.start()
    fit = ms.fit(ms.open_tensor(tmp_path / "stack.npy"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < stack.nbytes / 5
    np.testing.assert_array_equal(fit.standard_errors, expected.standard_errors)
