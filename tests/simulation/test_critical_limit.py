import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import FIGURE_1, run_python
from scipy.special import ndtr

import multispike as ms
from multispike.cli import main
from multispike.model.theory import threshold_energy
from multispike.simulation.critical.bath import solve_bath
from multispike.simulation.critical.limit import checked_race
from multispike.simulation.critical.paths import PACE, Paths, time_grid
from multispike.simulation.critical.race import Selection
from multispike.simulation.options import LOOSE


def bath_to(order, temperature, end, pace=PACE):
    return solve_bath(order, temperature, time_grid(order, 0, temperature, end, pace))


def assert_same_share(first, second, allowance=0.0):
    """To four standard errors, for each column."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    error = np.sqrt(first.var(0) / len(first) + second.var(0) / len(second))
    np.testing.assert_array_less(abs(first.mean(0) - second.mean(0)), 4 * error + allowance + 1e-9)


@pytest.mark.parametrize("order", [3, 4, 8])
def test_the_flow_ages_at_the_threshold_energy(order):
    bath = bath_to(order, 0, 100, pace=0.2)
    middles = (bath.times[1:] + bath.times[:-1]) / 2
    late = middles > 20  # where the excess energy falls like τ^(−2/3)
    limit = np.polyfit(middles[late] ** (-2 / 3), bath.energies[late], 2)[-1]
    assert limit == pytest.approx(threshold_energy(order), abs=2e-4)


@pytest.mark.parametrize(("order", "temperature"), [(3, 2.0), (5, 1.5)])
def test_a_hot_bath_reaches_equilibrium(order, temperature):
    bath = bath_to(order, temperature, 6)
    assert bath.energies[-1] == pytest.approx(-1 / temperature, abs=5e-4)
    # Fluctuation and dissipation: a constant force from time s on moves x by (1 − C(τ, s))/θ.
    moved = np.cumsum(bath.response[-1, ::-1])[::-1] - bath.response[-1] / 2
    expected = (1 - bath.correlation[-1]) / temperature
    np.testing.assert_allclose(moved[-40:-1], expected[-40:-1], atol=2e-3)


@pytest.mark.parametrize("temperature", [0, 0.5])
def test_the_bath_is_of_second_order(temperature):
    ends = [
        solve_bath(3, temperature, np.linspace(0, 2, n + 1)).correlation[0, -1]
        for n in (20, 40, 80)
    ]
    assert (ends[0] - ends[1]) / (ends[1] - ends[2]) == pytest.approx(4, abs=0.2)


@pytest.mark.parametrize(("temperature", "end"), [(0, 30), (0.5, 2)])
def test_paths_without_signal_have_the_correlation_of_their_bath(temperature, end):
    bath, rng, count = bath_to(3, temperature, end), np.random.default_rng(0), 20_000
    paths = Paths(bath, rng.standard_normal(count), np.zeros(count), PACE, rng)
    while math.isfinite(paths.time):
        assert np.isinf(paths.advance()).all()
    seen = paths.past[:, 0] @ paths.x / count
    np.testing.assert_allclose(seen, bath.correlation[-1], atol=4 * math.sqrt(2 / count))


@pytest.mark.parametrize(
    ("model", "temperature"),
    [(ms.Model(1e6, 3, (1,), "0.1 N"), 0), (ms.Model(1e6, 4, (1,), "0.01 N^2"), "0.3/M^(1/2)")],
)
def test_steps_twice_as_long_give_the_same_shares(model, temperature):
    """The error is of second order, so theirs is four times ours. benchmarks/ has more cases."""
    race, rng = checked_race(model, temperature, "2 M^(1/2)"), np.random.default_rng(0)
    times = [
        each.run(rng.standard_normal((100_000, 1, 1)), rng)[1]
        for each in (race, replace(race, pace=2 * PACE))
    ]
    assert_same_share(*(each < [0.5, 1, 2] for each in times), allowance=0.003)


def test_selection_is_greedy_in_one_go_or_in_stages():
    rng = np.random.default_rng(0)
    times = np.where(rng.random((200, 3, 4)) < 0.5, rng.random((200, 3, 4)), math.inf)
    staged = Selection(np.where(times < 0.4, times, math.inf)).settle(0.3)
    staged.offers[times >= 0.4] = times[times >= 0.4]
    for selection in (Selection(times.copy()).settle(), staged.settle()):
        for matrix, spikes in zip(times, selection.spikes, strict=True):
            pairs = {(spike, j) for j, spike in enumerate(spikes) if spike >= 0}
            assert pairs == set(ms.greedy_selection(1 / matrix))


def test_dropping_beaten_pairs_leaves_the_law_unchanged():
    race = checked_race(ms.Model(1e6, 3, (2, 1), "N", (1, 2, 0.5)), 0, "2 M^(1/2)")
    rng, count = np.random.default_rng(0), 10_000
    alone = np.zeros((count, 2, 3))
    for i, j in np.ndindex(2, 3):
        pair = replace(
            race, strengths=race.strengths[[i]], weights=race.weights[[j]], ends=race.ends[[j]]
        )
        alone[:, i, j] = pair.run(rng.standard_normal((count, 1, 1)), rng)[1][:, 0]
    spikes, plain = race.run(rng.standard_normal(alone.shape), rng)[0], Selection(alone).settle()
    for spike in (0, 1):
        assert_same_share(spikes == spike, plain.spikes == spike)


@pytest.mark.parametrize("order", [3, 4, 7])
def test_with_many_samples_the_start_decides_as_in_the_paper(order):
    model = ms.Model(1e4, order, (3, 2), "1e50 N^(p-2)")
    table = ms.critical_limit(model, 500, t_end="1e-15 M^(1/2)")
    assert (table.recovered == table.predicted).mean() > 0.98
    found = table[(table.spike_1 == 0) & table.as_predicted]
    np.testing.assert_allclose(found.hitting_time_1, found.predicted_time_0_1, rtol=1e-3)
    assert_same_share(table.any_found, np.arange(1600) >= 100 * (order % 2))


def test_early_arrivals_are_the_tail_of_the_start():
    """At order 3, x(0) blows up after 1/(3g·x(0)), before the bath can act."""
    model = ms.Model(1e6, 3, (1,), "1e8 N")
    table = ms.critical_limit(model, 20_000, t_end=1e3 / 3)
    assert table.all_found.mean() == pytest.approx(ndtr(-1), abs=0.01)


def test_the_table_is_that_of_an_ensemble_at_large_dimension():
    model, end = ms.Model(1e10, 3, (2.2, 1.1), "0.5 N", (1, 1.5, 0.7)), "M^(1/2)"
    limit = ms.critical_limit(model, t_end=end)
    runs = ms.ensemble(model, 200, t_end=end, workers=1, **LOOSE)
    compared = [name for name in runs if name in limit and runs[name].dtype.kind in "bif"]
    measured = [name for name in compared if "predicted_time" not in name and name != "temperature"]
    assert len(measured) > 20
    squeezed = (np.arctan(each[measured].astype(float) / 1e5) * 1e5 for each in (limit, runs))
    assert_same_share(*squeezed)
    for name in ("outcome", "stop", "recovered", "predicted", "method"):
        assert set(runs[name]) <= set(limit[name])
    assert len(ms.shares(limit)) == len(ms.shares(runs))


def test_only_the_scaled_quantities_matter():
    small, large = (
        ms.critical_limit(ms.Model(size, 4, (2, 1), "0.04 N^2"), 300, temperature="0.1/M^(1/2)")
        for size in (100, 1e12)
    )
    assert small.recovered.tolist() == large.recovered.tolist()
    np.testing.assert_allclose(1e10 * small.hitting_time_0, large.hitting_time_0, rtol=1e-3)


@pytest.mark.parametrize(
    ("snrs", "weights", "outcome", "count"),
    [
        ((2, 1), (1,), "stuck", 1),
        ((2, 0), (1, 1), "stuck", 1),
        ((1,), (1, 0, 2), "recovered", 1),
        ((0,), (1,), "stuck", 0),
        ((1,), (0,), "stuck", 0),
    ],
)
def test_spare_spikes_and_estimators(snrs, weights, outcome, count):
    table = ms.critical_limit(ms.Model(1e6, 4, snrs, "1e12 N^2", weights), 50)
    assert set(zip(table.outcome, table.recovered_count, strict=True)) == {(outcome, count)}
    assert not table.filter(like="censored").any(axis=None)


def test_a_default_draw_ends_when_an_estimator_has_been_lost_too_long():
    table = ms.critical_limit(ms.Model(1e6, 3, (1, 1), "0.05 N", (1, 0.02)), 300)
    lost = table[table.outcome == "undecided"]
    expected = math.sqrt(0.05e6) * np.where(lost.censored_0, 300, 500)
    assert len(set(expected)) == 2
    np.testing.assert_allclose(lost.end_time, expected)
    assert (table.filter(like="hitting_time").max(axis=1) <= table.end_time).all()


@pytest.mark.parametrize(
    ("model", "keywords", "message"),
    [
        (ms.Model(100, 2, (1,), 1), {}, "order 3 or more"),
        (ms.Model(100, 3, (1, 1), 1, None, [[1, 0.1], [0.1, 1]]), {}, "orthogonal spikes"),
        (FIGURE_1, {"t_end": "4000 M^(1/2)"}, "reaches only t = 1.054e"),
        (FIGURE_1, {"temperature": 1, "t_end": 300}, "T√M is 31.6"),
        (FIGURE_1, {"temperature": -1}, "temperature must be"),
        (FIGURE_1, {"draws": 0}, "draws must be"),
    ],
)
def test_refusals_give_the_reason(model, keywords, message):
    with pytest.raises(ValueError, match=message):
        ms.critical_limit(model, **keywords)


def test_the_solver_imports_nothing_that_simulates():
    code = (
        "import sys, multispike.simulation.critical.race\n"
        "print(*{name.split('.')[1] for name in sys.modules if name.startswith('multispike.')})"
    )
    assert set(run_python(code).stdout.split()) == {"simulation", "support"}


def test_the_command_writes_the_same_table(tmp_path):
    line = [
        "critical-limit",
        "--dimension",
        "1e3",
        "--snrs",
        "3,2,1",
        "--samples",
        "N",
        "--draws",
        "200",
        "--seed",
        "3",
    ]
    line += ["--temperature", "1/M", "--t-end", "M^(1/2)", "--out", str(tmp_path / "limit.csv")]
    printed = CliRunner().invoke(main, line, catch_exceptions=False).stdout
    table = ms.critical_limit(FIGURE_1, 200, temperature="1/M", t_end="M^(1/2)", seed=3)
    assert f"every spike recovered           {table.all_found.sum()} of 200" in printed
    pd.testing.assert_frame_equal(ms.shares(pd.read_csv(tmp_path / "limit.csv")), ms.shares(table))
