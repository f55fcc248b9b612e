"""Step: draw from the critical limit at each point of a grid, and publish that as a sweep."""

from typing import Any

import pandas as pd

from multispike.model.spiked import Model
from multispike.paper.steps.sweep_figure import publish_shares
from multispike.simulation.critical.limit import critical_limit


def main(csv: str, runs_csv: str, points: list[dict[str, Any]], draws: int, seed: int) -> None:
    def drawn(model: dict[str, Any], rule: str, **settings: Any) -> pd.DataFrame:
        table = critical_limit(Model(**model), draws, seed=seed, **settings)
        return table.assign(samples_rule=rule)

    publish_shares(csv, runs_csv, pd.concat((drawn(**each) for each in points), ignore_index=True))
