"""What is said when no GPU can be used. CuPy is a stand-in here."""

import sys

import pytest

from multispike.tensors import device, gpu

BROKEN = """
try:
    import libcuda
except ImportError as error:
    raise ImportError("\\n" + "=" * 64 + "\\nFailed to import CuPy.") from error
"""


@pytest.fixture
def said(monkeypatch, caplog):
    monkeypatch.setattr(gpu, "gpu_problem", gpu.gpu_problem.__wrapped__)
    monkeypatch.delitem(sys.modules, "cupy", raising=False)

    def messages(dimension):
        device._say_once.cache_clear()
        for _ in range(2):
            assert device.empty_form(dimension, 3, "auto", 1, given=False)[1] == "cpu"
        return caplog.messages

    return messages


def test_a_missing_cupy_is_mentioned_once_and_only_for_a_large_tensor(said, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert said(100) == []
    assert said(500) == [f"Using the CPU: {gpu.NOT_INSTALLED}."]


@pytest.mark.parametrize("source", [BROKEN, "import libcuda"])
def test_a_broken_cupy_gives_its_cause(said, monkeypatch, tmp_path, source):
    (tmp_path / "cupy.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert said(4) == ["Using the CPU: CuPy cannot run a kernel (No module named 'libcuda')."]
