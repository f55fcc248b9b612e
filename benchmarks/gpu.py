"""Stored noise on a GPU, against PyTorch, JAX and CuPy. Needs those three and Diffrax."""

import functools
import os

import numpy as np

import multispike as ms
from benchmarks import figure_path, methods
from benchmarks.figure_path import MODEL, SEED, TIMES
from benchmarks.peers import dense
from benchmarks.timing import duration, median_times, show, timed
from multispike.kernels.monomials import monomial_count
from multispike.kernels.rows import widened
from multispike.model import starts
from multispike.tensors import gpu

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")  # float32, as ours is

import cupy
import diffrax
import jax
import jax.numpy as jnp
import torch


def device_seconds(queue, repeats=30):
    """Per call, with the calls queued back to back and their data left on the device."""

    def batch():
        last = [queue() for _ in range(repeats)][-1]
        jax.block_until_ready(last)
        cupy.cuda.runtime.deviceSynchronize()

    return median_times([batch], 5)[0] / repeats


def gradient_seconds(form, rank):
    points = np.random.default_rng(0).standard_normal((rank, form.width)) / form.width**0.5
    sums = cupy.empty(points.shape, np.int64)
    return device_seconds(functools.partial(form.launch, cupy.asarray(points, np.float32), sums))


def main():
    source, target = cupy.random.random(2**28, np.float32), cupy.empty(2**28, np.float32)
    copy = functools.partial(target.data.copy_from_device_async, source.data, source.nbytes)
    bandwidth = 2 * source.nbytes / device_seconds(copy)
    _sizes(bandwidth)
    cupy.get_default_memory_pool().free_all_blocks()
    _peers(bandwidth)
    _accuracy()


def _accuracy():
    """The defaults against tight solves. This is device-neutral, but takes minutes on a CPU."""
    paths, arrivals = [], []
    for seed in range(100, 120):
        run = functools.partial(ms.simulate, MODEL, seed=seed, noise="stored", times=TIMES)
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
    show("Error at default tolerances, 20 seeds", ("", "Median", "Worst", "Within 1e-3"), rows)


def _sizes(bandwidth):
    rows = []
    for dimension, order, rank in (
        *((1000, 3, rank) for rank in (1, 3, 8, 16)),
        (4000, 3, 3),
        (30_000, 2, 3),
        (400, 4, 3),
        (120, 5, 3),
    ):
        if gpu.tile_bytes(dimension, order) > gpu.free_bytes():
            continue
        snrs = np.linspace(3, 1, rank)
        ms.simulate(ms.Model(16, order, snrs, 9), noise="stored", device="gpu", t_end=1)  # compiles
        form = gpu.GpuForm(order, dimension)
        draw, each = timed(functools.partial(form.draw, 1))[0], gradient_seconds(form, rank)
        del form
        model = ms.Model(dimension, order, snrs, max(dimension ** (order - 2), 10))
        options = {"noise": "stored", "device": "gpu", "t_end": 2 * dimension ** (order / 2 - 1)}
        path = timed(functools.partial(ms.simulate, model, **options))[0]
        size = 4 * monomial_count(dimension, order)
        times = map(duration, (draw, each, path))
        rows.append(
            (dimension, order, rank, f"{size / 1e9:.2g}", *times, f"{size / each / bandwidth:.0%}")
        )
    headers = ("N", "p", "r", "GB", "Draw", "Gradient", "Path", "Of copy bandwidth")
    show(f"Sizes on {gpu.gpu_name()}", headers, rows)


def _peers(bandwidth):
    spikes, start = figure_path.unit_start()
    tensor, x = dense.symmetric_tensor(MODEL.dimension, SEED), start.astype(np.float32)
    peers = {}
    for name, xp, move, build in (
        ("CuPy", cupy, cupy.asarray, lambda product: product),
        ("PyTorch", torch, lambda array: torch.as_tensor(array).cuda(), lambda product: product),
        ("JAX", jnp, jnp.asarray, jax.jit),
    ):
        resident = move(tensor), move(x)
        for product in dense.products(xp):
            peers[name, product] = device_seconds(functools.partial(build(product), *resident))
    best, jax_best = min(peers, key=peers.get), min(list(peers)[-3:], key=peers.get)

    form = gpu.GpuForm(3, MODEL.dimension)
    form.draw(starts.noise_key(SEED))
    ours = gradient_seconds(form, MODEL.rank)
    (round_trip,) = median_times([functools.partial(form.gradient, widened(start.T))], 50)
    rate = 4 * monomial_count(MODEL.dimension, 3) / ours

    tight, run = figure_path.tight_correlations("gpu"), figure_path.ours("gpu")
    error = np.abs(run.correlations - tight).max()
    (seconds,) = median_times([lambda: figure_path.ours("gpu")])
    solve = functools.partial(_diffrax, jax_best[1], *resident, jnp.asarray(spikes, np.float32))
    peer_error, peer_seconds = figure_path.cheapest_peer(solve, tight, error)
    rows = [
        (
            f"Gradient ({duration(round_trip)} from host to host)",
            duration(ours),
            f"{best[0]}, symmetrised",
            duration(peers[best]),
            f"{peers[best] / ours:.1f}× faster",
        ),
        (
            "",
            f"{rate / 1e12:.2f} TB/s",
            "Copy",
            f"{bandwidth / 1e12:.2f} TB/s",
            f"{rate / bandwidth:.0%}",
        ),
        (
            f"Path, drawing included: {run.passes} passes, error {error:.0e}",
            duration(seconds),
            f"JAX and Diffrax Tsit5, compiled: error {peer_error:.0e}",
            duration(peer_seconds),
            f"{peer_seconds / seconds:.0f}× faster",
        ),
        *methods.stored_rows("gpu", "JAX", _jax_langevin_step(jax_best[1], *resident, spikes)),
    ]
    show(f"Stored noise on {gpu.gpu_name()}", ("Work", "Time", "Against", "Time", "Ratio"), rows)


def _jax_langevin_step(product, tensor, start, spikes, steps=100):
    @jax.jit
    def path(tensor, key):
        def step(u, normal):
            settings = (jnp, MODEL, methods.LANGEVIN, product, tensor, jnp.asarray(spikes, u.dtype))
            return dense.langevin_step(*settings, u, normal), None

        return jax.lax.scan(step, start, jax.random.normal(key, (steps, *start.shape)))[0]

    return median_times([lambda: path(tensor, jax.random.key(0)).block_until_ready()], 3)[0] / steps


def _diffrax(product, tensor, start, spikes, tolerance):
    @jax.jit
    def solve(tensor):
        term = diffrax.ODETerm(lambda _, u, w: dense.velocity(jnp, MODEL, spikes, product(w, u), u))
        solution = diffrax.diffeqsolve(
            term,
            diffrax.Tsit5(),
            0,
            TIMES[-1],
            None,
            start,
            tensor,
            saveat=diffrax.SaveAt(ts=TIMES),
            stepsize_controller=diffrax.PIDController(
                tolerance, tolerance * MODEL.typical_correlation
            ),
            max_steps=100_000,
        )
        return spikes.T @ solution.ys

    solve(tensor).block_until_ready()
    seconds, correlations = timed(lambda: np.asarray(solve(tensor)))
    return correlations, seconds
