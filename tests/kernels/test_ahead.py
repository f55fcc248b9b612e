"""The second process that shortens a first run."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

import multispike as ms
from multispike.kernels import ahead, stride


@pytest.mark.parametrize(("order", "noise"), [(3, "lazy"), (2, "stored")])
def test_it_compiles_the_very_kernels_that_a_run_calls(order, noise):
    ms.simulate(ms.Model(30, order, (2, 1), 100), noise=noise, device="cpu")
    for kernel, signature in ahead.signatures(coupled=order == 2).items():
        assert signature in kernel.signatures


def test_it_starts_once_for_each_cache_and_succeeds(tmp_path, monkeypatch):
    ms.simulate(ms.Model(30, 3, (2, 1), 100))
    monkeypatch.setattr(ahead, "cache_marker", lambda name: tmp_path / name)
    monkeypatch.setattr(ahead, "usable_threads", lambda _: 2)
    monkeypatch.setattr(stride, "stride", SimpleNamespace(overloads={}))
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])  # scripts add such entries
    run, finished = subprocess.run, []
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: finished.append(run(*a, **k)))
    first, second = (ahead.begin(coupled=False) for _ in range(2))
    first.join()
    assert (second, [each.returncode for each in finished]) == (None, [0])
