"""A homogeneous polynomial packed by symmetry, on the CPU."""

import functools
import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

import numpy as np
from scipy.special import ndtri

from multispike.kernels import packed
from multispike.kernels.monomials import first_index, monomial_count, weigh
from multispike.kernels.rows import whole_lanes
from multispike.support.arrays import Array

_PIECE = 2**19  # coefficients: enough work to hide the cost of handing it to a thread
_MOST_PIECES = 32
_SMALL = 2**15  # entries, up to which a growing form doubles

Result = TypeVar("Result")


class Form(Protocol):
    order: int
    variables: int

    @property
    def cost(self) -> float:
        """Of a gradient at one point, roughly, in float64 multiply-adds on the host."""

    def draw(self, key: int) -> None:
        """Become ⟨W, x^⊗p⟩ for a standard normal W. A key means the same W on every device."""

    def load(self, coefficients: Array) -> None:
        """Take all coefficients, of order one, in the order of `kernels.monomials`."""

    def gradient(self, points: Array) -> Array:
        """The gradient at each padded row of `points`, in one pass, to float32 accuracy."""


def pass_cost(variables: int, order: int) -> float:
    """`Form.cost` on the CPU."""
    return 1e5 + monomial_count(variables, order) / 2


@functools.lru_cache(maxsize=4096)
def packed_size(variables: int, order: int) -> int:
    """Entries of a packed form, padding included."""
    if order == 2:
        return int(packed.triangle_size.py_func(variables))
    return sum(
        packed_size(rows, 2) * monomial_count(variables - rows + 1, order - 3)
        for rows in range(1, variables + 1)
    )


def gaussian_coefficients(key: int, order: int, first: int, end: int) -> Array:
    """Slabs [first, end) of the noise. Coefficient s comes from word s of a Philox stream."""
    start, stop = monomial_count(first, order), monomial_count(end, order)
    stream = np.random.Philox(key=key, counter=start // 4)
    words = stream.random_raw(stop - start // 4 * 4)[start % 4 :]
    words >>= 12
    values = words.view(np.int64) + 0.5
    values *= 2.0**-52
    ndtri(values, out=values)
    weigh(values, order, first)
    return values


class CpuForm:
    """A form that can gain variables. Its bits do not depend on `threads`."""

    def __init__(self, order: int, variables: int = 0, threads: int = 1) -> None:
        self.order, self.variables = order, variables
        self.entries = np.zeros(packed_size(variables, order), np.float32)
        self.threads = threads
        self._pool = ThreadPoolExecutor(threads - 1) if threads > 1 else None

    @property
    def cost(self) -> float:
        return pass_cost(self.variables, self.order)

    def draw(self, key: int) -> None:
        self._fill(functools.partial(gaussian_coefficients, key, self.order))

    def load(self, coefficients: Array) -> None:
        count = functools.partial(monomial_count, degree=self.order)
        self._fill(lambda first, end: coefficients[count(first) : count(end)])

    def add_variable(self) -> int:
        """Make room for the slab of one more variable, and return where it goes."""
        self.variables += 1
        needed = packed_size(self.variables, self.order)
        if needed > len(self.entries):
            self.entries.resize(needed + max(needed // 8, min(needed, _SMALL)), refcheck=False)
        return self._offset(self.variables - 1)

    def gradient(self, points: Array) -> Array:
        count, width = len(points), whole_lanes(self.variables)
        points = np.ascontiguousarray(points)

        def part(first: int, end: int) -> Array:
            gradient, scratch = np.empty((count, width)), np.empty((2 * count, width), np.float32)
            lead, at = first_index(max(self.order - 2, 1), first), self._offset(first)
            packed.form_gradient(gradient, points, self.entries, at, self.order, lead, end, scratch)
            return gradient

        return functools.reduce(np.add, self._map(part, _MOST_PIECES))

    def _offset(self, slab: int) -> int:
        """Where a slab's first triangle starts. A quadratic form is a single triangle."""
        return packed_size(slab, self.order) if self.order > 2 else 0

    def _place(self, first: int, coefficients: Array) -> None:
        head = first_index(self.order - 1, first)
        packed.place(self.entries, self._offset(first), head, coefficients)

    def _fill(self, slabs: Callable[[int, int], Array]) -> None:
        self._map(lambda first, end: self._place(first, slabs(first, end)), self.variables)

    def _map(self, work: Callable[[int, int], Result], most: int) -> list[Result]:
        """The results for each piece, in order. Threads take pieces themselves: waking one for
        each piece would cost a fifth of a pass."""
        pieces = _pieces(self.variables, self.order, most)
        if len(pieces) == 1:
            return [work(*pieces[0])]
        pending, results = enumerate(pieces), {}

        def take_pieces() -> None:
            for number, piece in pending:
                results[number] = work(*piece)

        helpers = range(min(self.threads, len(pieces)) - 1)
        started = [self._pool.submit(take_pieces) for _ in helpers] if self._pool else []
        take_pieces()
        for helper in started:
            helper.result()
        return [results[number] for number in range(len(pieces))]


@functools.lru_cache(maxsize=4096)
def _pieces(variables: int, order: int, most: int) -> list[tuple[int, int]]:
    """Ranges of slabs with about equal work. They depend on the size alone, so sums do too."""
    count = min(max(monomial_count(variables, order) // _PIECE, 1), most)
    step = packed.PANEL if order == 2 else 1
    cuts = {int(variables * (k / count) ** (1 / order)) // step * step for k in range(count)}
    return list(itertools.pairwise([*sorted(cuts), variables]))
