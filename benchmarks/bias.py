"""The bias of asymptotic noise at small N, against exact noise from the same starts.

Exact noise is dear by construction where "auto" leaves it, so most cases lie below that N, where
the bias is larger. The noise is put in by hand, since `simulate` would refuse some of these sizes
and the longer times. That is what they are measured for.
"""

import itertools
import math
from dataclasses import replace

import joblib
import numpy as np
from scipy import stats

import multispike as ms
from benchmarks.timing import show
from multispike.model.timescales import NOISE_TIME
from multispike.noise.asymptotic import AsymptoticNoise
from multispike.simulation.options import LOOSE

SNRS = {1: (1,), 2: (2, 1), 3: (3, 2, 1), 4: (2, 1.6, 1.3, 1)}
RATIO = 0.05  # M/N^(p−2), at which a fifth to four fifths of the runs recover
HORIZON, BOTH = (NOISE_TIME,), (NOISE_TIME, 10 * NOISE_TIME)  # in the weakest one's noise time
CASES = (  # p, N, k, the number of starts, and the times
    (4, 207, 2, 1000, HORIZON),
    (4, 207, 3, 400, HORIZON),
    (4, 60, 4, 600, HORIZON),
    (4, 50, 1, 1500, BOTH),
    (5, 47, 1, 1000, BOTH),
    (5, 30, 3, 500, HORIZON),
    (6, 27, 1, 1000, BOTH),
    (6, 20, 2, 600, BOTH),
    (6, 20, 4, 300, HORIZON),
    (7, 19, 1, 1000, BOTH),
    (7, 16, 3, 300, HORIZON),
    (8, 15, 1, 1000, BOTH),
    (8, 14, 2, 500, BOTH),
    # The middle time is N^(2/3)/2, the longest for which a run follows a lost estimator.
    (4, 207, 1, 500, (NOISE_TIME, 17.5, 100)),
    (3, 1000, 1, 1500, (NOISE_TIME, 50, 100)),
)


def arrivals(model, seed, draw, **options):
    """When each spike is found: on this draw of asymptotic noise, or for None on exact noise."""
    problem = ms.prepare(model, seed=seed, noise="lazy", keep_path=False, **LOOSE, **options)
    if draw is not None:
        shape = model.dimension, model.order, problem.start.shape[1]
        rng = np.random.default_rng([seed, draw])
        noise = AsymptoticNoise(*shape, rng, LOOSE["noise_tolerance"], 1e9)
        problem = replace(problem, noise=noise)
    return ms.solve(problem).hitting_times.min(axis=1)


def hitting_times(model, starts, **options):
    """As [start, noise, spike], with exact noise first. The cheaper noise gets several draws."""
    draws = None, *range(4 if model.estimators == 1 else 2)
    tasks = itertools.product(range(starts), draws)
    times = joblib.Parallel(-1)(joblib.delayed(arrivals)(model, *each, **options) for each in tasks)
    return np.reshape(times, (starts, len(draws), model.rank))


def bias(shown):
    """From [start, noise], with exact noise first."""
    extra = shown[:, 1:].mean(1) - shown[:, 0]
    return f"{extra.mean():+.3f} ± {stats.sem(extra):.3f}"


def measure(order, dimension, estimators, starts, times):
    model = ms.Model(dimension, order, SNRS[estimators], RATIO * dimension ** (order - 2))
    unit = math.sqrt(model.samples) / min(model.weights)
    hits = hitting_times(model, starts, t_end=times[-1] * unit)
    for time in times:
        found = hits <= time * unit
        share, each = f"{found.all(2)[:, 0].mean():.2f}", bias(found.mean(2))
        yield order, dimension, estimators, starts, time, share, bias(found.all(2)), each


def power_iteration():
    """At a small N, a true iteration often converges to an eigenvector of the noise."""
    model = ms.Model(29, 5, (1,), "0.004 N^3")
    found = np.isfinite(hitting_times(model, 400, method="power_iteration")[..., 0])
    return model.order, model.dimension, f"{found[:, 0].mean():.2f}", bias(found)


def main():
    headers = "p", "N", "k", "Starts", "Noise time", "Exact share", "Bias", "Bias for one spike"
    show("Recovery of every spike", headers, [row for case in CASES for row in measure(*case)])
    show("Power iteration", ("p", "N", "Exact share", "Bias"), [power_iteration()])
