"""Weights and overlapping spikes, against the dense reference."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import assert_follows_the_reference, own_arrays
from scipy import stats

import multispike as ms
from multispike.model import reference
from multispike.model.objective import Objective

TIMES = np.linspace(0, 3, 7)
OVERLAPS = [[1, 0.4, -0.2], [0.4, 1, 0.1], [-0.2, 0.1, 1]]
IN_A_PLANE = [[1, -0.5, -0.5], [-0.5, 1, -0.5], [-0.5, -0.5, 1]]
VARIANTS = [
    {"weights": (0.7,)},
    {"weights": (1, 1, 0.5, 0, 2)},
    {"spike_overlaps": OVERLAPS},
    {"weights": (1, 0.5), "spike_overlaps": IN_A_PLANE},
]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(("dimension", "order"), [(15, 2), (13, 3), (6, 4)])
def test_path_matches_the_plain_implementation(device, dimension, order, variant):
    model = ms.Model(dimension, order, (1.5, 1, 0.8), 20, **variant)
    assert_follows_the_reference(model, device, TIMES)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_seed_means_one_start_with_these_overlaps_under_every_noise(variant):
    model = ms.Model(1500, 3, (3, 2, 1), 100, **variant)
    spikes, start = ms.sample_start(model, seed=4)
    np.testing.assert_allclose(
        spikes.T @ spikes / 1500, variant.get("spike_overlaps", np.eye(3)), atol=1e-9
    )
    np.testing.assert_allclose(start.T @ start / 1500, np.eye(model.estimators), atol=1e-12)
    expected = spikes.T @ start / 1500
    for noise in ("lazy", "asymptotic", "none"):
        run = ms.simulate(model, seed=4, noise=noise, t_end=0)
        np.testing.assert_allclose(run.correlations[0], expected, atol=1e-12)
    chosen = ms.simulate(model, start_correlations=expected, t_end=0)
    np.testing.assert_allclose(chosen.correlations[0], expected, atol=1e-12)


def test_lazy_noise_has_the_law_of_dense_tensors():
    model = ms.Model(8, 3, (1, 0.6), 1, (1.5, 1, 0.4), [[1, 0.6], [0.6, 1]])
    dense = []
    for seed in range(250):
        tensor, spikes, start = own_arrays(model, seed).values()
        (end,) = reference.path(model, tensor, spikes, start, np.ones(1), tolerance=1e-3)
        dense.append((reference.risk(model, tensor, spikes, end) / 8, spikes[:, 1] @ end[:, 0] / 8))
    lazy = ms.ensemble(model, 250, noise="lazy", t_end=1, tolerance=1e-4, workers=1)
    assert stats.ks_2samp(dense, lazy[["risk", "m_1_0"]]).pvalue.min() > 1e-3


def test_overlapping_spikes_stay_cheap_through_long_waits_whichever_model_was_prepared():
    model = ms.Model(1e8, 4, (3, 2, 1), 1e26)
    objective = Objective.of(replace(model, spike_overlaps=0.9 * np.eye(3) + 0.1))
    for seed in range(6):
        problem = ms.prepare(model, seed=seed, noise="none", tolerance=1e-4)
        run = ms.solve(replace(problem, objective=objective))
        assert (run.outcome, run.evaluations < 5000) == ("recovered", True)


def test_spare_estimators_help_at_odd_order():
    """Without noise, one spike is found unless all k estimators start on its wrong side."""
    for count in (1, 3):
        model = ms.Model(1e6, 3, (1,), 1, weights=[1] * count)
        table = ms.ensemble(model, 30, noise="none", tolerance=1e-4)
        hopeful = table.filter(regex=r"start_\d").max(axis=1) > 0
        assert table.outcome.tolist() == np.where(hopeful, "recovered", "stuck").tolist()


def test_too_few_estimators_end_stuck_and_say_why():
    run = ms.simulate(ms.Model(1e4, 4, (3, 2, 1), 1e12, weights=(1,)))
    assert (run.outcome, run.stop, run.recovered) == ("stuck", "arrived", run.predicted)


def test_weights_that_were_not_given_follow_the_snrs():
    model = ms.Model(10, 3, (2, 1), "10 N^(p-2)")
    assert (model.weights, model.samples) == ((2, 1), 100)
    assert replace(model, snrs=(5,)).weights == (5,)
    assert replace(ms.Model(10, 3, (2, 1), 1, (2, 1)), snrs=(5,)).weights == (2, 1)
    assert model == ms.Model(10, 3, (2, 1), 100, (2, 1), np.eye(2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": ()}, "weights is empty"),
        ({"weights": [1] * 11}, "11 orthogonal estimators do not fit"),
        ({"spike_overlaps": 0.3}, "one row per spike"),
        ({"spike_overlaps": np.eye(2)}, "3 by 3"),
        ({"spike_overlaps": np.triu(OVERLAPS)}, "symmetric"),
        ({"spike_overlaps": 2 * np.eye(3)}, "ones on its diagonal"),
        ({"spike_overlaps": 1.6 * np.eye(3) - 0.6}, "eigenvalue -0.2"),
    ],
)
def test_bad_models(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ms.Model(10, 3, (3, 2, 1), 1, **change)


def test_arrays_that_contradict_the_overlaps_are_refused():
    model = ms.Model(10, 3, (3, 2, 1), 1, spike_overlaps=IN_A_PLANE)
    with pytest.raises(ValueError, match="differs from the model's spike_overlaps"):
        ms.simulate(model, spikes=ms.sample_stiefel(10, 3, seed=0))
    with pytest.raises(ValueError, match="same dependence"):
        ms.simulate(model, start_correlations=0.1 * np.eye(3))
