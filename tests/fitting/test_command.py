"""`multispike fit`."""

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import planted_tensor

import multispike as ms
from multispike.cli import main


@pytest.fixture
def fit(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    np.save("tensor.npy", planted_tensor(12, 3, [50, 30], noise=1)[0])
    np.save("null.npy", rng.standard_normal((10, 12, 12, 12)))
    (tmp_path / "notes.txt").write_text("mine")
    return lambda line: CliRunner().invoke(main, f"fit {line}", catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("", {}),
        ("--rank 3", {"rank": 3}),
        ("--orthogonal --noise 1.5", {"orthogonal": True, "noise": 1.5}),
        ("--null null.npy", {"null": "null.npy"}),
    ],
)
def test_the_command_saves_what_the_api_gives(fit, line, options):
    printed = fit(f"tensor.npy {line} --out spikes.npz").stdout
    null = np.load(options["null"]) if "null" in options else None
    expected = ms.fit(np.load("tensor.npy"), **options | {"null": null})
    assert printed == expected.summary() + "\n"
    assert printed.count("above the noise") == 2
    with np.load("spikes.npz") as saved:
        np.testing.assert_array_equal(saved["spikes"], expected.spikes)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("notes.txt", "not a whole .npy"),
        ("notes.txt --out ./notes.txt", "would be overwritten"),
        ("tensor.npy --null notes.txt --out notes.txt", "would be overwritten"),
        ("tensor.npy --noise loud --out spikes.npz", "noise must be a number"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(fit, tmp_path, line, message):
    result = fit(line)
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "spikes.npz").exists()
