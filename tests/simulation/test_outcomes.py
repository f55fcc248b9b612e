"""What a default run concludes."""

import itertools

import numpy as np
import pytest
from helpers import FIGURE_1
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import multispike as ms
from multispike.methods import flow
from multispike.simulation.options import LOOSE
from multispike.simulation.outcomes import matching


def table_of(*model, seeds, **options):
    return ms.ensemble(ms.Model(*model), seeds, workers=1, **options)


@pytest.mark.parametrize(
    "model", [(1e6, 3, (2, 1), 1e8), (1e6, 3, (2, 1), 1e12), (1e6, 3, (10, 1), 1e6)]
)
def test_a_default_run_finds_what_a_long_one_does(model):
    default = table_of(*model, seeds=25, **LOOSE)
    long = table_of(*model, seeds=25, t_end=10 * model[3] ** 0.5, **LOOSE)
    assert default.all_found.tolist() == long.all_found.tolist()
    assert (default.end_time < long.end_time)[default.all_found].all()


def test_more_samples_lower_no_share():
    tables = [table_of(1e6, 3, (2, 1), each, seeds=60, **LOOSE) for each in (1e6, 1e8, 1e12, 1e30)]
    for event in ("first_found", "all_found", "as_predicted"):
        found = np.array([table[event] for table in tables], int)
        for fewer, more in itertools.pairwise(found):
            # McNemar's test, since a seed keeps its start.
            assert (fewer - more).sum() <= 3 * np.abs(fewer - more).sum() ** 0.5
    assert tables[-1].all_found.mean() > 0.8


@pytest.mark.parametrize("snrs", [(10, 0.3), (3, 2.9)])
def test_weak_and_close_spikes_of_order_two_get_their_time(snrs):
    table = table_of(1e6, 2, snrs, 100, seeds=8)
    assert set(zip(table.outcome, table.recovered, strict=True)) == {("recovered", "(0,0) (1,1)")}


@pytest.mark.parametrize(
    "model",
    [
        ms.Model(1000, 2, (2, 2, 2), 1e6),
        ms.Model(1000, 2, (3, 2, 2), 1e6),
        ms.Model(1000, 2, (3, 2, 1), 1e6, weights=(1, 1, 1)),
        ms.Model(1000, 2, (3, 2), 1e6, weights=(1, 1, 1)),
        ms.Model(1000, 2, (2, 2), 1e6, spike_overlaps=[[1, 0.5], [0.5, 1]]),
    ],
)
def test_with_ties_at_order_two_the_subspace_is_the_answer(model):
    run, (row,) = ms.simulate(model), ms.ensemble(model, 1).itertuples()
    assert run.outcome == row.outcome == "recovered"
    assert f"recovered {model.rank} of {model.rank} spikes" in run.summary()
    assert "subspace" in run.summary()
    assert (row.all_found, row.as_predicted, row.recovered_count) == (True, True, model.rank)
    assert 0 < row.hitting_time_1 < row.end_time


def test_a_subspace_below_the_spectral_threshold_is_not_recovered():
    assert ms.simulate(ms.Model(1e6, 2, (1, 1), 0.2)).outcome == "undecided"
    run = ms.simulate(ms.Model(1e6, 2, (3, 0.01), 100, weights=(1, 1)))
    assert (run.outcome, run.recovery.count) == ("undecided", 1)


@given(arrays(float, (3, 4), elements=st.floats(-1, 1)), st.floats(0.01, 0.99), st.integers(2, 3))
def test_recovered_pairs_are_a_matching(correlations, threshold, order):
    pairs = matching(order, correlations, threshold)
    assert len({i for i, _ in pairs}) == len({j for _, j in pairs}) == len(pairs)
    assert all(abs(correlations[pair]) >= threshold for pair in pairs)


def test_a_low_threshold_finds_no_more_spikes_than_there_are():
    run = ms.simulate(ms.Model(1000, 2, (2, 2), 1e6), threshold=0.5)
    assert (np.abs(run.correlations[-1]) > 0.5).all()
    assert len(run.recovered) == 2
    assert "recovered 2 of 2" in run.summary()


def test_the_wrong_side_of_a_spike_of_odd_order_is_no_arrival():
    model, options = ms.Model(10, 3, (3,), 100), {"seed": 2, "start_correlations": [[-0.95]]}
    run = ms.simulate(model, **options)
    assert (run.stop == "arrived") == (run.correlations[-1, 0, 0] > 0.9)
    assert run.hitting_times[0, 0] > 0
    assert ms.simulate(model, t_end=1e-3, **options).recovered == []


def test_a_correlation_that_falls_back_has_not_arrived():
    run = ms.simulate(ms.Model(1e9, 4, (1,), 0.1), start_correlations=[[0.99]])
    assert run.correlations[-1, 0, 0] < 0.5
    assert (run.outcome, run.recovered, run.hitting_times[0, 0]) == ("undecided", [], np.inf)


def test_a_pair_that_slips_slowly_has_not_arrived():
    """A minimum near the spike needs m^(2p−4)·(1 − m²) = 1/(pM), so M ≥ 2.309 at p = 10."""
    for samples, outcome in ((2, "undecided"), (3, "recovered")):
        run = ms.simulate(ms.Model(1e12, 10, (1,), samples), start_correlations=[[0.99]])
        assert run.outcome == outcome


def test_a_weak_estimator_that_is_pushed_off_its_spike_has_not_arrived():
    model = ms.Model(100, 3, (1,), 1, weights=(0.1, 3))
    run = ms.simulate(model, noise="none", start_correlations=[[0.95, 0.3]])
    assert (run.recovered, run.hitting_times[0, 0]) == ([(0, 1)], np.inf)


def test_recovering_nothing_is_not_as_predicted():
    table = table_of(1e6, 3, (2,), 1, seeds=20, **LOOSE)
    assert (table.predicted_count == 0).any()
    assert not table[["first_found", "all_found", "as_predicted"]].any(axis=None)
    assert set(table.outcome) == {"undecided"}
    assert table.censored_0.all()


def test_a_rest_below_the_threshold_is_said_to_be_one():
    model = ms.Model(1e6, 2, (1,), 2)
    run, (row,) = ms.simulate(model), ms.ensemble(model, 1).itertuples()
    assert (run.outcome, run.stop) == ("stuck", ms.Stop.STATIONARY)
    assert "rests at m = 0.866, below the threshold 0.9" in run.summary()  # √(1 − 1/(2Mλ²))
    assert "not yet" not in run.summary()
    assert (row.censored_0, row.hitting_time_0) == (False, np.inf)
    assert ms.simulate(model, t_end=1e6).stop == "stationary"


def test_a_slow_convergence_near_a_spike_gets_overtime():
    run = ms.simulate(ms.Model(1e9, 3, (1,), 1.6), start_correlations=[[0.95]])
    assert run.outcome == "stuck"


def test_without_noise_a_short_selection_is_stuck_and_a_complete_one_recovers():
    table = table_of(1e8, 5, (3, 2, 1), 1, seeds=range(45, 60), noise="none")
    expected = np.where(table.predicted_count == 3, "recovered", "stuck")
    assert table.outcome.tolist() == expected.tolist()
    assert len(set(expected)) == 2


def test_only_noise_leaves_a_trapped_estimator_undecided():
    model, options = ms.Model(1e6, 3, (1,), 1e20), {"start_correlations": [[-1e-3]], "t_end": 1e5}
    assert ms.simulate(model, noise="none", **options).outcome == "stuck"
    assert ms.simulate(model, **options).outcome == "undecided"


def test_a_force_that_grows_suddenly_is_not_taken_for_rest():
    for seed in range(3):
        run = ms.simulate(ms.Model(1e12, 20, (3, 2), 1), seed=seed, noise="none")
        assert run.recovered == run.predicted


def test_only_an_exact_saddle_is_a_rest():
    model = ms.Model(100, 4, (1,), 1)
    exact, near = (ms.simulate(model, noise="none", start_correlations=[[m]]) for m in (0, 1e-100))
    assert (exact.outcome, near.outcome) == ("stuck", "recovered")


def test_a_default_run_that_has_done_its_work_is_undecided(monkeypatch):
    monkeypatch.setattr(flow, "_DEFAULT_EVALUATIONS", 50)
    run = ms.simulate(FIGURE_1)
    assert (run.stop, run.outcome) == ("budget", "undecided")


def test_a_strong_estimator_that_stays_lost_does_not_wander_for_ever():
    run = ms.simulate(ms.Model(1e6, 3, (1,), 1e-3, weights=(1e4, 1)), **LOOSE)
    assert 300 <= 1e4 * run.times[-1] / 1e-3**0.5 < 330
    assert run.outcome == "undecided"


def test_predicted_times_are_when_a_lone_pair_arrives():
    run = ms.simulate(ms.Model(1e10, 4, (2,), 1, weights=(0.5,)), noise="none")
    assert run.predicted_times == pytest.approx(run.hitting_times, rel=1e-3)


def test_the_constraint_error_follows_the_tolerance():
    loose, tight = (
        ms.simulate(FIGURE_1, noise="none", tolerance=each).constraint_error
        for each in (1e-3, 1e-8)
    )
    assert 0 < 100 * tight < loose < 1e-2
