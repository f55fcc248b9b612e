"""Join a sweep's blocks into one table with a row per run."""

import itertools
from typing import Any

import pandas as pd

from multispike.files.tables import load_tables
from multispike.model.spiked import Model
from multispike.simulation.sweeps import joined


def gather(blocks: list[str], points: list[dict[str, Any]], seeds: list[list[int]]) -> pd.DataFrame:
    """`seeds` lists the first and end of each stretch. Blocks kept on disk may reach further."""
    paths, parts = iter(blocks), []
    for point in points:
        tables = [load_tables(path)["runs"] for path in itertools.islice(paths, point["blocks"])]
        if filled := [each for each in tables if not each.empty]:
            runs = pd.concat(filled).drop_duplicates("seed")
            wanted = [runs[runs.seed.between(first, end, "left")] for first, end in seeds]
            parts.append(
                (Model(**point["model"]), point["rule"], pd.concat(wanted, ignore_index=True))
            )
    return joined(parts)
