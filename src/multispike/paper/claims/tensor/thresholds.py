"""Section 1.4: the samples that five methods need for one spike, at p = 3.

The rule is the same at every N. A run starts with √N·m ≥ 1/2, and counts if it ends with m ≥ 1/2.
The flow, Langevin dynamics and SGD get the time √N. Langevin runs at T = 1/√M, SGD spreads the M
samples evenly over steps of 0.4, and power iteration gets 50 iterations.

An exponent cannot feel a constant factor, such as a wrong temperature: `threshold_constants` does.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from multispike.methods.catalogue import Langevin, OnlineSGD, PowerIteration
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import proportion
from multispike.paper.claims.exponent import fitted_alpha
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.setups import typical_seeds
from multispike.paper.claims.tensor.unfolding import unfolding_correlation
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.driver import solve
from multispike.simulation.options import LOOSE
from multispike.simulation.outcomes import Outcome
from multispike.simulation.power_law import fitted_law
from multispike.simulation.problem import prepare
from multispike.support.arrays import Array

ORDER, THRESHOLD, STEP, ITERATIONS, SMALLEST_START = 3, 0.5, 0.4, 50, 0.5
_WIDEST = 1e3, 1e6, 1e9, 1e12
_RESOLUTION = 0.12  # at least the width of each exponent's interval


def _outcome(options: Callable[[Model], dict[str, Any]], model: Model, seed: int) -> Outcome:
    common: dict[str, Any] = {
        "seed": seed,
        "threshold": THRESHOLD,
        "keep_path": False,
        "threads": 1,
    }
    problem = prepare(model, **common, **options(model))
    until_known = replace(problem.schedule, open_ended=True, budget=problem.schedule.end)
    run = solve(replace(problem, schedule=until_known))
    return Outcome.RECOVERED if run.recovered else run.outcome


def _flow(model: Model) -> dict[str, Any]:
    return {"noise": "lazy", "t_end": math.sqrt(model.dimension), **LOOSE}


def _langevin(model: Model) -> dict[str, Any]:
    method = Langevin(1 / math.sqrt(model.samples))
    return {"method": method, "noise": "asymptotic", "t_end": math.sqrt(model.dimension)}


def _sgd(model: Model) -> dict[str, Any]:
    steps = math.ceil(math.sqrt(model.dimension) / STEP)
    return {"method": OnlineSGD(STEP, model.samples / steps)}


def _power(model: Model) -> dict[str, Any]:
    return {"method": PowerIteration(), "noise": "lazy", "t_end": ITERATIONS, **LOOSE}


def _unfolding(model: Model, seed: int) -> Outcome:
    rng = np.random.default_rng([seed, model.dimension, *model.samples.as_integer_ratio()])
    return Outcome.RECOVERED if unfolding_correlation(model, rng) >= THRESHOLD else Outcome.STUCK


@dataclass(frozen=True)
class Contender:
    name: str
    outcome: Callable[[Model, int], Outcome]
    exponent: float  # that the paper states
    dimensions: tuple[float, ...]
    ratios: tuple[float, float]  # the range of M/N^exponent, which brackets the transition
    seeds: int
    points: int = 5  # in the range of ratios


CONTENDERS = {
    "flow": Contender("gradient flow", partial(_outcome, _flow), 1, _WIDEST, (0.005, 1), 80),
    "langevin": Contender(
        "Langevin dynamics", partial(_outcome, _langevin), 1, _WIDEST, (0.01, 2), 100
    ),
    "sgd": Contender("online SGD", partial(_outcome, _sgd), 1, (1e3, 1e5, 1e7, 1e9), (0.05, 2), 80),
    "power": Contender("power iteration", partial(_outcome, _power), 1, _WIDEST, (0.015, 0.06), 50),
    "unfolding": Contender(
        "unfolding", _unfolding, 0.5, (1e2, 1e3, 1e4, 1e6), (0.6, 2.4), 100, points=13
    ),
}


def _grid(lab: Lab, contender: Contender) -> Trials:
    def row(model: Model, seed: int, **point: float) -> dict[str, Any]:
        outcome = contender.outcome(model, seed)
        found, undecided = outcome is Outcome.RECOVERED, outcome is Outcome.UNDECIDED
        return point | {"seed": seed, "found": found, "undecided": undecided}

    widest = Model(_WIDEST[-1], ORDER, (1,), 1)
    seeds = typical_seeds(
        lab, widest, contender.seeds, lambda m: m >= SMALLEST_START * widest.typical_correlation
    )
    for dimension in contender.dimensions:
        for ratio in np.geomspace(*contender.ratios, contender.points):
            samples = ratio * dimension**contender.exponent
            model = Model(dimension, ORDER, (1,), samples)
            for seed in seeds:
                yield partial(row, model, seed, dimension=dimension, ratio=ratio, samples=samples)


def trials(lab: Lab) -> dict[str, Trials]:
    return {key: _grid(lab.stream(key), each) for key, each in CONTENDERS.items()}


def _thresholds(runs: pd.DataFrame) -> Array:
    """log₁₀ of the M at which half of the runs recover, for each N. A grid that does not bracket
    the transition measures nothing."""
    try:
        return np.log10(fitted_law(runs, "found").thresholds.to_numpy())
    except ValueError:
        return np.full(runs.dimension.nunique(), math.nan)


def _curves(key: str, contender: Contender, runs: pd.DataFrame) -> list[pd.DataFrame]:
    parts = []
    for dimension, each in runs.groupby("dimension"):
        points, name = each.groupby("ratio"), f"$N = 10^{{{math.log10(dimension):.2g}}}$"
        ratios, shares = list(points.groups), [proportion(some, 0.05) for _, some in points.found]
        parts += [
            band(key, f"band: {name}", ratios, shares),
            curve(
                key, f"guide: undecided, {name}", ratios, points.undecided.mean(), tolerance=0.05
            ),
        ]
    name = f"steps: {contender.name}"
    return [*parts, curve("map", name, contender.dimensions, _thresholds(runs), tolerance=0.1)]


def study(lab: Lab) -> Findings:
    tables, checks, parts, rows = lab.run(trials(lab)), [], [], []
    for key, contender in CONTENDERS.items():
        runs = tables[key]
        alpha, ends = fitted_alpha(runs, "found"), contender.dimensions
        span = f"{ends[0]:g} to {ends[-1]:g}"
        check = Check(
            statement="Section 1.4",
            quantity=f"α in M ~ N^α for {contender.name}, one spike at p = 3, N = {span}",
            prediction=near(contender.exponent, allowance=0.03, resolution=_RESOLUTION),
            estimate=alpha,
        )
        checks.append(check)
        parts += _curves(key, contender, runs)
        rows.append(
            {
                "method": contender.name,
                "dimensions": span,
                "stated": contender.exponent,
                "estimate": alpha.value,
                "low": alpha.low,
                "high": alpha.high,
                "runs": len(runs),
                "undecided": runs.undecided.sum(),
                "verdict": str(check.verdict),
                "tolerance": alpha.tolerance,
            }
        )
    return Findings(checks, {"threshold_map": stacked(*parts), "thresholds": pd.DataFrame(rows)})
