"""Section 1.4: the samples that five methods need for one spike, at p = 3.

The rule is the same at every N. A run starts with √N·m ≥ 1/2, and counts if it ends with m ≥ 1/2.
The flow, Langevin dynamics and SGD get the time √N, the last two in steps of 0.4. Langevin runs at
T = 1/√M, SGD spreads the M samples evenly over its steps, and power iteration gets 50 iterations.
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
from multispike.noise.asymptotic import SMALLEST_DIMENSION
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
from multispike.simulation.problem import prepare

ORDER, THRESHOLD, STEP, ITERATIONS, SMALLEST_START = 3, 0.5, 0.4, 50, 0.5
_CONTROL_SEEDS = 70
_FAULT_SHIFT = 1.0  # of the grid's width: how far the fault moves the threshold over the range of N


def _steps(model: Model) -> int:
    return math.ceil(math.sqrt(model.dimension) / STEP)


def _outcome(options: Callable[[Model], dict[str, Any]], model: Model, seed: int) -> Outcome:
    common: dict[str, Any] = {
        "seed": seed,
        "threshold": THRESHOLD,
        "keep_path": False,
        "threads": 1,
    }
    problem = prepare(model, **common, **options(model))
    until_known = replace(problem.schedule, open_ended=True)
    return solve(replace(problem, schedule=until_known)).outcome


def _flow(model: Model) -> dict[str, Any]:
    return {"noise": "lazy", "t_end": math.sqrt(model.dimension), **LOOSE}


def _langevin(model: Model) -> dict[str, Any]:
    noise = "stored" if model.dimension < SMALLEST_DIMENSION else "asymptotic"
    method = Langevin(1 / math.sqrt(model.samples), STEP)
    return {"method": method, "noise": noise, "device": "cpu", "t_end": STEP * _steps(model)}


def _sgd(model: Model) -> dict[str, Any]:
    return {"method": OnlineSGD(STEP, model.samples / _steps(model))}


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
    resolution: float = 0.12  # at least the width of the interval at that many seeds
    points: int = 5  # in the range of ratios

    @property
    def fault(self) -> float:
        width, span = (math.log(each[-1] / each[0]) for each in (self.ratios, self.dimensions))
        return round(_FAULT_SHIFT * width / span, 2)


CONTENDERS = {
    "flow": Contender(
        "gradient flow", partial(_outcome, _flow), 1, (1e3, 1e6, 1e9, 1e12), (0.005, 1), 80
    ),
    "langevin": Contender(
        "Langevin dynamics", partial(_outcome, _langevin), 1, (100, 1e3, 3e4), (0.1, 10), 560, 0.3
    ),
    "sgd": Contender("online SGD", partial(_outcome, _sgd), 1, (1e3, 1e5, 1e7, 1e9), (0.05, 2), 80),
    "power": Contender(
        "power iteration", partial(_outcome, _power), 1, (1e3, 1e6, 1e9, 1e12), (0.015, 0.06), 50
    ),
    "unfolding": Contender(
        "unfolding", _unfolding, 0.5, (1e2, 1e3, 1e4, 1e6), (0.6, 2.4), 100, points=13
    ),
}


def _grid(lab: Lab, contender: Contender, planned: int, fault: float = 0.0) -> Trials:
    """With a `fault`, the runs get N^(−fault) times the samples that they are credited with."""

    def row(model: Model, seed: int, **point: float) -> dict[str, Any]:
        outcome = contender.outcome(model, seed)
        found, undecided = outcome is Outcome.RECOVERED, outcome is Outcome.UNDECIDED
        return point | {"seed": seed, "found": found, "undecided": undecided}

    dimensions = contender.dimensions
    middle, widest = math.sqrt(dimensions[0] * dimensions[-1]), Model(1e12, ORDER, (1,), 1)
    seeds = typical_seeds(
        lab, widest, planned, lambda m: m >= SMALLEST_START * widest.typical_correlation
    )
    for dimension in dimensions:
        for ratio in np.geomspace(*contender.ratios, contender.points):
            samples = ratio * dimension**contender.exponent
            model = Model(dimension, ORDER, (1,), samples * (dimension / middle) ** -fault)
            for seed in seeds:
                yield partial(row, model, seed, dimension=dimension, ratio=ratio, samples=samples)


def trials(lab: Lab) -> dict[str, Trials]:
    return {
        name: _grid(lab.stream(name), each, planned, fault)
        for key, each in CONTENDERS.items()
        for name, planned, fault in (
            (key, each.seeds, 0.0),
            (f"{key} fault", min(each.seeds, _CONTROL_SEEDS), each.fault),
        )
    }


def _curves(key: str, contender: Contender, runs: pd.DataFrame) -> list[pd.DataFrame]:
    parts, halfway = [], []
    for dimension, each in runs.groupby("dimension"):
        points, name = each.groupby("ratio"), f"$N = 10^{{{math.log10(dimension):.2g}}}$"
        ratios, shares = list(points.groups), [proportion(some, 0.05) for _, some in points.found]
        parts += [
            band(key, f"band: {name}", ratios, shares),
            curve(
                key, f"guide: undecided, {name}", ratios, points.undecided.mean(), tolerance=0.05
            ),
        ]
        rising = np.maximum.accumulate(points.found.mean())
        halfway.append(np.interp(0.5, rising, np.log10(points.samples.first())))
    return [
        *parts,
        curve("map", f"steps: {contender.name}", contender.dimensions, halfway, tolerance=0.1),
    ]


def study(lab: Lab) -> Findings:
    tables, checks, parts, rows = lab.run(trials(lab)), [], [], []
    for key, contender in CONTENDERS.items():
        runs, faulty = tables[key], tables[f"{key} fault"]
        alpha, ends = fitted_alpha(runs, "found"), contender.dimensions
        span = f"{ends[0]:g} to {ends[-1]:g}"
        check = Check(
            statement="Section 1.4",
            quantity=f"α in M ~ N^α for {contender.name}, one spike at p = 3, N = {span}",
            prediction=near(contender.exponent, allowance=0.03, resolution=contender.resolution),
            estimate=alpha,
            fault=f"samples thinned by N^(−{contender.fault:g})",
            control=fitted_alpha(faulty, "found"),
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
