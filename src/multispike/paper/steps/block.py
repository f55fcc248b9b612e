"""Step: one block of seeds at one point of a sweep."""

from typing import Any

import pandas as pd

from multispike.files.tables import save_tables
from multispike.model.spiked import Model
from multispike.simulation.ensembles import tasks_for
from multispike.simulation.workers import rows_of
from multispike.support.resources import usable_threads


def main(
    output: str, first: int, end: int, model: dict[str, Any], options: dict[str, Any], starts: str
) -> None:
    tasks = tasks_for(Model(**model), range(first, end), starts, options)
    table = pd.DataFrame(rows_of(tasks, usable_threads(None)))
    save_tables(output, {"runs": table}, model=model, options=options, starts=starts)
