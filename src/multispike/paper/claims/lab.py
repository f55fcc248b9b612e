"""A study's source of randomness and sample sizes."""

import zlib

import numpy as np


class Lab:
    """Fresh seeds that follow from the master seed and the study's name.

    `effort` scales every sample size. Predictions state their resolution for an effort of one, so
    less makes verdicts inconclusive, not wrong.
    """

    def __init__(self, name: str, seed: int, effort: float) -> None:
        self.rng, self.effort = np.random.default_rng([seed, zlib.crc32(name.encode())]), effort
        self._name, self._seed = name, seed

    def stream(self, name: str) -> "Lab":
        """For one measurement, so that adding another redraws nothing. A name means one stream."""
        return Lab(f"{self._name}/{name}", self._seed, self.effort)

    def size(self, planned: int) -> int:
        return max(round(planned * self.effort), min(planned, 6))

    def seed(self) -> int:
        return int(self.rng.integers(2**40))

    def seeds(self, planned: int) -> range:
        first = self.seed()
        return range(first, first + self.size(planned))
