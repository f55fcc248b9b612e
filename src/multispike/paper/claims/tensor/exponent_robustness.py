"""Beyond the paper: M = N^(p−2) divides failure from success, in other settings too."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, proportion
from multispike.paper.claims.exponent import fitted_alpha
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, curve, stacked
from multispike.paper.claims.tensor.ladders import EXCESS, FAULT, ladder, with_undecided
from multispike.paper.claims.tensor.setups import SNRS
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Check, Findings, Prediction

# With λ₁ = 1 the transition lies near M = N^(p−2)/10, so that N^(±1/4) can clear it on both sides.
UNIT_SNRS = tuple(snr / SNRS[0] for snr in SNRS)
SIDE_DIMENSIONS, SIDE_SEEDS = (1e3, 1e6, 1e9, 1e12), (30, 30, 30, 250)
OFFSETS = {0.25: "$M = N^{2.25}$", -0.25: "$M = N^{1.75}$"}
VARIANT_DIMENSIONS, RUNGS = (1e4, 1e12), (0.1, 1, 10)


@dataclass(frozen=True)
class Variant:
    order: int
    snrs: tuple[float, ...]
    middle: float  # the M/N^(p−2) at which the ladder is centred
    noise_time: float | None = None

    def trials(self, lab: Lab, rungs: tuple[float, ...] = RUNGS, fault: float = 0) -> Trials:
        models = [
            Model(size, self.order, self.snrs, self.middle * rung * size ** (self.order - 2))
            for size in VARIANT_DIMENSIONS
            for rung in rungs
        ]
        seeds = lab.seeds(25 if fault else 60)
        return ladder(models, seeds, excess=fault, noise_time=self.noise_time)

    def excess(self, runs: pd.DataFrame) -> Estimate:
        """α − (p − 2) for the recovery of every spike."""
        alpha, base = fitted_alpha(runs, "all_found"), self.order - 2
        return Estimate(alpha.value - base, alpha.low - base, alpha.high - base, alpha.size)


VARIANTS = {
    "rank 2": Variant(4, (3, 2), 0.005),
    "equal SNRs": Variant(4, (1, 1, 1), 0.05),
    "noise time 1": Variant(4, SNRS, 0.05, noise_time=1),
    "$p$ = 3": Variant(3, SNRS, 0.5),
}


def farthest(estimates: list[Estimate]) -> Estimate:
    """The largest absolute value, and the range that the intervals leave for it."""
    values, low, high = np.transpose([(each.value, each.low, each.high) for each in estimates])
    nearest = np.maximum(np.maximum(low, -high), 0)
    size = sum(each.size for each in estimates)
    return Estimate(np.abs(values).max(), nearest.max(), np.maximum(high, -low).max(), size)


def side(lab: Lab, offset: float, dimension: float, planned: int, fault: float = 1) -> Trials:
    """Runs at M = N^(2 + offset) and p = 4. A `fault` multiplies M unseen."""
    model = Model(dimension, 4, UNIT_SNRS, fault * dimension ** (2 + offset))
    return ladder([model], lab.stream(f"{offset} {dimension:g} {fault:g}").seeds(planned))


def trials(lab: Lab) -> dict[str, Trials]:
    named = {name: variant.trials(lab.stream(name)) for name, variant in VARIANTS.items()}
    named["fault"] = VARIANTS["rank 2"].trials(lab.stream("fault"), (*RUNGS, 1e3, 1e4, 1e5), EXCESS)
    largest = SIDE_DIMENSIONS[-1]
    for offset in OFFSETS:
        for dimension, planned in zip(SIDE_DIMENSIONS, SIDE_SEEDS, strict=True):
            named[f"{offset} {dimension:g}"] = side(lab, offset, dimension, planned)
        named[f"{offset} fault"] = side(lab, offset, largest, 30, largest ** (-2 * offset))
    return named


def side_check(offset: float, runs: pd.DataFrame, faulty: pd.DataFrame) -> Check:
    above = offset > 0
    return Check(
        statement="Beyond Theorem 1.2",
        quantity=f"share of runs that recover every spike at M = N^(p−2{'+' if above else '−'}¼), "
        "p = 4, N = 10¹²",
        prediction=Prediction(0.98, 1, 0.06) if above else Prediction(0, 0.02, 0.06),
        estimate=proportion(runs.all_found),
        fault=f"noise too {'strong' if above else 'weak'} by N^0.25",
        control=proportion(faulty.all_found),
    )


def study(lab: Lab) -> Findings:
    tables, checks, parts = lab.run(trials(lab)), [], []
    for offset, name in OFFSETS.items():
        sides = [with_undecided(tables[f"{offset} {each:g}"]) for each in SIDE_DIMENSIONS]
        checks.append(side_check(offset, sides[-1], tables[f"{offset} fault"]))
        parts += [
            band(event, name, SIDE_DIMENSIONS, [proportion(each[event], 0.05) for each in sides])
            for event in ("all_found", "undecided")
        ]
    excesses = [variant.excess(tables[name]) for name, variant in VARIANTS.items()]
    faulty = VARIANTS["rank 2"].excess(tables["fault"])
    checks.append(
        Check(
            statement="Beyond Theorem 1.2",
            quantity="largest |α − (p − 2)| for every spike, over rank 2, equal SNRs, "
            "a tenth of the horizon, and p = 3",
            prediction=Prediction(0, 0.02, resolution=0.2),
            estimate=farthest(excesses),
            fault=f"{FAULT}, at rank 2",
            control=farthest([faulty, *excesses[1:]]),
        )
    )
    parts += [
        band("variants", "measured", np.arange(len(VARIANTS)), excesses),
        curve("variants", "theory: $p - 2$", [-0.4, 3.4], 0, tolerance=0),
        curve("variants", "theory: $p - 1$", [-0.4, 3.4], 1, tolerance=0),
    ]
    return Findings(checks, {"exponent_robustness": stacked(*parts)})
