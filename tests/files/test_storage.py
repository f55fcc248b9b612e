import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import multispike as ms
from multispike.files import storage
from multispike.files.tables import save_tables

DATA = Path(__file__).parent / "data"


@pytest.fixture(scope="module")
def run():
    return ms.simulate(ms.Model(20, 3, (3, 2), 1e3), seed=2**70, noise="stored", t_end=5)


def test_a_run_comes_back_whole(run, tmp_path):
    run.save(tmp_path / "run")
    loaded = ms.load(tmp_path / "run")
    for field in dataclasses.fields(run)[:-1]:
        np.testing.assert_equal(getattr(loaded, field.name), getattr(run, field.name))
    assert (loaded.predicted, loaded.recovered) == (run.predicted, run.recovered)
    assert {"code", "python", "numpy", "multispike"} <= set(loaded.provenance)


def test_tables_come_back_whole(tmp_path):
    table = pd.DataFrame(
        {"text": ["λ", ""], "count": [1, 2], "x": [0.1, np.nan], "flag": [True, False]}
    )
    save_tables(tmp_path / "tables.npz", {"one": table}, seed=4)
    loaded = ms.load(tmp_path / "tables.npz")["one"]
    pd.testing.assert_frame_equal(loaded, table)
    assert loaded.attrs["seed"] == 4


def test_files_of_format_version_1_still_open():
    run, fit, tables = (ms.load(DATA / f"{kind}_v1.npz") for kind in ("run", "fit", "tables"))
    assert run.model == ms.Model(6, 4, (2, 1), 1e6)
    assert run.recovered == run.predicted
    np.testing.assert_array_equal(run.times, [0, 1, 1000])
    np.testing.assert_allclose(run.estimate.T @ run.estimate, 6 * np.eye(2), atol=1e-12)
    np.testing.assert_allclose(fit.weights, [8], rtol=1e-6)
    assert tables["runs"].seed.tolist() == [0, 1]


def test_a_run_of_format_version_1_keeps_every_field_and_gains_the_new_ones(tmp_path):
    _, saved = storage.read(DATA / "run_v1.npz")
    ms.load(DATA / "run_v1.npz").save(tmp_path / "again.npz")
    for run in map(ms.load, (DATA / "run_v1.npz", tmp_path / "again.npz")):
        assert run.stop == saved["stop"]
        for name in saved.keys() - {"model", "stop"}:
            np.testing.assert_equal(getattr(run, name), saved[name])
        assert (run.method, run.outcome) == (ms.GradientFlow(), "recovered")
        assert run.model.weights == run.model.snrs
        assert "recovered 2 of 2" in run.summary()


def test_truncated_and_foreign_files_get_a_clear_error(run, tmp_path):
    path = tmp_path / "file.npz"
    run.save(path)
    whole = path.read_bytes()
    np.savez(path, header=np.array([{}]))
    pickled = path.read_bytes()
    np.savez(path, other=np.ones(3))
    flipped = whole[:3000] + bytes([whole[3000] ^ 1]) + whole[3001:]
    for content in (b"", b"text", whole[:100], whole[:-9], flipped, pickled, path.read_bytes()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a multispike result"):
            ms.load(path)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    np.savez(tmp_path / "new.npz", header=json.dumps({"version": 99, "kind": "run", "fields": {}}))
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        ms.load(tmp_path / "new.npz")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "result.npz"
    path.write_text("old")
    with pytest.raises(ValueError, match="pickle"):
        storage.save(path, "run", {"bad": np.array([{}])})
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("rank", "t_end"), [(1, 0), (3, 9), (11, 0.1)])
def test_plots_show_every_correlation_and_repeat_their_bytes(tmp_path, rank, t_end):
    run = ms.simulate(ms.Model(50, 3, range(1, rank + 1), 1), noise="none", t_end=t_end)
    figures = [run.plot(tmp_path / name) for name in ("first.pdf", "second.pdf")]
    assert len(figures[0].axes[1].lines) == rank**2
    assert (tmp_path / "first.pdf").read_bytes() == (tmp_path / "second.pdf").read_bytes()


def test_runs_of_format_version_2_open_whole(tmp_path):
    data = Path(__file__).parent / "data"
    trapped, own = ms.load(data / "run_v2.npz"), ms.load(data / "own_method_v2.npz")
    # It was stopped at m = 0.755, on its way up, and must not be read as "never".
    assert (trapped.outcome, trapped.stop) == ("undecided", "trapped")
    assert (own.method.name, own.method.haste, own.outcome) == ("hurried", 2, "recovered")
    for name, run in (("run_v2.npz", trapped), ("own_method_v2.npz", own)):
        with np.load(data / name) as arrays:
            for key in arrays.keys() - {"header"}:
                np.testing.assert_array_equal(getattr(run, key), arrays[key])
        run.save(tmp_path / name)
        assert ms.load(tmp_path / name).summary() == run.summary()
