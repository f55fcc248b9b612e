import io
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers import FIGURE_1, run_python

import multispike as ms
from multispike.model import theory
from multispike.simulation import workers

OPTIONS = {"t_end": 4, "tolerance": 1e-4, "noise_tolerance": 1e-3}


def test_the_table_depends_on_neither_chunks_nor_workers(monkeypatch):
    whole = ms.ensemble(FIGURE_1, 12, workers=1, **OPTIONS)
    parts = [ms.ensemble(FIGURE_1, seeds, **OPTIONS) for seeds in (range(5), range(5, 12))]
    pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), whole, check_exact=True)
    monkeypatch.setattr(workers, "_WORKER_START", 0)
    parallel = ms.ensemble(FIGURE_1, 12, workers=2, **OPTIONS)
    pd.testing.assert_frame_equal(parallel, whole, check_exact=True)


def test_each_row_replays_alone_and_says_what_its_run_shows():
    table = ms.ensemble(FIGURE_1, 30, **OPTIONS | {"t_end": 12})
    for row in table.to_dict("records"):
        run = ms.simulate(FIGURE_1, seed=row["seed"], **OPTIONS | {"t_end": 12})
        final, start = run.correlations[-1], run.start_correlations
        assert (row["m_1_2"], row["start_1_2"]) == (final[1, 2], start[1, 2])
        assert row["predicted_time_1_2"] == run.predicted_times[1, 2]
        assert row["all_found"] == (final.max(axis=1) >= 0.9).all()
        assert row["first_found"] == (final[run.predicted[0]] >= 0.9)
        assert row["as_predicted"] == all(final[pair] >= 0.9 for pair in run.predicted)
        for j, arrival in enumerate(run.hitting_times.min(axis=0)):
            assert row[f"censored_{j}"] == np.isinf(arrival)
            assert row[f"hitting_time_{j}"] == min(arrival, 12)
            assert row[f"spike_{j}"] == (final[:, j].argmax() if arrival < 12 else -1)
            assert row[f"predicted_spike_{j}"] == {k: i for i, k in run.predicted}.get(j, -1)
    assert all(table[name].nunique() == 2 for name in ("all_found", "as_predicted", "censored_2"))


def test_one_permutation_has_one_spelling():
    table = ms.ensemble(ms.Model(1e4, 4, (1, 1, 1), 1), 40, noise="none", tolerance=1e-4)
    assert table.recovered.nunique() == table.predicted.nunique() == 6


def test_complete_starts_are_those_with_every_pair_due_in_time():
    everyone, kept = (
        ms.ensemble(FIGURE_1, 80, starts=each, t_end=0) for each in ("any", "complete")
    )
    starts = everyone.filter(regex=r"start_\d").to_numpy().reshape(-1, 3, 3)
    due = [theory.selection_times(FIGURE_1, start) for start in starts]
    expected = [seed for seed, each in enumerate(due) if len(each) == 3 and max(each) < 316.2]
    assert kept.seed.tolist() == expected
    assert 0 < len(kept) < (everyone.predicted_count == 3).sum()
    with pytest.raises(ValueError, match="no seed has a complete"):
        ms.ensemble(FIGURE_1, sorted({*range(80)} - {*expected}), starts="complete")


def test_a_failure_costs_only_its_own_row(caplog):
    table = ms.ensemble(FIGURE_1, 12, memory_limit=3.5e5, **OPTIONS)
    failed = table.outcome == "failed"
    assert 0 < failed.sum() < 12
    assert table.reason[failed].str.contains("memory_limit").all()
    assert table.m_0_0[failed].isna().all()
    assert f"{failed.sum()} of 12 runs FAILED" in caplog.text
    whole = ms.ensemble(FIGURE_1, 12, **OPTIONS)
    pd.testing.assert_frame_equal(table[~failed], whole[~failed], check_exact=True)


DOOMED = """
import os, signal, numpy as np, multispike as ms
from multispike.simulation import workers

class Doomed(ms.GradientFlow):
    def begin(self, course):
        if course.model == model and course.start[0, 0] > 0:
            np.zeros(2**59) if os.getpid() == parent else os.kill(os.getpid(), signal.SIGKILL)
        return super().begin(course)

model, parent, workers._WORKER_START = ms.Model(100, 3, (1,), 1), os.getpid(), 0
starts = ms.ensemble(model, 20, t_end=0, workers=1).start_0_0
(first, second, *_), (third, fourth, *_) = (np.flatnonzero(s * starts > 0) for s in (1, -1))
seeds = [first, second, third, fourth]
print(ms.ensemble(model, seeds, method=Doomed(), t_end=1, workers=2).to_json())
"""


def test_running_out_of_real_memory_and_a_killed_worker_are_failed_rows():
    table = pd.read_json(io.StringIO(run_python(DOOMED).stdout))
    assert table.outcome.tolist() == ["failed", "failed", "undecided", "undecided"]
    assert "allocate" in table.reason[0]
    assert "killed" in table.reason[1]


def test_ctrl_c_keeps_the_finished_rows_and_leaves_no_workers(tmp_path):
    ms.simulate(FIGURE_1, t_end=1)  # compiles
    line = "ensemble --dimension 1e6 --snrs 3,2,1 --samples N --seeds 1e5 --threads 2 --out r.csv"
    command = [sys.executable, "-c", "from multispike.cli import main; main()", *line.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as process:
        try:
            deadline = time.monotonic() + 100
            while sum(sum(each.cpu_times()) for each in process.children()) < 1:
                assert time.monotonic() < deadline
                time.sleep(0.05)
            children = process.children()
        finally:
            os.killpg(process.pid, signal.SIGINT)
        printed, errors = process.communicate(timeout=60)
    table = pd.read_csv(tmp_path / "r.csv")
    assert process.returncode == 130
    assert table.seed.tolist() == list(range(len(table)))
    assert errors == f"Interrupted: the table has the first {len(table)} of 100000 runs.\n"
    assert f"of {len(table)}\n" in printed
    alive = psutil.wait_procs(children, timeout=5)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_progress_is_shown_on_request_only(capsys):
    ms.ensemble(FIGURE_1, 2, **OPTIONS)
    assert not capsys.readouterr().err
    ms.ensemble(FIGURE_1, 2, progress=True, **OPTIONS)
    assert "2/2" in capsys.readouterr().err
