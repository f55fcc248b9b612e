"""Stored noise and `fit` on a GPU. card.py runs these parts in turn, and keeps their tables."""

import functools
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

import multispike as ms
from benchmarks.figure_path import SEED, cheapest_peer, unit_start
from benchmarks.timing import duration, median_times, process_cost, python, show, timed
from multispike.kernels.monomials import monomial_count
from multispike.kernels.rows import widened
from multispike.model import starts
from multispike.support.resources import usable_threads
from multispike.tensors import gpu

ROOT, RELEASE = Path(__file__).parents[1], "48626bf"
HEADERS = ("Work", "Time", "Against", "Time", "Ratio")
ENSEMBLE = """import time
model, options = ms.{model}, dict(noise="stored", device="gpu", t_end={end})
ms.ensemble(model, 1, **options)
began = time.perf_counter()
table = ms.ensemble(model, {seeds}, **options)
assert "failed" not in set(table.get("outcome", ()))
print((time.perf_counter() - began) / {seeds})"""


class Scale(NamedTuple):
    """How much work the parts do. Figure 1's model has this `dimension`, and runs to `end`."""

    dimension: int = 1000
    end: float = 60
    shapes: tuple = (
        *((1000, 3, rank) for rank in (1, 3, 8, 16)),
        *((4000, 3, 3), (30_000, 2, 3), (400, 4, 3), (120, 5, 3)),
    )
    copied: int = 2**28  # floats
    repeats: int = 30
    langevin_steps: int = 1000
    ensemble_seeds: int = 400
    accuracy_seeds: int = 20
    fit_dimension: int = 600

    @property
    def model(self):
        return ms.Model(self.dimension, 3, (3, 2, 1), self.dimension)

    @property
    def times(self):
        return np.linspace(0, self.end, 601)

    def run(self, **options):
        return ms.simulate(self.model, noise="stored", device="gpu", **{"seed": SEED} | options)


TOY = Scale(16, 1, ((16, 3, 1), (16, 3, 5), (20, 2, 3), (10**6, 3, 1)), 2**16, 2, 10, 3, 2, 12)


def device_seconds(queue, repeats):
    """Per call, with the calls queued back to back and their data left on the device."""
    import cupy

    def batch():
        for _ in range(repeats):
            queue()
        cupy.cuda.runtime.deviceSynchronize()

    return median_times([batch], 5)[0] / repeats


def gradient_seconds(form, rank, repeats):
    import cupy

    points = np.random.default_rng(0).standard_normal((rank, form.width)) / form.width**0.5
    on_card = cupy.asarray(points, np.float32), cupy.empty(points.shape, np.int64)
    return device_seconds(functools.partial(form.launch, *on_card), repeats)


def copy_bandwidth(scale):
    import cupy

    source = cupy.asarray(np.random.default_rng(0).random(scale.copied, np.float32))
    target = cupy.empty(scale.copied, np.float32)
    copy = functools.partial(target.data.copy_from_device_async, source.data, source.nbytes)
    return 2 * source.nbytes / device_seconds(copy, scale.repeats)


def path(scale):
    """Figure 1's model, against the card's limit and against JAX."""
    model, bandwidth = scale.model, copy_bandwidth(scale)
    spikes, start = unit_start(model)
    form = gpu.GpuForm(3, model.dimension)
    form.draw(starts.noise_key(SEED))
    gradient = gradient_seconds(form, model.rank, scale.repeats)
    (round_trip,) = median_times([functools.partial(form.gradient, widened(start.T))], 50)
    rate = 4 * monomial_count(model.dimension, 3) / gradient

    flow, steps = functools.partial(scale.run, times=scale.times), scale.langevin_steps
    run, tight = flow(), flow(tolerance=1e-8, noise_tolerance=0).correlations
    error, method = np.abs(run.correlations - tight).max(), ms.Langevin(0.01, 0.02)
    langevin = functools.partial(scale.run, method=method, t_end=steps * method.step)
    ours = {
        f"Gradient ({duration(round_trip)} from host to host)": gradient,
        f"Path, drawing included: {run.passes} passes, error {error:.0e}": median_times([flow])[0],
        f"Langevin path of {steps} steps, drawing included": median_times([langevin], 3)[0],
    }

    theirs = [("JAX and Diffrax are not installed", None)] * len(ours)
    if find_spec("jax") and find_spec("diffrax"):
        from benchmarks.peers.jax_flow import JaxFlow

        peer = JaxFlow(model, SEED, spikes, start, scale.repeats)
        if peer.platform == "cpu" and scale != TOY:
            sys.exit('JAX does not see the card: install "jax[cuda13]" or "jax[cuda12]"')
        solve = functools.partial(peer.solve, scale.times)
        peer_error, solving = cheapest_peer(solve, tight, error)
        theirs = [
            ("JAX, symmetrised", peer.gradient_seconds),
            (f"JAX and Diffrax Tsit5, compiled: error {peer_error:.0e}", solving),
            ("JAX, compiled", peer.langevin_seconds(method, steps)),
        ]
    rows = [_against(*own, *other) for own, other in zip(ours.items(), theirs, strict=True)]
    rates = [f"{each / 1e12:.3g} TB/s" for each in (rate, bandwidth)]
    rows.insert(1, ("", rates[0], "Copy", rates[1], f"{rate / bandwidth:.0%}"))
    show(f"Figure 1's model at N = {model.dimension}, to t = {scale.end}", HEADERS, rows)


def _against(work, ours, peer, theirs):
    if theirs is None:
        return work, duration(ours), peer, "", ""
    return work, duration(ours), peer, duration(theirs), f"{theirs / ours:.3g}× as fast"


def sizes(scale):
    """Other dimensions, orders and ranks, as far as they fit."""
    import cupy

    rows, bandwidth = [], copy_bandwidth(scale)
    for dimension, order, rank in scale.shapes:
        size = 4 * monomial_count(dimension, order)
        rows.append([dimension, order, rank, f"{size / 1e9:.2g}"])
        cupy.get_default_memory_pool().free_all_blocks()
        if gpu.tile_bytes(dimension, order) > gpu.free_bytes():
            rows[-1] += ["does not fit", "", "", ""]
            continue
        snrs = np.linspace(3, 1, rank)
        ms.simulate(ms.Model(16, order, snrs, 9), noise="stored", device="gpu", t_end=1)  # compiles
        form = gpu.GpuForm(order, dimension)
        draw = timed(functools.partial(form.draw, 1))[0]
        each = gradient_seconds(form, rank, scale.repeats)
        del form
        model = ms.Model(dimension, order, snrs, max(dimension ** (order - 2), 10))
        options = {"noise": "stored", "device": "gpu", "t_end": 2 * dimension ** (order / 2 - 1)}
        whole = timed(functools.partial(ms.simulate, model, **options))[0]
        rows[-1] += [*map(duration, (draw, each, whole)), f"{size / each / bandwidth:.0%}"]
    show("Sizes", ("N", "p", "r", "GB", "Draw", "Gradient", "Path", "Of copy bandwidth"), rows)


def ensemble(scale):
    """Against release 0.1.0, which kept to one process. It is taken from the clone's history."""
    model = f"Model({scale.dimension}, 3, (3, 2, 1), {scale.dimension})"
    command = python(ENSEMBLE.format(model=model, end=scale.end, seeds=scale.ensemble_seeds))

    def seconds(source):
        paths = os.pathsep.join([str(source), *filter(None, [os.getenv("PYTHONPATH")])])
        return float(process_cost(command, PYTHONPATH=paths)[2][-1])

    ours, theirs = seconds(ROOT / "src"), ("Release 0.1.0 is not in this folder's history", None)
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True)
        if not archive.returncode:
            subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
            theirs = "Release 0.1.0", seconds(Path(folder, "src"))
    work = f"A path, among {scale.ensemble_seeds} on {usable_threads(None)} cores"
    show("An ensemble, the start of its workers included", HEADERS, [_against(work, ours, *theirs)])


def fit(scale):
    """Against all the cores."""
    dimension, rng = scale.fit_dimension, np.random.default_rng(SEED)
    spikes = ms.sample_stiefel(dimension, 3, seed=rng) / dimension**0.5
    weights = 5 * dimension**0.5 * np.array([1.5, 1.25, 1])
    tensor = (weights * spikes[:, None] * spikes) @ spikes.T
    tensor += rng.standard_normal(tensor.shape)
    rows = []
    for rank, work in ((3, "Rank given"), (None, "Rank chosen")):
        fits = [functools.partial(ms.fit, tensor, rank, device=each) for each in ("gpu", "cpu")]
        on_gpu, on_cpu = median_times(fits, 3)
        rows.append(_against(work, on_gpu, f"{usable_threads(None)} cores", on_cpu))
    show(f"Fitting three spikes at N = {dimension}", HEADERS, rows)


def accuracy(scale):
    """The defaults against tight solves. This is device-neutral, but takes minutes on a CPU."""
    paths, arrivals = [], []
    for seed in range(100, 100 + scale.accuracy_seeds):
        run = functools.partial(scale.run, seed=seed, times=scale.times)
        default, tight = run(), run(tolerance=1e-9, noise_tolerance=0)
        paths.append(np.abs(default.correlations - tight.correlations).max())
        hit = np.isfinite(tight.hitting_times)
        arrivals.append(
            np.abs(default.hitting_times[hit] / tight.hitting_times[hit] - 1).max(initial=0)
        )
    rows = [
        (name, f"{np.median(errors):.0e}", f"{max(errors):.0e}", int(np.less(errors, 1e-3).sum()))
        for name, errors in (("Correlations", paths), ("Hitting times, relative", arrivals))
    ]
    title = f"Error at default tolerances, {scale.accuracy_seeds} seeds"
    show(title, ("", "Median", "Worst", "Within 1e-3"), rows)


PARTS = {part.__name__: part for part in (path, sizes, ensemble, fit, accuracy)}


def main():
    print(f"\n## {gpu.gpu_name()}")
    for part in PARTS.values():
        part(Scale())
