"""Stored noise on the CPU, against NumPy and SciPy. Needs 6 GB."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.integrate import solve_ivp

from benchmarks import figure_path
from benchmarks.figure_path import MODEL, SEED, TIMES
from benchmarks.peers import dense
from benchmarks.timing import duration, median_times, peak_megabytes, show, timed
from multispike.kernels.rows import widened
from multispike.model import starts
from multispike.support.resources import usable_threads
from multispike.tensors.form import CpuForm


def main():
    threads, (spikes, start) = usable_threads(None), figure_path.unit_start()
    form = CpuForm(3, MODEL.dimension, threads)
    form.draw(starts.noise_key(SEED))

    def gradient(u):
        return form.gradient(widened(u.T))[:, : len(u)].T

    peer, rows = _gradient_rows(form, gradient, start)
    tight = figure_path.tight_correlations("cpu")
    seconds, run = timed(lambda: figure_path.ours("cpu"))
    error = np.abs(run.correlations - tight).max()

    def runge_kutta(tolerance):
        """Count its calls on our kernel; they are then charged at the peer's price."""

        def velocity(_, state):
            u = state.reshape(start.shape)
            return dense.velocity(np, MODEL, spikes, gradient(u), u).ravel()

        accuracy = {"rtol": tolerance, "atol": tolerance * MODEL.typical_correlation}
        solution = solve_ivp(velocity, (0, TIMES[-1]), start.ravel(), t_eval=TIMES, **accuracy)
        return spikes.T @ solution.y.T.reshape(-1, *start.shape), solution.nfev

    peer_error, calls = figure_path.cheapest_peer(runge_kutta, tight, error)
    memory = peak_megabytes(f"ms.simulate(ms.{MODEL}, noise='stored', device='cpu', t_end=60)")
    rows.append(
        (
            f"Path, drawing included: {run.passes} passes, error {error:.0e}, {memory:.0f} MB",
            duration(seconds),
            f"SciPy RK45, estimated: {calls} gradients, error {peer_error:.0e}",
            duration(calls * peer),
            f"{calls * peer / seconds:.0f}× faster",
        )
    )
    show(
        f"Stored noise on {threads} CPU threads", ("Work", "Time", "Against", "Time", "Ratio"), rows
    )


def _gradient_rows(form, gradient, start):
    tensor, pool = dense.symmetric_tensor(MODEL.dimension, SEED), ThreadPoolExecutor(form.threads)
    exact = np.array([3 * ((face.astype(float) @ start) * start).sum(0) for face in tensor])
    error = np.linalg.norm(gradient(start) - exact) / np.linalg.norm(exact)
    x = start.astype(np.float32)
    products = [functools.partial(product, tensor, x) for product in dense.products(np)]
    peer = min(median_times(products, repeats=2))
    parts = np.array_split(form.entries.view(np.int32), form.threads)
    ours, read = median_times([lambda: gradient(start), lambda: list(pool.map(np.max, parts))], 40)
    label = f"Gradient, relative error {error:.0e}"
    return peer, [
        (label, duration(ours), "NumPy, symmetrised", duration(peer), f"{peer / ours:.1f}× faster"),
        ("", "", "Reading the packed bytes", duration(read), f"{ours / read:.2f}× the limit"),
    ]
