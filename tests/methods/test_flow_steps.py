"""The flow takes several steps in one kernel, and nothing that it finds depends on how many."""

from dataclasses import replace

import numpy as np
import pytest

import multispike as ms
from multispike.methods import flow
from multispike.noise import lazy
from multispike.simulation.options import LOOSE

MODEL = ms.Model(1000, 3, (3, 2, 1), 1e4)


def assert_same_end(model, **options):
    stepwise, batched = (ms.simulate(model, keep_path=each, **options) for each in (True, False))
    for name in ("stop", "evaluations", "rows", "hitting_times"):
        np.testing.assert_array_equal(getattr(batched, name), getattr(stepwise, name))
    assert batched.times[-1] == stepwise.times[-1]
    np.testing.assert_array_equal(batched.correlations[-1], stepwise.correlations[-1])
    return batched


@pytest.mark.parametrize("noise", ["lazy", "asymptotic", "none"])
@pytest.mark.parametrize("end", [None, 11])
def test_a_run_ends_alike_whether_or_not_its_path_is_kept(noise, end):
    runs = [assert_same_end(MODEL, seed=k, noise=noise, t_end=end, **LOOSE) for k in range(4)]
    assert any(np.isfinite(run.hitting_times).any() for run in runs)


def test_steps_that_lengthen_quickly_pause_the_kernel():
    model = ms.Model(10, 4, (1,), 1)
    for start in (0.0, 0.999999):
        assert_same_end(model, noise="none", start_correlations=[[start]], tolerance=1e-3)


@pytest.mark.parametrize(
    ("module", "limits"),
    [(flow, {"_DEFAULT_EVALUATIONS": 77}), (lazy, {"_DEFAULT_SHARE": 2e-5})],
    ids=["evaluations", "memory"],
)
def test_a_budget_ends_both_at_the_same_step(monkeypatch, module, limits):
    for name, value in limits.items():
        monkeypatch.setattr(module, name, value)
    for seed in range(3):
        assert assert_same_end(MODEL, seed=seed).stop == "budget"


def test_a_caller_may_lay_out_an_objective_in_any_way():
    model = ms.Model(1000, 3, (3, 2), 1e4, weights=(1, 2, 4))
    plain, problem = ms.simulate(model, t_end=5), ms.prepare(model, t_end=5)
    couplings = np.asfortranarray(problem.objective.couplings, dtype=int)
    other = ms.solve(replace(problem, objective=replace(problem.objective, couplings=couplings)))
    np.testing.assert_array_equal(other.correlations, plain.correlations)
