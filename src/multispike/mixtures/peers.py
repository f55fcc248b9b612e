"""General-purpose optimisers on the same loss, to compare with."""

import numpy as np
from scipy.optimize import minimize

from multispike.mixtures.clusters import Clusters
from multispike.mixtures.descent import DIGITS
from multispike.mixtures.landscape import Landscape
from multispike.support.arrays import Array


def lbfgs_losses(state: Clusters, *, memory: int, target: float, max_calls: int) -> Array:
    """The loss at each call of SciPy's L-BFGS-B."""
    landscape, losses = Landscape(state, DIGITS), []
    start = landscape.start

    def objective(offsets: Array) -> tuple[float, Array]:
        slope = landscape.slope(start.at(offsets.reshape(start.offsets.shape)))
        losses.append(slope.loss)
        return slope.loss, slope.gradient.ravel() * (slope.loss > target)  # zero stops it

    options = {"ftol": 0, "gtol": 0, "maxfun": max_calls, "maxcor": memory}
    minimize(objective, start.offsets.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.array(losses)
