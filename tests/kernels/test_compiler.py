"""Kernels give the same bits on any processor, whatever state their cache is in."""

import gc
import runpy
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import run_python
from numba.core import caching

from multispike.kernels import compiler

SOURCE = """
from multispike.kernels.compiler import elementwise, kernel

@kernel
def double(x):
    return 2 * x

@elementwise
def triple(x):
    return 3 * x
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Load two kernels anew, check their results, and say whether the cache served."""
    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "probe.py").write_text(SOURCE)

    def load():
        names = runpy.run_path(str(tmp_path / "probe.py"), run_name=caching.__name__)
        assert (names["double"](2), names["triple"](2)) == (4, 6)
        return bool(names["double"].stats.cache_hits)

    return load


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(fresh, tmp_path, suffix):
    assert not fresh()
    one, other = tmp_path.glob(f"cache/*/*.{suffix}")
    one.write_bytes(b"")
    other.write_bytes(other.read_bytes()[:30])
    assert [fresh(), fresh()] == [False, True]


@pytest.mark.parametrize(
    ("owner", "name"),
    [(caching._CacheLocator, "ensure_cache_path"), (caching.IndexDataCacheFile, "_save_data")],
    ids=["no writable folder", "full disk"],
)
def test_kernels_run_when_nothing_can_be_cached(fresh, monkeypatch, owner, name):
    def refuse(*_):
        raise OSError

    monkeypatch.setattr(owner, name, refuse)
    assert [fresh(), fresh()] == [False, False]


def test_a_wait_is_explained_once_and_leaves_the_collector_as_it_was(fresh, tmp_path):
    folder, frozen = repr(str(tmp_path)), gc.get_freeze_count()
    code = f"import sys; sys.path.insert(0, {folder}); from probe import *; double(triple(1.0))"
    said = [run_python(code, NUMBA_CACHE_DIR=str(tmp_path / "other")).stderr for _ in range(2)]
    assert said == ["Compiling kernels. This takes some seconds, once.\n", ""]
    assert not fresh()
    assert (gc.isenabled(), bool(gc.get_freeze_count())) == (True, bool(frozen))


def test_whoever_needs_a_kernel_waits_for_one_who_is_compiling_it(fresh, tmp_path):
    double = runpy.run_path(str(tmp_path / "probe.py"), run_name=caching.__name__)["double"]
    with ThreadPoolExecutor(1) as other:
        with compiler._turn_to_compile("double"):
            waiting = other.submit(double, 2)
            with pytest.raises(TimeoutError):
                waiting.result(timeout=1)
        assert waiting.result() == 4


def test_an_entry_saved_for_other_types_is_not_used(fresh, tmp_path):
    def double():
        return runpy.run_path(str(tmp_path / "probe.py"), run_name=caching.__name__)["double"]

    first = double()
    assert (first(2), first(0.25)) == (4, 0.5)
    one, other = tmp_path.glob("cache/*/*.nbc")
    one.write_bytes(other.read_bytes())
    assert (double()(2), double()(0.25)) == (4, 0.5)
    assert isinstance(double()(2), int)


def test_a_processor_that_cannot_fuse_still_rounds_once():
    code = (
        "import numba; from multispike.kernels.lanes import fma, splat, total\n"
        "fused = numba.njit(lambda a, b, c: total(fma(splat(a), splat(b), splat(c))))\n"
        "assert fused(1 + 2**-30, 1 - 2**-30, -1.0) == -8 * 2**-60"
    )
    run_python(code, NUMBA_CPU_NAME="generic")
