"""The Stiefel manifold of N×r matrices with XᵀX = N·I."""

import math

import numpy as np
from numpy.typing import ArrayLike

from multispike.support.arrays import Array, finite_array
from multispike.support.resources import require_memory
from multispike.support.validation import whole_number

_SLACK = 1e-4  # accepts float32 input, which is then made orthonormal in float64


def sample_stiefel(
    dimension: int, rank: int, *, seed: int | np.random.Generator, size: int | None = None
) -> Array:
    """An exactly uniform (N, r) point with columns of norm √N, or `size` of them stacked."""
    dimension, rank = whole_number("dimension", dimension, 1), whole_number("rank", rank, 1)
    if rank > dimension:
        raise ValueError(f"rank {rank} exceeds dimension {dimension}: lower the rank")
    shape = (dimension, rank) if size is None else (whole_number("size", size), dimension, rank)
    require_memory(f"a sample of shape {shape}", 32 * math.prod(shape), "ask for a smaller one")
    rng = seed if isinstance(seed, np.random.Generator) else whole_number("seed", seed)
    gaussian = np.random.default_rng(rng).standard_normal(shape)
    if dimension >= 4 * rank + 40:  # well conditioned, so Cholesky gives the same frame sooner
        triangle = np.linalg.cholesky(gaussian.mT @ gaussian / dimension, upper=True)
        return gaussian @ np.linalg.inv(triangle)
    frame, triangle = np.linalg.qr(gaussian)
    # LAPACK's choice of signs depends on the data, and would bias the sample.
    return frame * np.copysign(math.sqrt(dimension), np.linalg.diagonal(triangle))[..., None, :]


def polar(matrix: Array) -> Array:
    """The nearest matrix with orthonormal columns (or rows, if it is wide)."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def unit_rows(
    name: str, point: ArrayLike, dimension: int, count: int, overlaps: ArrayLike | None = None
) -> Array:
    """The transpose over √N of a caller's matrix, whose columns are orthogonal or so overlap."""
    rows = finite_array(name, point, (dimension, count)).T / math.sqrt(dimension)
    error = np.abs(
        rows @ rows.T - (np.eye(count) if overlaps is None else np.asarray(overlaps))
    ).max()
    if error <= _SLACK:
        return rows
    if overlaps is not None:
        raise ValueError(
            f"{name}.T @ {name} / {dimension} differs from the model's spike_overlaps by "
            f"{error:.2g}: give the model that matrix, with columns of norm sqrt({dimension})"
        )
    raise ValueError(
        f"{name} is off the Stiefel manifold by {error:.2g}: its columns must be orthogonal "
        f"with norm sqrt({dimension}), as in sqrt({dimension}) * numpy.linalg.qr({name}).Q"
    )
