"""Estimate orthogonal spikes and their weights from a tensor.

The estimate maximises Σⱼ T(uⱼ)² over orthonormal uⱼ, where T(u) = ⟨T, u^⊗p⟩ is also the weight.
Only the maximum matters, so this takes polar steps instead of following the flow.
"""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh

from multispike.files import storage
from multispike.kernels.rows import widened
from multispike.model.stiefel import polar
from multispike.model.theory import ground_energy
from multispike.support.arrays import Array, real_valued
from multispike.support.resources import usable_threads
from multispike.support.validation import DEVICES, Progress, one_of, whole_number
from multispike.tensors.device import empty_form
from multispike.tensors.symmetric import SymmetricTensor

_STARTS, _POWER_STEPS = 12, 30
_TOLERANCE = 1e-5  # on the last step of a unit vector
_ROUNDING = 1e-6  # of the float32 kernels, relative to the largest weight

# Rows u to the weights T(u) and the vectors T(u, …, u, ·).
Contraction = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True, eq=False)
class Fit:
    """T ≈ Σⱼ weights[j]·spikes[:, j]^⊗p, largest first. At odd order, weights are positive."""

    spikes: Array  # (N, r), unit columns
    weights: Array  # (r,)
    noise_floor: float  # the largest weight that noise of the residual's size would give
    residual: float  # the share of the symmetrised tensor's Frobenius norm left unexplained
    converged: bool
    iterations: int
    order: int
    seed: int
    device: str
    provenance: dict[str, Any] = field(default_factory=dict)  # of a loaded fit

    @property
    def significant(self) -> Array:
        """Which weights stand above the noise floor."""
        return np.abs(self.weights) > self.noise_floor

    def summary(self) -> str:
        """The weights against the noise floor, and whether to trust them, as a few lines."""
        ending = "converged after" if self.converged else "NOT converged within"
        weights = [
            f"{spike:5}  {weight:12.6g}  {'above' if clear else 'within'} the noise"
            for spike, (weight, clear) in enumerate(
                zip(self.weights, self.significant, strict=True)
            )
        ]
        return "\n".join(
            [
                f"order {self.order}, dimension {len(self.spikes)}: {ending} "
                f"{self.iterations} iterations on {self.device}",
                "spike        weight",
                *weights,
                f"noise floor {self.noise_floor:.4g}, relative residual {self.residual:.4g}",
            ]
        )

    def save(self, path: storage.Location) -> None:
        storage.save(path, "fit", asdict(self))

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> "Fit":
        return cls(**fields)


def fit(
    tensor: ArrayLike,
    rank: int,
    *,
    seed: int = 0,
    order: int | None = None,
    device: str = "auto",
    threads: int | None = None,
    max_iterations: int = 2000,
    progress: Progress | None = None,
) -> Fit:
    """Fit `rank` orthogonal spikes to a tensor of shape (N,) * p, p ≥ 3, symmetric or not.

    A stack of shape (M, N, …, N) is averaged. If M = N, say so by giving the `order`.
    The tensor is read once, in pieces, so it may be memory-mapped.
    """
    stack = _as_stack(real_valued("tensor", tensor), order)
    dimension, order = stack.shape[1], stack.ndim - 1
    rank, seed = whole_number("rank", rank, 1), whole_number("seed", seed)
    max_iterations = whole_number("max_iterations", max_iterations, 1)
    if rank > dimension:
        raise ValueError(f"rank {rank} exceeds the tensor's dimension {dimension}: lower the rank")
    device, threads = one_of("device", device, DEVICES), usable_threads(threads)
    form, place = empty_form(dimension, order, device, threads, given=True)
    symmetric = SymmetricTensor.mean_of("tensor", stack)
    if not symmetric.coefficients.any():
        raise ValueError("the tensor's symmetric part is zero, so there is no spike to fit")
    form.load(symmetric.coefficients)

    def contract(rows: Array) -> tuple[Array, Array]:
        images = form.gradient(widened(rows))[:, :dimension] / order
        return (rows * images).sum(1), images

    rng, gram, found = (
        np.random.default_rng(seed),
        symmetric.unfolding_gram(),
        np.zeros((0, dimension)),
    )
    while len(found) < rank:
        found = np.vstack([found, _next_spike(contract, gram, found, rank, rng)])
        if progress:
            progress(len(found), rank)
    spikes, weights, iterations, converged = _polish(contract, found, max_iterations)

    missed, whole = symmetric.distance(weights, spikes)
    freedom = max(len(symmetric.coefficients) - rank * dimension + rank * (rank - 1) // 2, 1)
    # max |T(u)| of unit noise is 1-Lipschitz in the noise, hence the margin of two.
    noise_peak = missed / math.sqrt(freedom) * (2 - ground_energy(order) * math.sqrt(dimension))
    floor = max(noise_peak, 10 * _ROUNDING * np.abs(weights).max())
    leading = spikes[np.arange(rank), np.abs(spikes).argmax(axis=1)]
    signs = np.copysign(1, weights if order % 2 else leading)
    ranking = np.argsort(-np.abs(weights), kind="stable")
    return Fit(
        spikes=np.ascontiguousarray((signs[:, None] * spikes)[ranking].T),
        weights=symmetric.scale * (signs**order * weights)[ranking],
        noise_floor=float(symmetric.scale * floor),
        residual=missed / whole,
        converged=converged,
        iterations=iterations,
        order=order,
        seed=seed,
        device=place,
    )


def _as_stack(tensor: Array, order: int | None) -> Array:
    if order is None:
        order = tensor.ndim - (tensor.ndim > 3 and tensor.shape[0] != tensor.shape[1])
    else:
        order = whole_number("order", order, 3)
    stack = tensor[None] if tensor.ndim == order else tensor
    if order < 3 or stack.ndim != order + 1 or len(set(stack.shape[1:])) != 1 or not stack.size:
        raise ValueError(
            f"cannot fit an array of shape {tensor.shape}: it must be a tensor with "
            f"{max(order, 3)} equal axes, or a stack of such tensors along the first axis"
            + ("; for a matrix, use an eigendecomposition" if tensor.ndim == 2 else "")
        )
    return stack


def _next_spike(
    contract: Contraction, gram: Array, found: Array, rank: int, rng: np.random.Generator
) -> Array:
    """The best of several power iterations from the deflated unfolding's top eigenspace."""
    dimension = len(gram)

    def deflated(rows: Array) -> Array:
        return rows - rows @ found.T @ found

    width = min(rank - len(found) + 2, dimension - len(found))
    # The last term ranks the spikes already found below even a null space.
    remaining = deflated(deflated(gram).T) - np.trace(gram) * found.T @ found
    top = eigh(remaining, subset_by_index=(dimension - width, dimension - 1))[1].T[::-1]
    pure = top[: _STARTS // 3]
    rows = np.vstack([pure, rng.standard_normal((_STARTS - len(pure), width)) @ top])
    for _ in range(_POWER_STEPS):
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        weights, images = contract(rows)
        best = np.abs(weights).argmax()
        winner, images = rows[best], deflated(deflated(images))
        lengths = np.linalg.norm(images, axis=1, keepdims=True)
        if abs(weights[best]) >= 0.999 * lengths[best]:
            break
        rows = np.where(lengths > 0, images, rows)
    return winner


def _polish(contract: Contraction, rows: Array, most: int) -> tuple[Array, Array, int, bool]:
    """Shifted polar steps on all spikes together. The shift grows when a step fails to climb."""
    shift, (weights, images) = 0.0, contract(rows)
    for iteration in range(1, most + 1):
        rounding = _ROUNDING * max(np.abs(weights).max(), _ROUNDING)
        anchor = shift * weights**2 + rounding**2
        moved = polar(weights[:, None] * images + anchor[:, None] * rows)
        steps = (1 + shift) * np.linalg.norm(moved - rows, axis=1)
        new_weights, new_images = contract(moved)
        if new_weights @ new_weights < (1 - _ROUNDING) * (weights @ weights):
            shift = max(2 * shift, 0.25)
            continue
        rows, weights, images = moved, new_weights, new_images
        if (np.abs(weights) * (steps - _TOLERANCE) <= rounding).all():
            return rows, weights, iteration, True
    return rows, weights, most, False
