"""`fit` against the strongest peers at equal accuracy, its false alarms, and real data."""

import functools
import itertools
import math
import time
import timeit

import numpy as np
from sklearn.datasets import load_sample_images
from sklearn.decomposition import FastICA
from threadpoolctl import threadpool_limits

import multispike as ms
from benchmarks.peers.fit import compressed_als, power_iteration
from benchmarks.timing import duration, show

SEED = 2027  # none of the fit's constants was chosen on these draws
SHAPE = np.array([1.5, 1.25, 1.0])  # weights, over the SNR times √N
PROBLEMS = {"orthogonal": (0, 5), "cosines 0.5": (0.5, 15), "cosines 0.9": (0.9, 100)}
EQUAL = 1.05  # a peer is as accurate if its error is within this factor of ours


def signal(rng, dimension, cosine, snr, order=3):
    """Three spikes with this cosine between each pair, and their tensor."""
    frame = ms.sample_stiefel(dimension, 3, seed=rng) / dimension**0.5
    spikes = frame @ np.linalg.cholesky((1 - cosine) * np.eye(3) + cosine).T
    return powers(spikes, snr * dimension**0.5 * SHAPE, order), spikes


def powers(columns, weights, order=3):
    terms = np.broadcast_to(weights, columns.shape[1:])
    for _ in range(order - 1):
        terms = terms[..., None, :] * columns
    return terms @ columns.T


def symmetric_noise(rng, dimension):
    """The peers need a symmetric tensor."""
    noise = rng.standard_normal((dimension,) * 3)
    return sum(map(noise.transpose, itertools.permutations(range(3)))) / 6


def overlaps(estimates, spikes):
    return np.abs(estimates.T @ spikes).max(axis=0, initial=0)


def error(estimates, spikes):
    """The sine of the worst angle."""
    return math.sqrt(1 - overlaps(estimates, spikes).min() ** 2)


def ours(tensor, rank=3, **options):
    return ms.fit(tensor, rank, **{"device": "cpu", "threads": 1} | options)


def fewest_passes(peer, tensor, spikes, goal):
    """The peer's cheapest setting that is as accurate, or else one pass, and its error."""
    errors = []
    for passes in range(4):
        errors.append(error(peer(tensor, 3, passes, np.float32), spikes))
        if errors[-1] <= goal:
            return passes, errors[-1]
    return 1, errors[1]


def processor_times(works, repeats):
    """The best and the median of each call, in alternating turns."""
    timers = [timeit.Timer(work, timer=time.process_time) for work in works]
    rounds = [[timer.timeit(1) for timer in timers] for _ in range(repeats)]
    return np.quantile(rounds, (0, 0.5), axis=0).T


def speed(dimension, problems, repeats):
    rng, rows = np.random.default_rng([SEED, dimension]), []
    noise = symmetric_noise(rng, dimension)
    for problem in problems:
        tensor, spikes = signal(rng, dimension, *PROBLEMS[problem])
        tensor += noise
        mine = error(ours(tensor).spikes, spikes)
        entries = [("`fit`", functools.partial(ours, tensor), mine)]
        for name, peer in (("Power iteration", power_iteration), ("TensorLy ALS", compressed_als)):
            passes, theirs = fewest_passes(peer, tensor, spikes, EQUAL * mine)
            for precision in ("float32", "float64")[: 1 + (theirs <= EQUAL * mine)]:
                work = functools.partial(peer, tensor, 3, passes, precision)
                entries.append((f"{name}, {precision}", work, theirs))
        unaided = functools.partial(ours, tensor, None)
        entries.append(("`fit`, choosing the rank", unaided, error(unaided().spikes, spikes)))
        times = processor_times([work for _, work, _ in entries], repeats)
        for (name, _, sine), each in zip(entries, times, strict=True):
            ratios = "{:.1f}× ({:.1f}×)".format(*each / times[0])
            shown = "{} ({})".format(*map(duration, each))
            rows.append(
                (problem, name, f"{sine:.3f}", shown, ratios if sine <= EQUAL * mine else "")
            )
    headers = ("Spikes", "Method", "Error", "Best time (median)", "Over `fit`'s")
    show(f"Three spikes at N = {dimension}, on one thread", headers, rows)


def weak_spikes(dimension=80, snrs=(1, 1.25, 1.5, 1.75, 2), trials=20):
    methods = {
        "`fit`": lambda tensor: ours(tensor).spikes,
        "`fit`, `orthogonal=True`": lambda tensor: ours(tensor, orthogonal=True).spikes,
        "`fit`, choosing the rank": lambda tensor: ours(tensor, None).spikes,
        "Power iteration": lambda tensor: power_iteration(tensor, 3, 30, np.float32),
        "TensorLy ALS": lambda tensor: compressed_als(tensor, 3, 30, np.float32),
    }
    rng, counts = np.random.default_rng([SEED, dimension]), np.zeros((len(methods), len(snrs)), int)
    for (column, snr), _ in itertools.product(enumerate(snrs), range(trials)):
        tensor, spikes = signal(rng, dimension, 0, snr)
        tensor += symmetric_noise(rng, dimension)
        counts[:, column] += [(overlaps(f(tensor), spikes) > 0.8).sum() for f in methods.values()]
    show(
        f"Spikes found of {3 * trials}, at N = {dimension}",
        ("Weakest weight over √N", *map(str, snrs)),
        [(name, *row) for name, row in zip(methods, counts, strict=True)],
    )


def gaussian(rng, dimension, order):
    return rng.standard_normal((dimension,) * order)


def symmetrised(rng, dimension, order):
    return symmetric_noise(rng, dimension)


def heavy_tails(rng, dimension, order):
    return rng.standard_t(3, (dimension,) * order) / 3**0.5


def feature_scales(rng, dimension, order):
    scales = np.linspace(0.5, 2, dimension)[:, None]
    return gaussian(rng, dimension, order) * powers(scales / (scales**2).mean() ** 0.5, 1.0, order)


def third_moment(rng, dimension, order, samples=100):
    return powers(rng.standard_normal((dimension, samples)), 1 / (6 * samples) ** 0.5, order)


# Each noise has a variance of about one. The last entries count trials without and with nulls.
NOISES = [
    *[("Gaussian", gaussian, size, 3, 200, 0) for size in (3, 6, 10)],
    ("Gaussian", gaussian, 30, 3, 100, 0),
    ("Gaussian", gaussian, 100, 3, 40, 0),
    ("Gaussian", gaussian, 3, 4, 200, 0),
    ("Gaussian", gaussian, 14, 4, 100, 0),
    ("Gaussian", gaussian, 7, 5, 100, 0),
    ("t₃ tails", heavy_tails, 10, 3, 200, 0),
    ("t₃ tails", heavy_tails, 30, 3, 100, 30),
    ("Scales 0.5 to 2", feature_scales, 10, 3, 100, 0),
    ("Scales 0.5 to 2", feature_scales, 30, 3, 40, 30),
    ("Third moment of 100", third_moment, 6, 3, 400, 0),
    ("Third moment of 100", third_moment, 10, 3, 200, 0),
    ("Third moment of 100", third_moment, 30, 3, 40, 30),
]
# Only as one tensor does Gaussian noise fare worse for being symmetric, as a moment is.
SYMMETRISED = [("Gaussian, symmetrised", symmetrised, size, 3, 200, 0) for size in (6, 10)]
GIVEN = {"stack": "A stack of ten", "tensor": "One tensor", "nulls": "With ten null tensors"}
OBSERVATIONS = 10  # in a stack, and null tensors: the fewest that `fit` uses


def observed(rng, draw, dimension, order, given):
    """Noise of the same size, as one tensor or a stack, and its null tensors if they are given."""
    if given != "stack":
        count = OBSERVATIONS * (given == "nulls")
        return draw(rng, dimension, order), [draw(rng, dimension, order) for _ in range(count)]
    # The mean of ten draws would be nearly Gaussian, so a moment is split into its own samples.
    samples = {"samples": 100 // OBSERVATIONS} if draw is third_moment else {}
    stack = [draw(rng, dimension, order, **samples) for _ in range(OBSERVATIONS)]
    return OBSERVATIONS**0.5 * np.array(stack), []


def rates(rng, draw, dimension, order, trials, given, heights):
    """How often noise gives a significant spike or a doubt, and a spike of each height is found
    significant. Those take a quarter of the trials each."""

    def attempt(height):
        spike = ms.sample_stiefel(dimension, 1, seed=rng) / dimension**0.5
        noise, nulls = observed(rng, draw, dimension, order, given)
        tensor = noise + powers(spike, height * dimension**0.5, order)
        fit = ours(tensor, None, null=nulls or None, order=order)
        found = overlaps(fit.spikes[:, fit.significant], spike)[0] > 0.8
        return fit.significant.any(), bool(fit.doubt), found

    alarms, doubts, _ = np.sum([attempt(0) for _ in range(trials)], axis=0)
    some = max(trials // 4, 10)
    power = [f"{sum(attempt(each)[2] for _ in range(some))}/{some}" for each in heights]
    return f"{alarms}/{trials}", f"{doubts}/{trials}", *power


def errors_of_judgement(given, heights=(2, 3, 12)):
    rng, rows = np.random.default_rng(SEED), []
    for name, draw, dimension, order, *trials in NOISES + SYMMETRISED * (given == "tensor"):
        if count := trials[given == "nulls"]:
            counts = rates(rng, draw, dimension, order, count, given, heights)
            rows.append((name, dimension, order, *counts))
    headers = ("Noise", "N", "p", "False alarms", "Doubts", *[f"Power, {h}√N" for h in heights])
    show(f"{GIVEN[given]}: false alarms and power, choosing the rank", headers, rows)


def fourth_cumulant(samples):
    pairs = (samples[:, :, None] * samples[:, None]).reshape(len(samples), -1)
    normal = np.multiply.outer(*[samples.T @ samples / len(samples)] * 2)
    moment = (pairs.T @ pairs / len(samples)).reshape(normal.shape)
    return moment - normal - normal.swapaxes(1, 2) - normal.swapaxes(1, 3)


def unmixed_by_fit(rng, data):
    """The manual's recipe."""
    white = np.linalg.svd(data - data.mean(axis=0), full_matrices=False).U * len(data) ** 0.5
    stack = [fourth_cumulant(block) for block in np.array_split(rng.permutation(white), 40)]
    return white @ ours(stack, None, orthogonal=True).spikes


def photographs(trials=5):
    """The worst source's correlation, for mixtures of pieces of scikit-learn's two photographs."""
    rng, rows = np.random.default_rng(SEED), []
    photos = [photo[:426].mean(axis=2) for photo in load_sample_images().images]
    halves = [half for photo in photos for half in np.hsplit(photo, 2)]
    quarters = [quarter for half in halves for quarter in np.vsplit(half, 2)]
    for name, pictures in {
        "The two photographs": photos,
        "Their four halves": halves,
        "Edges of the four halves": map(np.diff, halves),
        "Edges of the eight quarters": map(np.diff, quarters),
    }.items():
        sources, worst = np.column_stack([each.ravel() for each in pictures]), []
        count = sources.shape[1]
        for trial in range(trials):
            data = sources @ rng.standard_normal((count, count))
            both = unmixed_by_fit(rng, data), FastICA(count, random_state=trial).fit_transform(data)
            matches = [np.abs(np.corrcoef(sources.T, each.T)[:count, count:]) for each in both]
            worst.append([each.max(axis=1, initial=0).min() for each in matches])
        dependence = np.abs(np.corrcoef(sources.T) - np.eye(count)).max()
        rows.append((name, f"{dependence:.2f}", *(f"{each:.3f}" for each in np.min(worst, axis=0))))
    headers = ("Sources", "Their largest correlation", "`fit`", "FastICA")
    show(f"The worst source of {trials} mixtures", headers, rows)


def main():
    with threadpool_limits(1):
        speed(300, PROBLEMS, repeats=11)
        weak_spikes()
        for given in GIVEN:
            errors_of_judgement(given)
        photographs()
