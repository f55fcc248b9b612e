"""Kernels give the same bits on any processor, whatever state their cache is in."""

import re
import runpy
from concurrent.futures import ThreadPoolExecutor

import numba
import pytest
from helpers import ROOT, run_python
from numba.core import caching

import multispike as ms
from multispike.kernels import compiler

WAIT = "Compiling kernels. This takes some seconds, once.\n"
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
    if not compiler.USES_INTERNALS:
        pytest.skip("this version of Numba keeps its own cache")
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


def test_internals_are_used_on_the_versions_that_ci_installs():
    locks = "".join((ROOT / f"envs/{name}.lock").read_text() for name in ("lowest", "requirements"))
    pins = re.findall(r"^numba==(\S+)(.*)", locks, re.MULTILINE)
    on_linux = [version for version, marker in pins if "== 'darwin'" not in marker]
    assert sorted(on_linux) == sorted(compiler.TESTED_VERSIONS)


@pytest.mark.parametrize("version", [numba.__version__, "0.99.0"])
def test_a_wait_is_explained_once_and_other_versions_touch_no_internals(tmp_path, version):
    (tmp_path / "probe.py").write_text(SOURCE)
    code = (
        f"import sys, numba; numba.__version__ = {version!r}\n"
        "from probe import *; assert double(triple(1.0)) == 6\n"
        "print('multispike.kernels.internals' in sys.modules)"
    )
    first, second = (run_python(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert (first.stderr, second.stderr) == (WAIT, "")
    assert first.stdout == f"{version in compiler.TESTED_VERSIONS}\n"


def test_without_the_compiler_results_load_and_a_run_names_the_variable(tmp_path):
    ms.simulate(ms.Model(9, 3, (1,), 1)).save(tmp_path / "run.npz")
    code = (
        "import multispike as ms; run = ms.load('run.npz'); run.summary()\n"
        "try: ms.simulate(run.model)\n"
        "except ValueError as error: print(error)"
    )
    assert "unset NUMBA_DISABLE_JIT" in run_python(code, tmp_path, NUMBA_DISABLE_JIT="1").stdout


def test_a_run_loads_one_version_of_each_kernel_from_the_cache():
    """A second version would mean that some caller's types vary, at the cost of a compilation."""
    code = (
        "import multispike as ms; from multispike.kernels import flow_steps, lazy\n"
        "ms.simulate(ms.Model(99, 3, (2, 1), 1), noise='lazy', t_end=1)\n"
        "for each in flow_steps.take_steps, lazy.reveal, lazy.add_direction:\n"
        "    assert len(each.signatures) == len(each.stats.cache_hits) == 1"
    )
    ms.simulate(ms.Model(99, 3, (2, 1), 1), noise="lazy", t_end=1)
    run_python(code)


def test_whoever_needs_a_kernel_waits_for_one_who_is_compiling_it(fresh, tmp_path):
    double = runpy.run_path(str(tmp_path / "probe.py"), run_name=caching.__name__)["double"]
    with ThreadPoolExecutor(1) as other:
        with double.turn_to_compile():
            waiting = other.submit(double, 2)
            with pytest.raises(TimeoutError):
                waiting.result(timeout=0.5)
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
