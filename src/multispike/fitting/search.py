"""Find the direction u of a large |R(u)|, by power iteration from several starts at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from multispike.fitting.refinement import refine
from multispike.fitting.residual import ROUNDING, Residual, Spikes, unit
from multispike.support.arrays import Array

_STARTS, _STEPS = 12, 30
_QUICK_STARTS, _QUICK_STEPS = 3, 5
_LARGE = 2**21  # coefficients, from which passes are worth saving
_WIDTH = 5  # eigenvectors that the starts are drawn from
_BEYOND, _AT_LEAST = 24, 64  # spikes to look for beyond a given rank, and in all


@dataclass(frozen=True)
class Search:
    """How to look for spikes, as the caller of `fit` asked."""

    rank: int | None
    orthogonal: bool
    rng: np.random.Generator
    most: int  # iterations
    report: Callable[[int], None]  # takes the number of spikes so far

    @property
    def limit(self) -> float:
        """The most spikes to look for."""
        return math.inf if self.rank is None else max(self.rank + _BEYOND, _AT_LEAST)


def is_large(residual: Residual) -> bool:
    return residual.freedom(0) > _LARGE


def quick_search(residual: Residual, rng: np.random.Generator, clear: float) -> tuple[Array, float]:
    """A direction and |R(u)|, from cheap starts. The first to pass the weight `clear` will do.

    The trace leans towards every spike above about N^(p/4), unless the spikes cancel in it.
    """
    rows = unit(rng.standard_normal((_QUICK_STARTS, residual.dimension)))
    leaning = _trace_directions(residual)
    # The trace of equal spikes is a saddle point, so step off it.
    rows[: len(leaning)] = unit(leaning) + 0.3 * rows[: len(leaning)]
    if residual.taken:  # two spikes that were fitted as one leave their difference beside it
        beside = rng.standard_normal((1, len(residual.taken))) @ residual.taken.rows
        rows[-1:] += unit(beside)
    if is_large(residual) and len(leaning) == 1:
        rows = rows[[0, -1]]  # a purely random start would get nowhere
    return _climb(residual, rows, _QUICK_STEPS, clear=clear)


def thorough_search(residual: Residual, rng: np.random.Generator) -> tuple[Array, float]:
    """A direction and |R(u)|, from the trace and from the top eigenspace of the unfolding."""
    starts = _eigenspace_starts(residual.gram(), min(_WIDTH, residual.dimension), rng)
    return _climb(residual, np.vstack([starts, _trace_directions(residual)]), _STEPS)


def padded(
    whole: Residual, spikes: Spikes, rank: int, rng: np.random.Generator, most: int
) -> Spikes:
    """`spikes` as they are, and the strongest directions of what they leave, up to `rank`.

    Fitted together, a surplus spike can take part of a real one and spoil its weight.
    """
    residual = whole.minus(spikes)
    while len(residual.taken) < rank:
        residual = residual.minus(refine(residual, thorough_search(residual, rng)[0][None], most))
    return residual.taken


def orthogonal_search(whole: Residual, found: Array, rank: int, rng: np.random.Generator) -> Array:
    """The next of `rank` orthonormal rows after those `found`."""
    gram = whole.gram()
    projector = np.eye(len(gram)) - found.T @ found
    # The last term ranks the spikes already found below even a null space.
    remaining = projector @ gram @ projector - np.trace(gram) * found.T @ found
    width = min(rank - len(found) + 2, len(gram) - len(found))
    return _climb(whole, _eigenspace_starts(remaining, width, rng), _STEPS, found)[0]


def _trace_directions(residual: Residual) -> Array:
    trace = residual.trace
    if residual.order % 2:
        return trace[trace.any(axis=1)]
    return np.linalg.eigh(trace).eigenvectors.T[[0, -1]]  # a weight may have either sign


def _eigenspace_starts(gram: Array, width: int, rng: np.random.Generator) -> Array:
    top = eigh(gram, subset_by_index=(len(gram) - width, len(gram) - 1))[1].T[::-1]
    pure = top[: _STARTS // 3]
    return np.vstack([pure, rng.standard_normal((_STARTS - len(pure), width)) @ top])


def _climb(
    residual: Residual, rows: Array, steps: int, avoided: Array | None = None, clear: float = np.inf
) -> tuple[Array, float]:
    """The best row once it is all but stationary, orthogonal to the rows `avoided`."""
    for _ in range(steps):
        rows = unit(rows)
        weights, images = residual.contract(rows)
        best = np.abs(weights).argmax()
        winner = rows[best]
        if avoided is not None:
            for _ in range(2):  # the first projection leaves its own rounding
                images -= images @ avoided.T @ avoided
        lengths = np.linalg.norm(images, axis=1, keepdims=True)
        if abs(weights[best]) >= (0.9 if abs(weights[best]) > clear else 0.999) * lengths[best]:
            break
        rows = np.where(lengths > ROUNDING**2, images, rows)
    return winner, float(abs(weights[best]))
