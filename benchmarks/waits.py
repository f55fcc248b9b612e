"""What users wait for, in code that any release can run. `release.py` runs one for each."""

import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

import multispike as ms

LOOSE = {"tolerance": 1e-4, "noise_tolerance": 1e-3}


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def figure_1():
    return ms.Model(1000, 3, (3, 2, 1), 1000)


def ensemble(model, seeds, **options):
    """For each path. Both releases run to the same time."""
    ms.ensemble(model, 2, workers=1, noise="lazy", **options)
    return seconds(lambda: ms.ensemble(model, seeds, workers=1, noise="lazy", **options)) / seeds


def sixteen_spikes(dimension, samples):
    model = ms.Model(dimension, 3, np.linspace(2.5, 1.3, 16), samples)
    ms.simulate(model, noise="lazy", t_end=0.1)
    return seconds(
        lambda: ms.simulate(model, seed=31, noise="lazy", t_end=1.5 * dimension**0.5 + 5)
    )


def host_share():
    """Of a stored path: the tensor's answers are recorded once, and then cost nothing."""
    try:
        from multispike.tensors.form import CpuForm
    except ImportError:
        from multispike.noise.form import CpuForm

    def path():
        ms.simulate(figure_1(), noise="stored", device="cpu", times=np.linspace(0, 60, 601))

    def recording(form, points):
        answers.append(gradient(form, points))
        return answers[-1].copy()

    def replaying():
        turn = iter(answers)
        CpuForm.gradient = lambda *_: next(turn).copy()
        return seconds(path)

    answers, gradient, CpuForm.gradient = [], CpuForm.gradient, recording
    path()
    CpuForm.draw = lambda *_: None
    return float(np.median([replaying() for _ in range(15)]))


def first_simulation():
    """A whole process, from its start to its exit, with no kernel compiled yet."""
    code = "import multispike as ms; ms.simulate(ms.Model(1000, 3, (3, 2, 1), 1000), t_end=60)"
    with tempfile.TemporaryDirectory() as cache:
        options = {"env": os.environ | {"NUMBA_CACHE_DIR": cache}, "capture_output": True}
        return seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True, **options))


def gpu_path(rank):
    model = ms.Model(1000, 3, np.linspace(3, 1, rank), 1000)
    options = {"noise": "stored", "device": "gpu", "times": np.linspace(0, 60, 601)}
    return float(np.median([seconds(lambda: ms.simulate(model, **options)) for _ in range(5)]))


def gpu_ensemble(seeds=600):
    """For each path, on every card, with the start of any workers."""
    options = {"noise": "stored", "device": "gpu", "t_end": 60}
    ms.ensemble(figure_1(), 1, **options)
    return seconds(lambda: ms.ensemble(figure_1(), seeds, **options)) / seeds


WAITS = {
    "Lazy ensemble, Figure 1's model to t = 60, a path": lambda: ensemble(
        figure_1(), 100, t_end=60
    ),
    "The same at the tolerances for ensembles": lambda: ensemble(
        figure_1(), 400, t_end=60, **LOOSE
    ),
    "The same at N = 10⁶ and M = 10⁸, to t = 2000": lambda: ensemble(
        ms.Model(10**6, 3, (3, 2, 1), 1e8), 400, t_end=2000, **LOOSE
    ),
    "Lazy path, 16 spikes, N = 70000": lambda: sixteen_spikes(70_000, 2.8e6),
    "Lazy path, 16 spikes, N = M = 1000": lambda: sixteen_spikes(1000, 1000),
    "The host's share of a stored path, N = 1000": host_share,
    "The first simulation after installing": first_simulation,
    "GPU path, N = 1000": lambda: gpu_path(3),
    "GPU path, N = 1000, 16 spikes": lambda: gpu_path(16),
    "GPU ensemble, N = 1000, a path": gpu_ensemble,
}

if __name__ == "__main__":
    print(json.dumps(list(WAITS.values())[int(sys.argv[1])]()))
