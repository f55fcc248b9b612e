"""Section 1.4: the constant in M ~ N for the two random methods, for one spike at p = 3.

As N → ∞ with M/N fixed, the share of runs that recover by t = √N has a limit, which
`critical_limit` gives. Over many short steps, the noise of online SGD acts as the temperature
p·η/(2·batch), with no tensor beside it. Both methods run so hot that the spike lies behind a
barrier, and the share falls steeply with the noise's variance.
"""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from multispike.methods.catalogue import Langevin, OnlineSGD
from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.critical.limit import critical_limit
from multispike.simulation.single import simulate

DIMENSION, ORDER, STEP = 1e8, 3, 0.4
END = math.sqrt(DIMENSION)
MODEL = Model(DIMENSION, ORDER, (1,), DIMENSION / 5)
BATCH = MODEL.samples * STEP / END
SGD_TEMPERATURE, TEMPERATURE = ORDER * STEP / (2 * BATCH), 5 / math.sqrt(MODEL.samples)
_WITHOUT_TENSOR = 1e4  # times the samples, which leaves the tensor a noise time of 0.02
_RUNS, _CONTROL_RUNS, _DRAWS = 700, 250, 100_000
_PREDICTION = near(0, allowance=0.01, resolution=0.15)


def _excess(lab: Lab, planned: int, expected: float, model: Model, **options: Any) -> Estimate:
    run = partial(simulate, model, t_end=END, keep_path=False, threads=1, **options)
    share = proportion([bool(run(seed=seed).recovered) for seed in lab.seeds(planned)])
    return Estimate(share.value - expected, share.low - expected, share.high - expected, share.size)


def _limit(lab: Lab, model: Model, temperature: float) -> float:
    draws = critical_limit(
        model, lab.size(_DRAWS), temperature=temperature, t_end=END, seed=lab.seed()
    )
    return float(draws.all_found.mean())


def _check(which: str, fair: Estimate, fault: str, control: Estimate) -> Check:
    return Check(
        statement="Section 1.4, the constant",
        quantity=f"share of runs of {which} that recover one spike by t = √N at p = 3, "
        "M = N/5 and N = 10⁸, less its limit as N → ∞",
        prediction=_PREDICTION,
        estimate=fair,
        fault=fault,
        control=control,
        ours=True,
    )


def _langevin(lab: Lab) -> Check:
    expected = _limit(lab, MODEL, TEMPERATURE)
    fair = _excess(lab, _RUNS, expected, MODEL, method=Langevin(TEMPERATURE))
    hot = _excess(lab, _CONTROL_RUNS, expected, MODEL, method=Langevin(2 * TEMPERATURE))
    return _check("Langevin dynamics at T = 5/√M", fair, "temperature doubled", hot)


def _sgd(lab: Lab) -> Check:
    expected = _limit(lab, replace(MODEL, samples=_WITHOUT_TENSOR * MODEL.samples), SGD_TEMPERATURE)
    fair = _excess(lab, _RUNS, expected, MODEL, method=OnlineSGD(STEP, BATCH))
    noisy = _excess(lab, _CONTROL_RUNS, expected, MODEL, method=OnlineSGD(STEP, BATCH / 2))
    return _check("online SGD", fair, "noise's variance doubled", noisy)


def study(lab: Lab) -> Findings:
    return Findings([_langevin(lab.stream("langevin")), _sgd(lab.stream("sgd"))], {})
