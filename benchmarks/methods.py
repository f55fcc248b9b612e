"""The discrete methods against plain implementations, on one thread but for stored noise."""

import functools
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

import multispike as ms
from benchmarks.figure_path import MODEL, SEED, unit_start
from benchmarks.peers import dense, plain_langevin, plain_sgd
from benchmarks.timing import duration, median_times, show, timed
from multispike.kernels.rows import widened

SNRS = np.array([3.0, 2.0, 1.0])
LANGEVIN, STEPS = ms.Langevin(0.01, 0.02), 1000
HEADERS = ("Work", "Time", "Against", "Time", "Ratio")


@dataclass(frozen=True)
class PlainDescent(ms.DiscreteMethod):
    step: float

    def update(self, state):
        return state.retract(state.columns + self.step * state.project(state.force))


def row(work, ours, peer, theirs):
    return work, duration(ours), peer, duration(theirs), f"{theirs / ours:,.1f}× faster"


def sgd_rows():
    step, steps, rng = 0.03, 200_000, np.random.default_rng(0)
    for dimension in (100, 10**5, 10**8, 10**12):
        batch = dimension**0.5 / 10  # at the edge of recovery
        model = ms.Model(dimension, 3, SNRS, batch * steps)
        ours = functools.partial(ms.simulate, model, method=ms.OnlineSGD(step, batch))
        settings = (3, SNRS, SNRS, step, batch)
        start = ours(t_end=0).start_correlations
        works = [ours, lambda: plain_sgd.chain(start, dimension, *settings, steps // 4, rng)]  # noqa: B023
        if dimension == 10**5:
            rows = ms.sample_stiefel(dimension, 3, seed=0).T / dimension**0.5
            works.append(functools.partial(plain_sgd.dense, rows.copy(), *settings, 50, rng))
        new, chain, *plain = median_times(works, 3)
        yield row(f"SGD step, N = {dimension:g}", new / steps, "A plain chain", 4 * chain / steps)
        for each in plain:
            yield row("", new / steps, "Dense, drawing the gradient", each / 50)


def asymptotic_rows():
    model, rng = ms.Model(1e12, 3, (1,), 4), np.random.default_rng(0)
    for steps in (400, 2000):
        options = {
            "method": ms.Langevin(0.25, 3 / steps),
            "start_correlations": [[0.4]],
            "t_end": 3,
        }
        new, old = median_times(
            [
                functools.partial(ms.simulate, model, **options),
                functools.partial(plain_langevin.langevin, 1e12, 3, 4, 0.25, 0.4, 3, steps, rng),
            ],
            5 if steps < 1000 else 1,
        )
        yield row(f"Euler chain, asymptotic, {steps} steps", new, "Plain NumPy", old)


def small_rows():
    """Whole runs that keep their path, for each step."""
    model, method, steps = ms.Model(30, 3, SNRS, 30), ms.Langevin(0.05, 0.002), 5000
    tensor, rng = dense.symmetric_tensor(30, SEED), np.random.default_rng(0)
    spikes, start = (each.astype(np.float32) / 30**0.5 for each in ms.sample_start(model, seed=0))

    def plain(product):
        for _ in range(200):
            normal = rng.standard_normal(start.shape, np.float32)
            dense.langevin_step(np, model, method, product, tensor, spikes, start, normal)

    ours = functools.partial(ms.simulate, model, method=method, t_end=steps * method.step)
    new, *old = median_times(
        [ours, *(functools.partial(plain, each) for each in dense.products(np))]
    )
    yield row("Euler step of Langevin, stored, N = 30", new / steps, "NumPy", min(old) / 200)
    waiting, steps = ms.Model(1e9, 3, (2, 1), 1e11), 20_000
    descent = functools.partial(ms.simulate, waiting, t_end=0.05 * steps)
    new, plain_update = median_times(
        [
            functools.partial(descent, method=each(0.05))
            for each in (ms.GradientDescent, PlainDescent)
        ],
        3,
    )
    yield row(
        "Descent step, lazy, N = 1e+09",
        new / steps,
        "The same rule as a user's own",
        plain_update / steps,
    )


def stored_rows(device, peer, peer_step):
    """Our path includes drawing the tensor. The peer's is its time for one step, multiplied."""
    options = {
        "method": LANGEVIN,
        "noise": "stored",
        "device": device,
        "t_end": STEPS * LANGEVIN.step,
    }
    ms.simulate(ms.Model(20, 3, SNRS, 1000), **options)
    drawing, problem = timed(lambda: ms.prepare(MODEL, **options))
    points = widened(unit_start()[1].T)
    (one_pass,) = median_times([lambda: problem.noise.form.gradient(points)], 30)
    stepping = timed(lambda: ms.solve(problem))[0]
    each, label = stepping / STEPS, f"Euler step of Langevin, stored, N = 1000, {device.upper()}"
    yield label, duration(each), "One pass", duration(one_pass), f"{each / one_pass:.2f}× the limit"
    yield row(
        f"Its path of {STEPS} steps", drawing + stepping, f"{peer}, estimated", STEPS * peer_step
    )


def numpy_step():
    tensor, rng = dense.symmetric_tensor(MODEL.dimension, SEED), np.random.default_rng(0)
    spikes, start = (each.astype(np.float32) for each in unit_start())

    def step(product):
        normal = rng.standard_normal(start.shape, np.float32)
        return dense.langevin_step(np, MODEL, LANGEVIN, product, tensor, spikes, start, normal)

    return min(median_times([functools.partial(step, each) for each in dense.products(np)], 2))


def main():
    with threadpool_limits(1):
        rows = [*sgd_rows(), *small_rows(), *asymptotic_rows()]
    show("Discrete methods", HEADERS, [*rows, *stored_rows("cpu", "NumPy", numpy_step())])
