"""Sweeps from Python, their shares and their plots."""

import pandas as pd
import pytest
from helpers import run_python
from matplotlib.figure import Figure
from scipy import stats

import multispike as ms
from multispike.simulation.options import LOOSE


@pytest.fixture(scope="module")
def table():
    grid = {"dimension": [1e3, 1e6], "samples": ["0.01 N", "N", "1000 N"]}
    return ms.sweep(order=3, snrs=(3, 2), seeds=8, workers=1, **grid, **LOOSE)


def test_a_sweep_is_its_ensembles_behind_their_settings(table):
    point = table[(table.dimension == 1e6) & (table.samples_rule == "1000 N")]
    expected = ms.ensemble(ms.Model(1e6, 3, (3, 2), 1e9), 8, **LOOSE)
    pd.testing.assert_frame_equal(point[expected.columns].reset_index(drop=True), expected)
    assert (len(table), set(point.samples), set(point.snrs)) == (48, {1e9}, {"3 2"})


def test_a_point_that_cannot_run_costs_no_other():
    settings = {"order": 3, "snrs": [1], "samples": 1, "seeds": 2, "t_end": 1}
    table = ms.sweep(dimension=[1e6, 10], noise="stored", **settings)
    assert (table.outcome == "failed").tolist() == [True, True, False, False]
    assert ms.shares(table).failed.tolist() == [2] * 4 + [0] * 4


def test_weights_and_overlaps_sweep_like_snrs():
    overlaps = [[[1, each], [each, 1]] for each in (0, 0.3)]
    settings = {"dimension": 20, "order": 3, "snrs": (2, 1), "samples": 1, "seeds": 1, "t_end": 0}
    table = ms.sweep(weights=[(2, 1), (1, 1, 1)], spike_overlaps=overlaps, **settings)
    assert table.weights.tolist() == ["", "1 1 1"] * 2
    assert table.spike_overlaps.tolist() == [""] * 2 + ["1 0.3; 0.3 1"] * 2
    assert len(ms.sweep(weights=(1, 1, 1), spike_overlaps=overlaps[1], **settings)) == 1


def test_shares_count_the_undecided_and_survive_a_csv_file(table, tmp_path):
    table.to_csv(tmp_path / "runs.csv", index=False)
    shares = ms.shares(pd.read_csv(tmp_path / "runs.csv"))
    assert len(shares) == 24
    for row in shares[shares.outcome == "all_found"].itertuples():
        runs = table[(table.dimension == row.dimension) & (table.samples == row.samples)]
        found = runs.all_found.sum()
        assert (row.estimate, row.undecided) == (found / 8, (runs.outcome == "undecided").sum())
        assert row.low == pytest.approx(stats.beta.ppf(0.025, found, 9 - found) if found else 0)


def test_plots_name_the_model_and_show_the_undecided(table, tmp_path):
    shares = ms.shares(table).query("outcome == 'all_found'")
    figure = ms.plot_sweep(table[table.dimension == 1000], tmp_path / "sweep.pdf")
    assert "$p$ = 3, $N$ = 1000" in figure.get_suptitle()
    assert figure.axes[1].get_title("left") == "(b) Undecided"
    assert figure.axes[1].lines[0].get_ydata().tolist() == (shares.undecided[:3] / 8).tolist()
    low = shares.iloc[0]
    left, right = Figure().subplots(1, 2)
    assert ms.plot_sweep(table, ax=left) is ms.plot_phase_diagram(table, ax=right) is left.figure
    assert [text.get_text() for text in left.get_legend().texts][-1] == "undecided"
    assert right.images[0].get_array().ravel().tolist() == shares.estimate.tolist()
    assert right.texts[0].get_text() == f"{low.estimate:.0%}\n({low.undecided / 8:.0%})"
    assert len(ms.plot_sweep(table).axes[5].images) == 1
    with pytest.raises(ValueError, match="two settings"):
        ms.plot_phase_diagram(table[table.dimension == 1000])


def test_a_run_draws_on_given_axes_and_names_only_the_recovered_of_many():
    run = ms.simulate(ms.Model(1e4, 4, range(1, 11), 1), noise="none", tolerance=1e-4)
    axes = Figure().subplots()
    assert run.plot(ax=axes) is axes.figure
    assert len(axes.get_legend().texts) == 12
    assert (
        len({(line.get_color(), line.get_marker()) for line in axes.lines if line.get_lw() > 1.8})
        == 10
    )


def test_a_figure_can_show_itself_in_a_notebook_without_pyplot():
    run_python(
        "import sys, multispike as ms\n"
        "figure = ms.simulate(ms.Model(9, 3, (1,), 1)).plot()\n"
        "assert figure._repr_png_()[1:4] == b'PNG' and 'matplotlib.pyplot' not in sys.modules"
    )


def test_a_grid_point_stays_one_through_a_csv_file(tmp_path):
    grid = {"dimension": 9, "order": 2, "snrs": [[2], [2.5], [0.1 + 0.2]], "samples": 1 / 7e-5}
    ms.sweep(**grid, t_end=0.1, seeds=2).to_csv(tmp_path / "runs.csv", index=False)
    more = ms.sweep(**grid, t_end=0.1, seeds=[2])
    assert (
        ms.shares(pd.concat([pd.read_csv(tmp_path / "runs.csv"), more])).runs.tolist() == [3] * 12
    )
    assert set(ms.shares(pd.concat([more, ms.sweep(**grid, t_end=1, seeds=1)])).runs) == {1}


def test_seeds_that_are_left_out_are_counted(caplog):
    table = ms.ensemble(ms.Model(1e6, 3, (3, 2, 1), 1), 12, starts="complete", t_end=0)
    assert 0 < len(table) < 12
    assert f"keeps {len(table)} of the 12 runs" in caplog.text
