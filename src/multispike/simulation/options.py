"""How to simulate, checked in one place for Python, the command line and the workflow."""

from dataclasses import dataclass
from typing import Any

from multispike.support.validation import (
    DEVICES,
    number_within,
    one_of,
    positive_number,
    real_number,
)

NOISES = ("lazy", "stored", "none")
# For statistics of many runs. A row of the claims table checks that these leave them unbiased.
LOOSE: dict[str, Any] = {"tolerance": 1e-4, "noise_tolerance": 1e-3}
# Recall finds squared distances as differences of numbers near 1, from float32 gradients.
_SMALLEST_NOISE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Options:
    """See `multispike.simulate`. `noise` is "given" for a caller's tensor."""

    noise: str = "lazy"
    device: str = "auto"
    t_end: float | None = None
    threshold: float = 0.9
    tolerance: float = 1e-6
    noise_tolerance: float = 1e-5
    memory_limit: float = 1e9

    def __post_init__(self) -> None:
        if one_of("device", self.device, DEVICES) == "gpu" and not self.stored:
            raise ValueError(
                f'device="gpu" places a stored tensor, but noise is "{self.noise}": '
                'pass noise="stored", or leave device out'
            )
        exact = self.stored and real_number("noise_tolerance", self.noise_tolerance) == 0
        ranges = {
            "threshold": (1e-12, 0.9999),  # closer to 1, solver error would decide
            "tolerance": (1e-12, 1e-3),
            "noise_tolerance": (0 if exact else _SMALLEST_NOISE_TOLERANCE, 0.1),
            **({} if self.t_end is None else {"t_end": (0, 1e300)}),
        }
        for name, (lowest, highest) in ranges.items():
            object.__setattr__(
                self, name, number_within(name, getattr(self, name), lowest, highest)
            )
        object.__setattr__(self, "memory_limit", positive_number("memory_limit", self.memory_limit))

    @property
    def stored(self) -> bool:
        return self.noise in ("stored", "given")
