"""Ensembles agree between stored and lazy noise, and between default and loose tolerances."""

from dataclasses import replace

import pandas as pd

from multispike.model.spiked import Model
from multispike.paper.claims.estimates import Estimate, mean, proportion
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import band, stacked
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.simulation.ensembles import ensemble
from multispike.simulation.options import LOOSE

FAULT = "M divided by 100"


def extra_spikes(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    """Paired by seed, which fixes the start under every noise."""
    return mean(first.recovered_count.to_numpy() - second.recovered_count.to_numpy())


def study(lab: Lab, sweep: pd.DataFrame) -> Findings:
    checks, parts, counts = [], [], range(4)
    for _, stored in sweep.groupby("point"):
        row = stored.iloc[0]
        model = Model(row.dimension, row.order, row.snrs.split(), row.samples)
        options = {"seeds": stored.seed, "t_end": row.end_time, "noise": "lazy", "progress": False}
        lazy, loose = ensemble(model, **options), ensemble(model, **options, **LOOSE)
        faulty = ensemble(replace(model, samples=model.samples / 100), **options, **LOOSE)
        checks += [
            Check(
                statement=statement,
                quantity=f"mean difference in spikes recovered, {sides}, N = {model.dimension}",
                prediction=near(0, resolution=0.5),
                estimate=extra_spikes(first, second),
                fault=FAULT,
                control=extra_spikes(first, faulty),
            )
            for statement, sides, first, second in (
                ("Lazy noise: ensembles", "stored less lazy noise", stored, lazy),
                ("Lazy noise: loose tolerances", "ε = 10⁻⁵ less ε = 10⁻³", lazy, loose),
            )
        ]
        tables = {
            "stored": stored,
            "lazy": lazy,
            r"lazy, $\epsilon = 10^{-3}$": loose,
            FAULT: faulty,
        }
        parts += [
            band(
                f"count: $N$ = {model.dimension}",
                name,
                [count + 0.1 * (place - 1.5) for count in counts],
                [proportion(table.recovered_count == count) for count in counts],
            )
            for place, (name, table) in enumerate(tables.items())
        ]
    return Findings(checks, {"stored_against_lazy": stacked(*parts)})
