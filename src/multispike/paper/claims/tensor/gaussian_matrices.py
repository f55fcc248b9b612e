"""(A.1) to (A.3): three norms of a Gaussian N×r matrix Z are of size N^(−1/2).

Their constant C is unspecified, so the rows test that it is free of N.
"""

import math

import numpy as np
from scipy import stats

from multispike.paper.claims.estimates import Estimate, slope
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.series import stacked
from multispike.paper.claims.tensor.power_laws import power_law
from multispike.paper.claims.verdict import Check, Findings, near
from multispike.support.arrays import Array

RANK, DIMENSIONS = 3, np.array([1e4, 1e6, 1e8])
NORMS = {"A.1": "‖ZᵀZ/N − I‖", "A.2": "|‖(ZᵀZ/N)^(−1/2)‖ − 1|", "A.3": "‖VᵀZ/N‖"}


def norms(lab: Lab, dimension: float, planned: int, shrink: float = 0) -> Array:
    """As [equation, sample]. A `shrink` scales the entries down, and moves them towards a spike."""
    # With the spikes on the first r axes, the other rows enter only through their Gram matrix.
    top = (1 - shrink) * lab.rng.standard_normal((lab.size(planned), RANK, RANK))
    rest = (1 - shrink) ** 2 * stats.wishart.rvs(dimension - RANK, np.eye(RANK), len(top), lab.rng)
    top[:, 0] += shrink * math.sqrt(dimension)
    values = np.linalg.eigvalsh((top.mT @ top + rest) / dimension)
    along = np.linalg.svdvals(top)[:, 0] / math.sqrt(dimension)
    return np.array([np.abs(values - 1).max(axis=1), np.abs(values[:, 0] ** -0.5 - 1), along])


def exponent(values: Array) -> Estimate:
    return slope(np.repeat(np.log(DIMENSIONS), values.shape[1]), np.log(values))


def study(lab: Lab) -> Findings:
    fair = np.stack([norms(lab.stream(f"fair {n}"), n, 3000) for n in DIMENSIONS], 1)
    faulty = np.stack([norms(lab.stream(f"fault {n}"), n, 300, 0.01) for n in DIMENSIONS], 1)
    checks = [
        Check(
            statement=f"Eq. ({equation})",
            quantity=f"exponent in N of {norm}",
            prediction=near(-0.5, allowance=0.005, resolution=0.02),
            estimate=exponent(good),
            fault="entries shrunk by 1% and moved towards a spike",
            control=exponent(bad),
        )
        for (equation, norm), good, bad in zip(NORMS.items(), fair, faulty, strict=True)
    ]
    parts = (
        power_law(f"norm: Eq. ({equation})", "sampled", DIMENSIONS, values, -0.5)
        for equation, values in zip(NORMS, fair, strict=True)
    )
    return Findings(checks, {"gaussian_matrices": stacked(*parts)})
