"""The symmetric part of a caller's dense tensor, which is all that ⟨T, x^⊗p⟩ depends on."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from types import ModuleType

import numpy as np

from multispike.kernels import fibres, symmetric
from multispike.kernels.monomials import monomial_count
from multispike.kernels.rows import widened
from multispike.support.arrays import Array
from multispike.support.resources import require_memory

_COPIED, _IN_PLACE = 2**21, 2**26  # entries at a time, so that a memory-mapped tensor is streamed
_PER_THREAD = 2**19  # entries: enough work to hide the cost of starting a thread
_SYMMETRIC = 1e-12  # relative asymmetry that float64 rounding explains
_NONE = np.zeros(0)  # spikes
_SAFE_SQUARES = (1e-30, 1e30)  # well within float32
_COLUMNS, _FEWEST_COLUMNS, _RUN = 8, 2048, 32  # per feature; in all; neighbours, which read fast


@dataclass(frozen=True)
class SymmetricTensor:
    """⟨T, x^⊗p⟩ is `scale` times the form with these `coefficients`, which are of order one."""

    dimension: int
    order: int
    coefficients: Array
    scale: float
    dense_square: float  # ‖T/scale‖², before symmetrising
    exactly_symmetric: bool
    threads: int = 1

    @classmethod
    def mean_of(cls, name: str, stack: Array, threads: int = 1) -> "SymmetricTensor":
        """From observations of shape (N,) * p, stacked along the first axis."""
        dimension, order = stack.shape[1], stack.ndim - 1
        count = monomial_count(dimension, order)
        require_memory(f"packing {name}", 13 * count, "use a smaller tensor")
        if abs(stack.strides[1]) < abs(stack.strides[-1]):
            # Reversing the axes leaves the symmetric part alone, and reads Fortran order in turn.
            stack = stack.transpose(0, *range(order, 0, -1))
        exponent = 0
        coefficients, square, exact = _pack(stack, exponent, threads)
        if not _SAFE_SQUARES[0] < square < _SAFE_SQUARES[1]:
            largest = float(np.maximum(abs(float(stack.max())), abs(float(stack.min()))))
            if not math.isfinite(largest):
                raise ValueError(f"{name} contains NaN or infinity; every entry must be finite")
            exponent = math.frexp(largest)[1]
            coefficients, square, exact = _pack(stack, exponent, threads)
        typical = _to_order_one(coefficients)
        scale = math.ldexp(1 / len(stack), exponent + typical)
        return cls(dimension, order, coefficients, scale, square / 4.0**typical, exact, threads)

    def like(self, coefficients: Array) -> "SymmetricTensor":
        """Another tensor of this shape, from coefficients on this scale. Its own scale differs."""
        coefficients = coefficients.astype(float)
        scale = math.ldexp(self.scale, _to_order_one(coefficients))
        return replace(
            self, coefficients=coefficients, scale=scale, dense_square=0.0, exactly_symmetric=False
        )

    @functools.cached_property
    def square(self) -> float:
        """‖T/scale‖², after symmetrising."""
        if self.exactly_symmetric:
            return self.dense_square
        return self.powers(np.zeros(0), np.zeros((0, self.dimension)))[0]

    def powers(self, weights: Array, vectors: Array) -> tuple[float, float]:
        """The sums of the second and fourth powers of T/scale − Σ weights[j]·vectors[j]^⊗p, over
        its coordinates in the orthonormal basis of symmetric tensors."""
        sums, counts = np.zeros((self.dimension, 2)), rank_table(self.dimension, self.order)
        arguments = (sums, self.coefficients, np.array(weights), widened(vectors), counts)
        work = functools.partial(symmetric.residual_powers, *arguments)
        _share(work, 0, self.dimension, self.order, len(self.coefficients), self.threads)
        return float(sums[:, 0].sum()), float(sums[:, 1].sum())


class Unfolding:
    """A tensor's fibres T[head, :], on the device of the array library `xp`: NumPy or CuPy."""

    def __init__(self, tensor: SymmetricTensor, xp: ModuleType = np) -> None:
        self.xp, self.dimension, self.order = xp, tensor.dimension, tensor.order
        self.coefficients = xp.asarray(tensor.coefficients)
        self.counts = xp.asarray(rank_table(self.dimension, self.order))
        self.columns = monomial_count(self.dimension, self.order - 1)
        # Evenly spaced runs of the columns: all of them, if they are few.
        spacing = max(self.columns // max(_COLUMNS * self.dimension, _FEWEST_COLUMNS), 1)
        self.sample = np.flatnonzero(np.arange(self.columns) // _RUN % spacing == 0)

    def gram(self, weights: Array, vectors: Array, ranks: Array | None = None) -> Array:
        """R₍₁₎R₍₁₎ᵀ to float32 accuracy for R = T/scale − Σ weights[j]·vectors[j]^⊗p, or the part
        that the columns of these `ranks` give. Equal columns are merged into one."""
        xp, size = self.xp, self.dimension
        heads = monomials(np.arange(self.columns) if ranks is None else ranks, size, self.order - 1)
        # Blocks stay in the cache of a CPU, and are large enough to fill a GPU.
        step, gram = (2**20 if xp is np else 2**24) // size + 1, xp.zeros((size, size))
        for first in range(0, len(heads), step):
            rows = self._columns(heads[first : first + step], weights, vectors)
            gram += rows.T @ rows
        return self._to_host(gram)

    def sampled_gram(self, weights: Array, vectors: Array) -> Array:
        """`gram` of the `sample`, to float32 accuracy in T. Its fibres are read only once."""
        heads, rows, gram = self._sampled
        model = weights * vectors.T[heads].prod(1) * np.sqrt(orderings(heads))[:, None]
        half = model.T.astype(np.float32) @ rows - model.T @ model @ vectors / 2
        return gram - vectors.T @ half - half.T @ vectors

    @functools.cached_property
    def _sampled(self) -> tuple[Array, Array, Array]:
        heads = monomials(self.sample, self.dimension, self.order - 1)
        rows = self._to_host(self._columns(heads, _NONE, _NONE))
        return heads, rows, rows.T @ rows

    @functools.cached_property
    def whole_gram(self) -> Array:
        return self.gram(_NONE, _NONE)

    @functools.cached_property
    def trace(self) -> tuple[Array, Array]:
        """T/scale with its indices contracted in pairs, and each entry's variance under unit noise.

        The shape is (1, N) at odd order and (N, N) at even order. A spike a leaves a or aaᵀ.
        """
        size, pairs = self.dimension, (self.order - 1) // 2
        halves = monomials(np.arange(monomial_count(size, pairs)), size, pairs)
        heads = np.repeat(halves, 2, axis=1)
        if self.order % 2 == 0:
            free = np.arange(size).repeat(len(heads))
            heads = -np.sort(-np.column_stack([np.tile(heads, (size, 1)), free]))
        shares = 1 / (self.order * orderings(heads)[:, None])
        rows = self._to_host(self._fibres(heads, np.ones(len(heads)), np.float64))
        variances = shares.repeat(size, axis=1)
        np.add.at(variances, (np.arange(len(heads))[:, None], heads), shares)
        times, shape = orderings(halves), (-1, len(halves), size)
        return times @ rows.reshape(shape), times**2 @ variances.reshape(shape)

    def _columns(self, heads: Array, weights: Array, vectors: Array) -> Array:
        """R[head, :] in float32, times the root of the number of columns that are equal to it."""
        xp, roots = self.xp, np.sqrt(orderings(heads))
        if not len(weights):
            return self._fibres(heads, roots, np.float32)
        rows = self._fibres(heads, roots, np.float64)  # because the spikes may dwarf the rest
        rows -= xp.asarray(weights * vectors.T[heads].prod(1) * roots[:, None]) @ xp.asarray(
            vectors
        )
        return rows.astype(np.float32)

    def _fibres(self, heads: Array, factors: Array, dtype: type) -> Array:
        """T[head, :] times its factor, for each of the sorted `heads`."""
        xp, repeats = self.xp, sum(heads == each[:, None] for each in heads.T)
        factors = xp.asarray(factors / (self.order * orderings(heads)), dtype)
        rows, heads = xp.empty((len(heads), self.dimension), dtype), xp.asarray(heads)
        (fibres.gather if xp is np else gather)(
            rows, self.coefficients, heads, factors, self.counts
        )
        # A repeated index has fewer orderings to share its coefficient.
        repeated = xp.arange(len(heads))[:, None], heads
        rows[repeated] = rows[repeated] * xp.asarray(repeats + 1, dtype)
        return rows

    def _to_host(self, array: Array) -> Array:
        return array if self.xp is np else self.xp.asnumpy(array)


def gather(rows: Array, coefficients: Array, heads: Array, factors: Array, counts: Array) -> None:
    """`kernels.fibres.gather` in whole-array operations, which CuPy runs on a GPU."""
    order, carried, ranks = len(counts) - 1, counts[1][None], counts[0][None] - 1
    for place in range(order - 1):  # one pass of insertion sort
        index = heads[:, place, None]
        ranks = ranks + counts[order - place][np.maximum(index, carried)]
        carried = np.minimum(index, carried)
    rows[...] = factors[:, None] * coefficients[ranks + carried]


@functools.lru_cache(maxsize=16)
def rank_table(dimension: int, order: int) -> Array:
    """Entry (d, n) counts the monomials of degree d in n variables."""
    counts = np.ones((order + 1, dimension), np.int64)
    counts[1] = np.arange(dimension)
    for degree in range(2, order + 1):
        counts[degree] = counts[degree - 1].cumsum()
    return counts


def monomials(ranks: Array, dimension: int, degree: int) -> Array:
    """The falling multi-index of each rank, in the order of `kernels.monomials`."""
    indices = np.empty((len(ranks), degree), np.int64)
    for place, counts in enumerate(rank_table(dimension, degree)[:0:-1]):
        indices[:, place] = np.searchsorted(counts, ranks, side="right") - 1
        ranks = ranks - counts[indices[:, place]]
    return indices


def orderings(indices: Array) -> Array:
    """How many distinct orderings each sorted row has."""
    run = np.ones(len(indices))
    counts = math.factorial(indices.shape[1]) * run
    for before, index in itertools.pairwise(indices.T):
        run = np.where(index == before, run + 1, 1)
        counts /= run
    return counts


def _to_order_one(coefficients: Array) -> int:
    """Divide in place by a power of two, which loses nothing, and return its exponent.

    float32 and the GPU's fixed point both need coefficients of order one.
    """
    exponent = math.frexp(math.sqrt(coefficients @ coefficients / len(coefficients)))[1]
    coefficients *= 2.0**-exponent
    return exponent


def _pack(stack: Array, exponent: int, threads: int) -> tuple[Array, float, bool]:
    """The coefficients and the squared norm of the stack's sum over 2^exponent, and whether that
    sum is symmetric. If so, copying a few entries is three times as fast as folding them all."""
    dimension, order = stack.shape[1], stack.ndim - 1
    count, counts = monomial_count(dimension, order), rank_table(dimension, order)
    rng = np.random.default_rng(0)
    if order > 2 and _may_be_symmetric(stack[0], rng):
        copied = np.empty(count, np.float32)  # no sum is taken, so it rounds only once
        sums, probes = np.zeros((dimension, 4)), rng.standard_normal((order, dimension))
        for at, block in _blocks(stack, exponent):

            def copy(first: int, end: int, at: int = at, block: Array = block) -> None:
                entries = block[first - at : end - at].ravel()
                symmetric.copy_sorted(copied, sums, entries, probes, counts, first)

            _share(copy, at, at + len(block), 1, block.size, threads)
        square, plain, *permuted = map(sum, sums.T.tolist())
        if all(abs(each - plain) <= _SYMMETRIC * math.sqrt(square) for each in permuted):
            return copied, square, True
    coefficients, squares = np.zeros(count), np.zeros(dimension)
    for at, block in _blocks(stack, exponent):
        skipped = at * dimension**order // dimension**3
        fold = functools.partial(
            symmetric.fold, coefficients, squares, block.ravel(), skipped, counts
        )
        _share(fold, 0, dimension, 2, block.size, threads)
    return coefficients, sum(squares.tolist()), False


def _may_be_symmetric(tensor: Array, rng: np.random.Generator) -> bool:
    """A look at a few entries, which spares most asymmetric tensors a second reading."""
    indices = rng.integers(len(tensor), size=(tensor.ndim, 32))
    some, others = (tensor[tuple(each)] for each in (indices, rng.permuted(indices, axis=0)))
    return bool(np.allclose(some, others, rtol=1e3 * _SYMMETRIC, atol=0))


def _blocks(stack: Array, exponent: int) -> Iterator[tuple[int, Array]]:
    """Each i with S[i : i + step] in C-ordered float64, for the stack's sum S over 2^exponent."""
    dimension = stack.shape[1]
    ready = stack.dtype == float and stack.flags.c_contiguous and stack.flags.aligned
    in_place = ready and len(stack) == 1 and not exponent
    step = max((_IN_PLACE if in_place else _COPIED) // stack[0, 0].size, 1)
    step = dimension if stack.ndim == 3 else step  # `fold` takes whole matrices
    for at in range(0, dimension, step):
        parts = stack[:, at : at + step]
        if in_place:
            block = parts[0]
        else:
            block = np.zeros(parts.shape[1:])
            with np.errstate(over="ignore", invalid="ignore"):  # the caller sees the result
                if exponent:
                    for part in parts:
                        block += np.ldexp(part, -exponent, dtype=float)
                else:
                    np.add.reduce(parts, axis=0, dtype=float, out=block)
        view = block.view(np.ndarray)
        view.flags.writeable = False  # so that files and arrays share one compiled kernel
        yield at, view


def _share(
    work: Callable[[int, int], None], first: int, end: int, power: int, size: int, threads: int
) -> None:
    """Cut [first, end) among threads, for work of this `size` that grows as that `power`."""
    count = min(threads, size // _PER_THREAD)
    if count < 2:
        return work(first, end)
    cuts = sorted({first + int((end - first) * (k / count) ** (1 / power)) for k in range(count)})
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(work, cuts, [*cuts[1:], end]))
    return None
