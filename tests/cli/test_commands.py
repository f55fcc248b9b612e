import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import run_python

import multispike as ms
from multispike.cli import main

MODEL = "--dimension 1e6 --order 3 --snrs 3,2,1 --samples 1e8"


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


def test_run_saves_what_the_api_gives(command):
    result = command(f"run {MODEL} --seed 1e1 --out 'a b/run.npz' --plot run.png")
    expected = ms.simulate(ms.Model(10**6, 3, (3, 2, 1), 10**8), seed=10)
    np.testing.assert_array_equal(ms.load("a b/run.npz").correlations, expected.correlations)
    assert f"recovered {len(expected.recovered)} of 3 spikes" in result.stdout
    assert np.fromfile("run.png", np.uint8, 4).tobytes() == b"\x89PNG"


def test_ensemble_counts_its_table(command):
    result = command(f"ensemble {MODEL} --seeds 4 --out runs.csv")
    found = pd.read_csv("runs.csv").first_found.sum()
    assert result.stdout.splitlines()[0].endswith(f"{found} of 4")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"run {MODEL} --order 1", "order must be at least 2"),
        (f"run {MODEL} --snrs 3,x", "not 'x'"),
        (f"run {MODEL} --noise stored", "needs"),
        (f"run {MODEL} --method langevin", "needs a temperature"),
        (f"run {MODEL} --out run.csv", ".npz"),
        (f"ensemble {MODEL} --out runs.npz", ".csv"),
        (f"run {MODEL} --plot run.pgn", "did you mean"),
        (f"run {MODEL} --out notes.txt/run.npz", "not a writable folder"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, tmp_path, line, message):
    (tmp_path / "notes.txt").write_text("mine")
    result = command(line)
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_general_model_and_a_method_mean_what_they_do_in_python(command):
    model = ms.Model(1e4, 3, (3, 2), "10 N", (1, 1, 1), [[1, 0.3], [0.3, 1]])
    expected = ms.simulate(model, method=ms.OnlineSGD(0.1, batch=100), threshold=0.8)
    for overlaps in ("1,0.3;0.3,1", "[[1, 0.3], [0.3, 1]]"):
        result = command(
            f"run --dimension 10^4 --snrs 3,2 --samples '10 N' --weights 1,1,1 --threshold 0.8 "
            f"--spike-overlaps '{overlaps}' --method online-sgd --step 0.1 --batch 100"
        )
        assert result.stdout == expected.summary() + "\n"


def test_ensemble_counts_the_undecided_and_the_failed(command):
    line = f"ensemble {MODEL} --seeds 12 --starts complete --t-end 100 --out runs.csv"
    printed, table = command(line).stdout, pd.read_csv("runs.csv")
    assert set(table.predicted_count) == {3}
    assert re.search(f"undecided.* {(table.outcome == 'undecided').sum()} of {len(table)}", printed)
    result = command(f"{line} --memory-limit 1")
    assert re.search(f"failed +{len(table)} of", result.stdout)
    assert (result.exit_code, set(pd.read_csv("runs.csv").outcome)) == (1, {"failed"})


def test_help_loads_no_numerics():
    code = (
        "import sys; from multispike.cli import main\n"
        "main(['run', '--help'], standalone_mode=False)\n"
        "assert 'numpy' not in sys.modules"
    )
    assert "--dimension" in run_python(code).stdout
