"""An untested version of Numba gets plain `njit`, and every seed keeps its bits.

This compiles every kernel afresh, so pytest collects it only by name, as `.ci/lowest` does.
"""

from hashlib import sha256
from pathlib import Path

import numpy as np
from helpers import planted_tensor, run_python

import multispike as ms
from multispike.kernels import compiler

MODEL, SMALL = ms.Model(1000, 3, (3, 2), 1e3), ms.Model(21, 4, (2, 1), 50)
STORED = {"noise": "stored", "device": "cpu"}
RUNS = {
    "lazy": (MODEL, {"noise": "lazy", "t_end": 20}),
    "asymptotic": (MODEL, {"noise": "asymptotic", "t_end": 20}),
    "stored": (SMALL, {**STORED, "t_end": 5}),
    "coupled": (ms.Model(200, 2, (2, 1.9), 100), {"noise": "lazy", "t_end": 50}),
    "descent": (MODEL, {"noise": "lazy", "method": ms.GradientDescent(0.02), "t_end": 2}),
    "power": (MODEL, {"noise": "lazy", "method": ms.PowerIteration(), "t_end": 5}),
    "langevin": (MODEL, {"noise": "lazy", "method": ms.Langevin(0.1), "t_end": 2}),
    "euler": (SMALL, {**STORED, "method": ms.Langevin(0.1, 0.01), "t_end": 1}),
    "online": (MODEL, {"method": ms.OnlineSGD(0.01), "t_end": 2}),
}


def digests():
    arrays = {
        name: ms.simulate(model, seed=1, **options).correlations
        for name, (model, options) in RUNS.items()
    }
    arrays["fit"] = ms.fit(planted_tensor(12, 3, (9, 6), 0.1)[0], rank=2, device="cpu").spikes
    return {name: sha256(np.ascontiguousarray(each)).hexdigest() for name, each in arrays.items()}


def test_plain_njit_gives_the_same_bits(tmp_path):
    assert compiler.USES_INTERNALS
    code = (
        "import runpy, sys, numba; numba.__version__ = '0.99.0'\n"
        f"print(runpy.run_path({__file__!r})['digests']())\n"
        "assert 'multispike.kernels.internals' not in sys.modules"
    )
    plain = run_python(code, Path(__file__).parent.parent, NUMBA_CACHE_DIR=str(tmp_path))
    assert plain.stdout == f"{digests()}\n"
