"""Bad input gets one clear message, before any work."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import FIGURE_1, run_python

import multispike as ms

SMALL = ms.Model(4, 3, (2, 1), 10)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dimension": 2}, "3 orthogonal spikes do not fit in dimension 2"),
        ({"dimension": 10.5}, "whole number, not 10.5"),
        ({"dimension": 1e13}, r"at most 1e\+12"),
        ({"dimension": True}, "must be a number"),
        ({"order": 1}, "order must be at least 2, not 1"),
        ({"snrs": (1, -2)}, "negative, but one is -2"),
        ({"snrs": (1, np.nan)}, "finite number, not nan"),
        ({"snrs": ()}, "snrs is empty"),
        ({"snrs": 3}, "one number per spike"),
        ({"snrs": "321"}, "one number per spike"),
        ({"samples": 0}, "samples must be positive"),
        ({"samples": "many"}, "not 'many'"),
    ],
)
def test_bad_models(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ms.Model(**{"dimension": 10, "order": 3, "snrs": (3, 2, 1), "samples": 5} | change)


@pytest.mark.parametrize(
    "thousand", [1e3, "1e3", "1000", "1_000", np.float32(1000), np.int16(1000)]
)
def test_numbers_mean_the_same_however_they_are_spelled(thousand):
    assert ms.Model(thousand, 3.0, np.array([3, 2, 1]), thousand) == FIGURE_1
    assert ms.simulate(SMALL, seed=thousand, t_end=0).seed == 1000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": "lazzy"}, "did you mean 'lazy'"),
        ({"noise": np.ones((4, 4))}, r"shape \(4, 4, 4\)"),
        ({"noise": np.full((4, 4, 4), np.inf)}, "NaN or infinity"),
        ({"device": "gpu"}, 'pass noise="stored"'),
        ({"device": "cuda"}, "unknown device 'cuda'"),
        ({"start": np.eye(4, 2)}, r"off the Stiefel manifold.*sqrt\(4\)"),
        ({"spikes": np.ones((4, 3))}, r"shape \(4, 2\)"),
        ({"start_correlations": np.full((2, 2), 0.9)}, "singular values"),
        ({"start_correlations": np.eye(2), "start": 2 * np.eye(4, 2)}, "only one"),
        ({"times": [2, 1]}, "increasing"),
        ({"times": []}, "at least one"),
        ({"times": [1], "t_end": 1}, "only one"),
        ({"t_end": -1}, "t_end must be between"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"seed": None}, "seed must be a number"),
        ({"noise_tolerance": 1e-8}, "between 1e-06"),
        ({"noise_tolerance": 0}, "between 1e-06"),
        ({"noise_tolerance": 1e-7, "noise": "stored"}, "between 1e-06"),
        ({"threshold": 2}, "threshold must be between"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ms.simulate(SMALL, **options)


@pytest.mark.parametrize(
    ("dimension", "size"), [(3e4, r"1.8\de?\+?04|1.8e\+04"), (1e12, r"6.67e\+26")]
)
def test_a_tensor_that_cannot_fit_says_how_much_it_needs(device, dimension, size):
    with pytest.raises(MemoryError, match=f"needs ({size}) GB.*lazy"):
        ms.simulate(ms.Model(dimension, 3, (1,), 1), noise="stored", device=device)


def test_without_a_gpu_asking_for_one_fails_and_auto_uses_the_cpu():
    code = (
        "import pytest, multispike as ms\n"
        "model = ms.Model(4, 3, (1,), 1)\n"
        "with pytest.raises(ValueError, match='needs a working GPU'):\n"
        "    ms.simulate(model, noise='stored', device='gpu')\n"
        "assert [ms.simulate(model, noise='stored').device for _ in 'ab'] == ['cpu'] * 2"
    )
    run_python(code, CUDA_VISIBLE_DEVICES="")


def masked(array):
    return np.ma.masked_array(array, np.arange(np.size(array)).reshape(np.shape(array)) == 1)


@pytest.mark.parametrize("wrap", [masked, lambda array: list(masked(array))])
@pytest.mark.parametrize(
    ("call", "array"),
    [
        (lambda each: ms.simulate(SMALL, noise=each), np.ones((4, 4, 4))),
        (lambda each: ms.ensemble(SMALL, 2, noise=each), np.ones((4, 4, 4))),
        (lambda each: ms.simulate(SMALL, spikes=each), 2 * np.eye(4, 2)),
        (lambda each: ms.simulate(SMALL, start=each), 2 * np.eye(4, 2)),
        (lambda each: ms.simulate(SMALL, start_correlations=each), np.eye(2) / 2),
        (lambda each: ms.simulate(SMALL, times=each), np.arange(3.0)),
        (lambda each: ms.Model(4, 3, each, 1), np.ones(2)),
        (lambda each: ms.Model(4, 3, (1, 1), 1, spike_overlaps=each), np.eye(2)),
        (ms.greedy_selection, np.eye(2)),
        (ms.fit, np.ones((4, 4, 4))),
        (lambda each: ms.mixtures.Mixture(each, [0.5, 0.5]), np.eye(2)),
    ],
)
def test_no_mask_is_dropped(call, array, wrap):
    with pytest.raises((ValueError, TypeError), match="masked"):
        call(wrap(array))


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 5},
        {"model": ms.Model(4, 3, (2, 1), 11)},
        {"options": replace(ms.prepare(SMALL, t_end=1).options, t_end=2)},
    ],
)
def test_a_problem_cannot_be_relabelled(change):
    with pytest.raises(ValueError, match=f"prepare again with the new {next(iter(change))}"):
        replace(ms.prepare(SMALL, t_end=1), **change)


def test_rules_follow_the_model_in_runs_files_and_tables(tmp_path):
    rules = {"temperature": "1/M", "step": "0.1/sqrt(N M)", "t_end": "0.1 p M^(1/2)"}
    numbers = {"temperature": 0.1, "step": 0.1 / 40**0.5, "t_end": 0.1 * 3 * 10**0.5}
    run, plain = (ms.simulate(SMALL, method="langevin", **each) for each in (rules, numbers))
    np.testing.assert_allclose(run.correlations, plain.correlations)
    run.save(tmp_path / "run.npz")
    assert ms.load(tmp_path / "run.npz").options == run.options
    grid = {"dimension": 4, "order": 3, "snrs": [1], "samples": [10, 100], "seeds": 1}
    table = ms.shares(ms.sweep(method="langevin", **grid, **rules))
    assert table.temperature.unique().tolist() == [0.1, 0.01]
    assert set(table.temperature_rule) == {"1/M"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [("1/2 M", "such as 0.5, 1/M"), ("1/M N", "such as"), ("M-1", "such as"), ("-M", "= -M must")],
)
def test_bad_rules(rule, message):
    with pytest.raises(ValueError, match=message):
        ms.simulate(SMALL, method=ms.Langevin(rule))
