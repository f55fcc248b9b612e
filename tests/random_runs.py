"""Random default runs, each held against the same seed run far longer.

`python tests/random_runs.py 10000` tries that many, and prints those that disagree.
"""

import sys
from collections import Counter
from dataclasses import replace
from unittest import mock

import numpy as np

import multispike as ms
from multispike.methods.limits import fastest_rate
from multispike.noise import lazy
from multispike.simulation.outcomes import subspaces
from multispike.simulation.rest import Rest

LONGER = 1000
# What a longer run may cost: noise times of an estimator that is lost, and steps of a chain.
NOISE_TIME, STEPS, ROUGH_STEPS, EVALUATIONS = 40, 5000, 80, 10_000
ROUGH_POINTS = 400


def case(seed):
    """A model and the keywords of a default run."""
    rng = np.random.default_rng([21, seed])
    method = rng.choice(["flow"] * 4 + ["descent", "power", "chain", "langevin", "sgd"])
    noise = rng.choice(["none", "none", "lazy", "asymptotic", "stored"])
    order = int(rng.choice([2, 3, 3, 3, 4, 5] if noise in ("none", "stored") else [2, 3, 3]))
    order = max(order, 3) if noise == "asymptotic" else order
    rank, size = rng.integers(1, 4, 2)
    small = noise == "stored" or (noise != "asymptotic" and rng.random() < 0.3)
    dimension = int(rng.integers(5, 16) if small else 10 ** rng.uniform(3, 10))
    if method in ("descent", "chain", "sgd") and not small:
        dimension = int(10 ** rng.uniform(3, 3.5))  # or nothing happens within their steps
    snrs = rng.uniform(0.3, 3, rank).round(1) * (rng.random(rank) > 0.05)
    weights = rng.uniform(0.3, 3, size).round(1) if rng.random() < 0.6 else snrs
    overlaps = None
    if rank > 1 and rng.random() < 0.3:
        spikes = np.eye(rank) + rng.uniform(0, 1) * rng.standard_normal((rank, rank))
        spikes /= np.linalg.norm(spikes, axis=0)
        overlaps = spikes.T @ spikes
    samples = dimension ** (order - 2) * 10 ** rng.uniform(-0.5, 3)
    model = ms.Model(dimension, order, snrs, samples, weights, overlaps)
    rate = fastest_rate(model, noisy=True) or 1.0
    step, temperature = rng.uniform(0.1, 1.5) / rate, rate * 10 ** rng.uniform(-6, -0.7)
    methods = {
        "flow": ms.GradientFlow(),
        "descent": ms.GradientDescent(step),
        "power": ms.PowerIteration(),
        "chain": ms.Langevin(temperature, step / 2),
        "langevin": ms.Langevin(temperature),
        "sgd": ms.OnlineSGD(step, samples / STEPS),
    }
    keywords = {"method": methods[method], "seed": seed, "threads": 1, "keep_path": False}
    keywords["noise"] = "fresh" if method == "sgd" else str(noise)
    keywords["threshold"] = float(rng.choice([0.9, 0.9, 0.9, 0.3, 0.6, 0.8, 0.99, 0.9999]))
    if rng.random() < 0.3 or method in ("chain", "langevin"):
        start = ms.sample_stiefel(rank + len(weights) + 1, len(weights), seed=rng)[:rank]
        if overlaps is None and dimension > rank + len(weights):
            keywords["start_correlations"] = start / np.sqrt(rank + len(weights) + 1)
    return model, keywords


def answer(run):
    """Within a subspace that is recovered as a whole, the pairs mean nothing."""
    tied = subspaces(run.model) if run.model.spike_overlaps is None else []
    pairs = [pair for pair in run.recovered if not any(pair in group for group in tied)]
    return sorted(pairs), run.recovery.count


def longer_end(run):
    """A thousand times the run's length, or as far as its noise and its steps afford."""
    model, end = run.model, run.times[-1]
    most = LONGER * end
    if run.noise in ("lazy", "asymptotic") and len(run.recovered) < model.estimators:
        most = min(most, max(2 * end, NOISE_TIME * model.samples**0.5 / max(*model.weights, 0.1)))
    if isinstance(run.method, ms.PowerIteration):
        return min(most, end + (20 if run.noise in ("lazy", "asymptotic") else 500))
    return min(most, end + STEPS * getattr(run.method, "step", np.inf))


def default_run(model, keywords):
    """With a smaller budget of steps, which can only leave more runs undecided."""
    with mock.patch.object(lazy, "_ROUGH_POINTS", ROUGH_POINTS):
        problem = ms.prepare(model, **keywords)
    method, noise = problem.options.method, problem.options.noise
    steps = ROUGH_STEPS if method.random and noise in ("lazy", "asymptotic") else STEPS
    budget = min(problem.schedule.budget, steps * (getattr(method, "step", None) or np.inf))
    return ms.solve(replace(problem, schedule=replace(problem.schedule, budget=budget)))


def fault_of(seed):
    """The run's stop and outcome, and what is wrong with them, if anything."""
    model, keywords = case(seed)
    try:
        run = default_run(model, keywords)
    except (ValueError, ms.SolverError):
        return "refused", ""
    kind = f"{run.method.name} {run.stop} {run.outcome}"
    if run.outcome == "undecided" or run.stop == "end":  # online SGD has no more samples
        return kind, ""
    if run.method.random:
        return kind, _short_stay(run)
    try:
        # It must not rest by the rule under test.
        with mock.patch.object(Rest, "is_reached", lambda rest: _has_done_enough(rest, run)):
            longer = ms.simulate(model, t_end=longer_end(run), **keywords)
    except (MemoryError, ms.SolverError):
        return "too dear to check", ""
    same = answer(run) == answer(longer)
    return kind, "" if same else f"{answer(run)} became {answer(longer)}"


def _has_done_enough(rest, run):
    return rest.stepper.smooth and rest.stepper.evaluations > run.evaluations + EVALUATIONS


def _short_stay(run):
    model, end = run.model, run.times[-1]
    for spike, estimator in answer(run)[0]:
        arrived = min(run.hitting_times[spike, estimator], run.subspace_times[estimator])
        if 0 < (end - arrived) * model.couplings[spike, estimator] < 10 or arrived == end:
            return f"estimator {estimator} stayed from {arrived} to {end}"
    return ""


if __name__ == "__main__":
    kinds = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        kind, fault = fault_of(seed)
        kinds[kind] += 1
        if fault:
            print(seed, kind, fault, *case(seed), flush=True)
    print(*sorted(kinds.items()), sep="\n")
