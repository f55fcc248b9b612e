"""Asymptotic noise follows a lost estimator only for as long as a true one would keep moving."""

import pytest

import multispike as ms
from multispike.simulation.options import LOOSE


def hopeless(dimension, weights):
    """No spike pulls, and t is the noise time of a weight of 1."""
    return ms.Model(dimension, 5, (0,), 1, weights)


@pytest.mark.parametrize(
    ("dimension", "weights", "stop", "end"),
    [
        (100, (3, 1), "horizon", 10),
        (100, (10, 1), "budget", 3),
        (1000, (10, 1), "budget", 5),
        (3000, (10, 1), "horizon", 10),
    ],
)
def test_a_default_run_ends_undecided_at_the_limit(dimension, weights, stop, end):
    run = ms.simulate(hopeless(dimension, weights), **LOOSE)
    assert (run.noise, run.stop, run.outcome) == ("asymptotic", stop, "undecided")
    assert end <= run.times[-1] < 1.1 * end
    assert ("raise the dimension" in run.summary()) == (stop == "budget")


def test_a_named_end_beyond_the_limit_is_refused_with_an_end_that_is_not():
    model = hopeless(1000, (1,))
    assert ms.simulate(model, t_end=50, **LOOSE).stop == "end"
    with pytest.raises(ms.SolverError, match="end before t = 50, or raise the dimension"):
        ms.simulate(model, t_end=51, **LOOSE)
    assert ms.simulate(hopeless(30, (1,)), t_end=51, **LOOSE).noise == "lazy"


def test_a_spare_estimator_may_wander_on_once_every_spike_is_found():
    model = ms.Model(100, 5, (3,), 1, (1, 1))
    run = ms.simulate(model, start_correlations=[[0.9, 0]], t_end=20, **LOOSE)
    assert (run.noise, run.stop, run.outcome) == ("asymptotic", "end", "recovered")
