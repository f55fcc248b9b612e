"""Step: a sweep's tables, and its recovery probabilities with 95% bands."""

from typing import Any

from multispike.files.storage import write_text
from multispike.paper.steps.formats import as_csv
from multispike.paper.steps.gather import gather
from multispike.paper.steps.publish import publish
from multispike.plots.sweeps import plot_shares
from multispike.simulation.ensembles import failures
from multispike.simulation.shares import shares


def main(csv: str, runs_csv: str, blocks: list[str], sweep: dict[str, Any]) -> None:
    runs = gather(blocks, **sweep).drop(columns="point")
    summary = shares(runs)
    write_text(runs_csv, as_csv(runs))
    publish(csv, summary, plot_shares(summary, None, None), digits=None)
    if message := failures(runs[["outcome", "seed", "reason"]].to_dict("records")):
        print(f"{runs_csv}: {message}")
