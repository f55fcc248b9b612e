"""The GPU tests can fail, on faults planted in the kernel."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT

from multispike.kernels.rows import widened
from multispike.tensors import gpu
from multispike.tensors.cards import CardError
from multispike.tensors.form import CpuForm

WRITE_PAST_THE_END = ("tiles[(u64)run.tile * TILE + e] =", "tiles[(u64)run.tile * TILE + e + 1] =")


def error_of_the_card():
    points, gradients = widened(np.random.default_rng(0).standard_normal((1, 40)) / 6), []
    for form in (CpuForm(3, 40), gpu.GpuForm(3, 40)):
        form.draw(1)
        gradients.append(form.gradient(points)[:, :40])
    return np.abs(np.subtract(*gradients)).max()


@pytest.mark.parametrize(
    ("fault", "symptom"),
    [(WRITE_PAST_THE_END, "illegal address"), (("__syncthreads();", ""), "NaN")],
)
def test_the_emulated_card_catches_what_a_real_one_may_let_pass(
    cluster, monkeypatch, fault, symptom
):
    assert error_of_the_card() < 1e-4
    monkeypatch.setattr(gpu, "SOURCE", gpu.SOURCE.replace(*fault))
    gpu._kernel.cache_clear()
    with pytest.raises(CardError, match=symptom):
        error_of_the_card()


def test_a_broken_kernel_fails_the_gpu_tests_and_only_an_absent_card_skips_them(
    cluster, tmp_path, monkeypatch
):
    """Without --card, as the README runs them. The emulated CuPy is inherited."""

    def outcome():
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_one.py").write_text(
        "from multispike.tensors import gpu as forms\n"
        f"forms.SOURCE = forms.SOURCE.replace(*{WRITE_PAST_THE_END})\n"
        "def test_one(gpu): pass\n"
    )
    assert (broken := outcome()).returncode == 1
    assert "illegal address" in broken.stdout
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert (absent := outcome()).returncode == 0
    assert "1 skipped" in absent.stdout
