"""Step: a sweep's tables, and its recovery probabilities with 95% bands."""

from pathlib import Path
from typing import Any

import pandas as pd

from multispike.files.storage import write_text
from multispike.paper.steps.formats import as_csv
from multispike.paper.steps.gather import gather
from multispike.paper.steps.publish import publish
from multispike.plots.sweeps import plot_shares
from multispike.simulation.ensembles import failures
from multispike.simulation.shares import shares


def publish_shares(csv: str, runs_csv: str, runs: pd.DataFrame) -> None:
    summary = shares(runs)
    write_text(runs_csv, as_csv(runs))
    publish(csv, summary, plot_shares(summary, None, None), digits=None)


def main(csv: str, runs_csv: str, blocks: list[str], sweep: dict[str, Any]) -> None:
    runs, name = gather(blocks, **sweep).drop(columns="point"), Path(runs_csv).name
    publish_shares(csv, runs_csv, runs)
    asked = len(sweep["points"]) * sum(end - first for first, end in sweep["seeds"])
    if len(runs) < asked:
        print(f"{name}: {len(runs)} of {asked} runs have a complete start, and shares are of those")
    if message := failures(runs[["outcome", "seed", "reason"]].to_dict("records")):
        print(f"{name}: {message}")
