"""The bias of asymptotic noise near its smallest N, against lazy noise from the same starts."""

import math
from dataclasses import replace

import joblib
import numpy as np
from scipy import stats

import multispike as ms
from benchmarks.timing import show
from multispike.model.starts import Stream, stream
from multispike.noise.asymptotic import SMALLEST_DIMENSION, AsymptoticNoise
from multispike.paper.claims.asymptotic.ensembles import arrivals, contested
from multispike.simulation.options import LOOSE

SEEDS, BATCH = 8000, 200
ENDS = (1.5, 10)  # noise times of the weaker estimator; the last is the default horizon
CASES = (
    *((dimension, 3, (2, 1)) for dimension in (300, SMALLEST_DIMENSION)),
    (SMALLEST_DIMENSION, 3, (10, 1)),
    *((dimension, 4, (2, 1)) for dimension in (300, SMALLEST_DIMENSION)),
)


def asymptotic_arrivals(model, seeds, end):
    """The noise is put in by hand, because `simulate` refuses it below its smallest N."""
    times = []
    for seed in seeds:
        problem = ms.prepare(model, seed=seed, noise="lazy", t_end=end, keep_path=False, **LOOSE)
        budget = (stream(seed, Stream.METHOD), LOOSE["noise_tolerance"], 1e9)
        noise = AsymptoticNoise(model.dimension, model.order, problem.start.shape[1], *budget)
        times.append(ms.solve(replace(problem, noise=noise)).hitting_times.min(axis=1))
    return np.sort(times)


def batch(model, first):
    seeds, end = range(first, first + BATCH), ENDS[-1] * math.sqrt(model.samples)
    return np.hstack([arrivals(model, seeds, "lazy", end), asymptotic_arrivals(model, seeds, end)])


def main():
    rows = []
    for case in CASES:
        model = contested(*case)
        tasks = (joblib.delayed(batch)(model, first) for first in range(0, SEEDS, BATCH))
        times = np.vstack(joblib.Parallel(-1)(tasks)) / math.sqrt(model.samples)
        for end in ENDS:
            lazy, ours = np.hsplit(np.where(times <= end, times, np.inf), 2)
            extra = np.isfinite(ours[:, 1]).astype(int) - np.isfinite(lazy[:, 1])
            law = stats.ks_2samp(lazy, ours)
            shares = (
                f"{np.isfinite(lazy[:, 1]).mean():.3f}",
                f"{extra.mean():+.3f} ± {stats.sem(extra):.3f}",
            )
            distance = f"{law.statistic.max():.3f}", f"{law.pvalue.min():.2g}"
            rows.append((*case, f"{end * model.snrs[0]:g}", *shares, *distance))
            print(*rows[-1], flush=True)
    headers = (
        "N",
        "p",
        "SNRs",
        "Noise time",
        "Lazy share",
        "Bias",
        "Kolmogorov distance",
        "p-value",
    )
    show(f"Recovery of both spikes, {SEEDS} seeds", headers, rows)
