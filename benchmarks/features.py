"""The Python API, one feature at a time. Run as a module, it times one case in a fresh process.

A case makes, for a size, the work and a function of its result that times its peer or limit.
"""

import dataclasses
import functools
import json
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

import multispike as ms
from benchmarks.timing import median_times, timed
from multispike.paper.steps.catalogue import read_catalogue

ROOT = Path(__file__).parent.parent
SCRATCH = tempfile.TemporaryDirectory()
SEED, RNG = 31, np.random.default_rng(31)


def against(limit):
    return lambda _: median_times([limit], 1)[0]


def model_of(dimension, order, rank):
    model = ms.Model(dimension, order, np.linspace(2.5, 1.3, rank), 40 * dimension ** (order - 2))
    return model, {"seed": SEED, "t_end": 1.5 * dimension ** (order / 2 - 1) + 5}


def sampling(dimension):
    return lambda: ms.sample_stiefel(dimension, 5, seed=SEED), against(
        lambda: RNG.standard_normal((dimension, 5))
    )


def stored(order, rank, dimension):
    from multispike.kernels.monomials import monomial_count

    model, options = model_of(dimension, order, rank)

    def limit(run):
        draw, tensor = timed(
            lambda: RNG.standard_normal(monomial_count(dimension, order), np.float32)
        )
        return draw + run.passes * median_times([tensor.max])[0]

    return lambda: ms.simulate(model, noise="stored", device="cpu", **options), limit


def drawn(noise, order, rank, dimension):
    model, options = model_of(dimension, order, rank)
    return lambda: ms.simulate(model, noise=noise, **options), against(
        lambda: ms.simulate(model, noise="none", **options)
    )


def variant(changes, dimension):
    """A default run of a general model, against the plain one of its order."""
    plain = model_of(dimension, changes.get("order", 3), 3)[0]
    general = dataclasses.replace(plain, **{"weights": None} | changes)
    run = functools.partial(ms.ensemble, seeds=range(SEED, SEED + 5), workers=1)
    return lambda: run(general), against(lambda: run(plain))


def stepping(method, noise, dimension, steps):
    model, options = model_of(dimension, 3, 2)
    options["t_end"] = steps * getattr(method, "step", 1)
    work = functools.partial(ms.simulate, model, noise=noise, **options)
    if noise == "fresh":  # each step draws about a dozen normals
        return lambda: work(method=method), against(lambda: RNG.standard_normal(12 * steps))
    return lambda: work(method=method), against(work)


def long_steps(dimension):
    model = model_of(dimension, 3, 3)[0]
    work = functools.partial(ms.ensemble, model, range(SEED, SEED + 5), workers=1)
    return lambda: work(method="langevin", temperature="M^(-3/4)"), against(work)


def limit_law(draws):
    model = ms.Model(7e7, 4, (2.5, 1.7, 1.3), "0.04 N^2")
    return lambda: ms.critical_limit(model, draws, seed=SEED), against(
        lambda: RNG.standard_normal((9 * draws, 60))
    )


def sweeping(seeds):
    from multispike.support.resources import usable_threads

    grid = {
        "dimension": [3e4, 3e7],
        "order": 4,
        "snrs": [2.5, 1.3],
        "samples": ["0.15 N^2", "7 N^2"],
    }
    work = functools.partial(ms.sweep, seeds=seeds, **grid)
    return work, lambda _: timed(lambda: work(workers=1))[0] / usable_threads(None)


def ensemble(seeds):
    from multispike.support.resources import usable_threads

    work = functools.partial(ms.ensemble, model_of(10**5, 3, 2)[0], t_end=400)
    return lambda: work(
        seeds
    ), lambda _: timed(lambda: work(seeds, workers=1))[0] / usable_threads(None)


def fit(order, rank, dimension):
    spikes = ms.sample_stiefel(dimension, 4, seed=SEED) / dimension**0.5
    powers = sum(functools.reduce(np.multiply.outer, [each] * order) for each in spikes.T)
    tensor = dimension ** (order / 4) * 4 * powers + RNG.standard_normal(powers.shape)
    unfolding = tensor.reshape(dimension, -1)
    return lambda: ms.fit(tensor, rank, device="cpu"), against(lambda: unfolding @ unfolding.T)


def descent(dimension, students):
    from multispike.mixtures.descent import DIGITS
    from multispike.mixtures.instances import instance
    from multispike.mixtures.rules import rule_for

    state = instance(dimension, 3, students, seed=SEED)
    nodes = len(rule_for(instance(2, 3, 3, seed=SEED).teacher, DIGITS).weights)
    exponents = RNG.standard_normal((students, nodes))
    work = functools.partial(
        ms.mixtures.descend, state.teacher, state.student, method="accelerated"
    )
    return work, lambda path: len(path.losses) * median_times([lambda: np.exp(exponents)])[0]


def long_run(points):
    return ms.simulate(model_of(10**4, 3, 3)[0], times=np.linspace(0, 200, points))


def plotting(points):
    from matplotlib.figure import Figure

    run, path = long_run(points), Path(SCRATCH.name, "run.png")

    def bare():
        figure = Figure((7, 4.6), 200)
        figure.subplots().semilogx(run.times, run.correlations.reshape(points, -1))
        figure.savefig(path)

    return lambda: run.plot(path), against(bare)


def loading(points):
    path = Path(SCRATCH.name, "run.npz")
    long_run(points).save(path)
    return lambda: ms.load(path), against(lambda: dict(np.load(path)))


@functools.cache
def core_clock():
    """A counter of the seconds spent stepping, integrating or sampling."""
    from multispike.methods.flow import FlowStepper
    from multispike.methods.stepping import DiscreteStepper
    from multispike.mixtures import reference as precise
    from multispike.mixtures.landscape import Landscape
    from multispike.model import reference, stiefel

    spent = [0.0]

    def counted(function):
        def wrapper(*arguments, **options):
            seconds, result = timed(lambda: function(*arguments, **options))
            spent[0] += seconds
            return result

        return wrapper

    for owner, method in (
        (FlowStepper, "take_steps"),
        (DiscreteStepper, "take_steps"),
        (Landscape, "slope"),
        (Landscape, "true_slope"),
        (Landscape, "hessian"),
        (precise, "high_precision"),
        (reference, "path"),
        (stiefel, "sample_stiefel"),
    ):
        setattr(owner, method, counted(getattr(owner, method)))
    return spent


def study(name, effort):
    from multispike.paper.claims.lab import Lab

    spent = core_clock()

    def work():
        spent[0] = 0.0
        import_module(f"multispike.paper.claims.{name}").study(Lab(name, SEED, effort))

    return work, lambda _: spent[0]


_STUDIES = read_catalogue(ROOT / "workflow/studies")
_PASSES, _NOISELESS = "drawing, and reading it each pass", "the noiseless flow"
# Name: the case, its usual size and one with ten times the work, and what it is held against.
CASES = {
    "sample_stiefel, r = 5; N": (sampling, (3 * 10**5, 3 * 10**6), "drawing the normals"),
    **{
        f"stored, p = {order}, r = {rank}; N": (
            functools.partial(stored, order, rank),
            sizes,
            _PASSES,
        )
        for order, rank, sizes in (
            (2, 3, (3000, 9500)),
            (3, 1, (330, 710)),
            (3, 4, (330, 710)),
            (3, 16, (150, 323)),
            (4, 2, (90, 160)),
            (5, 2, (40, 65)),
        )
    },
    **{
        f"{noise}, p = {order}, r = {rank}; N": (
            functools.partial(drawn, noise, order, rank),
            (7 * 10**4, 7 * 10**5),
            _NOISELESS,
        )
        for noise, shapes in (
            ("lazy", ((2, 3), (2, 16), (3, 1), (3, 4), (3, 16), (4, 4), (5, 2))),
            ("asymptotic", ((3, 16), (4, 4), (9, 3))),
        )
        for order, rank in shapes
    },
    **{
        f"{name}; N": (functools.partial(variant, changes), (7 * 10**4, 7 * 10**8), "plain spikes")
        for name, changes in (
            ("overlapping spikes", {"spike_overlaps": 0.7 * np.eye(3) + 0.3}),
            ("five estimators", {"weights": (2.5, 2, 1.7, 1.5, 1.3)}),
            ("tied spikes, p = 2", {"order": 2, "snrs": (2.5, 2.5, 1.3)}),
        )
    },
    **{
        f"{method.name}, {noise}, N = {dimension:g}; steps": (
            functools.partial(stepping, method, noise, dimension),
            (steps, 10 * steps),
            "drawing the normals" if noise == "fresh" else "the flow",
        )
        for method, noise, dimension, steps in (
            (ms.GradientDescent(0.03), "lazy", 7 * 10**4, 3000),
            (ms.Langevin(0.2, step=0.03), "stored", 130, 700),
            (ms.Langevin(0.2, step=0.03), "asymptotic", 7 * 10**4, 100),
            (ms.OnlineSGD(0.003), "fresh", 7 * 10**5, 3 * 10**5),
            (ms.PowerIteration(), "lazy", 7 * 10**4, 13),
        )
    },
    "Langevin's own steps; N": (long_steps, (7 * 10**3, 7 * 10**10), "the flow"),
    "critical_limit; draws": (limit_law, (3000, 300_000), "60 normals for each pair"),
    "sweep; seeds": (sweeping, (10, 100), "one core's time over the cores"),
    "fit, p = 3, rank chosen; N": (
        functools.partial(fit, 3, None),
        (190, 410),
        "the unfolding's Gram matrix",
    ),
    "ensemble; seeds": (ensemble, (25, 250), "one core's time over the cores"),
    "fit, p = 3, r = 4; N": (
        functools.partial(fit, 3, 4),
        (190, 410),
        "the unfolding's Gram matrix",
    ),
    "fit, p = 4, r = 4; N": (functools.partial(fit, 4, 4), (45, 80), "the unfolding's Gram matrix"),
    "descend, d = 2; n": (functools.partial(descent, 2), (7, 70), "one exp per node and student"),
    "descend, d = 300; n": (
        functools.partial(descent, 300),
        (7, 70),
        "one exp per node and student",
    ),
    "Run.plot; times": (plotting, (2000, 20_000), "bare Matplotlib"),
    "load; times": (loading, (2000, 20_000), "numpy.load"),
    **{
        f"{name}; effort": (functools.partial(study, name), (0.02, 0.2), "its numerical core")
        for name, entry in _STUDIES.items()
        if "sweep" not in entry
    },
}

if __name__ == "__main__":
    make, (small, large), _ = CASES[sys.argv[1]]
    work, _ = make(small)
    first, warm = timed(work)[0], timed(work)[0]
    work, limit = make(large)
    seconds, result = timed(work)
    print(json.dumps([first, warm, seconds, limit(result)]))
