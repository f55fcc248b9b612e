"""A tensor less some spikes: all that the search, the refinement and the checks see of the data.

Lengths are Frobenius norms of the symmetric part, over the packed tensor's scale.
"""

import functools
import math
from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np

from multispike.kernels.rows import widened
from multispike.support.arrays import Array
from multispike.tensors import gpu
from multispike.tensors.device import empty_form
from multispike.tensors.form import Form
from multispike.tensors.symmetric import SymmetricTensor, Unfolding

ROUNDING = 1e-6  # of the float32 kernels, relative to the largest weight


@dataclass(frozen=True, eq=False)
class Spikes:
    """Σ weights[j]·rows[j]^⊗p, as an approximation of some tensor."""

    rows: Array  # (r, N), unit length
    weights: Array
    missed: float  # the squared length of what they leave
    iterations: int = 0
    converged: bool = True

    def __len__(self) -> int:
        return len(self.rows)

    def trace(self, order: int) -> Array:
        return (self.weights[None] if order % 2 else self.rows.T * self.weights) @ self.rows


@dataclass(frozen=True, eq=False)
class Residual:
    """T/scale less the spikes `taken`. Nothing of the tensor's size is formed for it."""

    tensor: SymmetricTensor
    form: Form
    unfolding: Unfolding
    device: str
    taken: Spikes

    @classmethod
    def of(cls, name: str, stack: Array, device: str, threads: int) -> "Residual":
        """The whole mean of a stack of observations, with no spike taken yet."""
        dimension, order = stack.shape[1], stack.ndim - 1
        form, place = empty_form(dimension, order, device, threads, given=True)
        tensor = SymmetricTensor.mean_of(name, stack, threads)
        if not tensor.square > 1e-28 * tensor.dense_square:
            raise ValueError(f"the symmetric part of {name} is zero, so there is no spike to fit")
        return cls._loaded(tensor, form, place)

    def like(self, coefficients: Array) -> "Residual":
        """Another whole tensor, from coefficients on this one's scale. Its own scale differs."""
        device = "cpu" if self.device == "cpu" else "auto"
        form, place = empty_form(
            self.dimension, self.order, device, self.tensor.threads, given=True
        )
        return self._loaded(self.tensor.like(coefficients), form, place)

    @classmethod
    def _loaded(cls, tensor: SymmetricTensor, form: Form, place: str) -> "Residual":
        # Beside the coefficients: their float32 copy while loading, and a block of the unfolding.
        roomy = place != "cpu" and gpu.free_bytes() > 1.5 * tensor.coefficients.nbytes + 2**30
        unfolding = Unfolding(tensor, import_module("cupy") if roomy else np)
        form.load(unfolding.coefficients)
        nothing = Spikes(np.zeros((0, tensor.dimension)), np.zeros(0), tensor.square)
        return cls(tensor, form, unfolding, place, nothing)

    @property
    def dimension(self) -> int:
        return self.tensor.dimension

    @property
    def order(self) -> int:
        return self.tensor.order

    def freedom(self, rank: int) -> int:
        """The degrees of freedom that `rank` spikes leave to the noise."""
        return len(self.tensor.coefficients) - rank * self.dimension

    def level(self, spikes: Spikes) -> float:
        """The standard deviation of what `spikes` leave, or NaN if they leave no freedom."""
        freedom = self.freedom(len(spikes))
        return math.sqrt(max(spikes.missed, 0) / freedom) if freedom > 0 else math.nan

    def some_of(self, spikes: Spikes, kept: Array) -> Spikes:
        """The spikes with the indices `kept`, as they are. Refitted alone, they would drift towards
        those left out."""
        some = replace(spikes, rows=spikes.rows[kept], weights=spikes.weights[kept])
        return (
            some if len(some) == len(spikes) else replace(some, missed=self.minus(some).powers[0])
        )

    def minus(self, spikes: Spikes) -> "Residual":
        """Take away also these spikes, which were fitted to this residual."""
        taken = Spikes(
            np.vstack([self.taken.rows, spikes.rows]),
            np.concatenate([self.taken.weights, spikes.weights]),
            spikes.missed,
            self.taken.iterations + spikes.iterations,
            self.taken.converged and spikes.converged,
        )
        return Residual(self.tensor, self.form, self.unfolding, self.device, taken)

    def contract(self, rows: Array) -> tuple[Array, Array]:
        """R(u) and the vector R(u, …, u, ·) for each row u, in one pass over the tensor."""
        images = self.form.gradient(widened(rows))[:, : self.dimension] / self.order
        if self.taken:
            cosines = rows @ self.taken.rows.T
            images -= cosines ** (self.order - 1) * self.taken.weights @ self.taken.rows
        return (rows * images).sum(1), images

    def gram(self) -> Array:
        """The Gram matrix RRᵀ of the unfolding. With S for the spikes it is TTᵀ − RSᵀ − SRᵀ − SSᵀ,
        so one TTᵀ serves every residual."""
        weights, rows = self.taken.weights, self.taken.rows
        if not self.taken:
            return self.unfolding.whole_gram
        if self._is_dwarfed:
            return self.unfolding.gram(weights, rows)
        terms = weights[:, None] * rows
        half = self.contract(rows)[1] + (rows @ rows.T) ** (self.order - 1) @ terms / 2
        return self.unfolding.whole_gram - terms.T @ half - half.T @ terms

    def sampled_gram(self) -> Array:
        """As `gram`, for the columns in `unfolding.sample`."""
        weights, rows = self.taken.weights, self.taken.rows
        if self._is_dwarfed:
            return self.unfolding.gram(weights, rows, self.unfolding.sample)
        return self.unfolding.sampled_gram(weights, rows)

    @property
    def _is_dwarfed(self) -> bool:
        """Whether the rounding of TTᵀ would show in RRᵀ."""
        return ROUNDING * self.tensor.square > 0.01 * self.taken.missed / self.dimension

    @functools.cached_property
    def powers(self) -> tuple[float, float]:
        """The sums of the orthonormal coordinates' second and fourth powers, in float64."""
        return self.tensor.powers(self.taken.weights, self.taken.rows)

    @property
    def trace(self) -> Array:
        """R with its indices contracted in pairs: (1, N) at odd order and (N, N) at even order."""
        return self.unfolding.trace[0] - self.taken.trace(self.order)


def unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
