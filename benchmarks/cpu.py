"""Stored noise on one CPU thread, against NumPy and the fastest of SciPy's solvers. Needs 1 GB."""

import contextlib
import functools
import math
import statistics
import time

import numpy as np
from scipy.integrate import solve_ivp
from threadpoolctl import threadpool_limits

import multispike as ms
from benchmarks import figure_path
from benchmarks.figure_path import SEED, TIMES
from benchmarks.peers import dense
from benchmarks.timing import duration, show
from multispike.kernels.rows import widened
from multispike.model import starts
from multispike.tensors.form import CpuForm

MODEL = ms.Model(500, 3, (3, 2, 1), 500)  # Figure 1's at half the size, so that the peer finishes
IMPLICIT, EXPLICIT = ("LSODA", "BDF", "Radau"), ("RK23", "RK45", "DOP853")


def processor_time(work):
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def medians(works, repeats):
    rounds = [[processor_time(work)[0] for work in works] for _ in range(repeats)]
    return [statistics.median(each) for each in zip(*rounds, strict=True)]


def ours(**options):
    return ms.simulate(
        MODEL, seed=SEED, noise="stored", device="cpu", threads=1, times=TIMES, **options
    )


def scipy_path(solver, gradient, tolerance):
    """The correlations. Implicit solvers get a Jacobian, since differences cost 3N calls."""
    spikes, start = figure_path.unit_start(MODEL)

    def of_state(function):
        def evaluate(_, state):
            u = state.reshape(start.shape)
            return function(MODEL, spikes, gradient(u), u)

        return evaluate

    velocity = of_state(lambda *given: dense.velocity(np, *given).ravel())
    options = {"rtol": tolerance, "atol": tolerance * MODEL.typical_correlation}
    options |= {"jac": of_state(dense.jacobian)} if solver in IMPLICIT else {}
    with np.errstate(all="ignore"):  # a loose solve may blow up
        solution = solve_ivp(velocity, (0, TIMES[-1]), start.ravel(), solver, TIMES, **options)
    return spikes.T @ solution.y.T.reshape(-1, *start.shape) if solution.success else math.inf


def rehearsal(solver, gradient, price, limit, tolerance):
    """On our quick `gradient`, with each call charged at the peer's `price`. Stops at `limit`."""
    calls, charged, began = 0, 0.0, time.process_time()

    def counted(u):
        nonlocal calls, charged
        seconds, result = processor_time(lambda: gradient(u))
        calls, charged = calls + 1, charged + price - seconds
        if time.process_time() - began + charged > limit:
            raise TimeoutError
        return result

    correlations = scipy_path(solver, counted, tolerance)
    return correlations, (time.process_time() - began + charged, solver, tolerance, calls)


def fastest_solver(gradient, price, tight, our_error):
    """The winner's name, tolerance and calls."""
    finished, rows = [], []
    for solver in IMPLICIT + EXPLICIT:
        limit, row = min(finished, default=[math.inf])[0], (solver, "", "", "over the best so far")
        with contextlib.suppress(TimeoutError):
            solve = functools.partial(rehearsal, solver, gradient, price, limit)
            _, cost = figure_path.cheapest_peer(solve, tight, our_error)
            finished.append(cost)
            row = solver, f"{cost[2]:.0e}", cost[3], duration(cost[0])
        rows.append(row)
    show("SciPy's solvers", ("Solver", "Tolerance", "Gradients", "Estimated time"), rows)
    return min(finished)[1:]


@threadpool_limits.wrap(1)
def main():
    form, (_, start) = CpuForm(3, MODEL.dimension, 1), figure_path.unit_start(MODEL)
    form.draw(starts.noise_key(SEED))
    tensor = dense.symmetric_tensor(MODEL.dimension, SEED)

    def gradient(u):
        return form.gradient(widened(u.T))[:, : len(u)].T

    def peer_gradient(product, u):
        return product(tensor, u.astype(np.float32))

    exact = np.array([3 * ((face.astype(float) @ start) * start).sum(0) for face in tensor])
    gradient_error = np.linalg.norm(gradient(start) - exact) / np.linalg.norm(exact)
    peers = [functools.partial(peer_gradient, product) for product in dense.products(np)]
    prices = medians([functools.partial(peer, start) for peer in peers], 7)
    price, peer = min(prices), peers[np.argmin(prices)]
    one_pass, read = medians([lambda: gradient(start), form.entries.view(np.int32).max], 40)

    tight, run = ours(tolerance=1e-8, noise_tolerance=0).correlations, ours()
    error = np.abs(run.correlations - tight).max()
    solver, tolerance, calls = fastest_solver(gradient, price, tight, error)
    peer_seconds, correlations = processor_time(lambda: scipy_path(solver, peer, tolerance))
    (seconds,), peer_error = medians([ours], 3), np.abs(correlations - tight).max()
    rows = [
        (
            f"Gradient, relative error {gradient_error:.0e}",
            duration(one_pass),
            "NumPy, symmetrised",
            duration(price),
            f"{price / one_pass:.1f}× faster",
        ),
        ("", "", "Reading the packed bytes", duration(read), f"{one_pass / read:.2f}× the limit"),
        (
            f"Path, drawing included: {run.passes} passes, error {error:.0e}",
            duration(seconds),
            f"SciPy {solver}: about {calls} gradients, error {peer_error:.0e}",
            duration(peer_seconds),
            f"{peer_seconds / seconds:.0f}× faster",
        ),
    ]
    headers = "Work", "Time", "Against", "Time", "Ratio"
    show(f"Stored noise at N = {MODEL.dimension}, in processor time", headers, rows)
