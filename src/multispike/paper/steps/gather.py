"""Join a sweep's blocks into one table with a row per run."""

import itertools
from typing import Any

import pandas as pd

from multispike.files.tables import load_tables


def gather(blocks: list[str], points: list[dict[str, Any]], end_seed: int) -> pd.DataFrame:
    paths, parts = iter(blocks), []
    for number, point in enumerate(points):
        model = point["model"]
        labels = {
            "point": number,
            "order": model["order"],
            "dimension": model["dimension"],
            "snrs": " ".join(repr(snr).removesuffix(".0") for snr in model["snrs"]),
            "samples": model["samples"],
            "samples_rule": point["rule"],
        }
        for path in itertools.islice(paths, point["blocks"]):
            if not (runs := load_tables(path)["runs"]).empty:
                parts.append(
                    pd.DataFrame(labels, runs.index).join(runs[runs.seed < end_seed], how="inner")
                )
    if not parts:
        raise ValueError("no seed has a complete greedy selection: add seeds, or use `starts: any`")
    return pd.concat(parts, ignore_index=True)
