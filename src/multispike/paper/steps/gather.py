"""Join a sweep's blocks into one table with a row per run."""

import itertools
from typing import Any

import pandas as pd

from multispike.files.tables import load_tables
from multispike.model.spiked import Model
from multispike.simulation.sweeps import joined


def gather(blocks: list[str], points: list[dict[str, Any]], end_seed: int) -> pd.DataFrame:
    paths, parts = iter(blocks), []
    for point in points:
        tables = [load_tables(path)["runs"] for path in itertools.islice(paths, point["blocks"])]
        kept = [runs[runs.seed < end_seed] for runs in tables if not runs.empty]
        runs = pd.concat(kept, ignore_index=True) if kept else pd.DataFrame()
        parts.append((Model(**point["model"]), point["rule"], runs))
    return joined(parts)
