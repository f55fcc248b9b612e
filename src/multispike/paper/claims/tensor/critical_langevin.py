"""Beyond the paper: with T√M fixed, the critical limit predicts Langevin dynamics too.

In this model each of the two faults moves the share by about 0.1, and so does leaving out the heat.
At smaller M/N^(p−2), a row could not tell Langevin dynamics from the flow.
"""

from dataclasses import replace

import numpy as np

from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import stacked
from multispike.paper.claims.tensor.comparisons import Grid, agreement_check, arrived_by, shown
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Findings

EXACT = Grid("exact", 4, (1,), "lazy", (0.1,), (1e10,), planned=9000, controls=800, end=3, heat=0.6)
GRIDS = (EXACT, replace(EXACT, name="asymptotic", noise="asymptotic"))
TIMES, SMOOTH_TIMES = np.array([0.25, 0.5, 1, 2, EXACT.end]), np.linspace(0, EXACT.end, 61)


def trials(lab: Lab) -> dict[str, Trials]:
    return {name: each for grid in GRIDS for name, each in grid.trials(lab).items()}


def study(lab: Lab) -> Findings:
    tables, events = lab.run(trials(lab)), arrived_by(TIMES)
    limits = {grid.name: grid.limit(lab, grid.ratios, 60_000) for grid in GRIDS}
    what = f"the law of the hitting time of Langevin dynamics, at p = 4 and T = {EXACT.heat}/√M"
    checks = [
        agreement_check(f"{what}, on exact and asymptotic noise together", tables, limits, events),
        agreement_check(f"{what}, on each of those noises", tables, limits, events, each_to=0.045),
    ]
    cold = replace(EXACT, heat=0).limit(lab.stream("cold"), EXACT.ratios, 20_000)
    parts = [
        shown("times", series, times, arrived_by(times)(table).T.to_numpy())
        for series, table, times in (
            *((f"{grid.name} noise", tables[grid.name], TIMES) for grid in GRIDS),
            ("theory: the limit", limits[EXACT.name], SMOOTH_TIMES),
            ("theory: the limit at $T$ = 0", cold, SMOOTH_TIMES),
        )
    ]
    return Findings(checks, {"critical_langevin": stacked(*parts)})
