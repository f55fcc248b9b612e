"""Step: one run of the flow, and the noiseless flow from the same start."""

from typing import Any

import numpy as np

from multispike.files import storage
from multispike.model.spiked import Model
from multispike.simulation.single import simulate

_POINTS = 600


def main(
    run: str,
    noiseless: str,
    start: list[str],
    model: dict[str, Any],
    options: dict[str, Any],
    seed: int,
) -> None:
    spiked, options = Model(**model), dict(options)
    for path in start:
        fields = storage.read(path)[1]
        options |= {"spikes": fields["spikes"], "start": fields["start"]}
    end = options.pop("t_end")
    if end:  # a fixed grid lets the artifact check compare paths point by point
        fastest = max(spiked.couplings.max(), 1 / end)
        options["times"] = np.append(0, np.geomspace(0.1 / fastest, end, _POINTS))
    result = simulate(spiked, seed=seed, t_end=None if end else end, **options)
    options |= {"noise": "none", "device": "auto", "times": result.times, "noise_tolerance": 0.1}
    simulate(spiked, seed=seed, **options).save(noiseless)
    result.save(run)
