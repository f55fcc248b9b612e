"""The symmetric part of a caller's dense tensor, which is all that ⟨T, x^⊗p⟩ depends on."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from multispike.kernels import symmetric
from multispike.kernels.monomials import monomial_count, weigh
from multispike.support.arrays import Array
from multispike.support.resources import require_memory

_BLOCK = 2**19  # entries read at a time, so that a memory-mapped tensor is streamed


@dataclass(frozen=True)
class SymmetricTensor:
    """⟨T, x^⊗p⟩ is `scale` times the form with these `coefficients`, which are of order one."""

    dimension: int
    order: int
    coefficients: Array
    scale: float

    @classmethod
    def mean_of(cls, name: str, stack: Array) -> "SymmetricTensor":
        """From observations of shape (N,) * p, stacked along the first axis."""
        dimension, order = stack.shape[1], stack.ndim - 1
        count = monomial_count(dimension, order)
        require_memory(f"packing {name}", 13 * count, "use a smaller tensor")
        coefficients, counts = np.zeros(count), _counts(dimension, order)
        step = max(_BLOCK // dimension ** (order - 1), 1)
        for observation in stack:
            # Reversing the axes leaves the symmetric part alone, and reads Fortran order in turn.
            backwards = abs(observation.strides[0]) < abs(observation.strides[-1])
            tensor = observation.T if backwards else observation
            for first in range(0, dimension, step):
                rows = np.array(tensor[first : first + step], np.float64, order="C")
                first_row = first * dimension ** (order - 2)
                symmetric.fold(coefficients, rows.reshape(-1, dimension), first_row, counts)
        largest = float(np.maximum(coefficients.max(), -coefficients.min()))
        if not math.isfinite(largest):
            raise ValueError(f"{name} contains NaN or infinity; every entry must be finite")
        # Powers of two lose nothing. float32 and the GPU's fixed point both need order one.
        exponent = math.frexp(largest)[1]
        np.ldexp(coefficients, -exponent, out=coefficients)
        typical = math.frexp(math.sqrt(np.einsum("i,i", coefficients, coefficients) / count))[1]
        np.ldexp(coefficients, -typical, out=coefficients)
        return cls(dimension, order, coefficients, math.ldexp(1, exponent + typical) / len(stack))

    def unfolding_gram(self) -> Array:
        """T₍₁₎T₍₁₎ᵀ over scale², to float32 accuracy."""
        head, counts = np.zeros(self.order - 1, np.int64), _counts(self.dimension, self.order)
        total, step = monomial_count(self.dimension, self.order - 1), 4096
        gram = np.zeros((self.dimension, self.dimension))
        for first in range(0, total, step):
            rows = np.empty((min(step, total - first), self.dimension), np.float32)
            symmetric.unfold(self.coefficients, head, counts, rows)
            gram += rows.T @ rows
        return gram

    def distance(self, weights: Array, vectors: Array) -> tuple[float, float]:
        """The Frobenius norms of T/scale − Σ weights[j]·vectors[j]^⊗p and of T/scale."""
        count = functools.partial(monomial_count, degree=self.order)
        lower = weights[:, None]
        for degree in range(self.order - 1):
            ends = [monomial_count(k + 1, degree) for k in range(self.dimension)]
            lower = np.hstack([vectors[:, [k]] * lower[:, :end] for k, end in enumerate(ends)])
        missed = whole = 0.0
        for k in range(self.dimension):
            roots = np.ones(count(k + 1) - count(k))
            weigh(roots, self.order, k)
            slab = self.coefficients[count(k) : count(k + 1)] / roots
            whole += float(slab @ slab)
            slab -= vectors[:, k] @ lower[:, : len(slab)] * roots
            missed += float(slab @ slab)
        return math.sqrt(missed), math.sqrt(whole)


def _counts(dimension: int, order: int) -> Array:
    counts = np.ones((order + 1, dimension), np.int64)
    counts[1] = np.arange(dimension)
    for degree in range(2, order + 1):
        counts[degree] = counts[degree - 1].cumsum()
    return counts
