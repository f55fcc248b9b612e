"""No rule ends a run with an answer that a longer run would change."""

import re

import numpy as np
import pytest
from random_runs import fault_of

import multispike as ms
from multispike.model import timescales
from multispike.noise import kinds, lazy


@pytest.mark.parametrize("seed", [13622, 17995, 27491])
def test_a_chance_pair_a_turning_subspace_and_a_tie_give_no_false_answer(seed):
    assert fault_of(seed)[1] == ""


@pytest.mark.parametrize("first", [0, 40, 80])
def test_random_runs_keep_their_answer_when_run_far_longer(first):
    stops, faults = zip(*map(fault_of, range(first, first + 40)), strict=True)
    assert [fault for fault in faults if fault] == []
    assert sum(kind.endswith(("recovered", "stuck")) for kind in stops) > 15


def test_a_trapped_run_waits_for_its_last_transition():
    table = ms.ensemble(ms.Model(1e9, 3, (3, 2, 1), 1e9), 40, noise="none", workers=1)
    assert table.as_predicted.all()
    assert set(table.stop) == {"arrived", "trapped"}


def test_an_overlapping_spike_can_carry_a_correlation_through_zero():
    model = ms.Model(1e6, 3, (2.9, 0.8), 1, (0.8,), [[1, 0.6], [0.6, 1]])
    run = ms.simulate(model, seed=126, noise="none")
    assert run.hitting_times[0, 0] == pytest.approx(2894.5, rel=1e-3)
    assert ms.simulate(model, seed=126, noise="none", t_end=100).outcome == "undecided"


def test_a_pair_that_is_arriving_can_carry_another_through_zero():
    model, start = ms.Model(100, 3, (1, 1), 1), [[0.99995, -1e-3], [1e-3, -1e-9]]
    options = {"noise": "none", "start_correlations": start}
    assert ms.simulate(model, t_end=1e-9, **options).outcome == "undecided"
    assert ms.simulate(model, **options).outcome == "recovered"


@pytest.mark.parametrize(("temperature", "arrives"), [(0.62, False), (0.05, True)])
def test_a_thermal_crossing_is_no_arrival(monkeypatch, temperature, arrives):
    monkeypatch.setattr(kinds, "_DEFAULT_SHARE", 1e-4)
    options = {"method": ms.Langevin(temperature, 0.002), "start_correlations": [[0.85]]}
    table = ms.ensemble(ms.Model(100, 3, (1,), 1e4), 10, noise="none", workers=1, **options)
    assert set(table.outcome) == {"recovered" if arrives else "undecided"}
    assert not arrives or (table.end_time - table.hitting_time_0 > 10 / 3).all()


def test_a_default_run_is_not_recovered_on_a_pair_that_is_passing_through(monkeypatch):
    monkeypatch.setattr(timescales, "NOISE_TIME", 0.01)
    run = ms.simulate(ms.Model(1e9, 4, (1,), 0.1), start_correlations=[[0.999]], threshold=0.5)
    assert run.recovered
    assert (run.outcome, run.stop) == ("undecided", "budget")


@pytest.mark.parametrize("method", [ms.GradientDescent(0.0567), ms.Langevin(1e-9, 0.05)], ids=repr)
def test_a_run_that_is_cut_short_says_so_and_its_remedy_is_accepted(monkeypatch, method):
    monkeypatch.setattr(kinds, "_DEFAULT_SHARE", 1e-5)
    monkeypatch.setattr(kinds, "_DEFAULT_ROUGH_POINTS", 50)
    model = ms.Model(1e9, 3, (2, 1), 1e11)
    run = ms.simulate(model, method=method)
    assert (run.stop, run.outcome) == ("budget", "undecided")
    (latest,) = re.findall(r"set t_end, up to (\S+)", run.summary())
    assert ms.prepare(model, method=method, t_end=latest).schedule.end > run.times[-1]


def test_an_iteration_that_alternates_is_not_at_rest():
    """The eigenvalue of largest size is negative, so each iteration flips the estimator."""
    arrays = {"noise": np.diag([0.0, 9.0]), "spikes": [[2**0.5], [0]], "start": [[1], [1]]}
    run = ms.simulate(ms.Model(2, 2, (1,), 1), method="power_iteration", times=[99, 100], **arrays)
    assert (run.stop, run.evaluations) == ("end", 100)


def test_a_nearly_noiseless_chain_stays_on_the_manifold():
    model = ms.Model(1000, 2, (3.67, 0.29), 1e25, weights=(0.49, 2.13, 0.38, 1.22))
    for seed in range(6):
        run = ms.simulate(model, method=ms.OnlineSGD(0.032, 1e21), seed=seed)
        assert run.constraint_error < 1e-13


@pytest.mark.parametrize("noise", ["lazy", "asymptotic"])
def test_a_coarse_recall_does_not_bring_a_lost_estimator_to_rest(noise):
    options = {"noise": noise, "noise_tolerance": 0.05, "tolerance": 1e-4, "t_end": 2000}
    assert ms.simulate(ms.Model(1e9, 3, (1e-9,), 1, weights=(1,)), **options).outcome == "undecided"


@pytest.mark.parametrize("limit", [("_ROUGH_POINTS", 60), ("_DEFAULT_LIMIT", 1e6)])
def test_a_hot_run_at_order_two_stops_before_its_noise_refuses(monkeypatch, limit):
    """Its core is small, and its points are what grows."""
    monkeypatch.setattr(lazy, *limit)
    model, method = ms.Model(1e9, 2, (1, 0.99), 4), ms.Langevin(0.5)
    run = ms.simulate(model, method=method, noise="lazy", memory_limit=1e6)
    assert (run.stop, run.outcome) == ("budget", "undecided")
