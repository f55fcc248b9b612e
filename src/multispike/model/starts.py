"""Where a seed puts the spikes and the start.

A *compact* start has one row per estimator. Its first r entries lie along the spikes, and at most k
more hold the rest, so it costs the same at any dimension. A frame places it in N dimensions.
"""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from multispike.kernels.linear import DEPENDENT
from multispike.kernels.rows import widened
from multispike.model.frame import Frame, orthonormalised
from multispike.model.objective import Objective, spike_coordinates
from multispike.model.spiked import Model
from multispike.support.arrays import Array, finite_array
from multispike.support.resources import require_memory
from multispike.support.validation import whole_number

_SLACK = 1e-6  # by which given correlations may miss the manifold
_GIVEN_DEPENDENT = 1e-6  # a given spike this near the span of the others is in it


class Stream(IntEnum):
    """A seed's independent streams, so that any one can be held fixed."""

    START = 0
    SPIKES = 1
    FRAME = 2
    NOISE = 3
    METHOD = 4


def stream(seed: int, which: Stream) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(which,)))


def noise_key(seed: int) -> int:
    """The key of a seed's stored tensor."""
    return int(stream(seed, Stream.NOISE).integers(2**64, dtype=np.uint64))


def compact_rows(model: Model) -> int:
    return min(model.rank + model.estimators, model.dimension)


def uniform_start(model: Model, seed: int) -> Array:
    """Gram–Schmidt on a Gaussian matrix whose lower N − r rows are in Bartlett's form."""
    rng, rank = stream(seed, Stream.START), model.rank
    gaussian = np.tril(rng.standard_normal((model.estimators, compact_rows(model))), rank - 1)
    extra = np.arange(compact_rows(model) - rank)
    gaussian[extra, rank + extra] = np.sqrt(rng.chisquare(model.dimension - rank - extra))
    return orthonormalised(gaussian)


def start_correlations(model: Model, seed: int) -> Array:
    """m₀ of a seed, as [spike, estimator]."""
    return Objective.of(model).correlations(uniform_start(model, seed))


def start_with(model: Model, correlations: ArrayLike) -> Array:
    """The compact start that has these correlations."""
    rank = model.rank
    start = np.zeros((model.estimators, compact_rows(model)))
    start[:, :rank] = _along_axes(model, correlations).T
    rest = np.eye(model.estimators) - (start[:, None] * start).sum(2)
    for axis in range(rank, start.shape[1]):  # Cholesky with pivots: `rest` may be singular
        pivot = rest.diagonal().argmax()
        if rest[pivot, pivot] > DEPENDENT**2:
            start[:, axis] = rest[pivot] / math.sqrt(rest[pivot, pivot])
            rest -= np.outer(start[:, axis], start[:, axis])
    if np.abs(rest).max() > _SLACK:
        values = np.linalg.svd(start[:, :rank], compute_uv=False).round(4).tolist()
        raise ValueError(
            f"no point of the Stiefel manifold has these start_correlations: their singular values "
            f"are {values}, but must be at most 1, and at most N − r = {model.dimension - rank} "
            "of them may be below 1"
            + " (on an orthonormal basis of the spikes)"
            * (model.spike_overlaps is not None)
        )
    return start


def _along_axes(model: Model, correlations: ArrayLike) -> Array:
    """The estimators' entries on the first r axes, as [axis, estimator], by substitution."""
    left = finite_array("start_correlations", correlations, (model.rank, model.estimators))
    spikes, result, axis = spike_coordinates(model), np.zeros(left.shape), 0
    for i, spike in enumerate(spikes):
        if spike[axis]:
            result[axis] = left[i] / spike[axis]
            left -= np.outer(spikes[:, axis], result[axis])
            axis += 1
    if np.abs(left).max() > _SLACK:
        raise ValueError(
            "spike_overlaps makes the spikes linearly dependent, so the rows of "
            "start_correlations must obey the same dependence"
        )
    return result


def start_frame(model: Model, seed: int, spikes: Array | None, start: Array | None) -> Frame:
    """Axes for the compact start: the spikes, then the rest of `start`, uniform if not given."""
    dimension, count = model.dimension, max(model.rank, model.estimators)
    what = f"a start of shape {(dimension, model.estimators)}"
    require_memory(what, 128 * dimension * count, "lower the dimension")
    frame = Frame(dimension)
    if spikes is not None:
        frame.extend(widened(spikes), _GIVEN_DEPENDENT)
    missing = (model.rank - frame.size, dimension)
    frame.extend(widened(stream(seed, Stream.SPIKES).standard_normal(missing)))
    if start is None:
        start = stream(seed, Stream.FRAME).standard_normal((model.estimators, dimension))
    frame.extend(widened(start))
    return frame


def sample_start(model: Model, *, seed: int) -> tuple[Array, Array]:
    """The spikes V and the start X₀ that a seed means: (N, r) and (N, k), columns of norm √N."""
    seed = whole_number("seed", seed)
    frame = start_frame(model, seed, None, None)
    compact = (spike_coordinates(model), uniform_start(model, seed))
    spikes, start = (frame.combine(widened(each))[:, : model.dimension] for each in compact)
    return math.sqrt(model.dimension) * spikes.T, math.sqrt(model.dimension) * start.T
