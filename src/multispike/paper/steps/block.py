"""Step: one block of seeds at one point of a sweep."""

from typing import Any

import pandas as pd

from multispike.files.tables import save_tables
from multispike.model import theory
from multispike.model.spiked import Model
from multispike.model.starts import start_correlations
from multispike.simulation.ensembles import ensemble


def is_complete(model: Model, seed: int) -> bool:
    """Whether the greedy selection has r pairs, all due before t = 10·N^((p−2)/2)."""
    due = theory.selection_times(model, start_correlations(model, seed))
    return len(due) == model.rank and max(due) < 10 * model.dimension ** (model.order / 2 - 1)


def main(
    output: str, first: int, end: int, model: dict[str, Any], options: dict[str, Any], starts: str
) -> None:
    spiked = Model(**model)
    seeds = [seed for seed in range(first, end) if starts == "any" or is_complete(spiked, seed)]
    table = ensemble(spiked, seeds, progress=False, **options) if seeds else pd.DataFrame()
    save_tables(output, {"runs": table}, model=model, options=options, starts=starts)
