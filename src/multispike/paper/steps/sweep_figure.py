"""Step: a sweep's tables, and its recovery probabilities with 95% bands."""

from typing import Any

import pandas as pd

from multispike.files.storage import write_text
from multispike.paper.claims.estimates import proportion
from multispike.paper.steps.formats import as_csv
from multispike.paper.steps.gather import gather
from multispike.paper.steps.publish import publish
from multispike.plots.sweeps import OUTCOMES, plot_sweep

_LABELS = ["order", "dimension", "snrs", "samples", "samples_rule", "noise"]


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """One row per grid point and outcome."""
    rows = []
    for _, point in runs.groupby("point"):
        cut_short = int(point.filter(like="censored").eq(True).any(axis=1).sum())
        for outcome in OUTCOMES:
            share = proportion(point[outcome], error_rate=0.05)
            numbers = {"estimate": share.value, "low": share.low, "high": share.high}
            counts = {"runs": share.size, "cut_short": cut_short}
            rows.append({**point.iloc[0][_LABELS], "outcome": outcome, **numbers, **counts})
    return pd.DataFrame(rows)


def main(csv: str, runs_csv: str, blocks: list[str], sweep: dict[str, Any]) -> None:
    runs = gather(blocks, **sweep)
    summary = summarise(runs)
    write_text(runs_csv, as_csv(runs.drop(columns="point")))
    publish(csv, summary, plot_sweep(summary), digits=None)
