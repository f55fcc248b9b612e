import logging

import numpy as np
import pytest
from hypothesis import settings

from multispike.tensors.gpu import gpu_problem

# The first example of a test may compile kernels, hence no deadline.
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
logging.getLogger("multispike.kernels").setLevel(logging.ERROR)  # which test compiles is chance


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def gpu():
    if gpu_problem():
        pytest.skip(gpu_problem())


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param
