"""The tube and the core of the proofs, and the two steps that they analyse."""

import math

import numpy as np

from multispike.mixtures.clusters import Clusters
from multispike.mixtures.descent import METHODS, long_step, step
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.ravine import onto_ravine
from multispike.paper.claims.mixtures.setups import tilted, unit
from multispike.paper.claims.verdict import Prediction
from multispike.support.arrays import Array

# The proofs ask for a tube so narrow that the gradient's normal part is about 1/100 of the rest,
# and for κ^(−3/2) small against τ. They give no values.
TAU, KAPPA = 0.01, 100.0
DEEP_CORE, IN_THE_CORE = 1e-3, "start deep in the core"
# A short step leaves the ravine at fourth order, so a narrow tube needs a small neighbourhood.
RADII = np.geomspace(1e-3, 5e-3, 4)
# The closed form is a limit at the optimum, which these radii only approach.
CONTRACTION = Prediction(high=0.005)


def at_edges(point: Clusters, across: Array, *, tau: float = TAU, kappa: float = KAPPA) -> Clusters:
    """Beside a point y of the ravine, with distance τ·D(y)^(3/2) and D(y) = κ·Δ^(2/3)."""
    scale = point.dispersion**1.5
    return tilted(point.at(point.offsets + tau * scale * across), scale / kappa**1.5)


def short_step(landscape: Landscape, state: Clusters) -> Clusters:
    return step(state, landscape.slope(state), METHODS["gd"], False)[0]


def polyak_step(landscape: Landscape, state: Clusters) -> Clusters:
    """The step that descents take, without their test for the tube: here the tube is known."""
    return long_step(state, landscape.slope(state), METHODS["polyak"])


def radius(state: Clusters) -> float:
    """‖μ − μ*‖."""
    return float(np.linalg.norm(state.offsets))


def distance_to_ravine(landscape: Landscape, state: Clusters) -> float:
    return float(np.linalg.norm(state.offsets - onto_ravine(landscape, state).offsets))


def quartic_contraction(landscape: Landscape, point: Clusters) -> float:
    """√(1 − 7cos²θ/16), with θ between g and y − μ*: exact for a quartic, where ⟨g, u⟩ = 4L."""
    cosine = (unit(landscape.slope(point).gradient) * unit(point.offsets)).sum()
    return math.sqrt(1 - 7 * cosine**2 / 16)
