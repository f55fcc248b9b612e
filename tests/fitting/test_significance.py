"""When a fit calls a spike significant, noise, or not known."""

import numpy as np
import pytest
from fitting.tensors import at_most, moment, planted_tensor, symmetrised
from scipy import stats

import multispike as ms
from multispike.fitting.floors import gaussian_peak


def third_moment(rng, size):
    return moment(rng.standard_normal((100, size))) * 4


def feature_scales(rng, size):
    return rng.standard_normal((size,) * 3) * moment(np.linspace(0.5, 2, size)[None]) / 2


def heavy_tails(rng, size):
    return rng.standard_t(3, (size,) * 3) / 2


@pytest.mark.parametrize(("dimension", "order"), [(3, 3), (6, 3), (20, 3), (8, 4), (4, 5)])
def test_gaussian_noise_has_no_spike(rng, dimension, order):
    fits = [ms.fit(rng.standard_normal((dimension,) * order), order=order) for _ in range(40)]
    assert at_most(sum(fit.significant.any() for fit in fits), 40, 0.02)
    if dimension > 3:
        assert at_most(sum("no spike was found" not in fit.summary() for fit in fits), 40, 0.03)


@pytest.mark.parametrize(("dimension", "order"), [(10, 3), (50, 3), (14, 4)])
def test_the_floor_is_just_above_the_noise(rng, dimension, order):
    fit = ms.fit(rng.standard_normal((dimension,) * order), rank=2)
    assert fit.verdicts.tolist() == ["noise", "noise"]
    assert fit.noise_floor < 1.6 * abs(fit.weights[0])


def test_the_floor_has_the_right_limits():
    assert gaussian_peak(1, 3) == pytest.approx(stats.norm.isf(0.005))
    assert gaussian_peak(1, 3, 5) == pytest.approx(stats.t.isf(0.005, 5))
    for size in (300, 1200, 1300, 10**4):  # 1.657√N is the ground state
        assert 1.657 < gaussian_peak(size, 3, size**3 / 6) / size**0.5 < 1.85


@pytest.mark.parametrize(("dimension", "order"), [(30, 3), (14, 4)])
def test_a_spike_above_the_floor_is_significant(dimension, order):
    tensors = (planted_tensor(dimension, order, [17], 1, seed)[0] for seed in range(40))
    assert at_most(sum(ms.fit(each).significant.sum() != 1 for each in tensors), 40, 0.05)


@pytest.mark.parametrize("draw", [third_moment, feature_scales, heavy_tails])
def test_other_noise_is_not_judged_until_null_tensors_are_given(rng, draw):
    for _ in range(2):
        fit = ms.fit(draw(rng, 20), 1)
        assert fit.verdicts.tolist() == ["unknown"]
        assert not fit.significant.any()
        assert "null=" in fit.summary()
        assert "within the noise" not in fit.summary()
    null, (signal, spike) = [draw(rng, 20) for _ in range(10)], planted_tensor(20, 3, [100])
    assert ms.fit(draw(rng, 20), null=null).rank == 0
    fit = ms.fit(signal + draw(rng, 20), 2, null=null)
    assert fit.verdicts.tolist() == ["significant", "noise"]
    assert fit.spikes[:, 0] @ spike > 0.95


def stretched(rng, matrix):
    noise = rng.standard_normal((len(matrix),) * 3)
    return symmetrised(np.einsum("abc,ai,bj,ck", noise, *[matrix] * 3, optimize=True))


def with_a_trace(rng):
    term = 0.6 * np.multiply.outer(rng.standard_normal(30), np.eye(30))
    return symmetrised(rng.standard_normal((30,) * 3) + term)


def larger_along_a_spike(rng):
    signal, spike = planted_tensor(30, 3, [500])
    return signal + stretched(rng, np.eye(30) + 0.35 * spike @ spike.T)


def rotated(rng, scales):
    return stretched(rng, scales[:, None] * np.linalg.qr(rng.standard_normal((len(scales),) * 2)).Q)


@pytest.mark.parametrize(
    ("draw", "reason"),
    [
        (lambda rng: stretched(rng, np.diag([1.3] + 29 * [1])), "from feature to feature"),
        (lambda rng: rng.laplace(size=(30,) * 3) * (rng.random((30,) * 3) < 0.5), "heavy tails"),
        (larger_along_a_spike, "along the spikes"),
        (lambda rng: planted_tensor(7, 3, [8.5, 8, 8, 7.5], noise=1)[0], "without a gap"),
        (with_a_trace, "where indices repeat"),
        (lambda rng: rotated(rng, np.array(2 * [0.3] + 78 * [1])), "some directions"),
        (lambda rng: rotated(rng, np.array([1.2] + 79 * [1])), "some directions"),
    ],
)
def test_each_check_names_its_reason(rng, draw, reason):
    fit = ms.fit(draw(rng))
    assert reason in fit.doubt
    assert "no spike was found" not in fit.summary()


def test_small_moments_seldom_give_spikes(rng):
    alarms = sum(ms.fit(third_moment(rng, 7)).significant.any() for _ in range(120))
    assert at_most(alarms, 120, 0.04)


def test_only_a_symmetric_tensor_is_suspected_of_being_a_moment():
    tensors = [planted_tensor(6, 3, [5.5], noise=1, seed=seed)[0] for seed in range(30)]
    plain = sum(ms.fit(each).significant.any() for each in tensors)
    assert plain > sum(ms.fit(symmetrised(each)).significant.any() for each in tensors) > 5


def test_noise_that_is_doubted_returns_next_to_no_spikes(rng):
    noise = moment(rng.standard_normal((160, 36)))
    assert (fit := ms.fit(noise)).doubt
    assert fit.rank < 3
    assert ms.fit(noise + planted_tensor(36, 3, [20, 15])[0]).rank == 2


@pytest.mark.parametrize("sensor_noise", [0, 1])
def test_sampling_noise_beside_strong_spikes_adds_no_significant_spike(rng, sensor_noise):
    for _ in range(4):
        sources = rng.exponential(size=(20_000, 3)) @ (1 + rng.standard_normal((3, 7)))
        data = sources + sensor_noise * rng.standard_normal(sources.shape)
        fit = ms.fit(moment(data - data.mean(0)))
        assert fit.significant.sum() <= 3
        assert fit.rank == 3 or sensor_noise


def test_the_smallest_tensors_never_hide_spikes_without_a_doubt(rng):
    fits = [ms.fit(moment(rng.standard_normal((3, 3)))) for _ in range(20)]
    assert all(fit.doubt or fit.residual < 1e-4 for fit in fits)
    fit = ms.fit(planted_tensor(3, 3, [50], noise=1)[0])
    assert fit.verdicts.tolist() == ["significant"]
    assert "There may be more" in fit.summary()


def test_null_tensors_do_not_hide_a_weak_spike_behind_a_strong_one(rng):
    signal, spikes = planted_tensor(12, 3, [1000, 25])

    def noise():
        along = 50 * rng.standard_normal() * moment(spikes.T[:1])
        return rng.standard_normal(signal.shape) + along

    assert ms.fit(signal + noise(), null=[noise() for _ in range(10)]).significant.sum() == 2


def test_a_given_noise_sets_the_floor_for_one_observation(rng):
    stack = planted_tensor(12, 3, [10])[0] + rng.standard_normal((16, 12, 12, 12))
    assert ms.fit(stack).noise == pytest.approx(1, abs=0.15)
    assert ms.fit(stack, noise=1).noise_floor == pytest.approx(gaussian_peak(12, 3) / 4)
    assert ms.fit(stack, 1, noise=1).verdicts.tolist() == ["significant"]
    assert ms.fit(stack, 1, noise=10).verdicts.tolist() == ["noise"]


def test_a_noise_that_is_too_low_is_noticed_early(rng):
    found = []
    tensor, *null = rng.standard_normal((11, 60, 60, 60))
    for options in ({"noise": 0.4}, {"null": np.divide(null, 5)}):
        fit = ms.fit(tensor, **options, progress=lambda done, _: found.append(done))
        assert "Check its scale" in fit.doubt
    assert max(found) < 20


def test_an_orthogonal_fit_of_correlated_spikes_is_not_judged():
    fit = ms.fit(planted_tensor(30, 3, [300, 250, 200], 1, cosine=0.5)[0], 3, orthogonal=True)
    assert not fit.significant.any()
    assert "not orthogonal" in fit.doubt


def test_asymmetry_is_reported_and_only_its_excess_casts_doubt(rng):
    tensor, spikes = planted_tensor(20, 3, [50, 40, 30], noise=1)
    assert ms.fit(tensor).significant.all()
    assert "far from symmetric" in ms.fit(tensor).summary()
    assert "symmetric" not in ms.fit(symmetrised(tensor)).summary()
    fit = ms.fit(tensor + 200 * np.einsum("i,j,k", *spikes.T))
    assert "general CP" in fit.doubt


def test_a_term_that_is_no_spike_is_not_judged(rng):
    a, b = ms.sample_stiefel(20, 2, seed=rng).T
    fit = ms.fit(symmetrised(10 * np.einsum("i,j,k", a, a, b) + rng.standard_normal((20,) * 3)))
    assert "cancel" in fit.doubt
    assert np.abs(fit.weights).max() < 10 * 20**1.5


def test_a_tensor_too_small_to_judge_still_gets_its_least_squares_fit():
    fit = ms.fit(planted_tensor(2, 3, [2, 1], cosine=0.5)[0], 2)
    np.testing.assert_allclose(fit.weights, [2, 1], rtol=1e-4)
    assert fit.verdicts.tolist() == ["unknown", "unknown"]
