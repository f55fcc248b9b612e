"""Beyond the paper: with T√M fixed, the critical limit predicts Langevin dynamics too."""

from dataclasses import replace

import numpy as np

from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import stacked
from multispike.paper.claims.tensor.comparisons import Grid, agreement_check, arrived_by, shown
from multispike.paper.claims.trials import Trials
from multispike.paper.claims.verdict import Findings

HEAT, END = 0.5, 4
GRIDS = (
    Grid("exact", 3, (1,), "lazy", (0.04,), (1e10,), 5500, 1000, END, HEAT),
    Grid("asymptotic", 4, (1,), "asymptotic", (0.002,), (1e10,), 5500, 1000, END, HEAT),
)
TIMES, SMOOTH_TIMES = np.linspace(0, END, 9)[1:], np.linspace(0, END, 40)


def trials(lab: Lab) -> dict[str, Trials]:
    return {name: each for grid in GRIDS for name, each in grid.trials(lab).items()}


def study(lab: Lab) -> Findings:
    tables, checks, parts = lab.run(trials(lab)), [], []
    for grid in GRIDS:
        limit = grid.limit(lab, grid.ratios, 80_000)
        cold = replace(grid, heat=0).limit(lab.stream("cold"), grid.ratios, 20_000)
        quantity = (
            "the law of the hitting time of one spike, for Langevin dynamics with "
            f"T = {HEAT}/√M at p = {grid.order} on {grid.name} noise"
        )
        checks.append(agreement_check(quantity, tables, {grid.name: limit}, arrived_by(TIMES)))
        parts += [
            shown(grid.name, series, times, arrived_by(times)(table).T.to_numpy())
            for series, table, times in (
                ("runs", tables[grid.name], TIMES),
                ("theory: the limit", limit, SMOOTH_TIMES),
                ("theory: the limit of the flow", cold, SMOOTH_TIMES),
            )
        ]
    return Findings(checks, {"critical_langevin": stacked(*parts)})
