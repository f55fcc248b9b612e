"""The multi-spiked tensor model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from multispike.support.arrays import Array
from multispike.support.validation import positive_number, real_number, whole_number

LARGEST_DIMENSION = 10**12
LARGEST_ORDER = 20
LARGEST_RANK = 1000
_SNR_RANGE = (1e-50, 1e50)  # rates are products of SNRs, and must stay far inside float64


@dataclass(frozen=True, init=False)
class Model:
    """r = len(snrs) orthogonal spikes in `samples` noisy tensors of shape (dimension,) * order.

    `samples` only scales the noise, so any positive real number is valid.
    """

    dimension: int
    order: int
    snrs: tuple[float, ...]
    samples: float

    def __init__(
        self,
        dimension: float | str,
        order: float | str,
        snrs: Iterable[float],
        samples: float | str,
    ) -> None:
        checked = {
            "dimension": whole_number("dimension", dimension, 1),
            "order": whole_number("order", order, 2),
            "snrs": _checked_snrs(snrs),
            "samples": positive_number("samples", samples),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        for name, size, most in (
            ("dimension", self.dimension, LARGEST_DIMENSION),
            ("order", self.order, LARGEST_ORDER),
            ("the number of snrs", self.rank, LARGEST_RANK),
        ):
            if size > most:
                raise ValueError(f"{name} must be at most {most:g}, not {size:g}")
        if self.rank > self.dimension:
            raise ValueError(
                f"{self.rank} orthogonal spikes do not fit in dimension {self.dimension}: "
                "give fewer snrs or raise the dimension"
            )

    @property
    def rank(self) -> int:
        return len(self.snrs)

    @property
    def couplings(self) -> Array:
        """p·λᵢλⱼ: how strongly spike i pulls on estimator j."""
        return self.order * np.outer(self.snrs, self.snrs)

    @property
    def typical_correlation(self) -> float:
        """N^(−1/2), the scale of the correlations of a uniform start."""
        return 1 / math.sqrt(self.dimension)


def _checked_snrs(snrs: Iterable[float]) -> tuple[float, ...]:
    if isinstance(snrs, str | bytes | set | dict) or not np.iterable(snrs):
        raise TypeError(f"snrs must list one number per spike, such as (3, 2, 1), not {snrs!r}")
    values = tuple(real_number("each of snrs", snr) for snr in snrs)
    if not values:
        raise ValueError("snrs is empty: list one number per spike, such as (3, 2, 1)")
    for snr in values:
        if snr < 0:
            raise ValueError(f"snrs must not be negative, but one is {snr:g}: give its size")
        if snr and not _SNR_RANGE[0] <= snr <= _SNR_RANGE[1]:
            raise ValueError(f"each of snrs must be 0 or within 1e-50 to 1e50, not {snr:g}")
    return values
