"""The multi-spiked tensor model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from multispike.support.arrays import Array
from multispike.support.formulas import evaluate
from multispike.support.validation import positive_number, real_number, whole_number

LARGEST_DIMENSION = 10**12
LARGEST_ORDER = 20
LARGEST_RANK = 1000
_SIZE_RANGE = (1e-50, 1e50)  # rates are products of these, and must stay far inside float64
_GRAM_SLACK = 1e-9  # the rounding in a Gram matrix that was computed


class _TheSnrs(tuple[float, ...]):
    """Weights that were not given, so that `dataclasses.replace` lets them follow new SNRs."""


@dataclass(frozen=True, init=False, repr=False)
class Model:
    """r = len(snrs) spikes in `samples` noisy tensors of shape (dimension,) * order.

    `samples` only scales the noise, so it is any positive number, or a rule such as "10 N^(p-2)".
    There is one orthonormal estimator for each of the `weights`, which are by default the SNRs.
    `spike_overlaps` is VᵀV/N, and None for orthogonal spikes.
    """

    dimension: int
    order: int
    snrs: tuple[float, ...]
    samples: float
    weights: tuple[float, ...]
    spike_overlaps: tuple[tuple[float, ...], ...] | None

    def __init__(
        self,
        dimension: float | str,
        order: float | str,
        snrs: Iterable[float],
        samples: float | str,
        weights: Iterable[float] | None = None,
        spike_overlaps: ArrayLike | None = None,
    ) -> None:
        size, degree = whole_number("dimension", dimension, 1), whole_number("order", order, 2)
        strengths = _sizes("snrs", snrs, "spike")
        if weights is None or isinstance(weights, _TheSnrs):
            shares: tuple[float, ...] = _TheSnrs(strengths)
        else:
            shares = _sizes("weights", weights, "estimator")
        for name, count, most in (
            ("dimension", size, LARGEST_DIMENSION),
            ("order", degree, LARGEST_ORDER),
            ("the number of snrs", len(strengths), LARGEST_RANK),
            ("the number of weights", len(shares), LARGEST_RANK),
        ):
            if count > most:
                raise ValueError(f"{name} must be at most {most:g}, not {count:g}")
        for name, what, count in (
            ("snrs", "orthogonal spikes" if spike_overlaps is None else "spikes", len(strengths)),
            ("weights", "orthogonal estimators", len(shares)),
        ):
            if count > size:
                raise ValueError(
                    f"{count} {what} do not fit in dimension {size}: "
                    f"give fewer {name} or raise the dimension"
                )
        if is_rule(samples):
            samples = evaluate("samples", str(samples), N=size, p=degree)
        vars(self).update(
            dimension=size,
            order=degree,
            snrs=strengths,
            samples=positive_number("samples", samples),
            weights=shares,
            spike_overlaps=_gram_matrix(spike_overlaps, len(strengths)),
        )

    @property
    def rank(self) -> int:
        """r, the number of spikes."""
        return len(self.snrs)

    @property
    def estimators(self) -> int:
        """k, their number."""
        return len(self.weights)

    @property
    def couplings(self) -> Array:
        """p·λᵢμⱼ: how strongly spike i pulls on estimator j."""
        return self.order * np.outer(self.snrs, self.weights)

    @property
    def typical_correlation(self) -> float:
        """N^(−1/2), the scale of the correlations of a uniform start."""
        return 1 / math.sqrt(self.dimension)

    def __repr__(self) -> str:
        defaults = {"weights": self.snrs, "spike_overlaps": None}
        given = (f"{k}={v!r}" for k, v in vars(self).items() if v != defaults.get(k))
        return f"Model({', '.join(given)})"


def is_rule(samples: object) -> bool:
    """Whether the samples are given in terms of N."""
    return isinstance(samples, str) and "N" in samples


def _listing(name: str, values: object, example: str) -> Iterable[object]:
    if isinstance(values, str | bytes | set | dict) or not np.iterable(values):
        raise TypeError(f"{name} must list {example}, not {values!r}")
    return values


def _sizes(name: str, values: Iterable[float], owner: str) -> tuple[float, ...]:
    example = f"one number per {owner}, such as (3, 2, 1)"
    sizes = tuple(real_number(f"each of {name}", each) for each in _listing(name, values, example))
    if not sizes:
        raise ValueError(f"{name} is empty: list {example}")
    for size in sizes:
        if size < 0:
            raise ValueError(f"{name} must not be negative, but one is {size:g}: give its size")
        if size and not _SIZE_RANGE[0] <= size <= _SIZE_RANGE[1]:
            raise ValueError(f"each of {name} must be 0 or within 1e-50 to 1e50, not {size:g}")
    return sizes


def _gram_matrix(given: object, rank: int) -> tuple[tuple[float, ...], ...] | None:
    if given is None:
        return None
    name, example = "spike_overlaps", "one row per spike, such as [[1, 0.3], [0.3, 1]]"
    rows = [
        [real_number(f"each of {name}", entry) for entry in _listing(name, row, example)]
        for row in _listing(name, given, example)
    ]
    if [len(row) for row in rows] != [rank] * rank:
        raise ValueError(f"{name} must be {rank} by {rank}, with a row and a column for each SNR")
    gram = np.array(rows)
    if np.abs(gram - gram.T).max() > _GRAM_SLACK:
        raise ValueError(f"{name} must be symmetric: it is VᵀV/N")
    if np.abs(gram.diagonal() - 1).max() > _GRAM_SLACK:
        raise ValueError(f"{name} must have ones on its diagonal: put sizes into the snrs")
    if (lowest := np.linalg.eigvalsh(gram)[0]) < -_GRAM_SLACK:
        raise ValueError(
            f"no unit vectors have these {name}: the matrix has the eigenvalue {lowest:.3g}, "
            "and must have none below 0"
        )
    gram = np.tril(gram, -1) + np.tril(gram, -1).T
    return tuple(map(tuple, (gram + np.eye(rank)).tolist())) if gram.any() else None
