"""The sets of Definition 1.5 and Section 4.2 along a path, as one truth value for each time."""

import math

import numpy as np

from multispike.model.spiked import Model
from multispike.simulation.run import Run
from multispike.support.arrays import Array

EPSILON = 0.01


def rival_bound(model: Model) -> float:
    """Of (2.2), with constant 1."""
    return model.dimension ** (-(model.order - 1) / 4) / math.sqrt(math.log(model.dimension))


def eliminated(run: Run, count: int, bound: float, *, signed: bool = False) -> Array:
    """Whether the first `count` greedy pairs exceed 1 − ε, with their rivals below `bound`."""
    rows, columns = np.transpose(run.predicted[:count])
    sizes, rivals = np.abs(run.correlations), np.zeros(run.start_correlations.shape, bool)
    rivals[rows] = rivals[:, columns] = True
    rivals[rows, columns] = False
    winners = (run.correlations if signed else sizes)[:, rows, columns]
    return np.hstack([winners >= 1 - EPSILON, sizes[:, rivals] <= bound]).all(axis=1).ravel()


def enters_and_stays(inside: Array) -> bool:
    return bool(inside[inside.argmax() :].all())
