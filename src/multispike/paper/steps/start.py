"""Step: sample the spikes and the start of a run on a stored tensor."""

from multispike.files import storage
from multispike.model.spiked import Model
from multispike.model.starts import sample_start


def main(
    output: str,
    dimension: int,
    rank: int,
    estimators: int,
    spike_overlaps: list[list[float]] | None,
    seed: int,
) -> None:
    model = Model(dimension, 2, [1] * rank, 1, [1] * estimators, spike_overlaps)
    spikes, start = sample_start(model, seed=seed)
    storage.save(output, "start", {"spikes": spikes, "start": start, "seed": seed})
