"""A study's source of randomness, of sample sizes, and of its trials' results."""

import zlib
from collections.abc import Mapping

import numpy as np

from multispike.paper.claims.trials import Tables, Trials, run_part


class Lab:
    """Fresh seeds that follow from the master seed and the study's name.

    `effort` scales every sample size. Predictions state their resolution for an effort of one, so
    less makes verdicts inconclusive, not wrong. `finished` has the tables of the study's trials,
    if other jobs have run them.
    """

    def __init__(self, name: str, seed: int, effort: float, finished: Tables | None = None) -> None:
        self.rng, self.effort = np.random.default_rng([seed, zlib.crc32(name.encode())]), effort
        self._name, self._seed, self._finished = name, seed, finished

    def run(self, trials: Mapping[str, Trials]) -> Tables:
        """A table under each name, with a row for each trial."""
        return self._finished or run_part(trials, 0, 1)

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
