import json
import logging
import os
import shutil
import sys
import weakref
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from multispike.tensors import cards
from multispike.tensors import gpu as gpu_forms

EMULATOR = str(Path(__file__).with_name("emulated"))
NO_DEVICE = 100  # cudaErrorNoDevice
TOO_LONG_TO_EMULATE = {
    "test_a_seed_gives_the_same_path_on_both_devices",
    "test_at_the_bayes_temperature_the_spikes_are_in_equilibrium",
    "test_default_tolerances_follow_a_tight_solve",
}

# The first example of a test may compile kernels, hence no deadline.
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
logging.getLogger("multispike.kernels").setLevel(logging.ERROR)  # which test compiles is chance


def pytest_addoption(parser):
    parser.addoption(
        "--card",
        choices=("real", "emulated"),
        help="run the GPU tests alone, and fail without that card; the emulated one needs g++",
    )


def pytest_configure(config):
    if config.getoption("card") == "emulated":
        if not shutil.which("g++"):
            raise pytest.UsageError("the emulated card needs g++")
        sys.path.insert(0, EMULATOR)
        inherited = filter(None, [os.getenv("PYTHONPATH")])
        os.environ["PYTHONPATH"] = os.pathsep.join([EMULATOR, *inherited])
        os.environ["CUPY_CACHE_DIR"] = str(config.cache.mkdir("kernels"))
        os.environ.pop("CUDA_VISIBLE_DEVICES", None)


def pytest_collection_modifyitems(config, items):
    """A test needs a card if it has the fixture `gpu`, or a parameter "gpu" for `device`. Those
    with the fixture `cluster` need the emulated one."""

    def belongs(item):
        if "cluster" in item.fixturenames:
            return card == "emulated"
        if card == "emulated" and item.originalname in TOO_LONG_TO_EMULATE:
            return False
        on = item.callspec.params.get("device") if hasattr(item, "callspec") else None
        return not card or "gpu" in item.fixturenames or on == "gpu"

    card = config.getoption("card")
    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    items[:] = filter(belongs, items)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def why_no_card():
    """Only an absent card is a reason to skip. One that is there and does not work must fail."""
    if not find_spec("cupy"):
        return cards.NOT_INSTALLED
    from cupy import cuda

    try:
        cuda.runtime.getDeviceCount()
    except cuda.runtime.CUDARuntimeError as error:
        if error.status == NO_DEVICE or not cuda.runtime.driverGetVersion():
            return "there is no card"
    return None


@pytest.fixture
def gpu(request):
    if (absence := why_no_card()) and not request.config.getoption("card"):
        pytest.skip(f"{absence}; --card=emulated needs none")
    if problem := gpu_forms.gpu_problem():
        pytest.fail(absence or problem, pytrace=False)


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def forget_cards(monkeypatch):
    """The package knows no more of the cards than in a new process, during the test and after."""

    def forget():
        for cached in (cards.census, cards.say_once, gpu_forms._try_a_kernel, gpu_forms._kernel):
            cached.cache_clear()

    monkeypatch.setattr(cards, "faults", {})
    monkeypatch.setattr(cards, "_kept_to", [])
    monkeypatch.setattr(gpu_forms, "_living", weakref.WeakSet())
    forget()
    yield
    forget()


@pytest.fixture
def cluster(forget_cards, tmp_path, monkeypatch):
    """Call it with the fields of each `Card` of emulated/cupy.py, and again to change them."""
    import cupy

    def provide(*described):
        (tmp_path / "cards.new").write_text(json.dumps(described))
        monkeypatch.setenv(
            "EMULATED_CARDS", str((tmp_path / "cards.new").replace(tmp_path / "cards"))
        )

    cupy.reset()
    yield provide
    cupy.reset()
