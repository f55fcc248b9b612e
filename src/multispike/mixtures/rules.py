"""Nodes and positive weights for expectations under the teacher."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy
from scipy.spatial.distance import cdist, pdist
from scipy.special import ndtri

from multispike.mixtures.accurate import log_sum
from multispike.mixtures.mixture import Mixture
from multispike.support.arrays import Array

LATTICE_DIMENSIONS = 3
VARIANTS = 4  # shifts of a lattice, or scrambles of frozen Sobol nodes
SOBOL_BITS = 11
PIECE = 2**13  # nodes
_KEPT_BYTES = 2**26
_FAINTEST = -600.0  # where the teacher's log density is lower, p/p* could overflow
# In spacings. The first two cancel the error along the axes, and the others show it on diagonals.
_SHIFTS = np.array([[0, 0, 0], [4, 4, 4], [2, 1, 5], [6, 5, 1]]) / 8

# Nodes as rows, and the log of their number per unit volume, in units of a Gaussian's peak.
Block = tuple[Array, Array]


@dataclass(frozen=True, eq=False)
class Rule:
    nodes: Array  # (d, k)
    weights: Array  # (k,)
    log_responsibilities: Array  # (m, k): log γℓ
    responsibilities: Array
    seen: Array  # which of the nodes offered it has kept

    @classmethod
    def on(cls, teacher: Mixture, blocks: Iterable[Block]) -> "Rule":
        nodes, crowding = map(np.concatenate, zip(*blocks, strict=True))
        terms = teacher.log_terms(nodes)
        density = log_sum(terms)
        seen = density > _FAINTEST
        logs, weights = (terms - density).compress(seen, axis=1), np.exp(density - crowding)[seen]
        return cls(np.ascontiguousarray(nodes[seen].T), weights, logs, np.exp(logs), seen)


class Quadrature:
    """A rule in pieces of bounded size. They are kept if they are few, and else built anew."""

    def __init__(self, name: str, teacher: Mixture, blocks: Callable[[], Iterator[Block]]) -> None:
        self.name, self.teacher, self._blocks = name, teacher, blocks
        self._kept: list[Rule] = []

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._kept) if self._kept else self._build()

    def whole(self) -> Rule:
        return Rule.on(self.teacher, self._blocks())

    def _build(self) -> Iterator[Rule]:
        kept: list[Rule] = []
        size = 0
        for blocks in _gathered(self._blocks()):
            piece = Rule.on(self.teacher, blocks)
            size += piece.nodes.nbytes + 2 * piece.responsibilities.nbytes
            kept = [*kept, piece] if size <= _KEPT_BYTES else []
            yield piece
        self._kept = kept


def _gathered(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    batch, count = [], 0
    for block in blocks:
        batch.append(block)
        count += len(block[0])
        if count >= PIECE:
            yield batch
            batch, count = [], 0
    if count:
        yield batch


def _slices(points: Array) -> list[Array]:
    return np.array_split(points, math.ceil(len(points) / PIECE))


def lattice_spacing(teacher: Mixture, digits: float) -> float:
    """The spacing at which the trapezoid rule should give this many digits.

    Between teachers a gap g apart, responsibilities have poles π/g off the real axis, under a
    density of exp(−g²/8). That costs an error of about exp(−2π²/(g·spacing) − g²/8).
    """
    exponent, gaps = digits * math.log(10) + 3, pdist(teacher.means)
    sharpest = max(gaps * (exponent - gaps**2 / 8), default=0)
    return min(2 * math.pi**2 / max(sharpest, 1), math.pi / math.sqrt(exponent))


def lattice(teacher: Mixture, centres: Array, digits: float, variant: int = 0) -> Quadrature:
    """The trapezoid rule in balls around `centres`. Its four variants differ by a shift."""
    spacing, dimension = lattice_spacing(teacher, digits), teacher.dimension
    reach, shift = math.sqrt(2 * digits * math.log(10)) + 2, _SHIFTS[variant, :dimension]
    crowding = dimension * math.log(math.sqrt(2 * math.pi) / spacing)

    def blocks() -> Iterator[Block]:
        radius = reach / spacing + 2.5  # wide enough for any rounding and shift of the centre
        steps = np.arange(-math.ceil(radius), math.ceil(radius) + 1, dtype=np.int16)
        cube = np.stack(np.meshgrid(*[steps] * dimension), -1).reshape(-1, dimension)
        ball = cube[np.square(cube, dtype=np.int32).sum(1) <= radius**2]
        for number, centre in enumerate(centres):
            for part in _slices(ball):
                nodes = spacing * (np.round(centre / spacing) + part + shift)
                inside = cdist(centres[: number + 1], nodes, "sqeuclidean") <= reach**2
                nodes = nodes[inside[-1] & ~inside[:-1].any(axis=0)]
                yield nodes, np.full(len(nodes), crowding)

    return Quadrature("lattice", teacher, blocks)


def sobol(teacher: Mixture, centres: Array, bits: int = SOBOL_BITS, variant: int = 0) -> Quadrature:
    """Importance sampling from one mirrored Sobol cloud of 2·2^bits nodes around each centre."""

    def blocks() -> Iterator[Block]:
        points = cloud(teacher.dimension, bits, variant)
        for centre in centres:
            for part in _slices(points):
                yield centre + part, crowding(centres, centre, part) + math.log(len(points))

    return Quadrature("sobol", teacher, blocks)


def crowding(centres: Array, origins: Array, moves: Array) -> Array:
    """log Σ exp(−‖x − centre‖²/2) at x = origin + move, for one or a stack of the centres.

    It is expanded about the origin, so that large means lose no digits.
    """
    others = centres - origins[..., None, :]
    terms = others @ moves.swapaxes(-1, -2)
    terms -= np.square(others).sum(-1, keepdims=True) / 2
    return np.log(np.exp(terms, out=terms).sum(-2)) - np.einsum("...k,...k", moves, moves) / 2


def cloud(dimension: int, bits: int, scramble: int) -> Array:
    """2^bits standard normal Sobol points, which begin as with fewer bits, and their opposites."""
    return (_small_cloud if bits <= SOBOL_BITS else _cloud)(dimension, bits, scramble)


def _cloud(dimension: int, bits: int, scramble: int) -> Array:
    half = ndtri(scipy.stats.qmc.Sobol(dimension, rng=scramble).random_base2(bits) + 2.0**-31)
    return np.vstack([half, -half])


_small_cloud = functools.lru_cache(maxsize=64)(_cloud)  # descents ask for the same ones each call


def quadrature(teacher: Mixture, digits: float, variant: int = 0) -> Quadrature:
    """Around the teachers: a lattice where one is affordable, else Sobol nodes."""
    if teacher.dimension > LATTICE_DIMENSIONS:
        return sobol(teacher, teacher.means, SOBOL_BITS, variant)
    return lattice(teacher, teacher.means, digits, variant)


def rule_for(teacher: Mixture, digits: float) -> Rule:
    """In one piece, for small problems."""
    return quadrature(teacher, digits).whole()
