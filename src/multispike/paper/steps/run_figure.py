"""Step: draw a run beside its noiseless twin."""

import numpy as np
import pandas as pd

from multispike.files import storage
from multispike.paper.steps.publish import publish
from multispike.plots.correlations import plot_paths
from multispike.simulation.run import Run


def main(csv: str, copies: list[str], run: str, noiseless: str) -> None:
    noisy, clean = (Run.restore(storage.read(path)[1]) for path in (run, noiseless))
    columns = {"time": noisy.times}
    for prefix, each in (("m", noisy), ("noiseless_m", clean)):
        for i, j in np.ndindex(each.start_correlations.shape):
            columns[f"{prefix}_{i}_{j}"] = each.correlations[:, i, j]
    for path in copies:
        noisy.save(path)
    publish(csv, pd.DataFrame(columns), plot_paths(noisy.paths(), noiseless=clean.paths()))
