"""Where a seed puts the spikes and the start.

A *compact* start has one row per estimator. Its first r entries are the correlations, and at most r
more hold the rest, so it costs the same at any dimension. A frame places it in N dimensions.
"""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from multispike.kernels.rows import widened
from multispike.model.frame import Frame, orthonormalised
from multispike.model.spiked import Model
from multispike.support.arrays import Array, finite_array
from multispike.support.resources import require_memory
from multispike.support.validation import whole_number


class Stream(IntEnum):
    """A seed's independent streams, so that any one can be held fixed."""

    START = 0
    SPIKES = 1
    FRAME = 2
    NOISE = 3


def stream(seed: int, which: Stream) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(which,)))


def noise_key(seed: int) -> int:
    """The key of a seed's stored tensor."""
    return int(stream(seed, Stream.NOISE).integers(2**64, dtype=np.uint64))


def compact_rows(model: Model) -> int:
    return min(2 * model.rank, model.dimension)


def uniform_start(model: Model, seed: int) -> Array:
    """Gram–Schmidt on a Gaussian matrix whose lower N − r rows are in Bartlett's form."""
    rng, rank = stream(seed, Stream.START), model.rank
    gaussian = np.tril(rng.standard_normal((rank, compact_rows(model))), rank - 1)
    extra = np.arange(compact_rows(model) - rank)
    gaussian[extra, rank + extra] = np.sqrt(rng.chisquare(model.dimension - rank - extra))
    return orthonormalised(gaussian)


def start_correlations(model: Model, seed: int) -> Array:
    """m₀ of a seed, as [spike, estimator]."""
    return uniform_start(model, seed)[:, : model.rank].T


def start_with(model: Model, correlations: ArrayLike) -> Array:
    """The compact start that has these correlations."""
    rank = model.rank
    start = np.zeros((rank, compact_rows(model)))
    start[:, :rank] = finite_array("start_correlations", correlations, (rank, rank)).T
    rest = np.eye(rank) - (start[:, None] * start).sum(2)
    for axis in range(rank, start.shape[1]):  # Cholesky with pivots: `rest` may be singular
        pivot = rest.diagonal().argmax()
        if rest[pivot, pivot] > 1e-14:
            start[:, axis] = rest[pivot] / math.sqrt(rest[pivot, pivot])
            rest -= np.outer(start[:, axis], start[:, axis])
    if np.abs(rest).max() > 1e-6:
        values = np.linalg.svd(start[:, :rank], compute_uv=False).round(4).tolist()
        raise ValueError(
            f"no point of the Stiefel manifold has these start_correlations: their singular values "
            f"are {values}, but must be at most 1, and at most N − r = {model.dimension - rank} "
            "of them may be below 1"
        )
    return start


def start_frame(model: Model, seed: int, spikes: Array | None, start: Array | None) -> Frame:
    """Axes for the compact start: the spikes, then the rest of `start`, uniform if not given."""
    shape = (model.rank, model.dimension)
    require_memory(f"a start of shape {shape[::-1]}", 128 * math.prod(shape), "lower the dimension")
    frame = Frame(model.dimension)
    for given, which in ((spikes, Stream.SPIKES), (start, Stream.FRAME)):
        frame.extend(
            widened(stream(seed, which).standard_normal(shape) if given is None else given)
        )
    return frame


def sample_start(model: Model, *, seed: int) -> tuple[Array, Array]:
    """The spikes V and the start X₀ that a seed means, as (N, r) arrays with columns of norm √N."""
    seed = whole_number("seed", seed)
    frame = start_frame(model, seed, None, None)
    rows = (frame.vectors[: model.rank], frame.combine(widened(uniform_start(model, seed))))
    spikes, start = (math.sqrt(model.dimension) * each[:, : model.dimension].T for each in rows)
    return spikes, start
