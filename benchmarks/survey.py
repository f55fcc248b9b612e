"""Every feature through the Python API, the command line and Snakemake, cold and warm."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

from benchmarks.features import CASES, ROOT
from benchmarks.timing import duration, process_cost, python, show

PYTHON, MULTISPIKE = [sys.executable], [Path(sys.executable).with_name("multispike")]
SNAKEMAKE = [*PYTHON, "-m", "snakemake", "--cores", "all", "--quiet", "all"]
IMPORTS = "import numba, scipy.optimize"


def main():
    _interfaces()
    _features()


def _features():
    rows = []
    for name, (_, sizes, limit_name) in CASES.items():
        _, memory, output = process_cost([*PYTHON, "-m", "benchmarks.features", name])
        first, warm, large, limit = json.loads(output[-1])
        times = map(duration, (first, warm, large))
        rows.append(
            (
                f"{name} {sizes[0]:g}, {sizes[1]:g}",
                *times,
                f"{large / warm:.1f}×",
                f"{large / limit:.1f}× {limit_name}",
                f"{memory:.0f}",
            )
        )
    headers = ("Feature; size", "First call", "Warm", "Large", "Growth", "Large against", "Peak MB")
    show("The Python API", headers, rows)


def _interfaces():
    with tempfile.TemporaryDirectory() as scratch:
        rows = []
        for name, command, limit_name, limit in _commands(Path(scratch)):
            cache = tempfile.mkdtemp(dir=scratch)
            costs = []
            for _ in ("cold", "warm"):
                if "idle" not in name:
                    shutil.rmtree(Path(scratch, "work"), ignore_errors=True)
                costs.append(process_cost(command, NUMBA_CACHE_DIR=cache))
            (cold, *_), (warm, memory, _) = costs
            ratio = f"{warm / process_cost(limit, NUMBA_CACHE_DIR=cache)[0]:.1f}× {limit_name}"
            rows.append((name, duration(cold), duration(warm), ratio, f"{memory:.0f}"))
    show("Whole commands", ("Command", "Cold", "Warm", "Warm against", "Peak MB"), rows)


def _commands(scratch):
    """Name, command, and what it is held against. Cold means that no kernel is compiled yet."""

    model = ["--dimension", "7e5", "--snrs", "2.5,1.3", "--samples", "3e7"]
    same = "ms.Model(7e5, 3, (2.5, 1.3), 3e7)"
    yield "import multispike", python(""), "Python", [*PYTHON, "-c", ""]
    yield "multispike --help", [*MULTISPIKE, "--help"], "Python", [*PYTHON, "-c", ""]
    yield "multispike run", [*MULTISPIKE, "run", *model], "importing its libraries", python(IMPORTS)
    sgd = ["--method", "online_sgd", "--step", "0.003", "--t-end", "3000"]
    yield (
        "multispike run, online SGD",
        [*MULTISPIKE, "run", *model, *sgd],
        "the API",
        python(f"ms.simulate({same}, method=ms.OnlineSGD(0.003), t_end=3000)"),
    )
    hot = ["--method", "langevin", "--temperature", "1/M"]
    yield (
        "multispike run, Langevin",
        [*MULTISPIKE, "run", *model, *hot],
        "the API",
        python(f"ms.simulate({same}, method=ms.Langevin('1/M'))"),
    )
    limit_api = python(f"ms.critical_limit({same})")
    yield "multispike critical-limit", [*MULTISPIKE, "critical-limit", *model], "the API", limit_api
    plot = ["--plot", scratch / "run.png", "--out", scratch / "run.npz"]
    yield (
        "multispike run --plot --out",
        [*MULTISPIKE, "run", *model, *plot],
        "importing its libraries",
        python(f"{IMPORTS}, matplotlib.figure"),
    )
    for dimension in (120, 260):
        path, spike = scratch / f"{dimension}.npy", np.ones(dimension) / dimension**0.5
        np.save(
            path,
            200 * np.einsum("i,j,k", spike, spike, spike)
            + np.random.default_rng(0).standard_normal((dimension,) * 3),
        )
        api = python(f"ms.fit(ms.open_tensor({str(path)!r}), 1)")
        yield (
            f"multispike fit, N = {dimension}",
            [*MULTISPIKE, "fit", path, "--rank", "1"],
            "the API",
            api,
        )
    work = ["--snakefile", ROOT / "Snakefile", "--directory", scratch / "work"]
    for seeds in (100, 1000):
        api, settings = python(f"ms.ensemble({same}, {seeds})"), scratch / f"{seeds}.yaml"
        sweep = {"dimension": 7e5, "order": 3, "snrs": [2.5, 1.3], "samples": 3e7, "seeds": seeds}
        settings.write_text(yaml.safe_dump({"sweeps": {"sweep": sweep}}))
        yield (
            f"multispike ensemble, {seeds} seeds",
            [*MULTISPIKE, "ensemble", *model, "--seeds", seeds],
            "the API",
            api,
        )
        yield (
            f"snakemake, a sweep of {seeds} seeds",
            [*SNAKEMAKE, *work, "--configfile", settings],
            "the API",
            api,
        )
    (scratch / "Snakefile").write_text("rule all:\n    input: []\n")
    empty = [*SNAKEMAKE, "--snakefile", scratch / "Snakefile", "--directory", scratch / "empty"]
    yield (
        "snakemake, idle",
        [*SNAKEMAKE, *work, "--configfile", settings],
        "an empty workflow",
        empty,
    )
    limit = {name: value for name, value in sweep.items() if name != "seeds"}
    (limits := scratch / "limits.yaml").write_text(yaml.safe_dump({"limits": {"limit": limit}}))
    yield "snakemake, a limit", [*SNAKEMAKE, *work, "--configfile", limits], "the API", limit_api
    plan = [*SNAKEMAKE, *work, "--dry-run"]
    yield "snakemake, planning the paper", plan, "an empty workflow", empty
