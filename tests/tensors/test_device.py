"""Where a tensor goes, and what is said when that is not the first card."""

import sys

import numpy as np
import pytest

import multispike as ms
from multispike.tensors import cards
from multispike.tensors.device import empty_form, wants_gpu
from multispike.tensors.form import CpuForm
from multispike.tensors.gpu import GpuForm

BROKEN = """
try:
    import libcuda
except ImportError as error:
    raise ImportError("\\n" + "=" * 64 + "\\nFailed to import CuPy.") from error
"""
SOUND, SMALL = {}, {"gigabytes": 1e-3}  # a tensor of dimension 120 takes twice that


def place(dimension=120, device="auto"):
    return empty_form(dimension, 3, device, 1, given=False)[1]


def test_a_missing_cupy_is_mentioned_once_and_only_for_a_large_tensor(
    forget_cards, monkeypatch, caplog
):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert (place(200), caplog.messages) == ("cpu", [])
    assert [place(500), place(500)] == ["cpu"] * 2
    assert caplog.messages == [f"Using the CPU: {cards.NOT_INSTALLED}."]


@pytest.mark.parametrize("source", [BROKEN, "import libcuda"])
def test_a_broken_cupy_gives_its_cause(forget_cards, monkeypatch, caplog, tmp_path, source):
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    (tmp_path / "cupy.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert [place(), place()] == ["cpu"] * 2
    cause = "CuPy cannot run a kernel (No module named 'libcuda')"
    assert caplog.messages == [f"Using the CPU: {cause}."]


@pytest.mark.parametrize(("order", "least"), [(2, 635), (3, 106), (4, 46)])
def test_auto_takes_the_device_with_the_quicker_pass(cluster, order, least):
    import cupy

    cluster(SOUND)
    assert empty_form(least - 1, order, "auto", 1, given=False)[1] == "cpu"
    assert not cupy.process.opened
    for dimension in (least - 1, least):
        quicker = GpuForm(order, dimension).cost < CpuForm(order, dimension).cost
        assert wants_gpu(dimension, order, "auto") == quicker == (dimension == least)
    assert place(4, "gpu") == "Emulated card 0"


@pytest.mark.parametrize("device", ["auto", "gpu"])
@pytest.mark.parametrize("first", [SMALL, {"gigabytes": 0}, {"broken": True}, {"launches": 0}])
def test_a_full_or_faulty_card_does_not_hide_the_next(cluster, caplog, first, device):
    import cupy

    cluster(first, SOUND, SOUND)
    assert [place(device=device), place(device=device)] == ["Emulated card 1"] * 2
    assert 2 not in cupy.process.opened
    assert [each[:16] for each in caplog.messages] == ["Not using GPU 0:"] * (first != SMALL)


def test_with_no_card_that_serves_auto_uses_the_cpu_and_gpu_says_why(cluster, caplog):
    cluster({"broken": True}, SMALL)
    assert [place(), place()] == ["cpu"] * 2
    assert len(caplog.messages) == 1
    with pytest.raises(MemoryError, match=r"needs 0\.00197 GB, but only 0\.001 GB is free"):
        place(device="gpu")


def test_a_card_that_recovers_is_tried_again_on_request(cluster):
    cluster({"gigabytes": 0})
    with pytest.raises(ValueError, match=r"needs a working GPU.*cudaErrorMemoryAllocation"):
        place(device="gpu")
    cluster(SOUND)
    assert [place(device="gpu"), place()] == ["Emulated card 0"] * 2


def test_a_process_stays_on_the_card_of_a_tensor_that_it_holds(cluster):
    cluster({"gigabytes": 3e-3}, SOUND)
    model, options = ms.Model(120, 3, (1,), 100), {"noise": "stored", "t_end": 0.1}
    held = ms.prepare(model, **options)
    second = ms.simulate(model, **options)
    first = ms.solve(held)
    assert (first.device, second.device) == ("Emulated card 0", "cpu")
    np.testing.assert_allclose(first.correlations[-1], second.correlations[-1], atol=1e-5)
    del held
    assert place(200) == "Emulated card 1"
